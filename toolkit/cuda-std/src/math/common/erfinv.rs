//! The inverses of the error function.
//!
//! With `w = -ln(1 - x^2)`, `erfinv(x) / x` is a smooth function of `w` in the centre, and
//! `erfinv(x)` is close to `sqrt(w)` in the tails.

use super::*;

/// `erfinv(x)`, given `1 - x^2`, which in the tails says more than `x` does.
#[inline(always)]
fn inverse(x: F, gap: F) -> F {
    const MIDDLE: F = 0.5 * fit::ERFINV_CENTRE_END;
    let central = x * poly(-ln_plus(gap, MIDDLE), &fit::ERFINV_CENTRE);
    if gap >= fit::ERFINV_LEAST_CENTRAL_GAP {
        return central;
    }
    core::hint::cold_path();
    let w = -log(gap);
    let root = quick_sqrt(w);
    let excess = if root < fit::ERFINV_NEAR_END {
        poly(recip(root) - fit::ERFINV_MIDDLES[0], &fit::ERFINV_NEAR)
    } else {
        poly(recip(root) - fit::ERFINV_MIDDLES[1], &fit::ERFINV_FAR)
    };
    (if gap == 0.0 {
        w
    } else {
        fma(root, excess, root)
    })
    .copysign(x)
}

#[inline(always)]
pub fn erfinv(x: F) -> F {
    inverse(x, fma(-x, x, 1.0))
}

#[inline(always)]
pub fn erfcinv(y: F) -> F {
    inverse(1.0 - y, y * (2.0 - y))
}

#[inline(always)]
pub fn normcdfinv(p: F) -> F {
    // Adding zero makes the median +0.
    fma(erfcinv(2.0 * p), -consts::SQRT_2, 0.0)
}
