//! The architecture that is being built for, as Rust-CUDA's `cuda_std` 0.2 gives it.
//!
//! New code can test `cfg(target_feature = "compute_80")`, which knows the later ones too.

// The builder sets the `compute_NN` features, which the host has not heard of.
#![allow(unexpected_cfgs)]

use warpsmith_macros::gpu_only;

macro_rules! capabilities {
    ($($variant:ident $name:literal,)*) => {
        /// A compute capability. A later one is greater.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum ComputeCapability {
            $(#[doc = $name] $variant,)*
        }
    };
}

capabilities! {
    Compute35 "3.5", Compute37 "3.7", Compute50 "5.0", Compute52 "5.2", Compute53 "5.3",
    Compute60 "6.0", Compute61 "6.1", Compute62 "6.2", Compute70 "7.0", Compute72 "7.2",
    Compute75 "7.5", Compute80 "8.0 or later",
}

impl ComputeCapability {
    /// The latest one that the builder's `arch` includes. The optimiser sees a constant.
    #[gpu_only]
    #[inline(always)]
    pub fn from_cuda_arch_env() -> Self {
        if cfg!(target_feature = "compute_80") {
            Self::Compute80
        } else if cfg!(target_feature = "compute_75") {
            Self::Compute75
        } else if cfg!(target_feature = "compute_72") {
            Self::Compute72
        } else {
            Self::Compute70
        }
    }
}
