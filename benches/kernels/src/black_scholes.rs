//! European option prices by the Black-Scholes formula.

use cuda_std::glam::Vec2;
use cuda_std::*;

/// Writes each option's call price in `x` and put price in `y`.
///
/// # Safety
///
/// `prices` has as many elements as `spots`.
#[kernel]
pub unsafe fn black_scholes(
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    rate: f32,
    volatility: f32,
    prices: *mut Vec2,
) {
    let i = thread::index_1d() as usize;
    if i >= spots.len() {
        return;
    }
    let (spot, strike, years) = (spots[i], strikes[i], years[i]);
    let deviation = volatility * years.sqrt();
    let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / deviation;
    let (n1, n2) = (normal_cdf(d1), normal_cdf(d1 - deviation));
    let discounted = strike * (-rate * years).exp();
    let call = spot * n1 - discounted * n2;
    let put = discounted * (1.0 - n2) - spot * (1.0 - n1);
    // SAFETY: element `i` exists and belongs to this thread.
    unsafe { *prices.add(i) = Vec2::new(call, put) };
}

/// Abramowitz and Stegun's approximation 26.2.17.
pub fn normal_cdf(d: f32) -> f32 {
    const COEFFICIENTS: [f32; 5] = [
        1.330_274_5,
        -1.821_256,
        1.781_477_9,
        -0.356_563_78,
        0.319_381_53,
    ];

    let k = 1.0 / (1.0 + 0.231_641_9 * d.abs());
    let series = COEFFICIENTS[1..]
        .iter()
        .fold(COEFFICIENTS[0], |sum, c| sum * k + c);
    let tail = 0.398_942_3 * (-0.5 * d * d).exp() * k * series;
    if d > 0.0 { 1.0 - tail } else { tail }
}
