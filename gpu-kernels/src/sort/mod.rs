//! A stable radix sort, a byte at a time from the lowest.
//!
//! It follows Onesweep (Adinets and Merrill, 2022): one kernel counts every digit of every pass,
//! and each pass then reads and writes the keys once.

use warpsmith_types::SharedType;

pub mod count;
mod packed;
pub mod pass;

use crate::tuning::{SORT_WINDOW, Tile};

/// The values of a digit.
const BINS: usize = 256;

/// Where things are in a sort's scratch memory, which starts as zeros.
#[derive(Clone, Copy, Debug, SharedType)]
#[repr(C)]
pub struct Plan {
    passes: u32,
    tiles: u32,
    /// Tiles publish 30-bit counts, which start again every `1 << portion_bits` tiles.
    portion_bits: u32,
}

impl Plan {
    /// The tickets of all passes.
    const HEADER: usize = 16;

    /// For `tiles` tiles of keys of `passes` bytes. A portion has at most `portion` keys, and at
    /// least a tile.
    pub fn new(passes: u32, tiles: u32, tile: Tile, portion: usize) -> Self {
        let fitting = portion.min((1 << 30) - 1) / tile.elements();
        Self {
            passes,
            tiles,
            portion_bits: fitting.max(1).ilog2(),
        }
    }

    /// The words that must be zero at the start. The first pass clears the rest.
    pub fn cleared_words(self) -> usize {
        self.statuses(1)
    }

    /// All the words.
    pub fn words(self) -> usize {
        self.statuses(2)
    }

    /// Where each bin starts in the output, for the keys of one portion.
    #[inline(always)]
    fn starts(self, portion: u32, pass: u32) -> usize {
        Self::HEADER + (portion * self.passes + pass) as usize * BINS
    }

    /// One of two arrays with a row of 32-bit statuses for each tile, after rows for a window to
    /// run into. Passes use them in turn.
    #[inline(always)]
    fn statuses(self, array: u32) -> usize {
        let rows = SORT_WINDOW + self.tiles as usize;
        self.starts((self.tiles >> self.portion_bits) + 1, 0) + array as usize * rows * BINS / 2
    }
}

#[cfg(feature = "sort")]
const _: () = {
    use cuda_std::kernel;

    use crate::order::Order;
    use crate::tuning::{self, HISTOGRAM};

    macro_rules! kernels {
        ($($count:ident: $key:ty; $($pass:ident: $value:ty),*;)*) => {$(
            /// # Safety
            ///
            /// As for [`count::count`].
            #[kernel(max_threads = HISTOGRAM.threads, min_blocks = HISTOGRAM.resident)]
            unsafe fn $count(keys: &[$key], order: Order<$key>, plan: Plan, scratch: *mut u64) {
                // SAFETY: the host gives the scratch memory, the shared memory and enough blocks.
                unsafe { count::count::<_, { HISTOGRAM.threads }, { HISTOGRAM.items }>(keys, order, plan, scratch) }
            }

            $(const _: () = {
                const TILE: Tile = tuning::sort(size_of::<$key>(), size_of::<$value>());

                /// # Safety
                ///
                /// As for [`pass::Pass::run`].
                #[kernel(max_threads = TILE.threads, min_blocks = TILE.resident)]
                #[allow(clippy::too_many_arguments)]
                unsafe fn $pass(
                    keys: &[$key],
                    values: &[$value],
                    keys_out: *mut $key,
                    values_out: *mut $value,
                    order: Order<$key>,
                    number: u32,
                    plan: Plan,
                    scratch: *mut u64,
                ) {
                    let pass = pass::Pass { keys, values, keys_out, values_out, order, number, plan, scratch };
                    // SAFETY: the host counts the digits, and then launches the passes in order.
                    unsafe { pass.run::<{ TILE.threads }, { TILE.items }>() }
                }
            };)*
        )*};
    }

    kernels! {
        digits_u32: u32; sort_u32: (), sort_u32_u32: u32, sort_u32_u64: u64;
        digits_u64: u64; sort_u64: (), sort_u64_u32: u32, sort_u64_u64: u64;
    }
};
