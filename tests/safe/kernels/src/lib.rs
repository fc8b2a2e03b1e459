//! Kernels with no `unsafe`: some that use each view as it is meant, and some that try to race.

#![forbid(unsafe_code)]

pub mod attempts;
pub mod blocks;
pub mod partitions;
