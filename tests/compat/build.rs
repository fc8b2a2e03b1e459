//! Compiles the kernels, as a build script for Rust-CUDA would.

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, NvvmArch};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR").unwrap());

    CudaBuilder::new("kernels")
        .copy_to(out.join("kernels.ptx"))
        .build()
        .unwrap();
    CudaBuilder::new("variants")
        .extra_archs(&[NvvmArch::Compute100f, NvvmArch::Compute90a])
        .copy_to(out.join("variants.ptx"))
        .build()
        .unwrap();
}
