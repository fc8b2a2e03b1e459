//! Development tasks, run as `cargo xtask TASK`.

mod assemble;
mod build_times;
mod bundle;
mod repo;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks for this repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Gathers the tests, benchmarks, demo and examples in `target/bundle`, for a machine with a
    /// card and no Rust
    Bundle,
    /// Assembles every kernel for four architectures with NVIDIA's `ptxas` (from $PTXAS or the
    /// PATH)
    Assemble,
    /// Lists the workspace's kernel crates
    KernelCrates,
    /// Measures a first build, a kernel edit against `nvcc` (from the PATH), and a build with no
    /// change
    BuildTimes {
        /// Use cargo's release profile for the host program
        #[arg(long)]
        release: bool,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bundle => bundle::run(),
        Task::Assemble => assemble::run(),
        Task::KernelCrates => repo::metadata().map(|metadata| {
            for package in repo::kernel_crates(&metadata) {
                println!("{}", package.name);
            }
        }),
        Task::BuildTimes { release } => build_times::run(release),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
