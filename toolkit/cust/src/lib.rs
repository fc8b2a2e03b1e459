//! All of cust 0.3.2, linked to `warpsmith-driver`.
//!
//! Rust links only the crates that a program names, so a cust program would otherwise need the line
//! `use warpsmith_driver as _;`. Under cust's name, this crate does that from the manifest alone:
//!
//! ```toml
//! [dependencies]
//! cust = { package = "warpsmith-cust", path = "warpsmith/toolkit/cust" }
//!
//! # Where there is no CUDA toolkit.
//! [patch.crates-io]
//! find_cuda_helper = { path = "warpsmith/toolkit/cust/find-cuda-helper" }
//! ```
//!
//! The program then starts on any machine, and runs on the emulator if there is no card.

use warpsmith_driver as _;

#[doc(no_inline)]
pub use cust::*;
