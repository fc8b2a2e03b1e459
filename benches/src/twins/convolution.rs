//! A 2-D convolution.

use std::array::from_fn;

use warpsmith_bench_kernels::convolution::{RADIUS, TAPS, TILE};

use super::prelude::*;

pub type Filter = [[f32; TAPS]; TAPS];

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (width, height) = trial.size((37, 21), (8192, 6144));
    let pixels = trial.inputs.floats(width * height, -1.0..1.0);
    let weights = trial.inputs.floats(TAPS * TAPS, -1.0..1.0);
    let filter: Filter = from_fn(|y| from_fn(|x| weights[y * TAPS + x]));
    let image = trial.upload(&pixels)?;
    let clamp = |i: usize, len: usize| i.clamp(RADIUS, len - 1 + RADIUS) - RADIUS;
    let pixel = |(x, y): (usize, usize)| {
        let tap = |(dx, dy): (usize, usize)| {
            let source = pixels[clamp(y + dy, height) * width + clamp(x + dx, width)];
            f64::from(filter[dy][dx]) * f64::from(source)
        };
        cells(TAPS, TAPS).map(tap).sum::<f64>() as f32
    };
    let plan = Plan {
        grid: Grid::covering([width, height], [TILE, TILE]),
        output: Output::Written(pixels.len()),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&image, width, height, filter, out]),
        safe: &|kernels, shape, out| {
            kernels.safe_convolution(
                shape,
                &image.as_2d(width, height)?,
                filter,
                &mut out.as_2d_mut(width, height)?,
            )
        },
        cuda: &|launch, out| launch(&[&image, &int(width), &int(height), &filter, out]),
        reference: &|| cells(width, height).map(pixel).collect(),
    };
    // SAFETY: the blocks have the kernel's shape, and the output has the image's size.
    unsafe { trial.run(plan) }
}
