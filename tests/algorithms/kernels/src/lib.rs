//! A user's kernel crate: types, operators, and the algorithms for them.

pub mod collectives;
pub mod patterns;

use warpsmith_kernels::{reduce, scan, select};
use warpsmith_types::SharedType;

/// The map `x * scale + shift`. It has padding, and composition does not commute.
#[derive(Clone, Copy, Debug, PartialEq, SharedType)]
#[repr(C)]
pub struct Affine {
    /// The factor.
    pub scale: u16,
    /// What is added.
    pub shift: u64,
    /// How many maps it was composed of.
    pub steps: u32,
}

impl Affine {
    /// The map that changes nothing.
    pub const IDENTITY: Self = Self {
        scale: 1,
        shift: 0,
        steps: 0,
    };

    /// This map and then `next`, modulo 2¹⁶.
    pub fn then(self, next: Self) -> Self {
        Self {
            scale: self.scale.wrapping_mul(next.scale),
            shift: (self.shift * u64::from(next.scale) + next.shift) % (1 << 16),
            steps: self.steps + next.steps,
        }
    }
}

reduce! {
    /// All maps as one.
    pub COMPOSE: Affine, identity = Affine::IDENTITY, Affine::then
}

scan! {
    /// The maps so far as one.
    pub COMPOSE_SO_FAR: Affine, identity = Affine::IDENTITY, |a, b| a.then(b)
}

scan! {
    /// Fills each gap with the last byte before it.
    pub LAST_NONZERO: u8, identity = 0, |a, b| if b == 0 { a } else { b }
}

select! {
    /// The maps that shift by less than a limit.
    pub NEARBY: Affine, |map, limit: u64| map.shift < limit
}

select! {
    /// The triples that are in order.
    pub ASCENDING: [u8; 3], |&[a, b, c]| a <= b && b <= c
}

/// The largest element that the macros take, with the greatest alignment.
#[derive(Clone, Copy, Debug, Default, PartialEq, SharedType)]
#[repr(C, align(16))]
pub struct Widest(pub [u64; 10]);

impl Widest {
    /// The sum of each word.
    pub fn plus(self, other: Self) -> Self {
        Self(core::array::from_fn(|i| self.0[i] + other.0[i]))
    }
}

reduce! {
    /// The sum of all.
    pub WIDE_SUM: Widest, identity = Widest::default(), Widest::plus
}

scan! {
    /// The sums so far.
    pub WIDE_SUMS: Widest, identity = Widest::default(), Widest::plus
}

select! {
    /// Those whose last word is above another's.
    pub WIDE_ABOVE: Widest, |wide, other: Widest| wide.0[9] > other.0[9]
}
