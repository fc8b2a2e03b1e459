//! The instructions of [`hw`](super::hw), on the CPU.
//!
//! Under test, an approximate instruction errs as far as the PTX ISA allows, in a direction that
//! depends on its input. Otherwise it is as exact as its format.

pub fn fma_down(a: f32, b: f32, c: f32) -> f32 {
    let nearest = a.mul_add(b, c);
    let lost = f64::from(a) * f64::from(b) + (f64::from(c) - f64::from(nearest));
    if lost < 0.0 {
        nearest.next_down()
    } else {
        nearest
    }
}

pub fn saturate(x: f32) -> f32 {
    if x > 0.0 { x.min(1.0) } else { 0.0 }
}

/// The ISA gives two bounds: 2 ulp from the rounded result, and 2^-22.5 absolute on the power of
/// the argument's fraction. A negative argument loses bits on its way to a fraction, so it gets
/// the looser one.
pub fn ex2(x: f32) -> f32 {
    let exact = f64::from(x).exp2();
    let ulps = if x < 0.0 { 2.49 } else { 1.42 };
    let (result, nearest) = (spoil(x, exact, ulps * ulp(exact)), exact as f32);
    // Below a power of two the floats are closer together, and the first bound counts floats.
    let lowest = nearest.next_down().next_down();
    if result < lowest { lowest } else { result }
}

pub fn ex2_ftz(x: f32) -> f32 {
    flush(ex2(flush(x)))
}

pub fn lg2_ftz(x: f32) -> f32 {
    let exact = f64::from(flush(x)).log2();
    spoil(x, exact, exact.abs().max(1.0) * (-22f64).exp2())
}

pub fn rcp_ftz(x: f32) -> f32 {
    let exact = f64::from(flush(x)).recip();
    flush(spoil(x, exact, ulp(exact)))
}

pub fn rsqrt(x: f32) -> f32 {
    let exact = f64::from(x).sqrt().recip();
    spoil(x, exact, exact * (-22.9f64).exp2())
}

pub fn rsqrt_ftz(x: f32) -> f32 {
    rsqrt(flush(x))
}

pub fn rcp_seed(x: f64) -> f64 {
    seed(x, f64::recip)
}

pub fn rsqrt_seed(x: f64) -> f64 {
    seed(x, |x| x.sqrt().recip())
}

fn flush(x: f32) -> f32 {
    if x.is_subnormal() {
        0f32.copysign(x)
    } else {
        x
    }
}

/// The spacing of `f32` values around `x`.
fn ulp(x: f64) -> f64 {
    let binade = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
    binade.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
}

fn errs_upwards(input: u64) -> bool {
    input.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63 == 0
}

/// The `f32` furthest from `exact`, on one side, that is within `tolerance` of it.
fn spoil(input: f32, exact: f64, tolerance: f64) -> f32 {
    let nearest = exact as f32;
    // The hardware interpolates in tables that are exact at powers of two.
    let is_power_of_two = exact.to_bits() << 12 == 0;
    if !cfg!(test) || !nearest.is_normal() || is_power_of_two {
        return nearest;
    }
    if errs_upwards(input.to_bits().into()) {
        let far = (exact + tolerance) as f32;
        if f64::from(far) > exact + tolerance {
            far.next_down()
        } else {
            far
        }
    } else {
        let far = (exact - tolerance) as f32;
        if f64::from(far) < exact - tolerance {
            far.next_up()
        } else {
            far
        }
    }
}

/// These instructions read and write only the upper 32 bits, and flush subnormals.
fn seed(x: f64, function: fn(f64) -> f64) -> f64 {
    let upper = |x: f64| match x {
        x if x.is_nan() => x,
        x if x.is_subnormal() => 0f64.copysign(x),
        x => f64::from_bits(x.to_bits() >> 32 << 32),
    };
    let result = upper(function(upper(x)));
    if cfg!(test) && result.is_normal() && errs_upwards(x.to_bits() >> 32) {
        f64::from_bits(result.to_bits() + (1 << 32))
    } else {
        result
    }
}
