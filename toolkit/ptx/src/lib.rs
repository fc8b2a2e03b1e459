//! PTX modules as typed values.
//!
//! - [`manifest`]: what the builder tells the host about a module's kernels.
//! - [`variants`]: one file with a module's PTX for several architectures.
//! - [`panics`]: how a kernel tells the host that it has panicked.
//! - `tree`, with the feature `parse`: a module's variables, functions and instructions.
//! - `parse`, with the same feature: from PTX text to that tree.

pub mod manifest;
pub mod panics;
#[cfg(feature = "parse")]
mod parse;
#[cfg(feature = "parse")]
pub mod tree;
pub mod variants;

#[cfg(feature = "parse")]
pub use parse::{ParseError, limits, parse};
