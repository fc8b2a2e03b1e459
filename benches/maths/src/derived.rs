//! References that `pxfm` lacks, derived from those that it has. Each may be an ulp or so off.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

/// `erfc(-x / √2) / 2`, corrected to first order for the rounding of its argument.
pub fn normcdf(x: f64) -> f64 {
    let x = x.clamp(-50.0, 50.0);
    let z = -x * FRAC_1_SQRT_2;
    let constant_error = FRAC_1_SQRT_2.mul_add(-FRAC_1_SQRT_2, 0.5) / SQRT_2;
    let lost = x.mul_add(-FRAC_1_SQRT_2, -z) - x * constant_error;
    0.5 * (pxfm::f_erfc(z) - lost * FRAC_2_SQRT_PI * (-z * z).exp())
}

/// `pxfm` gives NaN where its own products overflow. One term of the expansion suffices there.
pub fn erfcx(x: f64) -> f64 {
    if x < -26.0 {
        let x = x.max(-27.0);
        let (half, lost) = (pxfm::f_exp(x * x), x.mul_add(x, -(x * x)));
        if half.is_finite() {
            2.0 * half.mul_add(lost, half)
        } else {
            half
        }
    } else if x > 1e100 {
        0.5 * FRAC_2_SQRT_PI / x
    } else {
        pxfm::f_erfcx(x)
    }
}

/// Steps up from orders 0 and 1, which is stable while the function does not decay.
fn recur(order: i64, x: f64, first: (f64, f64)) -> f64 {
    let step = |(below, this): (f64, f64), n| match this.is_finite() {
        true => (this, (2.0 * n as f64 / x).mul_add(this, -below)),
        false => (this, this),
    };
    if order < 0 {
        f64::NAN
    } else {
        (1..=order).fold(first, step).0
    }
}

pub fn jn(order: i64, x: f64) -> f64 {
    if x.is_infinite() && order >= 0 {
        return if order % 2 == 0 {
            0.0
        } else {
            0f64.copysign(x)
        };
    }
    if order < 2 || x.abs() >= order as f64 {
        return recur(order, x, (pxfm::f_j0(x), pxfm::f_j1(x)));
    }
    // Bessel's integral. Its integrand is periodic, so the midpoint rule is all but exact.
    let points = order + 32;
    let angles = (0..points).map(|i| PI * (i as f64 + 0.5) / points as f64);
    let sum: f64 = angles.map(|t| (order as f64 * t - x * t.sin()).cos()).sum();
    sum / points as f64
}

pub fn yn(order: i64, x: f64) -> f64 {
    if x == f64::INFINITY && order >= 0 {
        return 0.0;
    }
    recur(order, x, (pxfm::f_y0(x), pxfm::f_y1(x)))
}

/// As for [`erfcx`]. The result is the first term of Stirling's series.
pub fn lgamma(x: f64) -> f64 {
    if x > 1e100 {
        x * (pxfm::f_log(x) - 1.0)
    } else {
        pxfm::f_lgamma(x)
    }
}
