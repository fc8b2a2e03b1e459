//! A sparse matrix times a vector.

use cuda_std::*;

/// Multiplies a matrix in compressed sparse rows by `x`, a thread per row.
#[kernel]
pub fn safe_spmv(row_starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Out<f32>) {
    if let Some((row, y)) = y.own() {
        let (start, end) = (row_starts[row] as usize, row_starts[row + 1] as usize);
        *y = columns[start..end]
            .iter()
            .zip(&values[start..end])
            .map(|(&column, value)| value * x[column as usize])
            .sum();
    }
}
