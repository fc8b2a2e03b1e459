//! Measures the error and the speed of `cuda_std`'s functions, against references and nvcc's.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, time::Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rayon::prelude::*;
use warpsmith_host::{Gpu, Module};
use warpsmith_maths::speed::{self, Speed};
use warpsmith_maths::{Cases, Cuda, Errors, Function, PTX};

/// Measures the error and the speed of every intrinsic. It needs a card, and `nvcc` on the PATH.
///
/// The exit status says whether every result was within its bound, and nothing about speed.
#[derive(Parser)]
#[command(name = "maths")]
struct Options {
    /// Take only the functions with these names; `exp` also takes `expf`
    names: Vec<String>,
    /// Random cases for an inexact function that is not swept; the others get a thirty-second
    /// [default: 2^24, or 256 with --check]
    #[arg(long, value_parser = clap::value_parser!(u32).range(..=1 << 28))]
    samples: Option<u32>,
    /// Sweep only a little, so that the emulator will do
    #[arg(long)]
    check: bool,
    /// Measure only the speed
    #[arg(long, conflicts_with_all = ["samples", "check"])]
    speed: bool,
    /// Use this build of the Rust kernels
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
}

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    let functions = select(options)?;
    let ptx = match &options.ptx {
        Some(path) => fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?,
        None => PTX.to_owned(),
    };
    ensure!(
        ptx.contains(".entry time_"),
        "this build has no timed kernels\nhelp: build with `--release`"
    );
    let gpu = Gpu::best()?;
    ensure!(
        options.check || !gpu.is_emulated(),
        "measuring needs a card, and this is the emulator\n\
         help: pass `--check` to compare a few results with nvcc's"
    );
    let start = Instant::now();
    let progress = |step: &str| eprintln!("[{:.0} s] {step}", start.elapsed().as_secs_f64());
    progress("compiling");
    let (module, cuda) = rayon::join(|| gpu.load(&ptx), || Cuda::compile(&gpu, &functions));
    let (module, cuda) = (module?, cuda?);
    let (major, minor) = gpu.compute_capability();
    println!("{} (sm_{major}{minor})", gpu.name());

    progress("running the loops");
    let mut speeds = HashMap::new();
    for function in &functions {
        if let Some(timed) = speed::timed(function) {
            let speed = speed::measure(&gpu, &module, &cuda, function, timed)?;
            speeds.extend(speed.map(|speed| (function.name, speed)));
        }
    }
    print_speeds(&functions, &speeds);
    if options.speed {
        return Ok(ExitCode::SUCCESS);
    }

    progress("measuring errors");
    let outcomes = (functions.par_iter().with_max_len(1))
        .map(|function| {
            Ok((
                function.name,
                judge(&gpu, &module, &cuda, function, options)?,
            ))
        })
        .collect::<Result<HashMap<_, _>>>()?;
    progress("done");
    print_errors(&functions, &outcomes);
    Ok(print_verdict(&functions, &outcomes))
}

fn select(options: &Options) -> Result<Vec<Function>> {
    let mut functions = Function::all();
    let is_named =
        |function: &Function, name: &str| [function.name, function.stem()].contains(&name);
    for name in &options.names {
        let exists = functions.iter().any(|function| is_named(function, name));
        ensure!(exists, "`cuda_std::intrinsics` has no `{name}`");
    }
    functions.retain(|function| {
        let is_wanted = options.names.iter().any(|name| is_named(function, name));
        (is_wanted || options.names.is_empty())
            && (!options.speed || speed::timed(function).is_some())
    });
    ensure!(!functions.is_empty(), "none of these functions is timed");
    Ok(functions)
}

struct Outcome {
    /// Ours against the reference.
    errors: Errors,
    /// Ours against nvcc's, where they must match. Otherwise nvcc's against the reference.
    nvcc: Errors,
}

