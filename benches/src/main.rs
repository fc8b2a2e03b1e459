//! Times Rust kernels against their CUDA C++ twins, and checks that they agree.
//!
//! - [`twins`] lists the pairs, and sets each one up at any of its sizes.
//! - [`contender`] loads and launches one compiler's kernels; [`nvcc`] compiles the C++ ones.
//! - [`trial`] runs a pair on [`inputs`], judges it with [`compare`], and calls [`timing`].
//! - [`report`] prints the table.

mod compare;
mod contender;
mod inputs;
mod nvcc;
mod report;
mod timing;
mod trial;
mod twins;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use warpsmith_host::Gpu;

use crate::contender::Contender;
use crate::report::{Cell, Report, Row};
use crate::twins::Twin;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/twins.ptx"));
const TRAP_ONLY: &str = include_str!(concat!(env!("OUT_DIR"), "/trap_only.ptx"));

/// Times Rust kernels against their CUDA C++ twins. It needs a card, and `nvcc` on the PATH.
///
/// With `--check` the emulator will do in place of the card.
///
/// The exit status says whether every result was right, and nothing about speed.
#[derive(Parser)]
#[command(name = "twins")]
struct Options {
    /// Run only the twins whose names contain one of these
    filters: Vec<String>,
    /// Also time this build of the Rust kernels, in a column of its own (repeatable)
    #[arg(long, value_name = "FILE")]
    ptx: Vec<PathBuf>,
    /// Also time a build whose panics only trap, to show what reporting them costs
    #[arg(long)]
    trap_only: bool,
    /// Only check the small sizes against the CPU, and time nothing
    #[arg(long)]
    check: bool,
    /// Leave out the CUDA C++ twins, and so do without `nvcc`
    #[arg(long, requires = "check")]
    rust_only: bool,
    /// Skip this many twins, use this cubin, and print the rows as JSON
    #[arg(long, hide = true, requires = "cubin", overrides_with = "resume")]
    resume: Option<usize>,
    #[arg(long, hide = true, requires = "resume", overrides_with = "cubin")]
    cubin: Option<PathBuf>,
}

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    let twins = twins::select(&options.filters)?;
    let mut builds = vec![("Rust".to_owned(), PTX.to_owned())];
    builds.extend((options.trap_only).then(|| ("trap-only".to_owned(), TRAP_ONLY.to_owned())));
    for path in &options.ptx {
        let ptx = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
        builds.push((path.with_extension("").display().to_string(), ptx));
    }

    let gpu = Gpu::best()?;
    ensure!(
        options.check || !gpu.is_emulated(),
        "timing the twins needs a card, and this is the emulator\n\
         help: pass `--check` to check their results without timing them"
    );
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let cubin = (options.cubin.clone()).unwrap_or_else(|| scratch.path().join("twins.cubin"));
    // The driver compiles the PTX while nvcc compiles the C++.
    let rust = thread::scope(|scope| {
        let target = nvcc::Target {
            capability: gpu.compute_capability(),
            ptx: gpu.is_emulated(),
        };
        let (twins, cubin) = (&twins, &cubin);
        let nvcc = (options.cubin.is_none() && !options.rust_only)
            .then(|| scope.spawn(move || nvcc::compile(twins, target, cubin)));
        let load = |(name, ptx): &(String, String)| Contender::rust(&gpu, name, ptx);
        let rust: Result<Vec<_>> = builds.iter().map(load).collect();
        if let Some(nvcc) = nvcc {
            nvcc.join().expect("running nvcc does not panic")?;
        }
        rust
    })?;
    let mut contenders = Vec::new();
    if !options.rust_only {
        contenders.push(Contender::cuda(&gpu, &cubin)?);
    }
    let safe = rust[0].safe();
    contenders.extend(rust.into_iter().chain(safe));

    let rows = measure(&gpu, &contenders, &twins, &cubin, options);
    if options.resume.is_some() {
        println!("{}", miniserde::json::to_string(&rows));
        return Ok(ExitCode::SUCCESS);
    }
    let (major, minor) = gpu.compute_capability();
    let report = Report {
        device: format!("{} (sm_{major}{minor})", gpu.name()),
        builds: builds.into_iter().map(|(name, _)| name).collect(),
        rows,
    };
    print!("{report}");
    Ok(if report.passed() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Gives a row for every twin from `options.resume` on, whatever goes wrong with any of them.
fn measure(
    gpu: &Gpu,
    contenders: &[Contender],
    twins: &[&Twin],
    cubin: &Path,
    options: &Options,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for (index, twin) in twins.iter().enumerate().skip(options.resume.unwrap_or(0)) {
        let mut row = trial::run_twin(gpu, contenders, twin, !options.check);
        if options.rust_only {
            row.cells.insert(0, Cell::default());
        }
        // Should a kernel hang, these lines keep what was measured before it.
        eprintln!("{}", row.progress());
        rows.push(row);

        // After a kernel's fault the driver fails every call, until the process ends.
        let rest = &twins[index + 1..];
        if gpu.synchronize().is_err() && !rest.is_empty() {
            rows.extend(resume(index + 1, cubin).unwrap_or_else(|error| {
                let not_run = |twin: &&Twin| Row::failed(twin.name, format!("not run: {error:#}"));
                rest.iter().map(not_run).collect()
            }));
            break;
        }
    }
    rows
}

/// Measures the twins from `first` on in a new process.
fn resume(first: usize, cubin: &Path) -> Result<Vec<Row>> {
    // Where options repeat the last wins, and all of them must precede any `--`.
    let args: Vec<_> = env::args_os().skip(1).collect();
    let (options, rest) = args.split_at(args.iter().take_while(|arg| *arg != "--").count());
    let output = Command::new(env::current_exe()?)
        .args(options)
        .args(["--resume", &first.to_string(), "--cubin"])
        .arg(cubin)
        .args(rest)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start a new process after the fault")?;
    miniserde::json::from_str(&String::from_utf8_lossy(&output.stdout)).map_err(|_| {
        anyhow!(
            "the process started after the fault ended with {}",
            output.status
        )
    })
}
