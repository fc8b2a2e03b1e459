//! A path tracer: one thread a pixel.
//!
//! `path` follows light from the camera backwards. It asks `geometry` what a ray meets, `surface`
//! and `floor` how that scatters, `light` what shines on it, and `sampler` for random numbers.

#![forbid(unsafe_code)]

mod floor;
mod geometry;
mod light;
mod path;
mod sampler;
mod surface;

use core::ops::Range;

use cuda_std::glam::UVec2;
use cuda_std::view::PerPixel;
use cuda_std::{Out, kernel};
use warpsmith_types::scene::{Pixel, Scene};

use sampler::Sampler;

/// A warp covers 8 by 4 pixels, whose rays stay together for longer than those of 32 in a row.
const BLOCK: UVec2 = UVec2::new(8, 16);

/// Adds the samples `first..end` to every pixel of `film`, which has the camera's size.
#[kernel(block = (BLOCK.x, BLOCK.y))]
pub fn path_trace(scene: &Scene, first: u32, end: u32, film: Out<Pixel, PerPixel>) {
    if let Some(((x, y), pixel)) = film.own() {
        let more = sample_pixel(scene, UVec2::new(x as u32, y as u32), first..end);
        pixel.light += more.light;
        pixel.rays += more.rays;
    }
}

/// Sums `samples` of the pixel `at`. A sample depends on nothing but its number and its pixel.
pub fn sample_pixel(scene: &Scene, at: UVec2, samples: Range<u32>) -> Pixel {
    samples
        .map(|sample| path::trace(scene, at, Sampler::new(at, sample)))
        .fold(Pixel::default(), |sum, path| Pixel {
            light: sum.light + path.light,
            rays: sum.rays + path.rays,
        })
}
