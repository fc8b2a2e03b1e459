//! Measures what the host adds to a launch and to a copy, and whether long use leaks.

mod copies;
mod heap;
mod launches;
mod soak;

use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use warpsmith_host::Gpu;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/twins.ptx"));

/// Times typed launches against cust's, and pinned copies against the driver's, and runs a soak.
#[derive(Parser)]
struct Arguments {
    /// How many launches, each with an allocation, the soak makes
    #[arg(long, default_value_t = 1_000_000)]
    soak: usize,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let gpu = Gpu::best()?;
    let kernels = gpu.load(PTX)?;
    println!("{}", gpu.name());
    launches::run(&gpu, &kernels)?;
    copies::run(&gpu)?;
    soak::run(&gpu, &kernels, arguments.soak)
}

/// The median seconds of `work(0)` to `work(N - 1)`, taken in turn. `settle` is not timed.
fn medians<const N: usize>(
    rounds: usize,
    mut work: impl FnMut(usize) -> Result<()>,
    settle: impl Fn() -> Result<()>,
) -> Result<[f64; N]> {
    let mut times: [Vec<f64>; N] = std::array::from_fn(|_| Vec::with_capacity(rounds));
    for round in 0..rounds {
        // The order rotates, so that no contender always follows the same one.
        for which in (0..N).map(|turn| (turn + round) % N) {
            let start = Instant::now();
            work(which)?;
            times[which].push(start.elapsed().as_secs_f64());
            settle()?;
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}
