//! The host's time to queue one small kernel.

use anyhow::{Result, ensure};
use warpsmith_bench_kernels::saxpy::LaunchSaxpy;
use warpsmith_host::cust::launch;
use warpsmith_host::{Gpu, Module, Shape, args};

use crate::{heap, medians};

const LEN: usize = 256;
/// Fewer than the driver's queue holds, so that the time is the host's and not the card's.
const BURST: usize = 200;
const NAMES: [&str; 6] = [
    "cust's launch!",
    "typed, by element count",
    "typed, with a grid and block",
    "typed, on a second stream",
    "by name, with args!",
    "by name, with Params",
];

pub fn run(gpu: &Gpu, kernels: &Module) -> Result<()> {
    let rounds = if gpu.is_emulated() { 1 } else { 901 };
    // Each has buffers of its own, since a buffer's history decides how much is tracked.
    let pair = || Ok((gpu.filled(LEN, 1.0f32)?, gpu.zeroed::<f32>(LEN)?));
    let mut buffers = NAMES.iter().map(|_| pair()).collect::<Result<Vec<_>>>()?;
    let (kernel, shape) = (kernels.kernel("saxpy")?, Shape::new(1, LEN as u32));
    let second = gpu.load(crate::PTX)?.on(&gpu.new_stream()?);
    let (function, stream) = (kernel.as_cust(), gpu.stream().as_cust());
    let (raw_x, raw_y) = (buffers[0].0.as_device_ptr(), buffers[0].1.as_device_ptr());
    let mut params = kernel.params();
    params
        .push(1.0f32)?
        .push(&buffers[5].0)?
        .push(&mut buffers[5].1)?;

    let mut allocations = [0; NAMES.len()];
    let burst = |which: usize| {
        let ((x, y), before) = (&mut buffers[which], heap::allocations());
        for _ in 0..BURST {
            // SAFETY: each launch has a thread for each element of its own two buffers.
            unsafe {
                match which {
                    0 => {
                        launch!(function<<<1, LEN as u32, 0, stream>>>(1.0f32, raw_x, LEN, raw_y))?
                    }
                    1 => kernels.saxpy(LEN, 1.0, x, y)?,
                    2 => kernels.saxpy(shape, 1.0, x, y)?,
                    3 => second.saxpy(LEN, 1.0, x, y)?,
                    4 => kernel.launch(shape, args![1.0f32, &*x, &mut *y])?,
                    _ => params.launch(shape)?,
                }
            }
        }
        allocations[which] = heap::allocations() - before;
        Ok(())
    };
    let seconds = medians::<{ NAMES.len() }>(rounds, burst, || Ok(gpu.synchronize()?))?;

    println!("\n| Launch | ns | Against cust | Allocations |\n|---|---|---|---|");
    for (i, name) in NAMES.iter().enumerate() {
        let right = buffers[i].1.download()? == [(rounds * BURST) as f32; LEN];
        ensure!(right, "{name} gave a wrong answer");
        let (each, ratio) = (seconds[i] * 1e9 / BURST as f64, seconds[i] / seconds[0]);
        let allocations = allocations[i] as f64 / BURST as f64;
        println!("| {name} | {each:.0} | {ratio:.3} | {allocations} |");
    }
    Ok(())
}
