//! European option prices.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let n = trial.size(1031, 40 << 20);
    let (rate, volatility) = (0.02f32, 0.3f32);
    let spots = trial.inputs.floats(n, 5.0..30.0);
    let strikes = trial.inputs.floats(n, 1.0..100.0);
    let years = trial.inputs.floats(n, 0.25..10.0);
    let (s, x, t) = (
        trial.upload(&spots)?,
        trial.upload(&strikes)?,
        trial.upload(&years)?,
    );
    let prices = |i: usize| {
        let [s, x, t, r, v] = [spots[i], strikes[i], years[i], rate, volatility].map(f64::from);
        let d1 = ((s / x).ln() + (r + v * v / 2.0) * t) / (v * t.sqrt());
        let discounted = x * (-r * t).exp();
        let call = s * normal_cdf(d1) - discounted * normal_cdf(d1 - v * t.sqrt());
        glam::dvec2(call, call - s + discounted).as_vec2()
    };
    let plan = Plan {
        grid: Grid::covering([n], [256]),
        output: Output::Written(n),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&s, &x, &t, rate, volatility, out]),
        safe: &|kernels, shape, out| {
            kernels.safe_black_scholes(shape, &s, &x, &t, rate, volatility, out)
        },
        cuda: &|launch, out| launch(&[&s, &x, &t, &int(n), &rate, &volatility, out]),
        reference: &|| (0..n).map(prices).collect(),
    };
    // SAFETY: all four arrays have `n` elements.
    unsafe { trial.run(plan) }
}

fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x / std::f64::consts::SQRT_2)
}
