//! The gamma function, by Stirling's series in two parts. `libm`'s is outside CUDA's bound.

use super::*;

/// From here on, [`fit::STIRLING`] has enough terms.
const LEAST: F = 10.0;

/// `a + b` in two parts.
#[inline(always)]
fn exact_sum(a: F, b: F) -> (F, F) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

/// `(m, n)` with `Γ(x) = m 2^n`, for `x` from about `2^-60` to 200.
fn scaled_gamma(x: F) -> (F, i32) {
    // `Γ(x) = Γ(x + k) / (x (x + 1) ... (x + k - 1))`, with every term in two parts.
    let (mut z, mut z_tail, mut steps) = (x, 0.0, 0.0);
    let (mut divisor, mut divisor_tail) = (1.0, 0.0);
    while z < LEAST {
        let product = divisor * z;
        divisor_tail = fma(
            divisor_tail,
            z,
            fma(divisor, z_tail, fma(divisor, z, -product)),
        );
        divisor = product;
        steps += 1.0;
        (z, z_tail) = exact_sum(x, steps);
    }
    // `ln Γ(z) = (z - 1/2) ln z - z + ln(2π) / 2 + series`, whose slope is `ln z - 1 / 2z`.
    let (ln, ln_tail) = ln_extended(z, 0);
    let (factor, inverse) = (z - 0.5, recip(z));
    let product = factor * ln;
    let (sum, first_tail) = exact_sum(product, -z);
    let (sum, second_tail) = exact_sum(sum, fit::HALF_LN_TAU[0]);
    let tail = fma(factor, ln_tail, fma(factor, ln, -product)) + (first_tail + second_tail);
    let tail = fma(z_tail, fma(inverse, -0.5, ln), tail + fit::HALF_LN_TAU[1]);
    let tail = fma(inverse, poly(inverse * inverse, &fit::STIRLING), tail);
    let (sum, tail) = exact_sum(sum, tail - divisor_tail / divisor);
    let (n, bits) = nearest(sum, fit::LOG2_E[0]);
    let power = exp_reduced(subtract_ln_2s_extended(sum, tail, n));
    (power / divisor, bits)
}

pub fn tgamma(x: F) -> F {
    let a = x.abs();
    if x.is_nan() || a < pow2(-60) {
        return 1.0 / x;
    }
    if x < 0.0 && trunc(x) == x {
        return F::NAN;
    }
    // The product of an integer's factors is exact up to here.
    if x <= 23.0 && trunc(x) == x {
        return (2..x as i32).fold(1.0, |product, factor| product * F::from(factor));
    }
    let (m, n) = scaled_gamma(at_most(a, 200.0));
    if x > 0.0 {
        scale(m, n)
    } else {
        scale(consts::PI / (a * sinpi(x) * m), -n)
    }
}

pub fn lgamma(x: F) -> F {
    libm::lgamma(x)
}
