//! Softmax and layer norm, over the rows of a matrix.
//!
//! A row that fits in the registers of some lanes or of a block is read once. A longer one is read
//! twice. If every row is aligned, elements move four at a time.

use core::cell::Cell;

use cuda_std::collective::{Block, Element, Group};
use cuda_std::glam::Vec4;
use cuda_std::{thread, unroll};

use crate::input::prefetch_ahead;
use crate::tuning::ROW_PREFETCH;

pub mod layer_norm;
pub mod long;
pub mod softmax;

/// Floats that are loaded together: an `f32` or a `Vec4`.
pub trait Lanes: Copy {
    /// How many.
    const COUNT: usize = size_of::<Self>() / 4;
    /// Makes each from its number.
    fn from_fn(make: impl FnMut(usize) -> f32) -> Self;
    /// One of them.
    fn get(self, lane: usize) -> f32;
}

impl Lanes for f32 {
    #[inline(always)]
    fn from_fn(mut make: impl FnMut(usize) -> f32) -> Self {
        make(0)
    }

    #[inline(always)]
    fn get(self, _: usize) -> f32 {
        self
    }
}

impl Lanes for Vec4 {
    #[inline(always)]
    fn from_fn(mut make: impl FnMut(usize) -> f32) -> Self {
        Self::new(make(0), make(1), make(2), make(3))
    }

    #[inline(always)]
    fn get(self, lane: usize) -> f32 {
        self.to_array()[lane]
    }
}

/// Combines the floats of `items` after `map`.
#[inline(always)]
fn fold<L: Lanes>(
    items: &[L],
    mut sum: f32,
    map: impl Fn(f32) -> f32,
    op: impl Fn(f32, f32) -> f32,
) -> f32 {
    for item in items {
        unroll!();
        for lane in 0..L::COUNT {
            sum = op(sum, map(item.get(lane)));
        }
    }
    sum
}

/// What is done to each row. A thread holds `N` striped items at once.
pub trait RowOperation<L: Lanes> {
    /// All that the results need to know of some of a row's elements.
    type Summary: Element;
    /// That of none.
    const NOTHING: Self::Summary;

    /// This thread's items from the start of `part`, and harmless ones beyond its end.
    fn load<const N: usize>(group: impl Group, part: &[L]) -> [L; N];

    /// The summary of this thread's items of a `part` of `row`, which the group can hold.
    fn summarize<const N: usize>(group: impl Group, row: &[L], part: &[L]) -> Self::Summary;

    /// The summary of the elements of both.
    fn merge(a: Self::Summary, b: Self::Summary) -> Self::Summary;

    /// Writes the results for `items` from column `start`, given the summary of their whole row.
    fn write<const N: usize>(
        &self,
        group: impl Group,
        items: [L; N],
        start: usize,
        row: &[L],
        output: &[Cell<L>],
        summary: Self::Summary,
    );

    /// Does it all for a row that `group` can hold. These `lanes` of it hold what follows column `start`.
    fn held<const N: usize>(
        &self,
        group: impl Group,
        lanes: impl Group,
        start: usize,
        row: &[L],
        output: &[Cell<L>],
    );
}

/// A matrix, and room for another. `columns` counts `L`s.
pub struct Rows<'a, L> {
    /// Whole rows.
    pub input: &'a [L],
    /// As long as the input.
    pub output: &'a [Cell<L>],
    /// The length of a row.
    pub columns: usize,
}

impl<L: Lanes> Rows<'_, L> {
    /// Gives a row to each `1 << width_bits` lanes.
    #[inline(always)]
    pub fn by_lanes<const THREADS: usize, const N: usize>(
        self,
        width_bits: u32,
        op: impl RowOperation<L>,
    ) {
        let block = Block::<THREADS>::exactly();
        assert!(self.columns <= 32 * N);
        let lanes = block.warp().split(1 << (width_bits & 31));
        let number = (thread::block_idx_x() as usize * THREADS + block.rank()) >> width_bits;
        if let Some((row, output)) = self.row(number) {
            op.held::<N>(lanes, lanes, 0, row, output);
        }
    }

    /// Gives a row to each block, of whole warps.
    #[inline(always)]
    pub fn by_block<const N: usize>(self, op: impl RowOperation<L>) {
        let block = Block::current().of_whole_warps();
        // This also lets 32 bits hold every column.
        assert!(self.columns <= 1024 * N);
        prefetch_ahead(block, self.input, self.columns, ROW_PREFETCH);
        if let Some((row, output)) = self.row(thread::block_idx_x() as usize) {
            op.held::<N>(block, block.warp(), (block.rank() & !31) * N, row, output);
        }
    }

    #[inline(always)]
    fn row(&self, number: usize) -> Option<(&[L], &[Cell<L>])> {
        let range = number * self.columns..(number + 1) * self.columns;
        Some((self.input.get(range.clone())?, self.output.get(range)?))
    }
}

#[cfg(feature = "rows")]
const _: () = {
    use layer_norm::LayerNorm;
    use softmax::Softmax;

    use crate::tuning::{LONG_ROW, ROW_ITEMS, SHORT_ROW_ITEMS, SHORT_ROW_THREADS};

    macro_rules! kernels {
        ($($lanes:ty: $short:ident, $block:ident, $long:ident = ($($parameter:ident: $ty:ty),*) => $op:expr;)*) => {$(const _: () = {
            const FEW: usize = SHORT_ROW_ITEMS / <$lanes>::COUNT;

            /// # Safety
            ///
            /// The launch has one dimension.
            #[cuda_std::kernel(max_threads = SHORT_ROW_THREADS)]
            unsafe fn $short(input: &[$lanes], output: &[Cell<$lanes>], columns: usize, width_bits: u32, $($parameter: $ty),*) {
                Rows { input, output, columns }.by_lanes::<SHORT_ROW_THREADS, FEW>(width_bits, $op);
            }

            /// # Safety
            ///
            /// The launch has one dimension.
            #[cuda_std::kernel(max_threads = 1024, min_blocks = 1)]
            unsafe fn $block(input: &[$lanes], output: &[Cell<$lanes>], columns: usize, $($parameter: $ty),*) {
                Rows { input, output, columns }.by_block::<{ ROW_ITEMS / <$lanes>::COUNT }>($op);
            }

            /// # Safety
            ///
            /// As for [`Rows::by_segments`].
            #[cuda_std::kernel(max_threads = LONG_ROW.threads, min_blocks = LONG_ROW.resident)]
            #[allow(clippy::too_many_arguments)]
            unsafe fn $long(input: &[$lanes], output: &[Cell<$lanes>], columns: usize, cuts: long::Cuts, scratch: *mut u64, $($parameter: $ty),*) {
                let rows = Rows { input, output, columns };
                // SAFETY: the host gives the cuts and the scratch memory.
                unsafe { rows.by_segments::<{ LONG_ROW.items / <$lanes>::COUNT }, _>(cuts, scratch, $op) }
            }
        };)*};
    }

    kernels! {
        f32: softmax_short_1, softmax_block_1, softmax_long_1 = () => Softmax;
        Vec4: softmax_short_4, softmax_block_4, softmax_long_4 = () => Softmax;
        f32: layer_norm_short_1, layer_norm_block_1, layer_norm_long_1 =
            (scale: &[f32], shift: &[f32], epsilon: f32) => LayerNorm { scale, shift, epsilon };
        Vec4: layer_norm_short_4, layer_norm_block_4, layer_norm_long_4 =
            (scale: &[Vec4], shift: &[Vec4], epsilon: f32) => LayerNorm { scale, shift, epsilon };
    }
};
