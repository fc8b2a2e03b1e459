//! Written by `tools/fit.py`. Polynomials start at their constant term; the error given
//! is the fit's own, relative to the function that the polynomial serves.
#![allow(clippy::approx_constant)]

use super::F;

/// ln 2, as a sum.
pub const LN_2: [F; 2] = [0.6931472, -1.9046542e-09];
/// log2 e, as a sum.
pub const LOG2_E: [F; 2] = [1.442695, 1.925963e-08];
/// log2 10, as a sum.
pub const LOG2_10: [F; 2] = [3.321928, 7.059537e-08];
/// log10 2, as a sum.
pub const LOG10_2: [F; 2] = [0.30103, -1.4320989e-08];
/// log10 e, as a sum.
pub const LOG10_E: [F; 2] = [0.4342945, -1.010305e-08];
/// π, as a sum.
pub const PI: [F; 2] = [3.1415927, -8.742278e-08];
/// 1/12, as a sum.
pub const TWELFTH: [F; 2] = [0.083333336, -2.483527e-09];
/// π/2, in positive parts so that reducing -0 gives -0, as a sum.
pub const HALF_PI: [F; 3] = [1.5707963, 7.5497894e-08, 5.3903025e-15];
/// π/2, as a product: an `fma` adds it with about 12 more bits.
pub const HALF_PI_FACTORS: [F; 2] = [1.5734863, 0.9982904];
/// `(exp(x) - 1 - x) / x^2` on [-0.347, 0.347]. Error 2^-28.2.
pub const EXP: [F; 5] = [0.49999994, 0.1666652, 0.04166824, 0.008368827, 0.001382324];
/// `(exp(x) - 1 - x) / x^2` on [-0.41, 0.41]. Error 2^-29.1.
pub const EXPM1: [F; 6] = [
    0.5,
    0.16666663,
    0.041666295,
    0.008333996,
    0.001395171,
    0.00019624346,
];
/// `(2 atanh(x/2) - x - x^3/12) / x^5, in x^2` on [0, 0.118]. Error 2^-36.8.
pub const POW_LN: [F; 3] = [0.012500048, 0.0022302405, 0.00045742476];
/// `(sin(x) - x) / x^3, in x^2` on [0, 0.6273]. Error 2^-27.9.
pub const SIN: [F; 3] = [-0.16666654, 0.00833211, -0.0001950864];
/// `(cos(x) - 1) / x^2, in x^2` on [0, 0.6273]. Error 2^-32.8.
pub const COS: [F; 4] = [-0.5, 0.041666646, -0.0013887301, 2.4430727e-05];
/// `(tan(x) - x) / x^3, in x^2` on [0, 0.6273]. Error 2^-25.6.
pub const TAN: [F; 6] = [
    0.33333135,
    0.13339384,
    0.053362213,
    0.024607392,
    0.0028324986,
    0.009557193,
];
/// `(asin(x) - x) / x^3, in x^2` on [0, 0.3136]. Error 2^-25.3.
pub const ASIN: [F; 5] = [0.16666996, 0.07485745, 0.046616748, 0.018811272, 0.05077113];
/// `(atan(x) - x) / x^3, in x^2` on [0, 1]. Error 2^-25.8.
pub const ATAN: [F; 8] = [
    -0.33333153,
    0.19993767,
    -0.14211003,
    0.106657855,
    -0.075517245,
    0.043205883,
    -0.016364163,
    0.002919734,
];
/// `(sinh(x) - x) / x^3, in x^2` on [0, 2.103]. Error 2^-28.7.
pub const SINH: [F; 4] = [0.16666664, 0.008333469, 0.00019820071, 2.8818126e-06];
/// `(tanh(x) - x) / x^3, in x^2` on [0, 0.5625]. Error 2^-24.9.
pub const TANH: [F; 5] = [
    -0.3333307,
    0.1332653,
    -0.053390652,
    0.01966563,
    -0.0047699567,
];
/// The `k` of [`ERFCX`].
pub const ERFCX_PIVOT: F = 2.5;
/// Where [`ERFCX`] ends: `erfc` has underflowed.
pub const ERFCX_LIMIT: F = 10.25;
/// `((1 + 2x) erfcx(x) - 1) / w, in w - 1/2, w = x / (x + k)` on [-0.5, 0.3039]. Error 2^-25.6.
pub const ERFCX: [F; 9] = [
    0.5296763,
    -1.5487798,
    2.3053787,
    -2.0886574,
    0.8815835,
    0.3323853,
    -0.53155416,
    -0.034508616,
    0.22684987,
];
/// The `w = -ln(1 - x^2)` at which [`ERFINV_CENTRE`] ends.
pub const ERFINV_CENTRE_END: F = 5.0;
/// `1 - x^2` there.
pub const ERFINV_LEAST_CENTRAL_GAP: F = 0.006737947;
/// The `sqrt(w)` at which [`ERFINV_NEAR`] ends.
pub const ERFINV_NEAR_END: F = 4.5;
/// The `c` of [`ERFINV_NEAR`] and of [`ERFINV_FAR`].
pub const ERFINV_MIDDLES: [F; 2] = [0.33398438, 0.16015625];
/// `erfinv(x) / x, in w less half its end` on [-2.5, 2.5]. Error 2^-24.6.
pub const ERFINV_CENTRE: [F; 10] = [
    1.5014094,
    0.2466403,
    -0.0041775,
    -0.0012527588,
    0.0002184105,
    -4.95404e-06,
    -3.4769284e-06,
    4.642415e-07,
    2.4251337e-08,
    -8.656654e-09,
];
/// `erfinv(x) / sqrt(w) - 1, in 1 / sqrt(w) - c` on [-0.1118, 0.1132]. Error 2^-27.8.
pub const ERFINV_NEAR: [F; 8] = [
    -0.055846646,
    -0.17494397,
    0.18532686,
    0.28032067,
    -0.8613149,
    -0.44970295,
    0.5395891,
    12.3014345,
];
/// `erfinv(x) / sqrt(w) - 1, in 1 / sqrt(w) - c` on [-0.0626, 0.06207]. Error 2^-28.2.
pub const ERFINV_FAR: [F; 7] = [
    -0.022065178,
    -0.19626519,
    -0.12105433,
    0.9901501,
    -1.752108,
    4.1349893,
    -14.143903,
];
/// ln(2π) / 2, as a sum.
pub const HALF_LN_TAU: [F; 2] = [0.9189385, 1.5634177e-08];
/// From here on [`STIRLING`] has enough terms.
pub const STIRLING_START: F = 4.0;
/// Stirling's series times `x`, in `1 / x^2`.
pub const STIRLING: [F; 4] = [0.083333336, -0.0027777778, 0.0007936508, -0.0005952381];
/// `lgamma(1 + x) / x` on [-0.5, 0.5]. Error 2^-25.7.
pub const LGAMMA_ONE: [F; 13] = [
    -0.5772157,
    0.8224669,
    -0.400685,
    0.27059445,
    -0.2074089,
    0.16913092,
    -0.14356433,
    0.13112806,
    -0.11686582,
    0.0651794,
    -0.058168855,
    0.1799285,
    -0.16666906,
];
/// `lgamma(2 + x) / x` on [-0.5, 0.5]. Error 2^-24.7.
pub const LGAMMA_TWO: [F; 8] = [
    0.42278433,
    0.32246694,
    -0.06735279,
    0.020584188,
    -0.0073703765,
    0.0028581773,
    -0.0013033364,
    0.0006177819,
];
/// `(ln(1 + x) - x) / x^2` on [-0.293, 0.4143]. Error 2^-27.8.
pub const LN: [F; 9] = [
    -0.49999988,
    0.33333325,
    -0.250016,
    0.20002,
    -0.16608752,
    0.14181192,
    -0.13244824,
    0.12908916,
    -0.07623038,
];
/// `sin(πx) / x - PI[0], in x^2` on [0, 0.0625]. Error 2^-28.1.
pub const SINPI: [F; 4] = [-9.759607e-08, -5.167708, 2.5497718, -0.5891257];
/// `(cos(πx) - 1) / x^2, in x^2` on [0, 0.0625]. Error 2^-30.9.
pub const COSPI: [F; 4] = [-4.934802, 4.058698, -1.3348167, 0.22955793];
/// `erf(x) / x - 1, in x^2` on [0, 1]. Error 2^-29.3.
pub const ERF_NEAR: [F; 7] = [
    0.12837917,
    -0.37612626,
    0.11283583,
    -0.026853692,
    0.005188074,
    -0.0008007878,
    7.846108e-05,
];
/// `log2(erfc(1 + x))` on [0, 3]. Error 2^-27.5.
pub const ERF_FAR: [F; 7] = [
    -2.6684167,
    -3.8072233,
    -1.2163709,
    -0.05984614,
    0.014230653,
    -0.0026090816,
    0.00026164897,
];
