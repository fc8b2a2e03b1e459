//! A float's exponent, integer part and neighbours.

use super::*;

#[inline(always)]
fn is_finite_and_not_zero(x: F) -> bool {
    x != 0.0 && x.is_finite()
}

#[inline(always)]
pub fn frexp(x: F) -> (F, i32) {
    let (m, n) = decompose(x.abs());
    if is_finite_and_not_zero(x) {
        (add_exponent(m, -1).copysign(x), n + 1)
    } else {
        (x, 0)
    }
}

#[inline(always)]
pub fn ilogb(x: F) -> i32 {
    if is_finite_and_not_zero(x) {
        decompose(x.abs()).1
    } else if x.is_infinite() {
        i32::MAX
    } else {
        i32::MIN
    }
}

#[inline(always)]
pub fn logb(x: F) -> F {
    if is_finite_and_not_zero(x) {
        decompose(x.abs()).1 as F
    } else if x == 0.0 {
        F::NEG_INFINITY
    } else {
        x.abs()
    }
}

/// The fractional part, and then the integer part.
#[inline(always)]
pub fn modf(x: F) -> (F, F) {
    let fraction = if x.is_infinite() { 0.0 } else { x - trunc(x) };
    (fraction.copysign(x), trunc(x))
}

#[inline(always)]
pub fn nextafter(x: F, y: F) -> F {
    if x < y {
        x.next_up()
    } else if x > y {
        x.next_down()
    } else if x.is_nan() {
        x
    } else {
        y
    }
}
