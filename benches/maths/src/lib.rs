//! Checks every intrinsic, and measures the float functions against nvcc's.
//!
//! - [`Function`] is one intrinsic, and runs it on a device or on the host.
//! - `reference` says what it should give, and within what error. `exact` and `derived` help it.
//! - [`Cases`] are its arguments, and [`Errors`] how far its results lie from the reference.
//! - [`Cuda`] holds nvcc's functions, and sweeps all 2^32 arguments. [`speed`] times both.

mod cases;
mod cuda;
mod derived;
mod errors;
mod exact;
mod function;
mod reference;
pub mod speed;
#[allow(dead_code)]
#[path = "../../src/timing.rs"]
mod timing;

pub use cases::Cases;
pub use cuda::Cuda;
pub use errors::Errors;
pub use function::Function;

/// The kernels, as `build.rs` compiled them.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/maths.ptx"));
