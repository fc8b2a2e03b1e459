//! The host's half of the path tracer that `cargo run` starts.
//!
//! `scene` sets the stage, `render` runs the kernel, `check` compares its `Film` with the
//! CPU's, and `save` writes that as a PNG.

#![forbid(unsafe_code)]

mod check;
mod develop;
mod film;
mod render;
mod save;
mod smithy;

pub use check::{Agreement, check};
pub use film::Film;
pub use render::{MAX_SAMPLES, MAX_SIDE, PTX, render};
pub use save::{check_writable, save};
pub use smithy::scene;
