//! Stands in for the crate with which cust's build scripts look for a CUDA toolkit.
//!
//! Use it under `[patch.crates-io]`, together with `warpsmith-cust`, `warpsmith-host` or
//! `warpsmith-driver`.

/// Links nothing: `warpsmith-driver` defines the driver's symbols.
pub fn include_cuda() {
    println!("cargo:rerun-if-changed=build.rs");
}
