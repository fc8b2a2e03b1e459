//! The test kernels' PTX, and the kernels that must not compile.

#[cfg(doctest)]
mod misuse;

pub use warpsmith_safe_kernels as kernels;

/// The kernels, as `build.rs` compiled them.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
