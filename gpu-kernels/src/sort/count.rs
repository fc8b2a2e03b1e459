//! Finds where each bin of each pass starts, in one reading of the keys.

use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::mid::atomic_fetch_add_u64_device;
use cuda_std::collective::{Block, Group};
use cuda_std::unroll;

use super::{BINS, Plan};
use crate::histogram::Counters;
use crate::input::for_each_run;
use crate::order::{Order, Word};

/// The shared memory of [`count`].
pub const SHARED_BYTES: usize = 4 * 32 * BINS;

/// Adds to the starts of the first portion the keys that are in earlier bins.
///
/// # Safety
///
/// `scratch` is as `plan` says, the launch gave [`SHARED_BYTES`], and a block has fewer than 2³²
/// keys.
#[inline(always)]
pub unsafe fn count<K: Word, const THREADS: usize, const PACKETS: usize>(
    keys: &[K],
    order: Order<K>,
    plan: Plan,
    scratch: *mut u64,
) {
    const { assert!(THREADS >= BINS) };
    let block = Block::<THREADS>::exactly();
    let (rank, lane) = (block.rank() as u32, block.warp().rank() as u32);
    // SAFETY: the caller's promise.
    let counters = unsafe { Counters::cleared(block, 32 * BINS) };
    // A bin's row has `copies` counters for each pass. Lanes start at different passes and move
    // along the row together, so no two are ever in the same bank.
    let copies = 32 / K::BYTES;
    for_each_run::<K, THREADS, PACKETS>(block, keys, |run, _| {
        for key in run {
            unroll!();
            let key = (order.folded(*key) ^ order.flip).rotated(lane / copies);
            for step in 0..K::BYTES {
                unroll!();
                let column = (lane + step * copies) % 32;
                // SAFETY: a digit is below `BINS`.
                unsafe { counters.increment(32 * key.digit(8 * step) + column) };
            }
        }
    });
    block.sync();

    let is_bin = block.rank() < BINS;
    for pass in 0..K::BYTES {
        unroll!(1);
        let count = match is_bin {
            // SAFETY: these are the bin's copies for this pass.
            true => unsafe { counters.total(32 * rank + pass * copies, copies, rank) },
            false => 0,
        };
        // The sum of the blocks' scans is the scan of their sum.
        let (before, _) = block.exclusive_scan(count, 0, |a, b| a + b);
        if is_bin {
            // SAFETY: the caller's promise.
            unsafe {
                let start = scratch.add(plan.starts(0, pass) + block.rank());
                atomic_fetch_add_u64_device(start, Relaxed, before.into());
            }
        }
    }
}
