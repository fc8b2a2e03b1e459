//! The Mandelbrot set in double precision.

use cuda_std::glam::DVec2;
use cuda_std::view::PerPixel;
use cuda_std::*;

/// Writes how many steps each pixel's orbit takes to escape, up to `limit`.
#[kernel]
pub fn safe_mandelbrot(corner: DVec2, pitch: f64, limit: u32, steps: Out<u32, PerPixel>) {
    let Some(((x, y), steps)) = steps.own() else {
        return;
    };
    let c = corner + DVec2::new(x as f64, y as f64) * pitch;
    let mut z = DVec2::ZERO;
    let mut count = 0;
    while count < limit && z.length_squared() <= 4.0 {
        z = DVec2::new(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        count += 1;
    }
    *steps = count;
}
