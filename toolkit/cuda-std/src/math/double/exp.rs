//! Exponentials. Each base has its own reduction to the one polynomial.

use super::*;

/// `2^n e^r`, for `n` from [`nearest`].
#[inline(always)]
fn exp_rebuild(r: F, n: (F, i32)) -> F {
    times_two_to(exp_reduced(r), n)
}

#[inline(always)]
pub fn exp(x: F) -> F {
    let n = nearest(x, fit::LOG2_E[0]);
    exp_rebuild(subtract_ln_2s(x, n.0), n)
}

#[inline(always)]
pub fn exp2(x: F) -> F {
    let n = nearest(x, 1.0);
    let fraction = x - n.0;
    exp_rebuild(fma(fraction, fit::LN_2[0], fraction * fit::LN_2[1]), n)
}

#[inline(always)]
pub fn exp10(x: F) -> F {
    let n = nearest(x, fit::LOG2_10[0]);
    let exact = fma(n.0, -fit::LOG10_2[0], x);
    let tail = fma(
        exact,
        fit::LN_10[1],
        n.0 * (-fit::LOG10_2[1] * fit::LN_10[0]),
    );
    exp_rebuild(fma(exact, fit::LN_10[0], tail), n)
}

/// `e^a / 2` for `a >= 0`, which is finite a little further than `e^a`.
#[inline(always)]
pub fn half_exp(a: F) -> F {
    let (n, bits) = nearest(a, fit::LOG2_E[0]);
    let quarter = add_exponent(exp_reduced(subtract_ln_2s(a, n)), bits.wrapping_sub(2));
    // The hardware's `abs` may leave a NaN its sign, so the comparison is unsigned.
    let in_range = (top(a) as u32) < top(710.75) as u32;
    if in_range {
        2.0 * quarter
    } else {
        a + F::INFINITY
    }
}

#[inline(always)]
pub fn cosh(x: F) -> F {
    let half = half_exp(x.abs());
    fma(recip_of_large(half), 0.25, half)
}

/// `1 / (e^(2a) + 1)` for a normal or infinite `a > 0`, or just something tiny once `tanh` is 1.
#[inline(always)]
pub fn logistic_tail(a: F) -> F {
    let twice = add_exponent(with_top(a, top(a).min(top(32.0))), 1);
    let (n, bits) = nearest(twice, fit::LOG2_E[0]);
    recip(fma(exp_reduced(subtract_ln_2s(twice, n)), pow2(bits), 1.0))
}
