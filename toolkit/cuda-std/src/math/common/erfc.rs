//! The complementary error function, as `erfcx(x) e^(-x^2)`, and the normal distribution.

use super::*;

/// `e^(a^2) erfc(a)`, for `a` from 0 to [`fit::ERFCX_LIMIT`].
#[inline(always)]
pub fn erfcx_in_range(a: F) -> F {
    // `(1 + 2a) erfcx(a) = 1 + excess` stays between 1 and 1.3, which damps the errors in `w`.
    let w = a * recip(a + fit::ERFCX_PIVOT);
    let excess = w * poly(w - 0.5, &fit::ERFCX);
    let inverse = recip(fma(a, 2.0, 1.0));
    let quotient = fma(excess, inverse, inverse);
    let remainder = (fma(-2.0 * a, quotient, 1.0) - quotient) + excess;
    fma(remainder, inverse, quotient)
}

/// `2^shift factor e^(a b)`. The product is exact, since its rounding error would be magnified.
#[inline(always)]
pub fn times_exp_of_product(factor: F, a: F, b: F, shift: i32) -> F {
    let product = a * b;
    let (n, bits) = nearest(product, fit::LOG2_E[0]);
    let r = subtract_ln_2s_extended(product, fma(a, b, -product), n);
    let above_one = fma(r * r, poly(r, &fit::EXP), r);
    scale(fma(factor, above_one, factor), bits.wrapping_add(shift))
}

/// Unlike `min`, this keeps a NaN.
#[inline(always)]
pub fn at_most(x: F, limit: F) -> F {
    if x > limit { limit } else { x }
}

#[inline(always)]
pub fn erfc(x: F) -> F {
    let a = at_most(x.abs(), fit::ERFCX_LIMIT);
    let tail = times_exp_of_product(erfcx_in_range(a), a, -a, 0);
    if x < 0.0 { 2.0 - tail } else { tail }
}

#[inline(always)]
pub fn normcdf(x: F) -> F {
    let a = at_most(x.abs(), fit::ERFCX_LIMIT * consts::SQRT_2);
    let tail = times_exp_of_product(erfcx_in_range(a * consts::FRAC_1_SQRT_2), a, -0.5 * a, -1);
    if x > 0.0 { 1.0 - tail } else { tail }
}

#[inline(always)]
pub fn erfcx(x: F) -> F {
    if x > fit::ERFCX_LIMIT {
        // The asymptotic series, whose coefficients are the odd double factorials.
        let series = [1.0, 3.0, 15.0, 105.0, 945.0, 10395.0, 135_135.0];
        let step = -0.5 * recip_of_large(x * x);
        let first = 0.5 * consts::FRAC_2_SQRT_PI;
        return fma(first * step, poly(step, &series), first) / x;
    }
    let a = at_most(x.abs(), fit::ERFCX_LIMIT);
    let scaled = erfcx_in_range(a);
    if x < 0.0 {
        times_exp_of_product(1.0, a, a, 1) - scaled
    } else {
        scaled
    }
}
