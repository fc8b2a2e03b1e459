//! Floating-point functions for kernels.
//!
//! `core` has no `sqrt`, `exp` or `sin`. [`GpuFloat`] supplies them under `std`'s names, and
//! [`FloatExt`] adds the rest of CUDA's maths library. Both also work on the host, so a kernel's
//! helpers can be tested there.
//!
//! ```
//! use cuda_std::{FloatExt, GpuFloat};
//!
//! fn gelu(x: f32) -> f32 {
//!     x * x.norm_cdf()
//! }
//!
//! assert_eq!(gelu(0.0), 0.0);
//! assert_eq!(GpuFloat::rsqrt(4.0f64), 0.5);
//! ```
//!
//! On the GPU the results may differ from the host's in the last few bits. Rounding, `sqrt`,
//! `mul_add` and the remainders are exact on both.

// On the host these supply only what `std` lacks.
use crate::math::exports::{double, single};

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// `x * y`, for the last step of a function in `math`. The builder fuses nothing that is written
/// in there, and this it may fuse with the caller's addition.
pub(crate) fn fusible_product(x: f32, y: f32) -> f32 {
    x * y
}

/// Declares a trait and implements it for both widths. In a body, `math` is that width's
/// functions. A method with a second body, after `host`, uses that one off the GPU.
macro_rules! float_trait {
    ($(#[$doc:meta])* $name:ident $methods:tt) => {
        float_trait!(@declare $(#[$doc])* $name $methods);
        float_trait!(@implement $name f32 single $methods);
        float_trait!(@implement $name f64 double $methods);
    };
    (@declare $(#[$doc:meta])* $name:ident {$(
        $(#[$method_doc:meta])*
        fn $method:ident $parameters:tt -> $result:ty = $body:expr $(, host $host:expr)?;
    )*}) => {
        $(#[$doc])*
        pub trait $name: Copy + PartialOrd + sealed::Sealed {$(
            $(#[$method_doc])*
            #[must_use]
            fn $method $parameters -> $result;
        )*}
    };
    (@implement $name:ident $float:ident $width:ident {$(
        $(#[$method_doc:meta])*
        fn $method:ident $parameters:tt -> $result:ty = $body:expr $(, host $host:expr)?;
    )*}) => {
        const _: () = {
            #[allow(unused_imports)] // On the host, `GpuFloat` is all `std`.
            use $width as math;

            impl $name for $float {$(
                #[inline]
                fn $method $parameters -> $result {
                    float_trait!(@choose $body $(, $host)?)
                }
            )*}
        };
    };
    (@choose $body:expr) => { $body };
    (@choose $gpu:expr, $host:expr) => {{
        #[cfg(target_os = "cuda")]
        return $gpu;
        #[cfg(not(target_os = "cuda"))]
        return $host;
    }};
}

// A host body that looks recursive is not: `std`'s inherent method takes precedence.
float_trait! {
    /// The methods of `f32` and `f64` that `std` has and `core` lacks, with the same meanings.
    GpuFloat {
        /// The largest integer that is not greater.
        fn floor(self) -> Self = math::floor(self), host self.floor();
        /// The smallest integer that is not less.
        fn ceil(self) -> Self = math::ceil(self), host self.ceil();
        /// The nearest integer, with half-way cases away from zero.
        fn round(self) -> Self = math::round(self), host self.round();
        /// The integer part.
        fn trunc(self) -> Self = math::trunc(self), host self.trunc();
        /// The fractional part, `self - self.trunc()`.
        fn fract(self) -> Self = self - GpuFloat::trunc(self);
        /// The absolute value.
        fn abs(self) -> Self = self.abs();
        /// 1 with the sign of `self`, or NaN for NaN.
        fn signum(self) -> Self = self.signum();
        /// The magnitude of `self` with the sign of `sign`.
        fn copysign(self, sign: Self) -> Self = self.copysign(sign);
        /// `self * a + b`, rounded once.
        fn mul_add(self, a: Self, b: Self) -> Self = math::fma(self, a, b), host self.mul_add(a, b);
        /// The integer `n` for which `self = n * rhs + self.rem_euclid(rhs)`.
        fn div_euclid(self, rhs: Self) -> Self = {
            let quotient = math::trunc(self / rhs);
            if math::fmod(self, rhs) < 0.0 { quotient - rhs.signum() } else { quotient }
        }, host self.div_euclid(rhs);
        /// The least remainder of `self / rhs` that is not negative.
        fn rem_euclid(self, rhs: Self) -> Self = {
            let remainder = math::fmod(self, rhs);
            if remainder < 0.0 { remainder + rhs.abs() } else { remainder }
        }, host self.rem_euclid(rhs);
        /// `self` to an integer power, by repeated multiplication.
        fn powi(self, n: i32) -> Self = math::powi(self, n), host self.powi(n);
        /// `self` to the power `n`.
        fn powf(self, n: Self) -> Self = math::pow(self, n), host self.powf(n);
        /// The square root, correctly rounded.
        fn sqrt(self) -> Self = math::sqrt(self), host self.sqrt();
        /// `1 / sqrt(self)`. On the GPU it is much faster than either of those two operations.
        fn rsqrt(self) -> Self = math::rsqrt(self), host self.sqrt().recip();
        /// The cube root.
        fn cbrt(self) -> Self = math::cbrt(self), host self.cbrt();
        /// `sqrt(self² + other²)`, without overflow or underflow on the way.
        fn hypot(self, other: Self) -> Self = math::hypot(self, other), host self.hypot(other);
        /// `e` to the power `self`.
        fn exp(self) -> Self = math::exp(self), host self.exp();
        /// 2 to the power `self`.
        fn exp2(self) -> Self = math::exp2(self), host self.exp2();
        /// `exp(self) - 1`, accurate near zero.
        fn exp_m1(self) -> Self = math::expm1(self), host self.exp_m1();
        /// The natural logarithm.
        fn ln(self) -> Self = math::log(self), host self.ln();
        /// `ln(1 + self)`, accurate near zero.
        fn ln_1p(self) -> Self = math::log1p(self), host self.ln_1p();
        /// The logarithm to any base, as `self.ln() / base.ln()`.
        fn log(self, base: Self) -> Self = math::log(self) / math::log(base), host self.log(base);
        /// The logarithm to base 2.
        fn log2(self) -> Self = math::log2(self), host self.log2();
        /// The logarithm to base 10.
        fn log10(self) -> Self = math::log10(self), host self.log10();
        /// The sine of an angle in radians.
        fn sin(self) -> Self = math::sin(self), host self.sin();
        /// The cosine of an angle in radians.
        fn cos(self) -> Self = math::cos(self), host self.cos();
        /// The sine and the cosine, for little more than the cost of one.
        fn sin_cos(self) -> (Self, Self) = math::sincos(self), host self.sin_cos();
        /// The tangent of an angle in radians.
        fn tan(self) -> Self = math::tan(self), host self.tan();
        /// The arcsine, from -π/2 to π/2.
        fn asin(self) -> Self = math::asin(self), host self.asin();
        /// The arccosine, from 0 to π.
        fn acos(self) -> Self = math::acos(self), host self.acos();
        /// The arctangent, from -π/2 to π/2.
        fn atan(self) -> Self = math::atan(self), host self.atan();
        /// The angle of the point with `y = self` and `x = other`, from -π to π.
        fn atan2(self, other: Self) -> Self = math::atan2(self, other), host self.atan2(other);
        /// The hyperbolic sine.
        fn sinh(self) -> Self = math::sinh(self), host self.sinh();
        /// The hyperbolic cosine.
        fn cosh(self) -> Self = math::cosh(self), host self.cosh();
        /// The hyperbolic tangent.
        fn tanh(self) -> Self = math::tanh(self), host self.tanh();
        /// The inverse hyperbolic sine.
        fn asinh(self) -> Self = math::asinh(self), host self.asinh();
        /// The inverse hyperbolic cosine.
        fn acosh(self) -> Self = math::acosh(self), host self.acosh();
        /// The inverse hyperbolic tangent.
        fn atanh(self) -> Self = math::atanh(self), host self.atanh();
    }
}

float_trait! {
    /// The functions of CUDA's maths library that `std` has no stable method for.
    FloatExt {
        /// `sin(π self)`, with no error from rounding π.
        fn sinpi(self) -> Self = math::sinpi(self);
        /// `cos(π self)`, with no error from rounding π.
        fn cospi(self) -> Self = math::cospi(self);
        /// `(self.sinpi(), self.cospi())`.
        fn sincospi(self) -> (Self, Self) = math::sincospi(self);
        /// `ln(1 + self)`: the C name of [`GpuFloat::ln_1p`].
        fn log1p(self) -> Self = GpuFloat::ln_1p(self);
        /// `1 / cbrt(self)`.
        fn rcbrt(self) -> Self = math::rcbrt(self);
        /// Clamps to the range from +0 to 1. NaN gives +0, as in CUDA.
        fn saturate(self) -> Self = math::saturate(self);
        /// The error function, `erf`.
        fn error_function(self) -> Self = math::erf(self);
        /// `erfc`: `1 - erf(self)`, accurate where that is tiny.
        fn complementary_error_function(self) -> Self = math::erfc(self);
        /// `erfcx`: `exp(self²) * erfc(self)`, which does not underflow.
        fn scaled_complementary_error_function(self) -> Self = math::erfcx(self);
        /// `erfcinv`: the inverse of `erfc`, for arguments from 0 to 2.
        fn inv_complementary_error_function(self) -> Self = math::erfcinv(self);
        /// `normcdf`: the probability that a standard normal variable is below `self`.
        fn norm_cdf(self) -> Self = math::normcdf(self);
        /// `normcdfinv`: the inverse of [`norm_cdf`](Self::norm_cdf), for arguments from 0 to 1.
        fn inv_norm_cdf(self) -> Self = math::normcdfinv(self);
        /// The gamma function, `tgamma`.
        fn gamma(self) -> Self = math::tgamma(self);
        /// `lgamma`: the natural logarithm of the gamma function's magnitude.
        fn log_gamma(self) -> Self = math::lgamma(self);
        /// The Bessel function of the first kind, of order 0.
        fn j0(self) -> Self = math::j0(self);
        /// The Bessel function of the first kind, of order 1.
        fn j1(self) -> Self = math::j1(self);
        /// The Bessel function of the first kind, of any order. A negative order gives NaN.
        fn jn(self, order: i32) -> Self = math::jn(order, self);
        /// The Bessel function of the second kind, of order 0.
        fn y0(self) -> Self = math::y0(self);
        /// The Bessel function of the second kind, of order 1.
        fn y1(self) -> Self = math::y1(self);
        /// The Bessel function of the second kind, of any order. A negative order gives NaN.
        fn yn(self, order: i32) -> Self = math::yn(order, self);
        /// `self * 2^exp`, rounded once.
        fn ldexp(self, exp: i32) -> Self = math::ldexp(self, exp);
        /// `scalbn`: the same as [`ldexp`](Self::ldexp).
        fn scale_by_n(self, exp: i32) -> Self = math::ldexp(self, exp);
        /// `(m, exp)` with `self = m * 2^exp` and `0.5 <= |m| < 1`. Zeros, infinities and NaN give
        /// `(self, 0)`.
        fn frexp(self) -> (Self, i32) = math::frexp(self);
        /// `ilogb`: `floor(log2 |self|)`. Zeros and NaN give `i32::MIN`, and infinities `i32::MAX`.
        fn unbiased_exp(self) -> i32 = math::ilogb(self);
    }
}
