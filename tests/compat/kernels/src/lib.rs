//! Kernels that use only Rust-CUDA's interface, in the ways that its users do.
//!
//! Each pointer has room for what its kernel writes there.

#![deny(warnings)]
#![allow(clippy::missing_safety_doc)]
// One gate that is still unstable, and one that no longer is.
#![cfg_attr(target_os = "cuda", feature(stmt_expr_attributes, let_chains))]

extern crate alloc;

mod algebra;
mod interface;
pub mod rarities;
pub mod tracer;

pub use algebra::{Element, TILE, add, multiply};
