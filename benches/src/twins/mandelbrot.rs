//! The Mandelbrot set in double precision.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (width, height, limit) = trial.size((53, 43, 40u32), (4096, 4096, 512));
    let size = glam::ivec2(int(width), int(height));
    let (corner, pitch) = (glam::dvec2(-2.05, -1.3), 2.6 / width as f64);
    let steps = |(x, y): (usize, usize)| {
        let (cx, cy) = (corner.x + x as f64 * pitch, corner.y + y as f64 * pitch);
        let next = |&(x, y): &(f64, f64)| Some(((x - y) * (x + y) + cx, 2.0 * x * y + cy));
        let orbit = std::iter::successors(Some((0.0, 0.0)), next).take(limit as usize);
        orbit.take_while(|&(x, y)| x.hypot(y) <= 2.0).count() as u32
    };
    let plan = Plan {
        grid: Grid::covering([width, height], [16, 16]),
        output: Output::Written(width * height),
        tolerance: Tolerance::Ties,
        rust: &|launch, out| launch(args![size.as_uvec2(), corner, pitch, limit, out]),
        safe: &|kernels, shape, out| {
            kernels.safe_mandelbrot(
                shape,
                corner,
                pitch,
                limit,
                &mut out.as_2d_mut(width, height)?,
            )
        },
        cuda: &|launch, out| launch(&[&size, &corner, &pitch, &limit.cast_signed(), out]),
        reference: &|| cells(width, height).map(steps).collect(),
    };
    // SAFETY: each pixel has an output.
    unsafe { trial.run(plan) }
}
