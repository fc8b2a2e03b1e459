//! The error function.

use super::*;

#[inline(always)]
pub fn erf(x: F) -> F {
    // One formula for the whole range, so that a warp does not diverge.
    let a = at_most(x.abs(), 6.0);
    expm1_in_range(-fma(a, poly(a, &fit::ERF), a)).copysign(x)
}
