//! Makes and checks arrays that are too long to pass through the host.

use core::cell::Cell;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cuda_std::{kernel, thread};

/// The multiplier of [`pattern`], which is odd.
pub const STEP: u32 = 0x9e37_79b9;

/// Takes every value once in each 2³² indices.
pub fn pattern(index: usize) -> u32 {
    (index as u32).wrapping_mul(STEP)
}

fn indices(len: usize) -> impl Iterator<Item = usize> {
    let threads = thread::grid_dim_x() as usize * thread::block_dim_x() as usize;
    (thread::index_1d() as usize..len).step_by(threads)
}

/// Sets each key to its [`pattern`], and any value to half of its index.
///
/// # Safety
///
/// The launch has one dimension.
#[kernel]
pub unsafe fn write_pattern(keys: &[Cell<u32>], values: &[Cell<u32>]) {
    indices(keys.len()).for_each(|i| keys[i].set(pattern(i)));
    indices(values.len()).for_each(|i| values[i].set((i / 2) as u32));
}

/// Counts the pairs that [`write_pattern`] did not make, or that do not follow the one before.
#[kernel]
pub fn count_misplaced(keys: &[u32], values: &[u32], count: &AtomicU64) {
    for i in indices(keys.len()) {
        let first = 2 * values[i] as usize;
        let was_made = keys[i] == pattern(first) || keys[i] == pattern(first + 1);
        if !was_made || i > 0 && (keys[i - 1], values[i - 1]) >= (keys[i], values[i]) {
            count.fetch_add(1, Relaxed);
        }
    }
}
