//! The twins as safe kernels. Each has the algorithm and the grid of its namesake in
//! `benches/kernels`.

#![forbid(unsafe_code)]

mod black_scholes;
mod convolution;
mod histogram;
mod kmeans;
mod layer_norm;
mod mandelbrot;
mod matmul;
mod monte_carlo;
mod nbody;
mod particles;
mod reduction;
mod saxpy;
mod scan;
mod sgemm;
mod softmax;
mod spmv;
mod stencil;
mod transpose;

pub use black_scholes::*;
pub use convolution::*;
pub use histogram::*;
pub use kmeans::*;
pub use layer_norm::*;
pub use mandelbrot::*;
pub use matmul::*;
pub use monte_carlo::*;
pub use nbody::*;
pub use particles::*;
pub use reduction::*;
pub use saxpy::*;
pub use scan::*;
pub use sgemm::*;
pub use softmax::*;
pub use spmv::*;
pub use stencil::*;
pub use transpose::*;
