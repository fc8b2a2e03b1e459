//! A run of elements for each block, stored as the collectives arrange it.

use core::cell::Cell;
use core::marker::PhantomData;
use core::slice;

use super::Partition;
use super::out::{Divide, Run, Steps};
use crate::collective::{Block, Element, Group};
use crate::ranks;

/// Each block has a run of `N` elements per thread, and a thread's items are neighbours in it.
///
/// ```
/// use cuda_std::collective::{Block, Group};
/// use cuda_std::view::Blocked;
/// use cuda_std::{Out, kernel};
///
/// /// Sorts each run of 1024 keys.
/// #[kernel(block = 256)]
/// pub fn sort_runs(keys: &[u32], sorted: Out<u32, Blocked<4>>) {
///     let block = Block::<256>::exactly();
///     for (start, mut run) in sorted.grid_stride() {
///         let items = block.load(&keys[start..], u32::MAX);
///         run.store(block, block.sort_by(items, |a, b| a < b));
///     }
/// }
/// ```
pub enum Blocked<const N: usize> {}

/// Each block has a run of `N` elements per thread, and a thread's items are a block apart in it.
pub enum Striped<const N: usize> {}

/// A share of [`Blocked`] or [`Striped`]. Every thread of a block has one for the same runs.
pub struct Items<'a, T, P> {
    /// From the run's start to the end of the output. Only this thread's stripes are touched.
    rest: &'a [Cell<T>],
    partition: PhantomData<P>,
}

macro_rules! partitions {
    ($($name:ident),*) => {$(
        impl<const N: usize> Divide for $name<N> {
            type Memory = Run;
            const AXES: usize = 1;

            #[inline(always)]
            fn steps(memory: Run) -> [Steps; 3] {
                const { assert!(matches!(N, 1..=1024), "a thread has 1 to 1024 items") };
                // Counting the runs would take a division. No output reaches a saturated place.
                let (block, run) = (ranks::block_in_grid(), ranks::thread_in_block().count * N);
                let place = |runs: usize| runs.saturating_mul(run).min(isize::MAX as usize);
                let (first, step, end) = (place(block.rank), place(block.count), memory.len);
                Steps { first, step, end }.alone()
            }
        }

        impl<T, const N: usize> Partition<T> for $name<N> {
            type Position = usize;
            type Share<'a> = Items<'a, T, Self> where T: 'a;

            #[inline(always)]
            unsafe fn share<'a>(memory: Run, [i, ..]: [usize; 3]) -> (usize, Items<'a, T, Self>) {
                // SAFETY: the run starts within the output, and cells promise nothing of it.
                let rest = unsafe { slice::from_raw_parts(memory.element(i), memory.len - i) };
                (i, Items { rest, partition: PhantomData })
            }
        }
    )*};
}

partitions!(Blocked, Striped);

impl<T: Element, const N: usize> Items<'_, T, Blocked<N>> {
    /// [`Group::store`] to the run, which every thread of the block calls.
    #[inline(always)]
    pub fn store<const MAX: usize>(&mut self, block: Block<MAX>, items: [T; N]) {
        // Whatever the others pass, this thread writes only its own stripes of its warp's part.
        block.store(self.rest, items);
    }
}

impl<T: Copy, const N: usize> Items<'_, T, Striped<N>> {
    /// [`Group::store_striped`] to the run.
    #[inline(always)]
    pub fn store<const MAX: usize>(&mut self, block: Block<MAX>, items: [T; N]) {
        block.store_striped(self.rest, items);
    }
}
