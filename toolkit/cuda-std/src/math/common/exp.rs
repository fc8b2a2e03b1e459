//! Exponentials by polynomial: `e^x = 2^n e^r`, with `|r| <= ln(2) / 2`.

use super::*;

/// `x - n ln 2`. The first step is exact.
#[inline(always)]
pub fn subtract_ln_2s(x: F, n: F) -> F {
    fma(n, -fit::LN_2[1], fma(n, -fit::LN_2[0], x))
}

/// `x + tail - n ln 2`, for an argument in two parts.
#[inline(always)]
pub fn subtract_ln_2s_extended(x: F, tail: F, n: F) -> F {
    fma(n, -fit::LN_2[0], x) + fma(n, -fit::LN_2[1], tail)
}

/// `e^r` for a reduced `r`.
#[inline(always)]
pub fn exp_reduced(r: F) -> F {
    fma(fma(poly(r, &fit::EXP), r, 1.0), r, 1.0)
}

/// `2^n power`, for a `power` near 1. Where `n` is huge or NaN it decides alone.
#[inline(always)]
pub fn times_two_to(power: F, (n, bits): (F, i32)) -> F {
    let size = top(n) & i32::MAX;
    if size < top((BIAS - 2) as F) {
        return add_exponent(power, bits);
    }
    core::hint::cold_path();
    if size < top((BIAS + 2 * DIGITS) as F) {
        scale(power, bits)
    } else if n < 0.0 {
        0.0
    } else {
        n + F::INFINITY
    }
}

/// `e^x - 1`, for an `x` that neither overflows nor is far below the last that differs from -1.
#[inline(always)]
fn expm1_in_range(x: F) -> F {
    // Just above ln(2) / 2, `2 e^r - 1` would cancel and double the error of `e^r`.
    let is_small = x.abs() < 0.41;
    let (n, bits) = nearest(if is_small { 0.0 } else { x }, fit::LOG2_E[0]);
    let r = subtract_ln_2s(x, n);
    let small = fma(r * r, poly(r, &fit::EXPM1), r);
    // `2^n` itself overflows a little before the result does.
    let half = pow2(bits.wrapping_sub(1));
    if is_small {
        small
    } else {
        2.0 * fma(half, small, half - 0.5)
    }
}

#[inline(always)]
pub fn expm1(x: F) -> F {
    let result = expm1_in_range(x);
    let result = if x < -40.0 { 1.0 } else { result };
    let overflows = x > (BIAS as F + 1.25) * fit::LN_2[0];
    (if overflows { F::INFINITY } else { result }).copysign(x)
}