fn judge(
    gpu: &Gpu,
    module: &Module,
    cuda: &Cuda,
    function: &Function,
    options: &Options,
) -> Result<Outcome> {
    const RUN_FROM_ONE: u64 = 0x3f80;
    let (samples, runs) = match options.check {
        true => (256, RUN_FROM_ONE..RUN_FROM_ONE + 1),
        false => (1 << 24, 0..1 << 16),
    };
    let samples = options.samples.unwrap_or(samples) as usize;
    // The sweep only finds where the errors are worst. The host's reference then measures them.
    let worst = match function.wider() {
        Some(_) => cuda.sweep(module, function, runs)?,
        None => Vec::new(),
    };
    let few = Cases::new(function, (samples / 32).max(256), &worst);
    let ours = function.on_device(gpu, module, &few)?;
    let theirs = cuda.apply(function, &few)?;
    let nvcc = match function.must_match_nvcc() {
        true => Errors::between(function, &few, &ours, &theirs),
        false => Errors::of(function, &few, &theirs),
    };
    let errors = if function.must_match_nvcc() || function.wider().is_some() {
        Errors::of(function, &few, &ours)
    } else {
        let many = Cases::new(function, samples, &[]);
        Errors::of(function, &many, &function.on_device(gpu, module, &many)?)
    };
    Ok(Outcome { errors, nvcc })
}

/// Prints a table with a row for each stem, and the `cells` of its `f32` and `f64` functions.
fn print_table(
    functions: &[Function],
    heads: &[&str],
    cells: impl Fn(&Function) -> Option<Vec<String>>,
) {
    let mut rows = std::collections::BTreeMap::new();
    for function in functions {
        if let Some(cells) = cells(function) {
            let row = rows
                .entry(function.stem())
                .or_insert_with(|| vec![String::new(); 2 * heads.len()]);
            let start = if function.is_single() { 0 } else { heads.len() };
            row[start..start + heads.len()].clone_from_slice(&cells);
        }
    }
    if rows.is_empty() {
        return;
    }
    let heads =
        ["f32", "f64"].map(|width| heads.iter().map(move |head| format!("`{width}` {head}")));
    let heads: Vec<_> = heads.into_iter().flatten().collect();
    println!(
        "\n| Function | {} |\n|---|{}",
        heads.join(" | "),
        "--:|".repeat(heads.len())
    );
    for (stem, cells) in rows {
        println!("| `{stem}` | {} |", cells.join(" | "));
    }
}

fn print_speeds(functions: &[Function], speeds: &HashMap<&str, Speed>) {
    print_table(functions, &["ps", "nvcc ps", "ratio"], |function| {
        let Speed { rust, cuda, .. } = speeds.get(function.name)?;
        Some(
            [*rust, *cuda, rust / cuda]
                .map(|it| format!("{it:.2}"))
                .into(),
        )
    });
    if let Some(spread) = speeds.values().map(|it| it.spread).reduce(f64::max) {
        println!("\nThe widest spread is {:.1}%.", 100.0 * spread);
    }
}

fn print_errors(functions: &[Function], outcomes: &HashMap<&str, Outcome>) {
    print_table(functions, &["error", "bound"], |function| {
        let Errors { ulps, absolute, .. } = outcomes[function.name].errors;
        let ulps = ulps.map(|(error, bound)| [error, bound].map(|it| it.to_string()));
        let absolute = absolute.map(|(error, bound)| [error, bound].map(|it| format!("{it:.1e}")));
        let parts: Vec<_> = ulps.into_iter().chain(absolute).collect();
        let cell = |column: usize| {
            parts
                .iter()
                .map(|it| &*it[column])
                .collect::<Vec<_>>()
                .join("; ")
        };
        (!function.must_match_nvcc()).then(|| vec![cell(0), cell(1)])
    });
}

fn print_verdict(functions: &[Function], outcomes: &HashMap<&str, Outcome>) -> ExitCode {
    println!();
    let mut failed = 0;
    for function in functions {
        let Outcome { errors, nvcc } = &outcomes[function.name];
        let must_match = function.must_match_nvcc();
        let about_nvcc = if must_match {
            "UNLIKE NVCC"
        } else {
            "note: nvcc's is beyond the bound"
        };
        for (what, errors) in [("BEYOND THE BOUND", errors), (about_nvcc, nvcc)] {
            if errors.failures > 0 {
                println!(
                    "{what} in {} cases: {}",
                    errors.failures,
                    errors.examples.join("; ")
                );
            }
        }
        failed += usize::from(errors.failures > 0 || (must_match && nvcc.failures > 0));
    }
    let matched = functions.iter().filter(|it| it.must_match_nvcc()).count();
    println!(
        "{failed} of {} functions failed; {matched} had to give nvcc's bits.",
        functions.len()
    );
    if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
