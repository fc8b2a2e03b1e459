//! Each function against the bound that CUDA documents for it.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};
use std::{format, println, string::String};

use super::{Width, inputs, ulps};
use crate::math::{double, single};

/// Checks `(arguments, result, reference)` cases.
fn check<F: Width, const N: usize>(
    name: &str,
    bound: u128,
    cases: impl Iterator<Item = ([F; N], F, f64)>,
) {
    let (arguments, got, want) = cases
        .max_by_key(|&(_, got, want)| ulps(got, F::nearest(want)))
        .expect("there are cases");
    let error = ulps(got, F::nearest(want));
    let arguments: [String; N] = arguments.map(|x| format!("{x:e}"));
    let report = format!(
        "{} {name}({}) = {got:e}, for {want:e}: {error} ulp, of {bound} allowed",
        F::NAME,
        arguments.join(", ")
    );
    assert!(error <= bound, "{report}");
    println!("{report}");
}

fn unary<F: Width>(
    name: &str,
    bound: u128,
    span: f64,
    ours: fn(F) -> F,
    reference: fn(f64) -> f64,
) {
    check(
        name,
        bound,
        inputs::singles(span).map(|x: F| ([x], ours(x), reference(x.into()))),
    );
}

fn binary<F: Width>(
    name: &str,
    bound: u128,
    draw: fn(&mut fastrand::Rng) -> (F, F),
    ours: fn(F, F) -> F,
    reference: fn(f64, f64) -> f64,
) {
    // The GPU treats a signalling NaN like any other, and `pxfm` does not.
    let quiet = |x: F| {
        if x.into().is_nan() {
            f64::NAN
        } else {
            x.into()
        }
    };
    let case = |(x, y): (F, F)| ([x, y], ours(x, y), reference(quiet(x), quiet(y)));
    check(name, bound, inputs::pairs(draw).map(case));
}

/// `erfc(-x / √2) / 2`, corrected to first order for the rounding of its argument.
fn normcdf_reference(x: f64) -> f64 {
    let x = x.clamp(-50.0, 50.0);
    let z = -x * FRAC_1_SQRT_2;
    let constant_error = FRAC_1_SQRT_2.mul_add(-FRAC_1_SQRT_2, 0.5) / SQRT_2;
    let lost = x.mul_add(-FRAC_1_SQRT_2, -z) - x * constant_error;
    0.5 * (pxfm::f_erfc(z) - lost * FRAC_2_SQRT_PI * (-z * z).exp())
}

/// `pxfm` gives NaN where its own products overflow. One term of the expansion suffices there.
fn erfcx_reference(x: f64) -> f64 {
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

fn normcdfinv_reference(p: f64) -> f64 {
    0.0 - SQRT_2 * pxfm::f_erfcinv(2.0 * p)
}

/// A row is: function, how its arguments are drawn, reference, and the `f32` and `f64` bounds.
macro_rules! bounds {
    ($($arity:ident $name:ident, $arguments:expr, $reference:expr, $single:literal, $double:literal;)*) => {$(
        #[test]
        fn $name() {
            $arity::<f32>(stringify!($name), $single, $arguments, single::$name, $reference);
            $arity::<f64>(stringify!($name), $double, $arguments, double::$name, $reference);
        }
    )*};
}

bounds! {
    unary exp, 750.0, pxfm::f_exp, 2, 1;
    unary exp2, 1080.0, pxfm::f_exp2, 2, 1;
    unary exp10, 330.0, pxfm::f_exp10, 2, 1;
    unary expm1, 100.0, pxfm::f_expm1, 1, 1;
    unary log, 10.0, pxfm::f_log, 1, 1;
    unary log2, 10.0, pxfm::f_log2, 1, 1;
    unary log10, 10.0, pxfm::f_log10, 2, 1;
    unary log1p, 10.0, pxfm::f_log1p, 1, 1;
    unary sin, 1e3, pxfm::f_sin, 2, 2;
    unary cos, 1e3, pxfm::f_cos, 2, 2;
    unary tan, 1e3, pxfm::f_tan, 4, 2;
    unary sinpi, 10.0, pxfm::f_sinpi, 1, 2;
    unary cospi, 10.0, pxfm::f_cospi, 1, 2;
    unary asin, 1.0, pxfm::f_asin, 2, 2;
    unary acos, 1.0, pxfm::f_acos, 2, 2;
    unary atan, 10.0, pxfm::f_atan, 2, 2;
    unary sinh, 100.0, pxfm::f_sinh, 3, 2;
    unary cosh, 100.0, pxfm::f_cosh, 2, 1;
    unary tanh, 20.0, pxfm::f_tanh, 2, 1;
    unary asinh, 10.0, pxfm::f_asinh, 3, 3;
    unary acosh, 10.0, pxfm::f_acosh, 4, 3;
    unary atanh, 1.0, pxfm::f_atanh, 3, 2;
    unary rsqrt, 10.0, pxfm::f_rsqrt, 2, 1;
    unary cbrt, 10.0, pxfm::f_cbrt, 1, 1;
    unary rcbrt, 10.0, pxfm::f_rcbrt, 1, 1;
    unary erf, 7.0, pxfm::f_erf, 2, 2;
    unary erfc, 28.0, pxfm::f_erfc, 4, 5;
    unary erfcx, 40.0, erfcx_reference, 4, 4;
    unary tgamma, 45.0, pxfm::f_tgamma, 5, 10;
    unary erfcinv, 0.5, pxfm::f_erfcinv, 4, 6;
    unary normcdf, 40.0, normcdf_reference, 5, 5;
    unary normcdfinv, 0.5, normcdfinv_reference, 5, 8;
    binary pow, inputs::power, pxfm::f_pow, 4, 2;
    binary atan2, inputs::independent, pxfm::f_atan2, 3, 2;
    binary hypot, inputs::independent, pxfm::f_hypot, 3, 2;
}
