//! Darts thrown at a quarter circle, with a generator in each thread.

use core::array;

use cuda_std::*;

/// Writes how many of `darts` throws land inside the circle, a thread per seed.
///
/// # Safety
///
/// `hits` has as many elements as `seeds`.
#[kernel]
pub unsafe fn monte_carlo(seeds: &[u32], darts: u32, hits: *mut u32) {
    let i = thread::index_1d() as usize;
    let Some(&seed) = seeds.get(i) else {
        return;
    };
    let mut generator = Xoshiro::new(seed);
    let inside = (0..darts)
        .map(|_| (generator.word() >> 17, generator.word() >> 17))
        .filter(|(x, y)| x * x + y * y < 1 << 30)
        .count();
    // SAFETY: element `i` exists and belongs to this thread.
    unsafe { *hits.add(i) = inside as u32 };
}

/// Blackman and Vigna's xoshiro128++.
pub struct Xoshiro([u32; 4]);

impl Xoshiro {
    /// Spreads `seed` over the state.
    pub fn new(seed: u32) -> Self {
        Self(array::from_fn(|i| {
            let x = seed.wrapping_add(i as u32).wrapping_mul(0x9e37_79b9);
            (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b)
        }))
    }

    /// The next word.
    pub fn word(&mut self) -> u32 {
        let s = &mut self.0;
        let result = s[0].wrapping_add(s[3]).rotate_left(7).wrapping_add(s[0]);
        let shifted = s[1] << 9;
        s[2] ^= s[0];
        s[3] ^= s[1];
        s[1] ^= s[2];
        s[0] ^= s[3];
        s[2] ^= shifted;
        s[3] = s[3].rotate_left(11);
        result
    }
}
