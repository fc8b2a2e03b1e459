//! Small numbers that share registers.

/// `N` numbers of `BITS` bits. With constant indices, the words that it does not use cost nothing.
pub struct Packed<const N: usize, const BITS: usize>([u32; N]);

impl<const N: usize, const BITS: usize> Packed<N, BITS> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([0; N])
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, number: u32) {
        let word = &mut self.0[index * BITS / 32];
        *word = insert(*word, number, (index * BITS % 32) as u32, BITS as u32);
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u32 {
        self.0[index * BITS / 32] >> (index * BITS % 32) & !(u32::MAX << BITS)
    }
}

/// LLVM would see through shifts and masks, and give each number a register after all.
#[cuda_std::gpu_only]
#[inline(always)]
fn insert(word: u32, number: u32, position: u32, bits: u32) -> u32 {
    let result;
    // SAFETY: it only computes.
    unsafe {
        core::arch::asm!(
            "bfi.b32 {}, {}, {}, {}, {};",
            lateout(reg32) result,
            in(reg32) number,
            in(reg32) word,
            in(reg32) position,
            in(reg32) bits,
            options(pure, nomem, nostack),
        );
    }
    result
}
