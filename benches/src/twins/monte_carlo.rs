//! Darts thrown at a quarter circle.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (n, darts) = trial.size((263, 37u32), (1 << 20, 1024));
    let seeds = trial.inputs.array(n, |rng| rng.u32(..));
    let input = trial.upload(&seeds)?;
    let plan = Plan {
        grid: Grid::covering([n], [256]),
        output: Output::Written(n),
        tolerance: Tolerance::Exact,
        rust: &|launch, out| launch(args![&input, darts, out]),
        safe: &|kernels, shape, out| kernels.safe_monte_carlo(shape, &input, darts, out),
        cuda: &|launch, out| launch(&[&input, &int(n), &darts.cast_signed(), out]),
        reference: &|| seeds.iter().map(|&seed| hits(seed, darts)).collect(),
    };
    // SAFETY: each seed has an output.
    unsafe { trial.run(plan) }
}

fn hits(seed: u32, darts: u32) -> u32 {
    let mut state = [0, 1, 2, 3].map(|i| {
        let x = seed.wrapping_add(i).wrapping_mul(0x9e37_79b9);
        (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b)
    });
    let mut coordinate = || {
        let [a, b, c, d] = state;
        state = [
            a ^ b ^ d,
            a ^ b ^ c,
            a ^ c ^ (b << 9),
            (b ^ d).rotate_left(11),
        ];
        f64::from(a.wrapping_add(d).rotate_left(7).wrapping_add(a) >> 17) / 32_768.0
    };
    (0..darts)
        .map(|_| u32::from(coordinate().powi(2) + coordinate().powi(2) < 1.0))
        .sum()
}
