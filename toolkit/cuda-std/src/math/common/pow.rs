//! Powers.

use super::*;

/// `ln(2^shift x)` in two parts, for a positive, normal `x`. An exponent multiplies its error by up to
/// the logarithm of the largest float, so the cubic term too is carried in two parts.
#[inline(always)]
pub fn ln_extended(x: F, shift: i32) -> (F, F) {
    let (f, n) = log_reduce(x, shift);
    let (v, v_tail) = log_ratio(f);

    let square = v * v;
    let cube = square * v;
    let cube_tail = fma(fma(v, v, -square), v, fma(square, v, -cube));
    let higher = poly(square, &fit::POW_LN);
    let factor = fma(square, higher, fit::TWELFTH[0]);
    let factor_tail = fma(square, higher, fit::TWELFTH[0] - factor) + fit::TWELFTH[1];

    let (linear, linear_tail) = add_ln_2s(v, n);
    let sum = fma(cube, factor, linear);
    let tail = fma(cube, factor, linear - sum) + linear_tail;
    let tail = fma(cube, factor_tail, fma(cube_tail, factor, tail));
    let slope = fma(3.0 * square, factor, 1.0);
    (sum, fma(v_tail, slope, tail))
}

/// `(e^r, n)` with `(2^shift x)^y = 2^n e^r`, for a positive, normal `x`.
#[inline(always)]
fn pow_reduced(x: F, shift: i32, y: F) -> (F, (F, i32)) {
    let (ln, ln_tail) = ln_extended(x, shift);
    let product = y * ln;
    let tail = fma(y, ln_tail, fma(y, ln, -product));
    let n = nearest(product, fit::LOG2_E[0]);
    (exp_reduced(subtract_ln_2s_extended(product, tail, n.0)), n)
}

#[inline(always)]
pub fn pow(x: F, y: F) -> F {
    let (power, n) = pow_reduced(x.abs(), 0, y);
    // A `y` that is not finite makes `n` so too.
    if is_positive_normal(x) & (n.0.abs() < (BIAS - 2) as F) {
        return add_exponent(power, n.1);
    }
    let power = if x.is_subnormal() {
        pow_of_subnormal(x.abs(), y)
    } else {
        times_two_to(power, n)
    };
    pow_of_special(x, y, power)
}

#[cold]
#[inline(never)]
fn pow_of_subnormal(x: F, y: F) -> F {
    let (power, n) = pow_reduced(x * pow2(DIGITS), -DIGITS, y);
    times_two_to(power, n)
}

/// IEEE 754's cases. `power` is `|x|^y` if `x` is finite and not zero, and `|x|` is not 1.
#[inline(always)]
fn pow_of_special(x: F, y: F, power: F) -> F {
    let base = x.abs();
    let size = if y == 0.0 || x == 1.0 {
        1.0
    } else if x.is_nan() || y.is_nan() {
        x + y
    } else if base == 0.0 || base == F::INFINITY {
        if (base == 0.0) == (y < 0.0) {
            F::INFINITY
        } else {
            0.0
        }
    } else if x < 0.0 && trunc(y) != y {
        F::NAN
    } else if base == 1.0 {
        1.0
    } else {
        power
    };
    let is_odd = fma(trunc(0.5 * y), -2.0, y).abs() == 1.0;
    if is_odd { size.copysign(x) } else { size }
}

/// Multiplies in the same order as the host's `powi`, and so gives the same bits.
#[inline(always)]
pub fn powi(x: F, n: i32) -> F {
    let (mut square, mut bits, mut product) = (x, n.unsigned_abs(), 1.0);
    while bits != 0 {
        if bits & 1 != 0 {
            product *= square;
        }
        square *= square;
        bits >>= 1;
    }
    if n < 0 { 1.0 / product } else { product }
}
