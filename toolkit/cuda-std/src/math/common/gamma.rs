//! The gamma function, and its logarithm.

use super::*;

/// `a + b` in two parts.
#[inline(always)]
fn exact_sum(a: F, b: F) -> (F, F) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

/// `((p, q), n)` with `Γ(x) = 2^n p / q`, for a positive `x` that is not extreme.
#[inline(always)]
fn scaled_gamma(x: F) -> ((F, F), i32) {
    // `Γ(x) = Γ(x + k) / (x (x + 1) ... (x + k - 1))`, with every term in two parts.
    let (mut z, mut z_tail, mut steps) = (x, 0.0, 0.0);
    let (mut divisor, mut divisor_tail) = (1.0, 0.0);
    while z < fit::STIRLING_START {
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
    let (sum, tail) = exact_sum(sum, tail - divisor_tail * recip(divisor));
    let (n, bits) = nearest(sum, fit::LOG2_E[0]);
    let power = exp_reduced(subtract_ln_2s_extended(sum, tail, n));
    ((power, divisor), bits)
}

#[inline(always)]
pub fn tgamma(x: F) -> F {
    /// Up to here the factorials are exact, and so they are multiplied out.
    const EXACT: F = if DIGITS > 24 { 23.0 } else { 14.0 };
    /// By here the result has overflowed, or vanished.
    const BEYOND: F = if DIGITS > 24 { 200.0 } else { 48.0 };
    let a = x.abs();
    if x.is_nan() || a < pow2(-DIGITS - 4) {
        return 1.0 / x;
    }
    if x <= EXACT && trunc(x) == x {
        let first = if x < 0.0 { F::NAN } else { 1.0 };
        return (2..x as i32).fold(first, |product, factor| product * factor as F);
    }
    let ((p, q), n) = scaled_gamma(at_most(a, BEYOND));
    if x > 0.0 {
        scale(p / q, n)
    } else {
        scale(fma(q, fit::PI[0], q * fit::PI[1]) / (a * sinpi(x) * p), -n)
    }
}

#[inline(always)]
pub fn lgamma(x: F) -> F {
    // Closer to zero, the reflection formula would cancel beside the poles.
    if x > -32.0 && x < 8.0 {
        return lgamma_by_steps(x);
    }
    let (a, inverse) = (x.abs(), recip_of_large(x.abs()));
    let series = poly(inverse * inverse, &fit::STIRLING);
    let rest = fma(inverse, series, fit::HALF_LN_TAU[0] - 0.5);
    let of_size = fma(a - 0.5, log(a) - 1.0, rest);
    if x > 0.0 {
        of_size
    } else if trunc(x) == x {
        F::INFINITY
    } else {
        -log((a * consts::FRAC_1_PI * sinpi(x)).abs()) - of_size
    }
}

/// Steps by `Γ(x + 1) = x Γ(x)` to within a half of 1 or 2, where `lgamma` is zero.
#[inline(always)]
fn lgamma_by_steps(x: F) -> F {
    let n = nearest(x, 1.0).0;
    let t = x - n;
    let (mut factor, end) = if n > 0.0 {
        (t + 2.0, x - 0.5)
    } else {
        (x, t + 0.5)
    };
    let mut product: F = 1.0;
    while factor < end {
        product *= factor;
        factor += 1.0;
    }
    let slope = choose(
        n > 1.0,
        || poly(t, &fit::LGAMMA_TWO),
        || poly(t, &fit::LGAMMA_ONE),
    );
    let ln = log(product.abs());
    fma(t, slope, if n > 0.0 { ln } else { -ln })
}
