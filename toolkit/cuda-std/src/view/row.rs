//! A row for each thread, warp or block.

use core::marker::PhantomData;
use core::slice;

use super::Partition;
use super::out::{Divide, Steps};
use crate::atomic::{Atomic, Number, scope};
use crate::image::Rows;
use crate::ranks::{self, Rank};

/// Thread `y` has row `y`, as a slice.
pub enum RowPerThread {}

/// The launch's warp `y` has row `y`, and its lanes take the columns in turn.
pub enum RowPerWarp {}

/// Block `y` has row `y`, and its threads take the columns in turn.
///
/// ```
/// use cuda_std::collective::{Block, Group};
/// use cuda_std::view::{ImageRef, RowPerBlock};
/// use cuda_std::{Out, kernel};
///
/// /// Scales each row so that its sum is 1.
/// #[kernel]
/// pub fn normalise(input: ImageRef<f32>, output: Out<f32, RowPerBlock>) {
///     let block = Block::current();
///     for (y, columns) in output.grid_stride() {
///         let row = input.row(y).unwrap();
///         let part: f32 = row.iter().skip(block.rank()).step_by(block.size()).sum();
///         let sum = block.reduce(part, |a, b| a + b);
///         for (x, out) in columns {
///             *out = row[x] / sum;
///         }
///     }
/// }
/// ```
pub enum RowPerBlock {}

/// Block `y` has row `y`, and each of its threads can update all of it, with atomics of block scope.
pub enum AtomicRowPerBlock {}

/// A share of [`RowPerWarp`] or [`RowPerBlock`]: this thread's columns, and their elements.
pub struct Columns<'a, T> {
    row: *mut T,
    steps: Steps,
    marker: PhantomData<&'a mut [T]>,
}

impl<T> Columns<'_, T> {
    /// # Safety
    ///
    /// Row `y` exists, and belongs to the group in which this thread has the rank `member`.
    #[inline(always)]
    unsafe fn new(memory: Rows, y: usize, member: Rank) -> Self {
        Self {
            // SAFETY: the caller's promise.
            row: unsafe { memory.row(y) },
            steps: Steps::dealt(member, memory.width),
            marker: PhantomData,
        }
    }

    /// The same columns for a while, so that they can be gone over more than once.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Columns<'_, T> {
        Columns { ..*self }
    }
}

impl<'a, T> Iterator for Columns<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let x = self.steps.first;
        if x >= self.steps.end {
            return None;
        }
        self.steps.first += self.steps.step;
        // SAFETY: the column exists, is this thread's, and is given out once.
        Some((x, unsafe { &mut *self.row.add(x) }))
    }
}

macro_rules! partitions {
    ($($name:ident [$($bound:path)?] by $owner:ident: $share:ty = |$memory:ident, $y:ident| $make:expr;)*) => {$(
        impl Divide for $name {
            type Memory = Rows;
            const AXES: usize = 1;

            #[inline(always)]
            fn steps(memory: Rows) -> [Steps; 3] {
                Steps::dealt(ranks::$owner(), memory.height).alone()
            }
        }

        impl<T $(: $bound)?> Partition<T> for $name {
            type Position = usize;
            type Share<'a> = $share where T: 'a;

            #[inline(always)]
            unsafe fn share<'a>($memory: Rows, [$y, ..]: [usize; 3]) -> (usize, Self::Share<'a>) {
                // SAFETY: the row exists, and was dealt to this thread's group alone.
                ($y, unsafe { $make })
            }
        }
    )*};
}

partitions! {
    RowPerThread [] by thread_in_grid: &'a mut [T] =
        |memory, y| slice::from_raw_parts_mut(memory.row(y), memory.width);
    RowPerWarp [] by warp_in_grid: Columns<'a, T> =
        |memory, y| Columns::new(memory, y, ranks::lane_in_warp());
    RowPerBlock [] by block_in_grid: Columns<'a, T> =
        |memory, y| Columns::new(memory, y, ranks::thread_in_block());
    AtomicRowPerBlock [Number] by block_in_grid: &'a [Atomic<T, scope::Block>] =
        |memory, y| slice::from_raw_parts(memory.row(y), memory.width);
}
