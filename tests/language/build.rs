//! Compiles the cases to PTX, a module for each feature of their crate.
//!
//! `WARPSMITH_TEST_ARCH=compute_90` tests the code that is made for a newer card than the default,
//! and `WARPSMITH_TEST_DEBUG=1` that of a build with `release(false)`.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use cuda_builder::{CudaBuilder, NvvmArch};

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed=WARPSMITH_TEST_ARCH");
    println!("cargo::rerun-if-env-changed=WARPSMITH_TEST_DEBUG");
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    let arch = match env::var("WARPSMITH_TEST_ARCH") {
        Ok(name) => (name.parse()).map_err(|error| format!("WARPSMITH_TEST_ARCH: {error}"))?,
        Err(_) => NvvmArch::default(),
    };
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for feature in ["numbers", "language", "collections", "text", "crates"] {
        // Other people's crates get the default options. The rest must match the host bit for bit.
        let is_exact = feature != "crates";
        CudaBuilder::new("cases")
            .arch(arch)
            .release(env::var_os("WARPSMITH_TEST_DEBUG").is_none())
            .fma_contraction(!is_exact)
            .override_libm(!is_exact)
            .build_args(&["--features", feature])
            .copy_to(out_dir.join(format!("{feature}.ptx")))
            .build()?;
    }
    Ok(())
}
