//! Times the device-wide algorithms against CUB, in one process and on the same data, and checks
//! that their results agree. Softmax, layer norm and transposition are timed against a copy.

mod cases;
mod chart;
mod cub;
mod report;
mod trial;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use warpsmith::Gpu;

use report::Report;

#[derive(Parser)]
#[command(about = "Times the device-wide algorithms against CUB")]
struct Arguments {
    /// Only the cases whose names contain this
    filter: Option<String>,
    /// The numbers of elements, as powers of two
    #[arg(long, value_delimiter = ',', default_value = "16,22,28", value_parser = clap::value_parser!(u32).range(10..=30))]
    sizes: Vec<u32>,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Read the results from a file that --json wrote, and measure nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["filter", "sizes", "json"])]
    from: Option<PathBuf>,
    /// Draw the results for the largest size in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let report = match &arguments.from {
        Some(path) => read(path)?,
        None => measure(&arguments)?,
    };
    ensure!(!report.rows.is_empty(), "there is no result to report");
    print!("{report}");
    let write =
        |path: &Path, text| fs::write(path, text).with_context(|| format!("cannot write {path:?}"));
    if let Some(path) = &arguments.json {
        write(path, miniserde::json::to_string(&report))?;
    }
    if let Some(path) = &arguments.chart {
        write(path, chart::draw(&report))?;
    }
    ensure!(
        report.rows.iter().all(|row| row.agrees),
        "some results are wrong"
    );
    Ok(())
}

fn read(path: &Path) -> Result<Report> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
    let report = miniserde::json::from_str(&text);
    report
        .ok()
        .with_context(|| format!("{path:?} is not what --json writes"))
}

fn measure(arguments: &Arguments) -> Result<Report> {
    let filter = arguments.filter.as_deref().unwrap_or_default();
    let mut cases = cases::all();
    cases.retain(|case| case.name.contains(filter));
    ensure!(!cases.is_empty(), "no case has `{filter}` in its name");
    let gpu = Gpu::best()?;
    ensure!(
        !gpu.is_emulated(),
        "this benchmark needs a card, and there is only the emulator"
    );

    let cub = cub::Cub::build(gpu.compute_capability())?;
    let largest = arguments.sizes.iter().max().map_or(0, |size| 1 << size);
    let mut bench = trial::Bench::new(&gpu, largest)?;
    let mut rows = Vec::new();
    for case in &cases {
        for &size in arguments
            .sizes
            .iter()
            .filter(|size| case.columns <= 1 << **size)
        {
            let row = bench.run(case, &cub, size);
            rows.push(row.with_context(|| format!("cannot run `{}` at 2^{size}", case.name))?);
        }
    }
    let device = gpu.name().to_owned();
    Ok(Report {
        device,
        nvcc: cub.version,
        rows,
    })
}
