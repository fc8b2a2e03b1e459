//! Runs the path tracer on a device.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use warpsmith_host::Gpu;
use warpsmith_kernels::demo::LaunchPathTrace;
use warpsmith_types::scene::{Pixel, Scene};

use super::Film;

/// The path tracer, as `build.rs` compiled it.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/demo.ptx"));

/// The most pixels along either side of a picture.
pub const MAX_SIDE: u32 = 16_384;
/// The most samples of a pixel. Many more would be lost to rounding in its `f32` sum.
pub const MAX_SAMPLES: u32 = 65_536;

/// A card that drives a display kills a launch that runs for seconds.
const MAX_PATHS_PER_LAUNCH: u32 = 1 << 26;
/// Enough launches for progress to move smoothly, where there are as many samples.
const MIN_LAUNCHES: u32 = 16;

/// Takes `samples` of every pixel of `scene`, telling `progress` how many are done after each launch.
pub fn render(
    gpu: &Gpu,
    scene: &Scene,
    samples: u32,
    mut progress: impl FnMut(u32),
) -> Result<Film> {
    let size = scene.camera.size;
    ensure!(
        size.min_element() >= 1 && size.max_element() <= MAX_SIDE,
        "a picture's sides must be from 1 to {MAX_SIDE} pixels, not {size}"
    );
    ensure!(
        (1..=MAX_SAMPLES).contains(&samples),
        "a pixel takes from 1 to {MAX_SAMPLES} samples, not {samples}"
    );
    let area = size.element_product();

    let kernels = gpu.load(PTX)?;
    // The driver may compile a kernel only when it is first asked for, which is not to be timed.
    kernels.kernel("path_trace")?;
    let scene = gpu.upload(&[*scene])?;
    let mut film = gpu
        .zeroed::<Pixel>(area as usize)
        .with_context(|| format!("cannot allocate a picture of {}x{}", size.x, size.y))?;

    let (width, height) = (size.x as usize, size.y as usize);
    let step = (samples / MIN_LAUNCHES)
        .min(MAX_PATHS_PER_LAUNCH / area)
        .max(1);

    let start = Instant::now();
    for first in (0..samples).step_by(step as usize) {
        let end = samples.min(first + step);
        let mut pixels = film.as_2d_mut(width, height)?;
        kernels.path_trace((width, height), &scene, first, end, &mut pixels)?;
        gpu.synchronize()?;
        progress(end);
    }
    let time = start.elapsed();

    Ok(Film {
        size,
        samples,
        pixels: film.download()?,
        time,
    })
}
