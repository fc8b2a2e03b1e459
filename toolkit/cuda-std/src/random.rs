//! Random numbers for many threads, with no state to store.

/// The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw. It is not cryptographic.
///
/// Each of a seed's 2⁶⁴ streams has 2⁶⁶ words, and any place in one is reached at once. Give each
/// piece of work a stream, and its numbers do not depend on the launch's shape. The host computes
/// the same ones.
///
/// ```
/// use cuda_std::random::Philox;
/// use cuda_std::{Out, kernel};
///
/// #[kernel]
/// pub fn noise(seed: u64, out: Out<f32>) {
///     for (i, out) in out.grid_stride() {
///         *out = Philox::new(seed, i as u64).next_f32();
///     }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Philox {
    key: [u32; 2],
    stream: u64,
    /// The next block to compute.
    counter: u64,
    /// The last block's unused words, first to last. They are shifted, as an index would put them
    /// in local memory.
    words: [u32; 4],
    left: u32,
}

#[inline(always)]
fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

impl Philox {
    /// The start of a stream. Its block `n` has the counter `[n, stream]` and the key `seed`, each
    /// with its low word first.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self {
            key: halves(seed),
            stream,
            counter: 0,
            words: [0; 4],
            left: 0,
        }
    }

    /// The function itself: four random words for each `counter` and `key`.
    #[inline]
    pub fn block(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
        for _ in 0..10 {
            let [a, b, c, d] = counter;
            let [low_a, high_a] = halves(u64::from(a) * 0xd251_1f53);
            let [low_c, high_c] = halves(u64::from(c) * 0xcd9e_8d57);
            counter = [high_c ^ b ^ key[0], low_c, high_a ^ d ^ key[1], low_a];
            key = [
                key[0].wrapping_add(0x9e37_79b9),
                key[1].wrapping_add(0xbb67_ae85),
            ];
        }
        counter
    }

    /// Goes to the stream's word `position`.
    #[inline]
    pub fn seek(&mut self, position: u64) {
        (self.counter, self.left) = (position / 4, 0);
        for _ in 0..position % 4 {
            self.next_u32();
        }
    }

    /// The next word.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.left == 0 {
            let ([a, b], [c, d]) = (halves(self.counter), halves(self.stream));
            self.words = Self::block([a, b, c, d], self.key);
            (self.counter, self.left) = (self.counter.wrapping_add(1), 4);
        }
        let [first, b, c, d] = self.words;
        (self.words, self.left) = ([b, c, d, 0], self.left - 1);
        first
    }

    /// The next two words, the low one first.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32
    }

    /// A uniform number in `0.0..1.0`, from the top 24 bits of a word.
    #[inline]
    pub fn next_f32(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 / (1u32 << 24) as f32
    }

    /// A uniform number in `0.0..1.0`, from the top 53 bits of two words.
    #[inline]
    pub fn next_f64(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The `philox4x32 10` lines of Random123's `kat_vectors`: counter, key and result.
    const ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
        (
            [0; 4],
            [0; 2],
            [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        ),
        (
            [u32::MAX; 4],
            [u32::MAX; 2],
            [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        ),
        (
            [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
            [0xa4093822, 0x299f31d0],
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
        ),
    ];

    #[test]
    fn the_published_vectors() {
        for (counter, key, result) in ANSWERS {
            assert_eq!(Philox::block(counter, key), result);
        }
    }

    #[test]
    fn a_stream_is_its_blocks_in_order_from_any_place() {
        let word = |n: u64| {
            Philox::block([(n / 4) as u32, (n >> 34) as u32, 3, 4], [1, 2])[n as usize % 4]
        };
        let mut generator = Philox::new(2 << 32 | 1, 4 << 32 | 3);
        assert_eq!(generator.next_u32(), word(0));
        for start in [0, 1, 2, 3, 4, 7, (1 << 34) - 3, u64::MAX - 9] {
            generator.seek(start);
            assert!((start..start + 9).all(|n| generator.next_u32() == word(n)));
        }
    }

    #[test]
    fn floats_take_the_top_bits() {
        let mut generator = Philox::new(0, 0);
        assert_eq!(generator.next_f32(), 0x6627e8 as f32 / 16_777_216.0);
        let expected = (0xbc57ac4c_e169c58d_u64 >> 11) as f64 * f64::EPSILON / 2.0;
        assert_eq!(generator.next_f64(), expected);
    }
}
