//! Kernels that call every intrinsic: once in [`apply`], and in a loop in `timed`.

pub mod apply;
#[cfg(feature = "timed")]
pub mod timed;
mod word;
