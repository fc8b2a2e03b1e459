//! Cube roots and the reciprocal square root.

use super::*;
pub use crate::math::hw::rsqrt_seed;

/// Newton steps from [`rsqrt_seed`] to a full square root.
pub const SQRT_STEPS: u32 = 2;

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

/// `(m, cbrt(m), n)` with `|x| = m * 8^n` and `1 <= m < 8`, for a finite `x` that is not zero.
#[inline(always)]
fn cbrt_reduced(x: F) -> (F, F, i32) {
    let (m, exponent) = decompose(x.abs());
    // The offset keeps the dividend positive, which makes the division a multiplication.
    let n = ((exponent + 3 * BIAS) as u32 / 3) as i32 - BIAS;
    let m = add_exponent(m, exponent - 3 * n);
    let inverse_square = F::from(hw::ex2_ftz(hw::lg2_ftz(m as f32) * (-2.0 / 3.0)));
    let (mut root, slope) = (m * inverse_square, inverse_square * (1.0 / 3.0));
    for _ in 0..2 {
        root = fma(fma(-(root * root), root, m), slope, root);
    }
    (m, root, n)
}

#[inline(always)]
pub fn cbrt(x: F) -> F {
    let (_, root, n) = cbrt_reduced(x);
    if x == 0.0 || !x.is_finite() {
        x
    } else {
        add_exponent(root, n).copysign(x)
    }
}

#[inline(always)]
pub fn rcbrt(x: F) -> F {
    if x == 0.0 || !x.is_finite() {
        return 1.0 / x;
    }
    let (m, root, n) = cbrt_reduced(x);
    let (inverse, square) = (recip(root), root * root);
    // Both roundings, of the root and of its reciprocal, are measured and taken out.
    let cube_excess = fma(fma(root, root, -square), root, fma(square, root, -m));
    let error = fma(cube_excess, recip(3.0 * m), fma(-inverse, root, 1.0));
    add_exponent(fma(inverse, error, inverse), -n).copysign(x)
}
