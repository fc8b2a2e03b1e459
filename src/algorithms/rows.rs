//! Softmax and layer norm.

use warpsmith_host::{Argument, Result, Shape, SharedType, Slice};
use warpsmith_kernels::board;
use warpsmith_kernels::rows::long::{Cuts, SUMMARY_BYTES};
use warpsmith_kernels::tuning::{LONG_ROW, ROW_ITEMS, SHORT_ROW_ITEMS, SHORT_ROW_THREADS};
use warpsmith_types::glam::Vec4;

use super::{Algorithms, check_len, count_rows, count_tiles};

/// The scales, the shifts and the epsilon of a layer norm.
type Norm<'a> = (&'a Slice<f32>, &'a Slice<f32>, f32);

/// Functions of each row of a matrix, with the feature `rows`. The rows follow one another.
impl Algorithms {
    /// Sets each element to its exponential over the sum of its row's, without overflow.
    ///
    /// Negative infinity gives zero. A row that has a NaN or positive infinity, or nothing but
    /// negative infinity, becomes NaN.
    pub fn softmax(
        &self,
        input: &Slice<f32>,
        columns: usize,
        output: &mut Slice<f32>,
    ) -> Result<()> {
        self.each_row(input, columns, None, output)
    }

    /// Sets each element to `(x - mean) / sqrt(variance + epsilon) * scale + shift`, with the mean
    /// and the variance of its row. `scale` and `shift` have an element for each column.
    ///
    /// A large mean costs no accuracy. A row becomes NaN if it has a NaN or an infinity, or if its
    /// elements are so far apart that their squared distances overflow, from about 10¹⁷.
    pub fn layer_norm(
        &self,
        input: &Slice<f32>,
        scale: &Slice<f32>,
        shift: &Slice<f32>,
        epsilon: f32,
        output: &mut Slice<f32>,
    ) -> Result<()> {
        check_len("shift", shift.len(), "to match `scale`", scale.len())?;
        self.each_row(input, scale.len(), Some((scale, shift, epsilon)), output)
    }

    fn each_row(
        &self,
        input: &Slice<f32>,
        columns: usize,
        norm: Option<Norm<'_>>,
        output: &mut Slice<f32>,
    ) -> Result<()> {
        if count_rows(input.len(), columns, output.len())? == 0 {
            return Ok(());
        }
        let (scale, shift, _) = norm.unwrap_or((input, input, 0.0));
        // SAFETY: any bytes are floats.
        let is_aligned =
            |slice: &Slice<f32>| unsafe { slice.reinterpret::<Vec4>(slice.len() / 4) }.is_ok();
        // Here the kernel of `Vec4`s is a few registers short, and slower than the one of floats.
        let is_slower =
            norm.is_some() && (32 * SHORT_ROW_ITEMS + 1..=512 * ROW_ITEMS).contains(&columns);
        match !is_slower
            && columns.is_multiple_of(4)
            && [input, output, scale, shift].into_iter().all(is_aligned)
        {
            true => self.each_row_as::<Vec4>(input, columns, norm, output),
            false => self.each_row_as::<f32>(input, columns, norm, output),
        }
    }

    /// `L` is `f32` or `Vec4`, and every row is whole `L`s.
    fn each_row_as<L: SharedType>(
        &self,
        input: &Slice<f32>,
        columns: usize,
        norm: Option<Norm<'_>>,
        output: &mut Slice<f32>,
    ) -> Result<()> {
        const KERNELS: [[[&str; 3]; 2]; 2] = [
            [
                ["softmax_short_1", "softmax_block_1", "softmax_long_1"],
                ["softmax_short_4", "softmax_block_4", "softmax_long_4"],
            ],
            [
                [
                    "layer_norm_short_1",
                    "layer_norm_block_1",
                    "layer_norm_long_1",
                ],
                [
                    "layer_norm_short_4",
                    "layer_norm_block_4",
                    "layer_norm_long_4",
                ],
            ],
        ];
        let (rows, width) = (input.len() / columns, size_of::<L>() / 4);
        let launch = |kind: usize,
                      blocks: u32,
                      threads: usize,
                      plan: &[&dyn Argument],
                      output: &mut Slice<f32>| {
            let kernel = self.kernel(KERNELS[usize::from(norm.is_some())][width / 4][kind])?;
            let (len, columns) = (input.len() / width, columns / width);
            let (scale, shift, epsilon) = norm.unwrap_or((input, input, 0.0));
            // SAFETY: any bytes are floats, and each call below gives its kernel's shape and plan.
            unsafe {
                let (input, scale, shift) = (
                    input.reinterpret::<L>(len)?,
                    scale.reinterpret::<L>(columns)?,
                    shift.reinterpret::<L>(columns)?,
                );
                let mut output = output.reinterpret_mut::<L>(len)?;
                let matrix: [&dyn Argument; _] = [&&input, &&mut output, &columns];
                let weights: [&dyn Argument; _] = [&&scale, &&shift, &epsilon];
                let weights = if norm.is_some() { &weights[..] } else { &[] };
                let args = [&matrix, plan, weights].concat();
                kernel.launch(Shape::new(blocks, threads as u32), &args)
            }
        };

        let lanes = columns.div_ceil(SHORT_ROW_ITEMS).next_power_of_two();
        if lanes <= 32 {
            let blocks = count_tiles(rows, SHORT_ROW_THREADS / lanes)?;
            return launch(0, blocks, SHORT_ROW_THREADS, &[&lanes.ilog2()], output);
        }
        let threads = columns.div_ceil(ROW_ITEMS).next_multiple_of(32);
        if threads <= 1024 {
            return launch(1, count_tiles(rows, 1)?, threads, &[], output);
        }
        let cuts = Cuts::new(columns, width);
        let segments = rows * cuts.per_row as usize;
        let words = board::words(segments, SUMMARY_BYTES);
        let mut scratch = self.scratch();
        let board = scratch.progress.cleared(&self.stream, words, words)?;
        let blocks = count_tiles(segments + cuts.lag as usize, 1)?;
        launch(2, blocks, LONG_ROW.threads, &[&cuts, &board], output)
    }
}
