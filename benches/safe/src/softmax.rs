//! The softmax of each row of a matrix.

use cuda_std::view::RowPerBlock;
use cuda_std::*;
use twins::softmax::BLOCK;

use crate::reduction::tree;

/// Writes the softmax of each row, a block per row.
#[kernel(block = BLOCK)]
pub fn safe_softmax(
    input: &[f32],
    output: Out<f32, RowPerBlock>,
    #[shared] mut partial: Shared<[f32; BLOCK], 2>,
) {
    let (t, (width, _)) = (thread::thread_idx_x() as usize, output.size());
    let Some((y, own)) = output.own() else {
        return;
    };
    let row = &input[y * width..][..width];
    let columns = || (t..width).step_by(BLOCK);

    let max = columns().map(|i| row[i]).fold(f32::NEG_INFINITY, f32::max);
    let max = block_reduce(&mut partial, max, f32::max);
    let sum = columns().map(|i| (row[i] - max).exp()).sum();
    let scale = 1.0 / block_reduce(&mut partial, sum, |a, b| a + b);
    for (i, out) in own {
        *out = (row[i] - max).exp() * scale;
    }
}

/// Combines the values of all the block's threads, and gives each the result.
fn block_reduce(
    partial: &mut Shared<[f32; BLOCK], 2>,
    value: f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let value = tree(partial, value, combine);
    partial.write(|mut slots| slots.set(value)).sync()[0]
}
