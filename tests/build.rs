//! Compiles the test kernels to PTX, as a user would.
//!
//! `WARPSMITH_TEST_ARCH=compute_90` tests the code that is made for a newer card than the default.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use cuda_builder::{CudaBuilder, NvvmArch, OnPanic};

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=WARPSMITH_TEST_ARCH");
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<(), String> {
    let arch = match env::var("WARPSMITH_TEST_ARCH") {
        Ok(name) => (name.parse()).map_err(|error| format!("WARPSMITH_TEST_ARCH: {error}"))?,
        Err(_) => NvvmArch::default(),
    };
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for feature in ["general", "floats", "loops", "formatting", "panics"] {
        CudaBuilder::new("kernels")
            .arch(arch)
            .build_args(&["--features", feature])
            .copy_to(out_dir.join(format!("{feature}.ptx")))
            .build()
            .map_err(|error| error.to_string())?;
    }
    CudaBuilder::new("kernels")
        .arch(arch)
        .build_args(&["--features", "panics"])
        .on_panic(OnPanic::Assert)
        .copy_to(out_dir.join("assertions.ptx"))
        .build()
        .map_err(|error| error.to_string())?;
    Ok(())
}
