//! Results that must be right to the last bit.

use std::hint::black_box;

use super::{Width, inputs, ulps};

#[track_caller]
fn assert_same<F: Width>(got: F, want: F, x: F) {
    assert_eq!(ulps(got, want), 0, "at {x:e}: {got:e}, for {want:e}");
}

macro_rules! exact_tests {
    ($($width:ident $float:ident),*) => {$(
        mod $width {
            use super::*;
            use crate::math::$width as math;
            type F = $float;

            #[test]
            fn fmod_is_the_hosts_remainder() {
                for (x, y) in inputs::pairs::<F>(inputs::independent) {
                    assert_eq!(ulps(math::fmod(x, y), x % y), 0, "{x:e} % {y:e}");
                }
            }

            #[test]
            fn round_is_the_hosts() {
                for x in inputs::singles::<F>(100.0) {
                    assert_same(math::round(x), x.round(), x);
                }
            }

            #[test]
            fn powi_is_the_hosts() {
                let exponents = (-40..=40).chain([i32::MIN, i32::MAX]).cycle();
                for (x, n) in inputs::singles::<F>(10.0).zip(exponents) {
                    assert_same(math::powi(x, n), x.powi(black_box(n)), x);
                }
            }

            #[test]
            fn pairs_match_the_separate_functions() {
                for x in inputs::singles::<F>(100.0) {
                    let ((sin, cos), (sinpi, cospi)) = (math::sincos(x), math::sincospi(x));
                    assert_same(sin, math::sin(x), x);
                    assert_same(cos, math::cos(x), x);
                    assert_same(sinpi, math::sinpi(x), x);
                    assert_same(cospi, math::cospi(x), x);
                }
            }

            #[test]
            fn whole_powers_and_roots_are_whole() {
                for n in 1..=200 {
                    let x = n as F;
                    assert_same(math::pow(x, 2.0), x * x, x);
                    assert_same(math::pow(-x, 3.0), -x * x * x, x);
                    assert_same(math::pow(x * x, 0.5), x, x);
                    assert_same(math::cbrt(x * x * x), x, x);
                    assert_same(math::hypot(3.0 * x, 4.0 * x), 5.0 * x, x);
                }
                for n in F::MIN_EXP - F::MANTISSA_DIGITS as i32..F::MAX_EXP {
                    let (x, power) = (n as F, (n as F).exp2());
                    assert_same(math::exp2(x), power, x);
                    assert_same(math::pow(2.0, x), power, x);
                    assert_same(math::log2(power), x, x);
                }
                for n in 0..=10 {
                    assert_same(math::tgamma(n as F + 1.0), (1..=n).product::<i32>() as F, n as F);
                    assert_same(math::log10(F::powi(10.0, n)), n as F, n as F);
                }
            }

            /// An error bound would let these be a float off, or finite in place of infinite.
            #[test]
            fn limits_are_reached() {
                const INF: F = F::INFINITY;
                type Case = (fn(F) -> F, F, F);
                let cases: &[Case] = &[
                    (math::exp, 0.0, 1.0), (math::exp, -INF, 0.0), (math::exp, INF, INF),
                    (math::exp10, 0.0, 1.0), (math::exp10, -INF, 0.0), (math::exp10, INF, INF),
                    (math::expm1, -0.0, -0.0), (math::expm1, -INF, -1.0), (math::expm1, INF, INF),
                    (math::log, 1.0, 0.0), (math::log, -0.0, -INF), (math::log, INF, INF),
                    (math::log1p, -0.0, -0.0), (math::log1p, -1.0, -INF),
                    (math::sin, -0.0, -0.0), (math::cos, 0.0, 1.0), (math::tan, -0.0, -0.0),
                    (math::sinpi, -3.0, -0.0), (math::sinpi, 0.5, 1.0), (math::cospi, 0.5, 0.0),
                    (math::asin, -0.0, -0.0), (math::asin, 1.0, F::asin(1.0)),
                    (math::acos, 1.0, 0.0), (math::acos, -1.0, F::acos(-1.0)),
                    (math::atan, -0.0, -0.0), (math::atan, INF, INF.atan()),
                    (math::sinh, -0.0, -0.0), (math::sinh, -INF, -INF),
                    (math::cosh, 0.0, 1.0), (math::cosh, -INF, INF),
                    (math::tanh, -0.0, -0.0), (math::tanh, -INF, -1.0),
                    (math::asinh, -0.0, -0.0), (math::asinh, INF, INF),
                    (math::acosh, 1.0, 0.0), (math::atanh, -0.0, -0.0), (math::atanh, -1.0, -INF),
                    (math::rsqrt, -0.0, -INF), (math::rsqrt, INF, 0.0), (math::cbrt, -0.0, -0.0),
                    (math::erf, -0.0, -0.0), (math::erf, -INF, -1.0),
                    (math::erfc, 0.0, 1.0), (math::erfc, INF, 0.0), (math::erfc, -INF, 2.0),
                    (math::erfcx, INF, 0.0), (math::erfcx, -INF, INF),
                    (math::erfcinv, 0.0, INF), (math::erfcinv, 1.0, 0.0), (math::erfcinv, 2.0, -INF),
                    (math::normcdf, 0.0, 0.5), (math::normcdf, -INF, 0.0), (math::normcdf, INF, 1.0),
                    (math::normcdfinv, 0.5, 0.0), (math::normcdfinv, 0.0, -INF),
                ];
                for (row, &(function, x, want)) in cases.iter().enumerate() {
                    assert_eq!(function(x).to_bits(), want.to_bits(), "case {row}, at {x}");
                }
            }
        }
    )*};
}

exact_tests!(single f32, double f64);
