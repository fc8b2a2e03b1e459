//! Sine, cosine and tangent: `x = r + n π/2`, with `|r| <= π/4`, and `n` picks the polynomial.

use super::*;

#[inline(always)]
fn reduce(x: F) -> (F, i32) {
    let (n, quadrant) = nearest(x, consts::FRAC_2_PI);
    let [first, second, third] = fit::HALF_PI;
    let r = fma(n, -third, fma(n, -second, fma(n, -first, x)));
    if x.abs() >= HUGE_ANGLE {
        reduce_huge(x)
    } else {
        (r, quadrant)
    }
}

/// `x = r + n / 2` exactly, with `|r| <= 1/4`.
#[inline(always)]
fn reduce_half_turns(x: F) -> (F, i32) {
    let within_turn = fma(rint(0.5 * x), -2.0, x);
    let (n, quadrant) = nearest(within_turn, 2.0);
    (fma(n, -0.5, within_turn), quadrant)
}

/// Negates `x` in the quadrants where the sine is negative.
#[inline(always)]
fn with_sign(x: F, quadrant: i32) -> F {
    with_top(x, top(x) ^ ((quadrant & 2) << 30))
}

/// The sine and cosine of an angle `quadrant` quarter turns on.
#[inline(always)]
fn rotate((sin, cos): (F, F), quadrant: i32) -> (F, F) {
    let (sin, cos) = if quadrant & 1 == 0 {
        (sin, cos)
    } else {
        (cos, sin)
    };
    (
        with_sign(sin, quadrant),
        with_sign(cos, quadrant.wrapping_add(1)),
    )
}

#[inline(always)]
pub fn sincos_reduced(r: F) -> (F, F) {
    let square = r * r;
    (
        odd_poly(r, &fit::SIN),
        fma(poly(square, &fit::COS), square, 1.0),
    )
}

#[inline(always)]
pub fn sin(x: F) -> F {
    let (r, quadrant) = reduce(x);
    with_sign(sin_or_cos(r, quadrant & 1 != 0), quadrant)
}

#[inline(always)]
pub fn cos(x: F) -> F {
    let (r, quadrant) = reduce(x);
    with_sign(sin_or_cos(r, quadrant & 1 == 0), quadrant.wrapping_add(1))
}

#[inline(always)]
pub fn sincos(x: F) -> (F, F) {
    let (r, quadrant) = reduce(x);
    rotate(sincos_reduced(r), quadrant)
}

#[inline(always)]
pub fn tan(x: F) -> F {
    let (r, quadrant) = reduce(x);
    let square = r * r;
    let (factor, cube) = (poly(square, &fit::TAN), r * square);
    let tangent = fma(factor, cube, r);
    if quadrant & 1 == 0 {
        tangent
    } else {
        -recip_of_sum(tangent, fma(factor, cube, r - tangent))
    }
}

/// `sinpi(x)` from `sinpi(|x|)`. IEEE 754 gives its zeros the sign of the argument.
#[inline(always)]
fn make_odd(sine: F, x: F) -> F {
    let sine = sine + 0.0;
    with_top(sine, top(sine) ^ (top(x) & i32::MIN))
}

#[inline(always)]
pub fn sinpi(x: F) -> F {
    let (r, quadrant) = reduce_half_turns(x.abs());
    make_odd(with_sign(sinpi_or_cospi(r, quadrant & 1 != 0), quadrant), x)
}

#[inline(always)]
pub fn cospi(x: F) -> F {
    let (r, quadrant) = reduce_half_turns(x.abs());
    // The zeros of `cospi` are all positive, and -0 + 0 is +0.
    with_sign(
        sinpi_or_cospi(r, quadrant & 1 == 0),
        quadrant.wrapping_add(1),
    ) + 0.0
}

#[inline(always)]
pub fn sincospi(x: F) -> (F, F) {
    let (r, quadrant) = reduce_half_turns(x.abs());
    let (sin, cos) = rotate(sincospi_reduced(r), quadrant);
    (make_odd(sin, x), cos + 0.0)
}
