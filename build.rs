//! Compiles `gpu-kernels` to PTX: the demo's kernels, and those of the enabled algorithms.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use cuda_builder::CudaBuilder;

const FAMILIES: [&str; 7] = [
    "histogram",
    "reduce",
    "rows",
    "scan",
    "select",
    "sort",
    "transpose",
];

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    match build("demo.ptx", &["demo"]).and_then(|()| build("algorithms.ptx", &FAMILIES)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Builds those of `features` that this package has on. With none, the file is empty.
fn build(file: &str, features: &[&str]) -> Result<(), Box<dyn Error>> {
    let path = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?).join(file);
    let is_on =
        |name: &&str| env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase())).is_some();
    let features: Vec<&str> = features.iter().copied().filter(is_on).collect();
    if features.is_empty() {
        return Ok(fs::write(path, "")?);
    }
    CudaBuilder::new("gpu-kernels")
        .build_args(&["--features", &features.join(",")])
        .copy_to(path)
        .build()?;
    Ok(())
}
