//! C's functions, each for both widths.

use crate::math::exports::{double, single};

/// A row gives the `f64` name, the `f32` name, and a signature in which `F` is the width. Without
/// a body it calls its namesake in `math`. In a body, `$math` is that width's functions.
macro_rules! pairs {
    ($math:ident; $(
        #[doc = $doc:literal] $double:ident $single:ident $parameters:tt $(-> $result:ty)? $(= $body:expr)?;
    )*) => {
        mod wide {
            use super::double as $math;
            type F = f64;
            $(pairs!(@one $math $double, $doc, $double $parameters $(-> $result)? $(= $body)?);)*
        }
        mod narrow {
            use super::single as $math;
            type F = f32;
            $(pairs!(@one $math $double, $doc, $single $parameters $(-> $result)? $(= $body)?);)*
        }
        pub use self::{narrow::*, wide::*};
    };
    (@one $math:ident $stem:ident, $doc:literal, $name:ident($($arg:ident: $type:ty),*) -> $result:ty) => {
        define!($doc, $name($($arg: $type),*) -> $result = $math::$stem($($arg),*));
    };
    (@one $math:ident $stem:ident, $($definition:tt)*) => {
        define!($($definition)*);
    };
}

pairs! { math;
    /// The absolute value.
    fabs fabsf (x: F) -> F;
    /// The magnitude of `x` with the sign of `y`.
    copysign copysignf (x: F, y: F) -> F;
    /// The greater. A NaN loses to a number.
    fmax fmaxf (x: F, y: F) -> F;
    /// The lesser. A NaN loses to a number.
    fmin fminf (x: F, y: F) -> F;
    /// `x - y` if that is positive, and otherwise +0.
    fdim fdimf (x: F, y: F) -> F = if x <= y { 0.0 } else { x - y };
    /// `x * y + z`, rounded once.
    fma fmaf (x: F, y: F, z: F) -> F;
    /// The float next to `x`, on the side of `y`.
    nextafter nextafterf (x: F, y: F) -> F;

    /// The largest integer that is not greater.
    floor floorf (x: F) -> F;
    /// The smallest integer that is not less.
    ceil ceilf (x: F) -> F;
    /// The integer part.
    trunc truncf (x: F) -> F;
    /// The nearest integer, with half-way cases away from zero.
    round roundf (x: F) -> F;
    /// The nearest integer, with half-way cases to even.
    rint rintf (x: F) -> F;
    /// The nearest integer, with half-way cases to even.
    nearbyint nearbyintf (x: F) -> F = math::rint(x);
    /// The fractional part. It writes the integer part to `whole`. Both have the sign of `x`.
    modf modff (x: F, whole: *mut F) -> F =
        // SAFETY: the caller's promise.
        unsafe { super::keep_first(math::modf(x), whole) };
    /// The exact remainder of `x / y`, with the quotient rounded towards zero.
    fmod fmodf (x: F, y: F) -> F;
    /// The exact remainder of `x / y`, with the quotient rounded to nearest.
    remainder remainderf (x: F, y: F) -> F = math::remquo(x, y).0;
    /// As `remainder`. It writes the quotient's sign and low three bits to `quotient`.
    remquo remquof (x: F, y: F, quotient: *mut i32) -> F =
        // SAFETY: the caller's promise.
        unsafe { super::keep_first(math::remquo(x, y), quotient) };

    /// The `m` of `x = m * 2^n` with `0.5 <= |m| < 1`. It writes `n` to `exponent`.
    frexp frexpf (x: F, exponent: *mut i32) -> F =
        // SAFETY: the caller's promise.
        unsafe { super::keep_first(math::frexp(x), exponent) };
    /// `x * 2^n`, rounded once.
    ldexp ldexpf (x: F, n: i32) -> F;
    /// `x * 2^n`, rounded once.
    scalbn scalbnf (x: F, n: i32) -> F = math::ldexp(x, n);
    /// `floor(log2 |x|)`.
    logb logbf (x: F) -> F;
    /// `floor(log2 |x|)`. Zeros and NaN give `i32::MIN`, and infinities `i32::MAX`.
    ilogb ilogbf (x: F) -> i32;

    /// The square root, correctly rounded.
    sqrt sqrtf (x: F) -> F;
    /// `1 / sqrt(x)`.
    rsqrt rsqrtf (x: F) -> F;
    /// The cube root.
    cbrt cbrtf (x: F) -> F;
    /// `1 / cbrt(x)`.
    rcbrt rcbrtf (x: F) -> F;
    /// `sqrt(x² + y²)`, without overflow or underflow on the way.
    hypot hypotf (x: F, y: F) -> F;
    /// `x` to the power `y`.
    pow powf (x: F, y: F) -> F;
    /// `x` to an integer power, by repeated multiplication.
    powi powif (x: F, n: i32) -> F;

    /// `e^x`.
    exp expf (x: F) -> F;
    /// `2^x`.
    exp2 exp2f (x: F) -> F;
    /// `10^x`.
    exp10 exp10f (x: F) -> F;
    /// `e^x - 1`, accurate near zero.
    expm1 expm1f (x: F) -> F;
    /// The natural logarithm.
    log logf (x: F) -> F;
    /// The logarithm to base 2.
    log2 log2f (x: F) -> F;
    /// The logarithm to base 10.
    log10 log10f (x: F) -> F;
    /// `log(1 + x)`, accurate near zero.
    log1p log1pf (x: F) -> F;

    /// The sine of an angle in radians.
    sin sinf (x: F) -> F;
    /// The cosine of an angle in radians.
    cos cosf (x: F) -> F;
    /// Writes the sine to `sin` and the cosine to `cos`.
    sincos sincosf (x: F, sin: *mut F, cos: *mut F) =
        // SAFETY: the caller's promise.
        unsafe { (*sin, *cos) = math::sincos(x) };
    /// The tangent of an angle in radians.
    tan tanf (x: F) -> F;
    /// `sin(π x)`, with no error from rounding π.
    sinpi sinpif (x: F) -> F;
    /// `cos(π x)`, with no error from rounding π.
    cospi cospif (x: F) -> F;
    /// Writes `sin(π x)` to `sin` and `cos(π x)` to `cos`.
    sincospi sincospif (x: F, sin: *mut F, cos: *mut F) =
        // SAFETY: the caller's promise.
        unsafe { (*sin, *cos) = math::sincospi(x) };
    /// The arcsine, from -π/2 to π/2.
    asin asinf (x: F) -> F;
    /// The arccosine, from 0 to π.
    acos acosf (x: F) -> F;
    /// The arctangent, from -π/2 to π/2.
    atan atanf (x: F) -> F;
    /// The angle of the point `(x, y)`, from -π to π.
    atan2 atan2f (y: F, x: F) -> F;

    /// The hyperbolic sine.
    sinh sinhf (x: F) -> F;
    /// The hyperbolic cosine.
    cosh coshf (x: F) -> F;
    /// The hyperbolic tangent.
    tanh tanhf (x: F) -> F;
    /// The inverse hyperbolic sine.
    asinh asinhf (x: F) -> F;
    /// The inverse hyperbolic cosine.
    acosh acoshf (x: F) -> F;
    /// The inverse hyperbolic tangent.
    atanh atanhf (x: F) -> F;

    /// The error function.
    erf erff (x: F) -> F;
    /// `1 - erf(x)`, accurate where that is tiny.
    erfc erfcf (x: F) -> F;
    /// `exp(x²) * erfc(x)`, which does not underflow.
    erfcx erfcxf (x: F) -> F;
    /// The inverse of `erf`, for arguments from -1 to 1.
    erfinv erfinvf (x: F) -> F;
    /// The inverse of `erfc`, for arguments from 0 to 2.
    erfcinv erfcinvf (x: F) -> F;
    /// The probability that a standard normal variable is below `x`.
    normcdf normcdff (x: F) -> F;
    /// The inverse of `normcdf`, for arguments from 0 to 1.
    normcdfinv normcdfinvf (x: F) -> F;

    /// The gamma function.
    tgamma tgammaf (x: F) -> F;
    /// The natural logarithm of the gamma function's magnitude.
    lgamma lgammaf (x: F) -> F;
    /// The Bessel function of the first kind, of order 0.
    j0 j0f (x: F) -> F;
    /// The Bessel function of the first kind, of order 1.
    j1 j1f (x: F) -> F;
    /// The Bessel function of the first kind, of order `n`. A negative order gives NaN.
    jn jnf (n: i32, x: F) -> F;
    /// The Bessel function of the second kind, of order 0.
    y0 y0f (x: F) -> F;
    /// The Bessel function of the second kind, of order 1.
    y1 y1f (x: F) -> F;
    /// The Bessel function of the second kind, of order `n`. A negative order gives NaN.
    yn ynf (n: i32, x: F) -> F;
}

/// Returns the first of two results and writes the second, as C's functions do.
///
/// # Safety
///
/// `place` is aligned, and valid for a write.
#[inline]
unsafe fn keep_first<A, B>((first, second): (A, B), place: *mut B) -> A {
    // SAFETY: the caller's promise.
    unsafe { place.write(second) };
    first
}
