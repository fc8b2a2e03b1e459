//! A scaled vector sum.

use cuda_std::*;

/// Adds `a * x` to `y`, a thread per element.
#[kernel]
pub fn safe_saxpy(a: f32, x: &[f32], y: Out<f32>) {
    if let Some((i, y)) = y.own() {
        *y += a * x[i];
    }
}
