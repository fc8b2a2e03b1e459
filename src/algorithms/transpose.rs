//! Transposition.

use warpsmith_host::{Result, Shape, SharedType, Slice, args};
use warpsmith_kernels::transpose::shared_bytes;
use warpsmith_kernels::tuning::TRANSPOSE;

use super::number::{view, view_mut};
use super::{Algorithms, count_rows, count_tiles};

/// Transposition, with the feature `transpose`.
impl Algorithms {
    /// Writes the transpose of `input`, whose rows have `columns` elements and follow one another.
    /// An element is any type of 1, 2, 4 or 8 bytes.
    pub fn transpose<T: SharedType>(
        &self,
        input: &Slice<T>,
        columns: usize,
        output: &mut Slice<T>,
    ) -> Result<()> {
        const {
            assert!(
                matches!(size_of::<T>(), 1 | 2 | 4 | 8),
                "an element must have 1, 2, 4 or 8 bytes"
            )
        };
        match size_of::<T>() {
            1 => self.transpose_as::<T, u8>("transpose_u8", input, columns, output),
            2 => self.transpose_as::<T, u16>("transpose_u16", input, columns, output),
            4 => self.transpose_as::<T, u32>("transpose_u32", input, columns, output),
            _ => self.transpose_as::<T, u64>("transpose_u64", input, columns, output),
        }
    }

    /// `W` has the size of `T`.
    fn transpose_as<T, W: SharedType>(
        &self,
        kernel: &'static str,
        input: &Slice<T>,
        columns: usize,
        output: &mut Slice<T>,
    ) -> Result<()> {
        let rows = count_rows(input.len(), columns, output.len())?;
        if rows == 0 {
            return Ok(());
        }
        let side = TRANSPOSE.elements().isqrt();
        let blocks = count_tiles(rows.div_ceil(side) * columns.next_multiple_of(side), side)?;
        let shape = Shape::new(blocks, TRANSPOSE.threads as u32)
            .shared_bytes(shared_bytes(side, size_of::<W>()) as u32);
        // SAFETY: the kernel only moves elements, and that is its shape.
        unsafe {
            let (input, mut output) = (view::<_, W>(input)?, view_mut::<_, W>(output)?);
            self.kernel(kernel)?
                .launch(shape, args![&input, &mut output, rows, columns])
        }
    }
}
