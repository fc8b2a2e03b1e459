//! Atomics on floats, and atomics with a narrower scope than the system's.
//!
//! [`Atomic`] is safe for every number and scope. The other items are Rust-CUDA's.
//!
//! `core::sync::atomic` works in a kernel, with system scope. An operation is atomic only towards
//! the threads in its scope: those of the block, of the device, or of every device and the host.
//! A narrower scope makes `Acquire` and `Release` cheaper.
//!
//! ```
//! use core::sync::atomic::Ordering::Relaxed;
//! use cuda_std::atomic::AtomicF32;
//!
//! let total = AtomicF32::new(1.0);
//! total.fetch_add(0.5, Relaxed);
//! assert_eq!(total.load(Relaxed), 1.5);
//! ```
//!
//! As in CUDA, an atomic `f32` addition in global memory flushes subnormal numbers to zero.

mod float;
pub mod mid;
mod raw;
mod scoped;

pub use float::*;
pub use scoped::{Atomic, Integer, Number, Scope, scope};
