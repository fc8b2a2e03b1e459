//! Runs the test kernels against references on the CPU, and reads their PTX.

mod abi;
mod atomics;
mod barriers;
mod demo;
mod floats;
mod grid;
mod indices;
mod layouts;
mod loops;
mod memory;
mod numbers;
mod panics;
mod ptx;
mod qualifiers;
mod reports;
mod runtime;
mod warps;
