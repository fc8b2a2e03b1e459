//! Random numbers for both sides, with a state that the host keeps in a device buffer.

#![cfg_attr(target_os = "cuda", no_std, feature(asm_experimental_arch))]
#![deny(warnings)]

use core::f32::consts::TAU;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Marsaglia's xorshift.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Random(pub u64);

impl Random {
    /// A number from above 0 up to 1.
    pub fn uniform(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        ((self.0 >> 40) + 1) as f32 / (1 << 24) as f32
    }

    /// Two normally distributed numbers.
    pub fn normal_pair(&mut self) -> [f32; 2] {
        let radius = f32::sqrt(-2.0 * self.uniform().ln());
        let angle = TAU * self.uniform();
        [radius * angle.cos(), radius * angle.sin()]
    }
}
