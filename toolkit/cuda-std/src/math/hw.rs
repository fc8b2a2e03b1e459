//! The hardware operations that the algorithms are built on.

/// Correctly rounded operations. They are intrinsics, so LLVM can fold and move them.
macro_rules! exact {
    ($($name:ident($x:ident $(, $rest:ident)*): $float:ty = $intrinsic:ident or $method:ident;)*) => {$(
        #[inline(always)]
        pub fn $name($x: $float $(, $rest: $float)*) -> $float {
            #[cfg(target_os = "cuda")]
            return core::intrinsics::$intrinsic($x $(, $rest)*);
            #[cfg(not(target_os = "cuda"))]
            return $x.$method($($rest),*);
        }
    )*};
}

exact! {
    fmaf(a, b, c): f32 = fmaf32 or mul_add;
    fma(a, b, c): f64 = fmaf64 or mul_add;
    sqrtf(x): f32 = sqrtf32 or sqrt;
    sqrt(x): f64 = sqrtf64 or sqrt;
    floorf(x): f32 = floorf32 or floor;
    floor(x): f64 = floorf64 or floor;
    ceilf(x): f32 = ceilf32 or ceil;
    ceil(x): f64 = ceilf64 or ceil;
    truncf(x): f32 = truncf32 or trunc;
    trunc(x): f64 = truncf64 or trunc;
    rintf(x): f32 = round_ties_even_f32 or round_ties_even;
    rint(x): f64 = round_ties_even_f64 or round_ties_even;
}

/// Instructions that LLVM has no portable name for. Off the GPU, each is its namesake in `model`.
macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*): $float:ty, $class:ident = $text:literal;)*) => {$(
        $(#[$doc])*
        #[cfg(target_os = "cuda")]
        #[inline(always)]
        pub fn $name($($arg: $float),*) -> $float {
            let result;
            // SAFETY: the instruction is defined for every input and touches only its operands.
            unsafe {
                core::arch::asm!(
                    $text, out($class) result, $(in($class) $arg,)* options(pure, nomem, nostack)
                );
            }
            result
        }

        #[cfg(not(target_os = "cuda"))]
        pub use super::model::$name;
    )*};
}

instructions! {
    /// `a * b + c`, rounded once, towards minus infinity.
    fma_down(a, b, c): f32, reg32 = "fma.rm.f32 {}, {}, {}, {};";
    /// Clamps to the range from +0 to 1. NaN gives +0.
    saturate(x): f32, reg32 = "cvt.sat.f32.f32 {}, {};";
    /// About `2^x`.
    ex2(x): f32, reg32 = "ex2.approx.f32 {}, {};";
    /// About `2^x`. Like every `ftz` form it takes subnormals for zero, and saves three instructions.
    ex2_ftz(x): f32, reg32 = "ex2.approx.ftz.f32 {}, {};";
    /// About `log2(x)`.
    lg2_ftz(x): f32, reg32 = "lg2.approx.ftz.f32 {}, {};";
    /// About `1 / x`.
    rcp_ftz(x): f32, reg32 = "rcp.approx.ftz.f32 {}, {};";
    /// About `1 / sqrt(x)`.
    rsqrt(x): f32, reg32 = "rsqrt.approx.f32 {}, {};";
    /// About `1 / sqrt(x)`.
    rsqrt_ftz(x): f32, reg32 = "rsqrt.approx.ftz.f32 {}, {};";
    /// The first 19 bits or so of `1 / x`.
    rcp_seed(x): f64, reg64 = "rcp.approx.ftz.f64 {}, {};";
    /// The first 19 bits or so of `1 / sqrt(x)`.
    rsqrt_seed(x): f64, reg64 = "rsqrt.approx.ftz.f64 {}, {};";
}
