//! The twins. Each has a file of its name here, in `benches/kernels/src`, in
//! `benches/safe/src` and in `benches/cuda`.
//!
//! The file here makes the inputs, gives each language's arguments, and has the CPU's reference.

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

use anyhow::{Result, ensure};

use crate::trial::Trial;

pub use convolution::Filter;

/// A kernel that exists in both languages, under one name.
pub struct Twin {
    pub name: &'static str,
    /// The C++ source.
    pub cuda: &'static str,
    pub set_up: fn(&mut Trial) -> Result<()>,
}

macro_rules! twins {
    ($($name:ident)*) => {
        &[$(Twin {
            name: stringify!($name),
            cuda: include_str!(concat!("../../cuda/", stringify!($name), ".cu")),
            set_up: $name::set_up,
        }),*]
    };
}

const ALL: &[Twin] = twins! {
    saxpy reduction transpose stencil convolution histogram spmv sgemm nbody black_scholes softmax
    mandelbrot matmul layer_norm scan monte_carlo particles kmeans
};

/// The twins whose names contain any of `filters`, or all if there are none.
pub fn select(filters: &[String]) -> Result<Vec<&'static Twin>> {
    for filter in filters {
        ensure!(
            ALL.iter().any(|twin| twin.name.contains(filter)),
            "no twin's name contains `{filter}`\nhelp: the twins are {}",
            ALL.iter()
                .map(|twin| twin.name)
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    let wanted = |twin: &&Twin| filters.is_empty() || filters.iter().any(|f| twin.name.contains(f));
    Ok(ALL.iter().filter(wanted).collect())
}

/// What every twin's set-up uses.
mod prelude {
    pub use anyhow::Result;
    pub use warpsmith_bench_safe::*;
    pub use warpsmith_host::args;
    pub use warpsmith_host::types::glam;

    pub use crate::compare::Tolerance;
    pub use crate::contender::{Grid, int};
    pub use crate::trial::{Output, Plan, Trial};

    /// The `(x, y)` of each element of a row-major array, in order.
    pub fn cells(width: usize, height: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_twin_is_in_both_languages() {
        assert_eq!(crate::PTX.matches(".entry ").count(), 2 * ALL.len());
        for Twin { name, cuda, .. } in ALL {
            assert!(crate::PTX.contains(&format!(".entry {name}(")), "{name}");
            assert!(
                crate::PTX.contains(&format!(".entry safe_{name}(")),
                "{name}"
            );
            assert!(cuda.contains(&format!(" {name}(")), "{name}");
        }
    }

    #[test]
    fn filters_match_parts_of_names() {
        let chosen = select(&["gemm".into(), "sax".into()]).unwrap();
        assert!(chosen.iter().map(|twin| twin.name).eq(["saxpy", "sgemm"]));
        let error = select(&["sax".into(), "fft".into()]).err().unwrap();
        assert!(
            error
                .to_string()
                .starts_with("no twin's name contains `fft`")
        );
    }
}
