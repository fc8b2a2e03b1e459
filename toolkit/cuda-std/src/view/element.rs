//! One element at a time.

use super::Partition;
use super::out::{Divide, Run, Steps};
use crate::ranks;

/// Element `i` is for the thread whose [`global_index`](crate::thread::global_index) is `i`.
pub enum PerThread {}

/// Element `i` is for the first lane of the launch's warp `i`. The other lanes have no shares.
pub enum PerWarp {}

/// Element `i` is for the first thread of block `i`. The other threads have no shares.
///
/// ```
/// use cuda_std::collective::{Block, Group};
/// use cuda_std::view::PerBlock;
/// use cuda_std::{Out, kernel, thread};
///
/// #[kernel]
/// pub fn block_sums(values: &[f32], sums: Out<f32, PerBlock>) {
///     let value = values.get(thread::global_index()).copied();
///     let sum = Block::current().reduce(value.unwrap_or(0.0), |a, b| a + b);
///     if let Some((_, out)) = sums.own() {
///         *out = sum;
///     }
/// }
/// ```
pub enum PerBlock {}

macro_rules! partitions {
    ($($name:ident: $owner:ident if $leads:expr;)*) => {$(
        impl Divide for $name {
            type Memory = Run;
            const AXES: usize = 1;

            #[inline(always)]
            fn steps(memory: Run) -> [Steps; 3] {
                let elements = Steps::dealt(ranks::$owner(), memory.len);
                [elements, Steps::once_if($leads), Steps::once_if(true)]
            }
        }

        impl<T> Partition<T> for $name {
            type Position = usize;
            type Share<'a> = &'a mut T where T: 'a;

            #[inline(always)]
            unsafe fn share<'a>(memory: Run, [i, ..]: [usize; 3]) -> (usize, &'a mut T) {
                // SAFETY: the element exists, and was dealt to this thread alone.
                (i, unsafe { &mut *memory.element(i) })
            }
        }
    )*};
}

partitions! {
    PerThread: thread_in_grid if true;
    PerWarp: warp_in_grid if ranks::lane_in_warp().rank == 0;
    PerBlock: block_in_grid if ranks::thread_in_block().rank == 0;
}
