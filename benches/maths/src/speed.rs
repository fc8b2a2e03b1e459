//! Times a function against nvcc's, in a loop that does little else.

use anyhow::{Result, ensure};
use fastrand::Rng;
use warpsmith_host::{Gpu, Module, Shape, SharedType, args};
use warpsmith_maths_kernels::timed::{TIMED, Timed};

use crate::{Cuda, Function, timing};

/// How far each argument moves in a round. It keeps the call from being hoisted out of the loop.
const STEP: f64 = 1e-6;

/// The median time of a call, over all threads, in picoseconds.
pub struct Speed {
    /// Ours.
    pub rust: f64,
    /// nvcc's.
    pub cuda: f64,
    /// The wider interquartile range, over its median.
    pub spread: f64,
}

/// How `function` is timed, if it is.
pub fn timed(function: &Function) -> Option<&'static Timed> {
    let is_plain = !function.name.contains('_');
    TIMED
        .iter()
        .find(|it| is_plain && it.name == function.stem())
}

/// Checks that both loops give the same sums, and on a card times them.
pub fn measure(
    gpu: &Gpu,
    module: &Module,
    cuda: &Cuda,
    function: &Function,
    timed: &Timed,
) -> Result<Option<Speed>> {
    match function.is_single() {
        true => measure_as(gpu, module, cuda, function, timed, |x| x as f32),
        false => measure_as(gpu, module, cuda, function, timed, |x| x),
    }
}

fn measure_as<F: SharedType + Into<f64>>(
    gpu: &Gpu,
    module: &Module,
    cuda: &Cuda,
    function: &Function,
    timed: &Timed,
    nearest: fn(f64) -> F,
) -> Result<Option<Speed>> {
    let (threads, rounds) = match (gpu.is_emulated(), function.is_single()) {
        (true, _) => (256, 2f32),
        (false, true) => (1 << 19, 192.0),
        (false, false) => (1 << 19, 64.0),
    };
    let mut rng = Rng::with_seed(1);
    let mut draw = |(low, high): (f64, f64)| nearest(low + (high - low) * rng.f64());
    let points = (0..threads).map(|_| [timed.x, timed.y, timed.x, timed.y].map(&mut draw));
    let points = gpu.upload(&points.collect::<Vec<_>>())?;
    let (mut ours, theirs) = (gpu.zeroed::<F>(threads)?, gpu.zeroed::<F>(threads)?);

    let name = format!("time_{}", function.name);
    let (kernel, shape) = (module.kernel(&name)?, Shape::new(threads as u32 / 256, 256));
    let step = function.inputs[0].word(STEP);
    let words = [
        points.address(),
        step,
        rounds.to_bits().into(),
        theirs.address(),
    ];
    // SAFETY: each buffer has an element for each thread.
    let mut launch = |contender: usize| unsafe {
        match contender {
            0 => Ok(kernel.launch(shape, args![&points, nearest(STEP), rounds, &mut ours])?),
            _ => cuda.launch(function, &name, threads, &words),
        }
    };
    let times = if gpu.is_emulated() {
        (0..2).try_for_each(launch)?;
        None
    } else {
        Some(timing::interleaved(gpu, 2, &mut launch)?)
    };

    // Terms may cancel in a sum, so it is the totals that are compared.
    let (mut difference, mut size) = (0.0, 0.0);
    for (ours, theirs) in ours.download()?.into_iter().zip(theirs.download()?) {
        difference += (ours.into() - theirs.into()).abs();
        size += theirs.into().abs();
    }
    ensure!(
        difference < 1e-5 * size,
        "the two loops of `{}` give different sums",
        function.name
    );

    let per_call = 1e9 / (2.0 * threads as f64 * f64::from(rounds));
    Ok(times.map(|times| Speed {
        rust: times[0].ms * per_call,
        cuda: times[1].ms * per_call,
        spread: times[0].spread.max(times[1].spread),
    }))
}
