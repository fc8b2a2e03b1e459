//! The exact remainder.

use super::*;

/// Quotient bits per step: few enough that an approximate quotient is off by less than 1.
const STEP: i32 = DIGITS - 5;

#[inline(always)]
pub fn fmod(x: F, y: F) -> F {
    let (a, b) = (x.abs(), y.abs());
    let inverse = recip(b);
    // One step does for a short quotient. A `b` with no normal reciprocal fails this test too.
    let is_short = (0.5..pow2(STEP)).contains(&(a * inverse));
    let rest = fma(nearest(a, inverse).0, -b, a);
    let rest = if rest < 0.0 { rest + b } else { rest };
    if !((a < b) | is_short) {
        return long_remainder(a, b).copysign(x);
    }
    if a < b { x } else { rest.copysign(x) }
}

#[cold]
#[inline(never)]
fn long_remainder(a: F, b: F) -> F {
    if !(a < F::INFINITY && b > 0.0) {
        return F::NAN;
    }
    let (mut rest, a_exponent) = decompose(a);
    let (divisor, b_exponent) = decompose(b);
    let inverse = recip(divisor);
    let mut bits_left = a_exponent - b_exponent;
    // Long division. `rest` stays between `-divisor` and `divisor`, so each `fma` is exact.
    loop {
        let bits = bits_left.min(STEP);
        rest *= pow2(bits);
        rest = fma(nearest(rest, inverse).0, -divisor, rest);
        bits_left -= bits;
        if bits_left == 0 {
            break;
        }
    }
    if rest < 0.0 {
        rest += divisor;
    }
    scale(rest, b_exponent)
}

/// The remainder for the nearest quotient, and that quotient's sign and low three bits.
#[inline(always)]
pub fn remquo(x: F, y: F) -> (F, i32) {
    // A multiple of `b` that overflows is above `rest`, as it would be if it did not.
    let b = y.abs();
    let (mut rest, mut quotient) = (fmod(x.abs(), 8.0 * b), 0);
    for bit in [4, 2, 1] {
        if rest >= bit as F * b {
            rest -= bit as F * b;
            quotient += bit;
        }
    }
    if rest > b - rest || (rest == b - rest && quotient & 1 == 1) {
        rest -= b;
        quotient = (quotient + 1) & 7;
    }
    let is_negative = x.is_sign_negative() != y.is_sign_negative();
    (
        if x.is_sign_negative() { -rest } else { rest },
        if is_negative { -quotient } else { quotient },
    )
}
