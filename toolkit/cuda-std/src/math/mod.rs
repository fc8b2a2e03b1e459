//! The GPU's floating-point functions, within the error bounds that CUDA documents for its own.
//!
//! [`single`] and [`double`] offer the same functions for `f32` and `f64`. The algorithms that
//! suit both widths are in `common/`, which each of the two compiles with its own type `F`,
//! constants and primitives. [`hw`] holds the hardware operations and, off the GPU, a model of
//! them, so that the tests run the very same algorithms on the CPU.
//!
//! The builder fuses no `a * b + c` in here. Every `fma` is written out, and sums are ordered to
//! recover rounding errors: do not simplify them.

// `common` is compiled once for each width.
#![allow(clippy::duplicate_mod)]

pub mod double;
pub mod exports;
mod huge_angle;
mod hw;
#[cfg(not(target_os = "cuda"))]
mod model;
pub mod single;
#[cfg(test)]
mod tests;
mod two_over_pi;
