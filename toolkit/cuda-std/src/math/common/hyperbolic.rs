//! The hyperbolic functions and their inverses. Each width has its own `cosh`, beside its `exp`.

use super::*;

/// Above this, 1 is lost beside `x`, and both `asinh x` and `acosh x` are `ln 2x`.
const LARGE: F = (1u64 << DIGITS) as F;

#[inline(always)]
pub fn sinh(x: F) -> F {
    let a = x.abs();
    let large = || {
        let half = half_exp(a);
        fma(recip_of_large(half), -0.25, half)
    };
    // From here on `sinh` is above 2, and the subtraction no longer magnifies errors much.
    choose(a < 1.45, || odd_poly(a, &fit::SINH), large).copysign(x)
}

#[inline(always)]
pub fn tanh(x: F) -> F {
    let a = x.abs();
    let large = || fma(logistic_tail(a), -2.0, 1.0).copysign(x);
    choose(a >= 0.75, large, || odd_poly(x, &fit::TANH))
}

#[inline(always)]
pub fn asinh(x: F) -> F {
    let a = x.abs();
    // `a + sqrt(a^2 + 1) - 1`, without the cancellation.
    let excess = fma(a, a * recip(one_plus_sqrt(fma(a, a, 1.0))), a);
    let (excess, shift) = if a > LARGE { (a, 1) } else { (excess, 0) };
    log1p_shifted(excess, shift).copysign(x)
}

#[inline(always)]
pub fn acosh(x: F) -> F {
    let above_one = x - 1.0;
    let excess = above_one + quick_sqrt(fma(x, x, -1.0));
    let (excess, shift) = if x > LARGE { (x, 1) } else { (excess, 0) };
    let result = log1p_shifted(excess, shift);
    if x < 1.0 { F::NAN } else { result }
}

#[inline(always)]
pub fn atanh(x: F) -> F {
    let a = x.abs();
    // `2a / (1 - a)`, with the reciprocal's error confined to the smaller term.
    let excess = fma(2.0 * a, a * recip(1.0 - a), 2.0 * a);
    let size = 0.5 * log1p_shifted(excess, 0);
    let beyond = if a == 1.0 { F::INFINITY } else { F::NAN };
    (if a < 1.0 { size } else { beyond }).copysign(x)
}
