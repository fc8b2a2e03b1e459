//! Programs that are written as for Rust-CUDA, and a build for several architectures.

mod misuse;
mod programs;
mod variants;
