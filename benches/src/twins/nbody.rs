//! Gravity between all pairs of bodies.

use warpsmith_bench_kernels::nbody::BLOCK;
use warpsmith_host::types::glam::{DVec4, Vec4};

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let n = trial.size(263, 65_536);
    let softening = 0.01f32;
    let bodies = trial
        .inputs
        .array(n, |rng| Vec4::from_array([(); 4].map(|()| rng.f32())));
    let input = trial.upload(&bodies)?;
    let acceleration = |body: &Vec4| {
        let pull = |other: &Vec4| {
            let offset = (other.as_dvec4() - body.as_dvec4()).with_w(0.0);
            let squared = offset.length_squared() + f64::from(softening);
            offset * f64::from(other.w) / squared.powf(1.5)
        };
        bodies.iter().map(pull).sum::<DVec4>().as_vec4()
    };
    let plan = Plan {
        grid: Grid::covering([n], [BLOCK]),
        output: Output::Written(n),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&input, softening, out]),
        safe: &|kernels, shape, out| kernels.safe_nbody(shape, &input, softening, out),
        cuda: &|launch, out| launch(&[&input, &int(n), &softening, out]),
        reference: &|| bodies.iter().map(acceleration).collect(),
    };
    // SAFETY: the blocks have the kernel's size, and each body has an output.
    unsafe { trial.run(plan) }
}
