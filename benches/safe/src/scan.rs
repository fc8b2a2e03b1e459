//! Prefix sums within each block, by Hillis and Steele's method.

use cuda_std::*;
use twins::scan::BLOCK;

/// Writes the inclusive, wrapping prefix sums of each run of [`BLOCK`] values.
#[kernel(block = BLOCK)]
pub fn safe_scan(values: &[u32], sums: Out<u32>, #[shared] mut stages: Shared<[u32; BLOCK], 2>) {
    let t = thread::thread_idx_x() as usize;
    let mut sum = values.get(thread::global_index()).copied().unwrap_or(0);

    for level in 0..BLOCK.ilog2() {
        unroll!();
        let stage = stages.write(|mut slots| slots.set(sum)).sync();
        if let Some(source) = t.checked_sub(1 << level) {
            sum = sum.wrapping_add(stage[source]);
        }
    }
    if let Some((_, out)) = sums.own() {
        *out = sum;
    }
}
