//! The `f64` functions, and the primitives that `common` needs for this width.

mod bessel;
mod bessel_fit;
#[path = "../common/mod.rs"]
mod common;
mod exp;
pub(super) mod fit;
mod log;
mod root;
mod special;
mod trig;

use core::f64::consts;

pub use self::{bessel::*, common::*, exp::*, log::*, root::*, special::*, trig::*};
use super::hw;
pub use super::hw::{ceil, floor, fma, rint, sqrt, trunc};

type F = f64;

/// How many fraction bits lie below the exponent in [`top`].
const TOP_FRACTION_BITS: i32 = 20;

/// The 32 bits that hold the sign and the exponent. Working on them spares the `f64` units, of
/// which most cards have few.
#[inline(always)]
fn top(x: F) -> i32 {
    (x.to_bits() >> 32) as i32
}

#[inline(always)]
fn with_top(x: F, top: i32) -> F {
    F::from_bits(u64::from(top as u32) << 32 | x.to_bits() & 0xffff_ffff)
}

#[inline(always)]
pub fn saturate(x: F) -> F {
    if x > 0.0 { x.min(1.0) } else { 0.0 }
}

/// Takes one of two formulas. At this width each is worth skipping.
#[inline(always)]
fn choose(condition: bool, this: impl FnOnce() -> F, that: impl FnOnce() -> F) -> F {
    if condition { this() } else { that() }
}

/// One cubic step from `seed`, given `1 - seed x`.
#[inline(always)]
fn refine_recip(seed: F, error: F) -> F {
    fma(seed, fma(error, error, error), seed)
}

/// `1 / x` within an ulp, where `x` and the result are normal.
#[inline(always)]
fn recip(x: F) -> F {
    let seed = hw::rcp_seed(x);
    refine_recip(seed, fma(-seed, x, 1.0))
}

/// As [`recip`], but a huge or infinite `x` gives something negligible. `x` is positive.
#[inline(always)]
fn recip_of_large(x: F) -> F {
    recip(if top(x) == top(F::INFINITY) {
        with_top(x, top(F::MAX))
    } else {
        x
    })
}

/// `1 / (x + tail)`.
#[inline(always)]
fn recip_of_sum(x: F, tail: F) -> F {
    let seed = hw::rcp_seed(x);
    refine_recip(seed, fma(-seed, tail, fma(-seed, x, 1.0)))
}
