//! Compiles the programs of `WARPSMITH_SEEDS` to PTX, and writes a test for each module.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use cuda_builder::{CudaBuilder, NvvmArch};

#[path = "kernels/generator/seeds.rs"]
mod seeds;

/// Few enough that the driver's compiler can spread the modules over many cores.
const PER_MODULE: u64 = 125;

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed=WARPSMITH_TEST_ARCH");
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
    let (all, mut tests) = (seeds::chosen()?, String::new());
    for start in all.clone().step_by(PER_MODULE as usize) {
        let end = all.end.min(start + PER_MODULE);
        let ptx = out_dir.join(format!("{start}.ptx"));
        // SAFETY: this program has one thread.
        unsafe { env::set_var(seeds::VARIABLE, format!("{start}..{end}")) };
        CudaBuilder::new("kernels")
            .arch(arch)
            .fma_contraction(false)
            .copy_to(&ptx)
            .build()?;
        tests += &format!(
            "#[test] fn seeds_{start}_to_{end}() {{ compare({start}..{end}, include_str!({ptx:?})) }}\n"
        );
    }
    Ok(fs::write(out_dir.join("tests.rs"), tests)?)
}
