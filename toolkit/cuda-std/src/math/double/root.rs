//! Cube roots and the reciprocal square root.

use super::*;
pub use crate::math::hw::rsqrt_seed;

/// Newton steps from [`rsqrt_seed`] to a full square root.
pub const SQRT_STEPS: u32 = 2;

/// `1 + sqrt(x)` for `x >= 1`.
#[inline(always)]
pub fn one_plus_sqrt(x: F) -> F {
    1.0 + quick_sqrt(x)
}

#[inline(always)]
fn rsqrt_of_normal(x: F) -> F {
    let seed = rsqrt_seed(x);
    // The seed is short, so its square is exact.
    let error = fma(-x, seed * seed, 1.0);
    fma(fma(error, 0.375, 0.5), error * seed, seed)
}

#[inline(always)]
pub fn rsqrt(x: F) -> F {
    if is_positive_normal(x) {
        rsqrt_of_normal(x)
    } else {
        rsqrt_of_special(x)
    }
}

#[cold]
#[inline(never)]
fn rsqrt_of_special(x: F) -> F {
    let x = x * pow2(54);
    if is_positive_normal(x) {
        rsqrt_of_normal(x) * pow2(27)
    } else {
        rsqrt_seed(x)
    }
}

/// `(m, n)` with `|x| = m * 8^n` and `1 <= m < 8`, for a finite `x` that is not zero.
#[inline(always)]
fn cbrt_reduce(x: F) -> (F, i32) {
    let (m, exponent) = decompose(x.abs());
    // The offset keeps the dividend positive, which makes the division a multiplication.
    let n = ((exponent + 3 * BIAS) as u32 / 3) as i32 - BIAS;
    (add_exponent(m, exponent - 3 * n), n)
}

/// The first 20 bits or so of `m^power`.
#[inline(always)]
fn power_seed(m: F, power: f32) -> F {
    hw::ex2_ftz(hw::lg2_ftz(m as f32) * power).into()
}

#[inline(always)]
pub fn cbrt(x: F) -> F {
    let (m, n) = cbrt_reduce(x);
    let inverse_square = power_seed(m, -2.0 / 3.0);
    let (mut root, slope) = (m * inverse_square, inverse_square * (1.0 / 3.0));
    for _ in 0..2 {
        root = fma(fma(-(root * root), root, m), slope, root);
    }
    // Zeros and infinities are their own roots, and NaN has no order.
    if x.abs() < (x + x).abs() {
        add_exponent(root, n).copysign(x)
    } else {
        x
    }
}

#[inline(always)]
pub fn rcbrt(x: F) -> F {
    let (m, n) = cbrt_reduce(x);
    let seed = power_seed(m, -1.0 / 3.0);
    // The seed is short, so its square is exact.
    let error = fma(-(seed * seed), seed * m, 1.0);
    let root = fma(fma(error, 2.0 / 9.0, 1.0 / 3.0), error * seed, seed);
    let special = hw::rcp_seed(x + x);
    if x.abs() < (x + x).abs() {
        add_exponent(root, -n).copysign(x)
    } else {
        special
    }
}
