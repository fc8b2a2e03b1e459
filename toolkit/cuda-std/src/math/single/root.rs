//! Cube roots and the reciprocal square root.

use super::*;
pub use crate::math::hw::{rsqrt, rsqrt_ftz as rsqrt_seed};

/// Newton steps from [`rsqrt_seed`] to a full square root.
pub const SQRT_STEPS: u32 = 1;

/// `1 + sqrt(x)` for `x >= 1`, as closely as `asinh` needs it.
#[inline(always)]
pub fn one_plus_sqrt(x: F) -> F {
    fma(x, rsqrt_seed(x), 1.0)
}

#[inline(always)]
pub fn cbrt(x: F) -> F {
    // The residual below must not be subnormal.
    let is_tiny = x.abs() < pow2(-90);
    let a = if is_tiny { x.abs() * pow2(72) } else { x.abs() };
    let inverse_square = hw::ex2_ftz(hw::lg2_ftz(a) * (-2.0 / 3.0));
    let guess = a * inverse_square;
    let residual = fma(-(guess * guess), guess, a);
    let root = fma(residual, inverse_square * (1.0 / 3.0), guess);
    let root = if is_tiny { root * pow2(-24) } else { root };
    // Zeros and infinities are their own roots.
    if x + x == x { x } else { root.copysign(x) }
}

#[inline(always)]
pub fn rcbrt(x: F) -> F {
    let is_tiny = x.abs() < F::MIN_POSITIVE;
    let a = if is_tiny { x.abs() * pow2(24) } else { x.abs() };
    let guess = hw::ex2_ftz(hw::lg2_ftz(a) * (-1.0 / 3.0));
    let error = fma(-(guess * guess), guess * a, 1.0);
    let root = fma(error, guess * (1.0 / 3.0), guess);
    let root = if is_tiny { root * pow2(8) } else { root };
    // For zeros and infinities the guess is exact, and the step gives NaN.
    (if x + x == x { guess } else { root }).copysign(x)
}
