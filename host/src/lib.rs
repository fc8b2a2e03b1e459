//! Devices, buffers and launches for Warpsmith kernels, on cust.
//!
//! ```
//! use warpsmith_host::{Gpu, Result, Shape, args};
//!
//! // For `#[kernel] pub unsafe fn saxpy(a: f32, x: &[f32], y: *mut f32)`.
//! fn saxpy(ptx: &str, a: f32, xs: &[f32], ys: &[f32]) -> Result<Vec<f32>> {
//!     assert_eq!(xs.len(), ys.len());
//!     let gpu = Gpu::best()?;
//!     let kernel = gpu.load(ptx)?.kernel("saxpy")?;
//!     let (x, mut y) = (gpu.upload(xs)?, gpu.upload(ys)?);
//!     let shape = Shape::new(xs.len().div_ceil(256) as u32, 256);
//!     // SAFETY: the kernel writes one element of `y` for each of `x`.
//!     unsafe { kernel.launch(shape, args![a, &x, &mut y])? };
//!     y.download()
//! }
//! ```
//!
//! - [`Device`] lists and describes devices, and [`Needs`] chooses among them.
//! - [`Gpu`] is a device with one stream. It makes [`Buffer`]s, and loads PTX as a [`Module`].
//! - A [`Kernel`] is launched with a [`Shape`] and [`args!`].
//! - Its [`Signature`] checks those arguments first, and needs no GPU.
//! - Whatever fails gives an [`Error`].
//!
//! Every handle works from any thread, and keeps alive what it needs, so they drop in any order.
//! A program starts without a driver. [`Gpu::best`] then gives the emulator, or, without the
//! default feature `emulator`, says what is missing.

mod args;
mod buffer;
mod context;
mod device;
mod error;
mod gpu;
mod kernel;
mod layout;
mod module;
mod outline;
mod shape;
mod signature;
mod variants;

pub use args::{ArgType, Argument};
pub use buffer::Buffer;
pub use cust;
pub use device::{Device, Needs, Reservation};
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use kernel::Kernel;
pub use module::Module;
pub use shape::{Dim, Shape};
pub use signature::Signature;
#[cfg(feature = "emulator")]
pub mod emulator {
    //! The options of [`Gpu::emulator`](crate::Gpu::emulator), and what the emulator finds.

    pub use warpsmith_driver::emulator::{Fault, Finding, Options, Site, Source};
}
pub use warpsmith_driver::{Code, Unavailable};
pub use warpsmith_types::{self as types, SharedType};
