//! Exponentials on the hardware's `2^x`.

use super::*;

/// `(fraction, power)` with `2^(x factor + shift) = 2^fraction power`.
#[inline(always)]
fn split(x: F, factor: F, shift: i32) -> (F, F) {
    // Rounding down leaves a fraction in [0, 1), where the hardware is most accurate. Beyond the
    // clamp the fraction grows instead, and underflows or overflows as the result should.
    let offset = ROUNDER + (BIAS + shift) as F;
    let biased = hw::fma_down(x, factor, offset);
    let biased = F::min(biased.max(ROUNDER + 1.0), ROUNDER + (2 * BIAS) as F);
    let power = F::from_bits(biased.to_bits() << TOP_FRACTION_BITS);
    (fma(x, factor, offset - biased), power)
}

/// `2^(x log2_base + shift)`.
#[inline(always)]
fn exp_in_base(x: F, log2_base: [F; 2], shift: i32) -> F {
    let (fraction, power) = split(x, log2_base[0], shift);
    crate::float::fusible_product(hw::ex2_ftz(fma(x, log2_base[1], fraction)), power)
}

#[inline(always)]
pub fn exp(x: F) -> F {
    exp_in_base(x, fit::LOG2_E, 0)
}

#[inline(always)]
pub fn exp2(x: F) -> F {
    hw::ex2(x)
}

#[inline(always)]
pub fn exp10(x: F) -> F {
    exp_in_base(x, fit::LOG2_10, 0)
}

/// `e^a / 2`, which is finite a little further than `e^a`.
#[inline(always)]
pub fn half_exp(a: F) -> F {
    exp_in_base(a, fit::LOG2_E, -1)
}

#[inline(always)]
pub fn cosh(x: F) -> F {
    let (fraction, power) = split(x.abs(), fit::LOG2_E[0], -1);
    let half = hw::ex2_ftz(fraction) * power;
    // The bound has no room to round the fraction twice, so the rest of log2 e is applied here.
    let correction = x.abs() * (fit::LOG2_E[1] * fit::LN_2[0]);
    half + fma(half, correction, 0.25 * recip(half))
}

/// `1 / (e^(2a) + 1)`, as closely as `tanh` needs it.
#[inline(always)]
pub fn logistic_tail(a: F) -> F {
    recip(hw::ex2_ftz(a * (2.0 * fit::LOG2_E[0])) + 1.0)
}
