//! The error function.

use super::*;

#[inline(always)]
pub fn erf(x: F) -> F {
    // One formula for the whole range, so that a warp does not diverge.
    let a = at_most(x.abs(), 6.0);
    let ln_erfc = -fma(a, poly(a, &fit::ERF), a);
    let (n, bits) = nearest(ln_erfc, fit::LOG2_E[0]);
    let (r, power) = (subtract_ln_2s(ln_erfc, n), pow2(bits));
    let above_one = fma(r * r, poly(r, &fit::EXPM1), r);
    fma(power, above_one, power - 1.0).copysign(x)
}
