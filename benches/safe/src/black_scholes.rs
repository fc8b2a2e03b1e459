//! European option prices by the Black-Scholes formula.

use cuda_std::glam::Vec2;
use cuda_std::*;
use twins::black_scholes::normal_cdf;

/// Writes each option's call price in `x` and put price in `y`.
#[kernel]
pub fn safe_black_scholes(
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    rate: f32,
    volatility: f32,
    prices: Out<Vec2>,
) {
    let Some((i, prices)) = prices.own() else {
        return;
    };
    let (spot, strike, years) = (spots[i], strikes[i], years[i]);
    let deviation = volatility * years.sqrt();
    let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / deviation;
    let (n1, n2) = (normal_cdf(d1), normal_cdf(d1 - deviation));
    let discounted = strike * (-rate * years).exp();
    let call = spot * n1 - discounted * n2;
    let put = discounted * (1.0 - n2) - spot * (1.0 - n1);
    *prices = Vec2::new(call, put);
}
