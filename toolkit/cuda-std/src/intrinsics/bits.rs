//! Tests and conversions that have one rounding or none.

use crate::math::exports::{double, single};

functions! {
    /// 1 if `x` is neither infinite nor NaN, and otherwise 0.
    isfinited(x: f64) -> i32 = x.is_finite().into();
    /// 1 if `x` is neither infinite nor NaN, and otherwise 0.
    finitef(x: f32) -> i32 = x.is_finite().into();
    /// 1 if `x` is infinite, and otherwise 0.
    isinfd(x: f64) -> i32 = x.is_infinite().into();
    /// 1 if `x` is infinite, and otherwise 0.
    isinff(x: f32) -> i32 = x.is_infinite().into();
    /// 1 if `x` is NaN, and otherwise 0.
    isnand(x: f64) -> i32 = x.is_nan().into();
    /// 1 if `x` is NaN, and otherwise 0.
    isnanf(x: f32) -> i32 = x.is_nan().into();
    /// The sign bit, as 0 or 1.
    signbitd(x: f64) -> i32 = x.is_sign_negative().into();
    /// The sign bit, as 0 or 1.
    signbitf(x: f32) -> i32 = x.is_sign_negative().into();
    /// A quiet NaN. The tag is not read.
    nan(_tag: *mut i8) -> f64 = f64::NAN;
    /// A quiet NaN. The tag is not read.
    nanf(_tag: *mut i8) -> f32 = f32::NAN;

    /// The bits of `x`.
    double_as_longlong(x: f64) -> i64 = x.to_bits() as i64;
    /// The `f64` with these bits.
    longlong_as_double(x: i64) -> f64 = f64::from_bits(x as u64);
    /// The bits of `x`.
    float_as_int(x: f32) -> i32 = x.to_bits() as i32;
    /// The `f32` with these bits.
    int_as_float(x: i32) -> f32 = f32::from_bits(x as u32);
    /// The upper 32 bits of `x`.
    double2hiint(x: f64) -> i32 = (x.to_bits() >> 32) as i32;
    /// The lower 32 bits of `x`.
    double2loint(x: f64) -> i32 = x.to_bits() as i32;
    /// The `f64` with these upper and lower 32 bits.
    hiloint2double(hi: i32, lo: i32) -> f64 = f64::from_bits((hi as u64) << 32 | lo as u32 as u64);

    /// Converts an `i32` to `f64`, which is exact.
    int2double_rn(x: i32) -> f64 = x.into();
    /// Converts a `u32` to `f64`, which is exact.
    uint2double_rn(x: i32) -> f64 = (x as u32).into();
    /// The bits of the nearest `f16`.
    float2half_rn(x: f32) -> i16 =
        ptx!("cvt.rn.f16.f32", reg32(x) -> reg16, host half::f16::from_f32(x).to_bits() as i16);
    /// The value of the `f16` with these bits.
    half2float(x: i16) -> f32 =
        ptx!("cvt.f32.f16", reg16(x) -> reg32, host half::f16::from_bits(x as u16).to_f32());

    /// The nearest `i64`, with half-way cases to even. NaN gives `i64::MIN`.
    llrint(x: f64) -> i64 = nearest_i64(x);
    /// The nearest `i64`, with half-way cases to even. NaN gives `i64::MIN`.
    llrintf(x: f32) -> i64 = nearest_i64f(x);
    /// The nearest `i64`, with half-way cases away from zero. NaN gives `i64::MIN`.
    llround(x: f64) -> i64 = nearest_i64(double::round(x));
    /// The nearest `i64`, with half-way cases away from zero. NaN gives `i64::MIN`.
    llroundf(x: f32) -> i64 = nearest_i64f(single::round(x));
}

#[inline]
fn nearest_i64(x: f64) -> i64 {
    // SAFETY: it takes no pointer.
    unsafe { super::double2ll_rn(x) }
}

#[inline]
fn nearest_i64f(x: f32) -> i64 {
    // SAFETY: it takes no pointer.
    unsafe { super::float2ll_rn(x) }
}
