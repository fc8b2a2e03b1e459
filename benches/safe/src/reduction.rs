//! A sum: a grid-stride loop, then a tree in shared memory.

use cuda_std::view::PerBlock;
use cuda_std::*;
use twins::reduction::BLOCK;

/// Writes each block's share of the sum of `values`.
#[kernel(block = BLOCK)]
pub fn safe_reduction(
    values: &[f32],
    sums: Out<f32, PerBlock>,
    #[shared] mut partial: Shared<[f32; BLOCK], 2>,
) {
    let (first, stride) = (thread::global_index(), thread::global_count());
    let sum = values.iter().skip(first).step_by(stride).sum();
    let sum = tree(&mut partial, sum, |a, b| a + b);
    if let Some((_, out)) = sums.own() {
        *out = sum;
    }
}

/// Combines the values of all the block's threads. Only the first has the result.
pub(crate) fn tree(
    partial: &mut Shared<[f32; BLOCK], 2>,
    mut value: f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let t = thread::thread_idx_x() as usize;
    for half in (0..BLOCK.ilog2()).rev().map(|level| 1 << level) {
        unroll!();
        let all = partial.write(|mut slots| slots.set(value)).sync();
        if t < half {
            value = combine(value, all[t + half]);
        }
    }
    value
}
