//! Launches and allocations from many threads, with the memory in use along the way.

use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use warpsmith_bench_kernels::saxpy::LaunchSaxpy;
use warpsmith_host::{Buffer, Gpu, Module};

use crate::heap;

const THREADS: usize = 8;
const STAGES: usize = 5;
const LEN: usize = 1000;

pub fn run(gpu: &Gpu, kernels: &Module, launches: usize) -> Result<()> {
    let each = launches.div_ceil(THREADS * STAGES);
    let ones = gpu.filled(LEN, 1.0f32)?;
    println!(
        "\n| Soak: launches | Seconds | Rust heap, KiB | Resident, MiB | Device in use, MiB |"
    );
    println!("|---|---|---|---|---|");
    let start = Instant::now();
    for stage in 1..=STAGES {
        thread::scope(|scope| {
            let spawn = |_| scope.spawn(|| work(gpu, kernels, &ones, each));
            let threads = Vec::from_iter((0..THREADS).map(spawn));
            let mut ends = threads.into_iter().map(|thread| thread.join());
            ends.try_for_each(|end| end.map_err(|_| anyhow!("a thread panicked"))?)
        })?;
        gpu.synchronize()?;
        let device = gpu.device();
        println!(
            "| {} | {:.1} | {} | {} | {} |",
            stage * THREADS * each,
            start.elapsed().as_secs_f64(),
            heap::live_bytes() >> 10,
            resident_kib()? >> 10,
            (device.total_memory() - device.free_memory()?) >> 20,
        );
    }
    Ok(())
}

/// Each launch writes a new buffer. Now and then that is not stream-ordered, the result is checked
/// through new pinned memory, and the stream is replaced.
fn work(gpu: &Gpu, kernels: &Module, ones: &Buffer<f32>, launches: usize) -> Result<()> {
    let mut stream = gpu.new_stream()?;
    for i in 0..launches {
        let rare = i % 2000 == 0;
        let mut out = if rare {
            gpu.zeroed(LEN)?
        } else {
            stream.zeroed(LEN)?
        };
        // SAFETY: `out` has an element for each of `ones`.
        unsafe { kernels.on(&stream).saxpy(LEN, i as f32, ones, &mut out)? };
        if rare {
            let mut pinned = gpu.filled_pinned(LEN, -1.0)?;
            stream = gpu.new_stream()?;
            stream.copy(&out, &mut pinned)?;
            ensure!(
                *pinned.read()? == [i as f32; LEN],
                "launch {i} gave a wrong answer"
            );
        }
    }
    Ok(())
}

fn resident_kib() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let number = line.context("the system does not report resident memory")?;
    Ok(number.trim_end_matches("kB").trim().parse()?)
}
