//! Darts thrown at a quarter circle, with a generator in each thread.

use cuda_std::*;
use twins::monte_carlo::Xoshiro;

/// Writes how many of `darts` throws land inside the circle, a thread per seed.
#[kernel]
pub fn safe_monte_carlo(seeds: &[u32], darts: u32, hits: Out<u32>) {
    let Some((i, hits)) = hits.own() else {
        return;
    };
    let mut generator = Xoshiro::new(seeds[i]);
    let inside = (0..darts)
        .map(|_| (generator.word() >> 17, generator.word() >> 17))
        .filter(|(x, y)| x * x + y * y < 1 << 30)
        .count();
    *hits = inside as u32;
}
