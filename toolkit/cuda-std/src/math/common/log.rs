//! The reduction for logarithms: `x = 2^n (1 + f)`, with `1 + f` between √½ and √2.

use super::*;

#[inline(always)]
fn centred_exponent(x: F) -> i32 {
    top(x).wrapping_sub(top(consts::FRAC_1_SQRT_2)) >> TOP_FRACTION_BITS
}

/// `(f, n)` for a positive, normal `x`, with `shift` added to `n`.
#[inline(always)]
pub fn log_reduce(x: F, shift: i32) -> (F, F) {
    let n = centred_exponent(x);
    (add_exponent(x, -n) - 1.0, (n + shift) as F)
}

/// `v = 2f / (2 + f)` in two parts. `ln(1 + f) = 2 atanh(v / 2)` has a short, odd series in `v`.
#[inline(always)]
pub fn log_ratio(f: F) -> (F, F) {
    let half = 0.5 * f;
    let inverse = recip(1.0 + half);
    let v = f * inverse;
    (v, fma(-v, half, f - v) * inverse)
}

/// `n ln 2 + v` in two parts.
#[inline(always)]
pub fn add_ln_2s(v: F, n: F) -> (F, F) {
    let sum = fma(n, fit::LN_2[0], v);
    (sum, fma(n, fit::LN_2[1], fma(n, fit::LN_2[0], -sum) + v))
}

/// `ln(2^shift (1 + x))`. A zero result may have either sign.
#[inline(always)]
pub fn log1p_shifted(x: F, shift: i32) -> F {
    let rounded = 1.0 + x;
    let n = centred_exponent(rounded);
    // `f = 2^-n x + (2^-n - 1)` keeps the bits of `x` that `rounded` lost. `2^-n` can be subnormal.
    let f = add_exponent(x, -n) + fma(pow2(2 - n), 0.25, -1.0);
    let result = ln_reduced(f, (n + shift) as F);
    if is_positive_normal(rounded) {
        result
    } else {
        log_of_special(rounded)
    }
}

#[inline(always)]
pub fn log1p(x: F) -> F {
    log1p_shifted(x, 0).copysign(x)
}
