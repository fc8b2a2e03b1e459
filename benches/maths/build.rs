//! Compiles the kernels to PTX with the default options, as a user would.

use std::path::PathBuf;
use std::process::ExitCode;

use cuda_builder::CudaBuilder;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // Half of the PTX serves only the benchmark, which needs an optimised build anyway.
    let is_optimised = std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0");
    let features: &[_] = if is_optimised {
        &["--features", "timed"]
    } else {
        &[]
    };
    match CudaBuilder::new("kernels")
        .build_args(features)
        .copy_to(out_dir.join("maths.ptx"))
        .build()
    {
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
