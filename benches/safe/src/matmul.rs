//! A matrix product, straight from its definition.

use cuda_std::view::{ImageRef, PerPixel};
use cuda_std::*;

/// Multiplies `a` and `b`, a thread per element.
#[kernel]
pub fn safe_matmul(a: ImageRef<f32>, b: ImageRef<f32>, c: Out<f32, PerPixel>) {
    if let Some(((x, y), c)) = c.own() {
        let (row, column) = (a.row(y).unwrap(), b.column(x).unwrap());
        *c = row.iter().zip(column).fold(0.0, |sum, (a, b)| sum + a * b);
    }
}
