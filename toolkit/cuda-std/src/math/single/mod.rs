//! The `f32` functions, and the primitives that `common` needs for this width.

#[path = "../common/mod.rs"]
mod common;
mod exp;
mod fit;
mod log;
mod root;
mod special;
mod trig;

use core::f32::consts;

pub use self::{common::*, exp::*, log::*, root::*, special::*, trig::*};
use super::hw;
pub use super::hw::{
    ceilf as ceil, floorf as floor, fmaf as fma, rintf as rint, saturate, sqrtf as sqrt,
    truncf as trunc,
};

type F = f32;

/// How many fraction bits lie below the exponent in [`top`].
const TOP_FRACTION_BITS: i32 = 23;

/// The 32 bits that hold the sign and the exponent.
#[inline(always)]
fn top(x: F) -> i32 {
    x.to_bits() as i32
}

#[inline(always)]
fn with_top(_: F, top: i32) -> F {
    F::from_bits(top as u32)
}

/// Takes one of two formulas. At this width both together cost less than a branch.
#[inline(always)]
fn choose(condition: bool, this: impl FnOnce() -> F, that: impl FnOnce() -> F) -> F {
    core::hint::select_unpredictable(condition, this(), that())
}

/// `1 / x` within an ulp, where `x` and the result are normal.
#[inline(always)]
fn recip(x: F) -> F {
    hw::rcp_ftz(x)
}

/// As [`recip`], but a huge or infinite `x` gives something negligible.
#[inline(always)]
fn recip_of_large(x: F) -> F {
    hw::rcp_ftz(x)
}

/// `1 / (x + tail)`, as closely as `tan` needs it.
#[inline(always)]
fn recip_of_sum(x: F, _tail: F) -> F {
    hw::rcp_ftz(x)
}
