//! A matrix product, straight from its definition.

use warpsmith_host::{Module, Shape, Shaped};

use super::prelude::*;

type Matrix = Shaped<f32, 2>;
pub type SafeProduct =
    fn(&Module, Shape, &Matrix, &Matrix, &mut Matrix) -> warpsmith_host::Result<()>;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let [m, n, k] = trial.size([21, 37, 19], [2048, 2048, 1536]);
    let safe: SafeProduct = |kernels, shape, a, b, c| kernels.safe_matmul(shape, a, b, c);
    // SAFETY: the kernel takes blocks of any shape.
    unsafe { product(trial, Grid::covering([n, m], [32, 8]), [m, n, k], safe) }
}

/// Runs a twin that multiplies an `m` by `k` matrix and a `k` by `n` one.
///
/// # Safety
///
/// The twin has `matmul`'s parameters, and `grid` suits it.
pub unsafe fn product(
    trial: &mut Trial,
    grid: Grid,
    [m, n, k]: [usize; 3],
    safe: SafeProduct,
) -> Result<()> {
    let left = trial.inputs.floats(m * k, -1.0..1.0);
    let right = trial.inputs.floats(k * n, -1.0..1.0);
    let (a, b) = (trial.upload(&left)?, trial.upload(&right)?);
    let element = |(x, y): (usize, usize)| {
        let term = |i: usize| f64::from(left[y * k + i]) * f64::from(right[i * n + x]);
        (0..k).map(term).sum::<f64>() as f32
    };
    let plan = Plan {
        grid,
        output: Output::Written(m * n),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&a, &b, m, n, k, out]),
        safe: &|kernels, shape, out| {
            safe(
                kernels,
                shape,
                &a.as_2d(k, m)?,
                &b.as_2d(n, k)?,
                &mut out.as_2d_mut(n, m)?,
            )
        },
        cuda: &|launch, out| launch(&[&a, &b, &int(m), &int(n), &int(k), out]),
        reference: &|| cells(n, m).map(element).collect(),
    };
    // SAFETY: the three matrices have the sizes given, and the caller vouches for the grid.
    unsafe { trial.run(plan) }
}
