//! Compiles the Rust twins to PTX with the default options, as a user would, and with panics that
//! only trap.

use std::path::PathBuf;
use std::process::ExitCode;

use cuda_builder::{CudaBuilder, OnPanic};

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    // The test of nvcc's PTX is reported as ignored where it cannot run.
    println!("cargo::rerun-if-env-changed=PATH");
    println!("cargo::rustc-check-cfg=cfg(nvcc)");
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|folder| folder.join("nvcc").is_file()) {
        println!("cargo::rustc-cfg=nvcc");
    }

    // The safe twins' crate depends on the others', so its PTX holds them too.
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for (kernels, file, on_panic) in [
        ("safe", "twins.ptx", OnPanic::default()),
        ("kernels", "trap_only.ptx", OnPanic::Trap),
    ] {
        let builder = CudaBuilder::new(kernels).on_panic(on_panic);
        if let Err(error) = builder.copy_to(out_dir.join(file)).build() {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
