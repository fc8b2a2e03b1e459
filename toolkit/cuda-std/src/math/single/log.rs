//! Logarithms by polynomial: the hardware's has no relative accuracy near 1.

use super::*;

/// The logarithm of a zero, a negative normal number, an infinity or a NaN.
#[inline(always)]
pub fn log_of_special(x: F) -> F {
    hw::lg2_ftz(x)
}

/// `ln(2^n (1 + f))`.
#[inline(always)]
pub fn ln_reduced(f: F, n: F) -> F {
    fma(n, fit::LN_2[0], fma(f * poly(f, &fit::LN), f, f))
}

/// `factor ln(1 + f)`.
#[inline(always)]
fn scaled_ln(f: F, factor: [F; 2]) -> F {
    fma(
        f,
        factor[0],
        f * fma(f * poly(f, &fit::LN), factor[0], factor[1]),
    )
}

/// A logarithm in any base, from its value at 2, and its value `reduced(f, n)` on normal arguments.
#[inline(always)]
fn log_with(x: F, of_two: [F; 2], reduced: impl FnOnce(F, F) -> F) -> F {
    let (f, n) = log_reduce(x, 0);
    // A subnormal's logarithm is so large that the hardware's absolute accuracy is enough.
    let offset = (-127.0 * (of_two[0] as f64 + of_two[1] as f64)) as F;
    let special = || fma(hw::lg2_ftz(x * pow2(127)), of_two[0], offset);
    choose(is_positive_normal(x), || reduced(f, n), special)
}

#[inline(always)]
pub fn log(x: F) -> F {
    log_with(x, fit::LN_2, ln_reduced)
}

#[inline(always)]
pub fn log2(x: F) -> F {
    log_with(x, [1.0, 0.0], |f, n| n + scaled_ln(f, fit::LOG2_E))
}

#[inline(always)]
pub fn log10(x: F) -> F {
    let [first, second] = fit::LOG10_2;
    log_with(x, fit::LOG10_2, |f, n| {
        fma(n, first, fma(n, second, scaled_ln(f, fit::LOG10_E)))
    })
}

/// `ln x + offset` for a positive, normal `x`, with only an absolute accuracy.
#[inline(always)]
pub fn ln_plus(x: F, offset: F) -> F {
    fma(hw::lg2_ftz(x), fit::LN_2[0], offset)
}
