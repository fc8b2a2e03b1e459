//! Runs safe kernels under seeded shapes. On the emulator, any race fails the launch.

#![forbid(unsafe_code)]

mod attempts;
mod blocks;
mod partitions;

use fastrand::Rng;
use warpsmith_host::{Gpu, Module, Result, Shape};
use warpsmith_safe_tests::PTX;

/// A `Gpu` and the kernels, for one test alone.
fn open() -> Result<(Gpu, Module)> {
    let gpu = Gpu::best()?;
    let module = gpu.load(PTX)?;
    Ok((gpu, module))
}

/// Any number of axes, with partial warps as often as not.
fn any_shape(rng: &mut Rng) -> Shape {
    let mut side = |most: u32| if rng.bool() { 1 } else { rng.u32(1..=most) };
    let grid = (side(5), side(3), side(3));
    let (y, z) = (side(4), side(3));
    let x = [rng.u32(1..8), rng.u32(8..70), 32][rng.usize(..3)];
    Shape::new(grid, (x, y, z))
}

#[track_caller]
fn assert_says<T>(result: Result<T>, part: &str) {
    let message = result.err().expect("it fails").to_string();
    assert!(message.contains(part), "no {part:?} in:\n{message}");
}
