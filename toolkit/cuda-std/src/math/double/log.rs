//! Logarithms. The natural one comes in two parts, so a change of base rounds only once.

use super::*;

/// The logarithm of a zero, a negative normal number, an infinity or a NaN.
#[inline(always)]
pub fn log_of_special(x: F) -> F {
    // The seed is infinite for a zero, zero for infinity, and NaN for the rest.
    let seed = top(hw::rsqrt_seed(x)) & i32::MAX;
    let infinity = top(F::INFINITY);
    with_top(
        0.0,
        if seed == infinity {
            top(F::NEG_INFINITY)
        } else {
            seed | infinity
        },
    )
}

#[inline(always)]
fn ln_parts(f: F, n: F) -> (F, F) {
    let (v, v_tail) = log_ratio(f);
    let (sum, tail) = add_ln_2s(v, n);
    let square = v * v;
    (sum, fma(square * v, poly(square, &fit::LN), v_tail + tail))
}

/// `ln(2^n (1 + f))`.
#[inline(always)]
pub fn ln_reduced(f: F, n: F) -> F {
    let (sum, tail) = ln_parts(f, n);
    sum + tail
}

/// A logarithm in any base, from its value `reduced(f, n)` on ordinary arguments.
#[inline(always)]
fn log_with(x: F, reduced: impl FnOnce(F, F) -> F) -> F {
    let (x, shift) = normalise(x);
    let (f, n) = log_reduce(x, shift);
    let result = reduced(f, n);
    if is_positive_normal(x) {
        result
    } else {
        log_of_special(x)
    }
}

#[inline(always)]
pub fn log(x: F) -> F {
    log_with(x, ln_reduced)
}

#[inline(always)]
fn scaled_ln(x: F, factor: [F; 2]) -> F {
    log_with(x, |f, n| {
        let (sum, tail) = ln_parts(f, n);
        fma(sum, factor[0], fma(tail, factor[0], sum * factor[1]))
    })
}

#[inline(always)]
pub fn log2(x: F) -> F {
    scaled_ln(x, fit::LOG2_E)
}

#[inline(always)]
pub fn log10(x: F) -> F {
    scaled_ln(x, fit::LOG10_E)
}

/// `ln x + offset` for a positive, normal `x`.
#[inline(always)]
pub fn ln_plus(x: F, offset: F) -> F {
    let (f, n) = log_reduce(x, 0);
    let (sum, tail) = ln_parts(f, n);
    (sum + offset) + tail
}
