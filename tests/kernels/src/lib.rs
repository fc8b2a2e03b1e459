//! The kernels of the integration tests, a module for each topic.
//!
//! They share one safety contract: the launch has the shape that the kernel's summary gives, and
//! each pointer has room for what that says is written there.

#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]

extern crate alloc;

#[cfg(feature = "general")]
pub mod abi;
#[cfg(feature = "general")]
pub mod atomics;
#[cfg(feature = "general")]
pub mod barriers;
#[cfg(feature = "floats")]
pub mod floats;
#[cfg(feature = "formatting")]
pub mod formatting;
#[cfg(feature = "general")]
pub mod indices;
#[cfg(feature = "general")]
pub mod layouts;
#[cfg(feature = "loops")]
pub mod loops;
#[cfg(feature = "general")]
pub mod memory;
#[cfg(feature = "general")]
pub mod numbers;
#[cfg(feature = "panics")]
pub mod panics;
#[cfg(feature = "general")]
pub mod qualifiers;
#[cfg(feature = "general")]
pub mod runtime;
#[cfg(feature = "general")]
pub mod warps;

#[cfg(feature = "general")]
pub use warpsmith_test_dependency::in_dependency;
