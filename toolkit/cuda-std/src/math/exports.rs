//! The functions as the rest of the crate, and the builder, call them.
//!
//! On the GPU none is `#[inline]`, so rustc leaves them to LLVM, and this arithmetic cannot end up
//! in a caller whose own is about to be fused.
//!
//! A row with two names also becomes the symbols `__warpsmith_math_<name>`. The builder puts those
//! behind the `libm` crate's functions, whose signatures they share, and behind LLVM's intrinsics.
//! It links every one into every build, so the other rows have no symbol.

macro_rules! export {
    ($(
        $(#[$lint:meta])* $name:ident $($single:ident)? ($($parameters:tt)*) -> $result:ty $(= $body:expr)?;
    )*) => {
        /// The `f32` functions. Their Rust names are those of the `f64` ones.
        pub mod single {
            type F = f32;
            $(export!(@one single [$($single)?] $(#[$lint])* $name($($parameters)*) -> $result $(= $body)?);)*
        }

        /// The `f64` functions.
        pub mod double {
            type F = f64;
            $(export!(@one double [$($name $single)?] $(#[$lint])* $name($($parameters)*) -> $result $(= $body)?);)*
        }
    };
    (@one $width:ident $symbols:tt $name:ident($($arg:ident: $type:ty),*) -> $result:ty) => {
        export!(@one $width $symbols $name($($arg: $type),*) -> $result
            = crate::math::$width::$name($($arg),*));
    };
    (@one $width:ident [$($symbol:ident $($unused:ident)?)?] $(#[$lint:meta])*
        $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $body:expr) => {
        $(#[cfg_attr(
            target_os = "cuda",
            unsafe(export_name = concat!("__warpsmith_math_", stringify!($symbol)))
        )])?
        #[cfg_attr(not(target_os = "cuda"), inline)]
        $(#[$lint])*
        pub fn $name($($arg: $type),*) -> $result {
            $body
        }
    };
}

export! {
    fabs fabsf (x: F) -> F = x.abs();
    copysign copysignf (x: F, y: F) -> F = x.copysign(y);
    // A GPU puts -0 below +0, and the host need not.
    fmin fminf (x: F, y: F) -> F =
        if cfg!(not(target_os = "cuda")) && x == y { F::from_bits(x.to_bits() | y.to_bits()) } else { x.min(y) };
    fmax fmaxf (x: F, y: F) -> F =
        if cfg!(not(target_os = "cuda")) && x == y { F::from_bits(x.to_bits() & y.to_bits()) } else { x.max(y) };
    fma fmaf (x: F, y: F, z: F) -> F;
    floor floorf (x: F) -> F;
    ceil ceilf (x: F) -> F;
    trunc truncf (x: F) -> F;
    rint rintf (x: F) -> F;
    #[allow(dead_code)]
    roundeven roundevenf (x: F) -> F = rint(x);
    round roundf (x: F) -> F;
    fmod fmodf (x: F, y: F) -> F;

    sqrt sqrtf (x: F) -> F;
    cbrt cbrtf (x: F) -> F;
    hypot hypotf (x: F, y: F) -> F;
    pow powf (x: F, y: F) -> F;
    powi powif (x: F, n: i32) -> F;

    exp expf (x: F) -> F;
    exp2 exp2f (x: F) -> F;
    exp10 exp10f (x: F) -> F;
    expm1 expm1f (x: F) -> F;
    log logf (x: F) -> F;
    log2 log2f (x: F) -> F;
    log10 log10f (x: F) -> F;
    log1p log1pf (x: F) -> F;

    sin sinf (x: F) -> F;
    cos cosf (x: F) -> F;
    sincos sincosf (x: F) -> (F, F);
    tan tanf (x: F) -> F;
    asin asinf (x: F) -> F;
    acos acosf (x: F) -> F;
    atan atanf (x: F) -> F;
    atan2 atan2f (y: F, x: F) -> F;

    sinh sinhf (x: F) -> F;
    cosh coshf (x: F) -> F;
    tanh tanhf (x: F) -> F;
    asinh asinhf (x: F) -> F;
    acosh acoshf (x: F) -> F;
    atanh atanhf (x: F) -> F;

    erf erff (x: F) -> F;
    erfc erfcf (x: F) -> F;

    saturate (x: F) -> F;
    nextafter (x: F, y: F) -> F;
    modf (x: F) -> (F, F);
    remquo (x: F, y: F) -> (F, i32);
    frexp (x: F) -> (F, i32);
    ldexp (x: F, n: i32) -> F = libm::Libm::<F>::scalbn(x, n);
    logb (x: F) -> F;
    ilogb (x: F) -> i32;

    rsqrt (x: F) -> F;
    rcbrt (x: F) -> F;
    sinpi (x: F) -> F;
    cospi (x: F) -> F;
    sincospi (x: F) -> (F, F);
    erfcx (x: F) -> F;
    erfinv (x: F) -> F;
    erfcinv (x: F) -> F;
    normcdf (x: F) -> F;
    normcdfinv (x: F) -> F;

    tgamma (x: F) -> F;
    lgamma (x: F) -> F;
    j0 (x: F) -> F;
    j1 (x: F) -> F;
    jn (order: i32, x: F) -> F;
    y0 (x: F) -> F;
    y1 (x: F) -> F;
    yn (order: i32, x: F) -> F;
}
