//! A scaled vector sum.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let n = trial.size(1031, 80 << 20);
    let a = 0.75f32;
    let xs = trial.inputs.floats(n, -1.0..1.0);
    let ys = trial.inputs.floats(n, -1.0..1.0);
    let x = trial.upload(&xs)?;
    let element = |(&x, &y): (&f32, &f32)| (f64::from(a) * f64::from(x) + f64::from(y)) as f32;
    let plan = Plan {
        grid: Grid::covering([n], [256]),
        output: Output::Updated(&ys),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![a, &x, out]),
        safe: &|kernels, shape, out| kernels.safe_saxpy(shape, a, &x, out),
        cuda: &|launch, out| launch(&[&a, &x, &int(n), out]),
        reference: &|| xs.iter().zip(&ys).map(element).collect(),
    };
    // SAFETY: both arrays have `n` elements.
    unsafe { trial.run(plan) }
}
