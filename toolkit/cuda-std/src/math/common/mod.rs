//! The algorithms that serve both widths. The parent module supplies `F` and its primitives.

mod arc;
mod erfc;
mod erfinv;
mod exp;
mod fmod;
mod gamma;
mod hyperbolic;
mod log;
mod parts;
mod pow;
mod root;
mod trig;

pub use self::{
    arc::*, erfc::*, erfinv::*, exp::*, fmod::*, gamma::*, hyperbolic::*, log::*, parts::*, pow::*,
    root::*, trig::*,
};
use super::*;

pub const DIGITS: i32 = F::MANTISSA_DIGITS as i32;
pub const BIAS: i32 = F::MAX_EXP - 1;
/// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
pub const ROUNDER: F = (3u64 << (DIGITS - 2)) as F;

/// The polynomial with these coefficients, constant term first.
#[inline(always)]
pub fn poly(x: F, coefficients: &[F]) -> F {
    let [lower @ .., highest] = coefficients else {
        return 0.0;
    };
    let (mut lower, mut sum) = (lower, *highest);
    while let [rest @ .., next] = lower {
        (lower, sum) = (rest, fma(sum, x, *next));
    }
    sum
}

/// `x + x^3 P(x^2)`. The sign of a zero is lost unless `P(0)` is negative.
#[inline(always)]
pub fn odd_poly(x: F, coefficients: &[F]) -> F {
    let square = x * x;
    fma(poly(square, coefficients), fma(x, square, 0.0), x)
}

/// The integer nearest to `x * factor`, in both forms, without the slow conversion unit.
/// The `i32` means nothing once the product reaches `2^(DIGITS - 2)`.
#[inline(always)]
pub fn nearest(x: F, factor: F) -> (F, i32) {
    let shifted = fma(x, factor, ROUNDER);
    let n = (shifted.to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32);
    (shifted - ROUNDER, n)
}

/// `2^n`, where that is normal.
#[inline(always)]
pub fn pow2(n: i32) -> F {
    with_top(0.0, n.wrapping_add(BIAS) << TOP_FRACTION_BITS)
}

/// `x * 2^n` by integer addition, where `x` and the result are normal.
#[inline(always)]
pub fn add_exponent(x: F, n: i32) -> F {
    let step = with_top(0.0, n << TOP_FRACTION_BITS);
    F::from_bits(x.to_bits().wrapping_add(step.to_bits()))
}

/// `x * 2^n` for `x` near 1, with a result that may be subnormal or overflow.
#[inline(always)]
pub fn scale(x: F, n: i32) -> F {
    x * pow2(n >> 1) * pow2(n.wrapping_sub(n >> 1))
}

/// `(y, n)` with `x = y * 2^n` and `y` not subnormal.
#[inline(always)]
pub fn normalise(x: F) -> (F, i32) {
    if top(x) < top(F::MIN_POSITIVE) {
        (x * pow2(DIGITS), -DIGITS)
    } else {
        (x, 0)
    }
}

/// `(m, n)` with `x = m * 2^n` and `1 <= m < 2`, for a positive, finite `x`.
#[inline(always)]
pub fn decompose(x: F) -> (F, i32) {
    let (x, shift) = normalise(x);
    let n = (top(x) >> TOP_FRACTION_BITS) - BIAS;
    (add_exponent(x, -n), n + shift)
}

/// Whether `x` is positive and normal, in one integer comparison.
#[inline(always)]
pub fn is_positive_normal(x: F) -> bool {
    (top(F::MIN_POSITIVE)..top(F::INFINITY)).contains(&top(x))
}

/// Rounds half-way cases away from zero.
#[inline(always)]
pub fn round(x: F) -> F {
    // A whole half would carry the largest value below one half up to 1.
    trunc(x + const { F::next_down(0.5) }.copysign(x))
}
