//! A histogram of bytes, counted in shared memory first.

use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::{Atomic, scope};
use cuda_std::*;
use twins::histogram::BINS;

/// Adds to `bins` the number of times that each byte occurs in `words`.
#[kernel(block = BINS, axes = 1)]
pub fn safe_histogram(
    words: &[u32],
    bins: &[Atomic<u32>],
    #[shared] mut counts: Shared<[Atomic<u32, scope::Block>; BINS]>,
) {
    let zeroed = counts.write(|mut slots| slots.fill(|_| Atomic::new(0)));
    let all = zeroed.sync();
    for i in (thread::global_index()..words.len()).step_by(thread::global_count()) {
        for byte in words[i].to_le_bytes() {
            all[usize::from(byte)].fetch_add(1, Relaxed);
        }
    }
    thread::sync_threads();

    let t = thread::thread_idx_x() as usize;
    bins[t].fetch_add(all[t].load(Relaxed), Relaxed);
}
