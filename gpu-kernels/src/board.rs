//! Where blocks leave values for one another, with no fence: each word of a value is stored
//! together with a mark, in one atomic access.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::mid::{atomic_load_64_device, atomic_store_64_device};
use cuda_std::collective::Group;
use cuda_std::{gpu_only, thread, unroll};

use crate::tuning::POLL_NANOSECONDS;

/// The ticket counter has a cache line to itself.
const HEADER: usize = 16;
const PUBLISHED: u64 = 1 << 32;

/// The words of scratch memory for `tiles` totals of `size` bytes.
pub const fn words(tiles: usize, size: usize) -> usize {
    HEADER + tiles.next_multiple_of(32) * size.div_ceil(4)
}

/// A place for each tile's total.
#[derive(Clone, Copy)]
pub(crate) struct Board<T> {
    start: *mut u64,
    total: PhantomData<T>,
}

/// A value as whole words, with its padding.
#[derive(Clone, Copy)]
#[repr(C)]
union Words<T: Copy> {
    value: MaybeUninit<T>,
    align: [u32; 0],
}

impl<T: Copy> Board<T> {
    const WORDS: usize = size_of::<T>().div_ceil(4);

    /// # Safety
    ///
    /// `scratch` has [`words`] zeros. Nothing else uses them, but for tickets from the first.
    #[inline(always)]
    pub unsafe fn new(scratch: *mut u64) -> Self {
        let start = scratch.wrapping_add(HEADER);
        Self {
            start,
            total: PhantomData,
        }
    }

    /// The same word of 32 neighbouring tiles is together, so that a warp's loads are coalesced.
    #[inline(always)]
    fn word(self, tile: u32, word: usize) -> *mut u64 {
        let (group, lane) = ((tile & !31) as usize, (tile & 31) as usize);
        self.start
            .wrapping_add(group * Self::WORDS + lane)
            .wrapping_add(32 * word)
    }

    /// # Safety
    ///
    /// The tile has a place, and nothing else is published there.
    #[inline(always)]
    pub unsafe fn publish(self, tile: u32, total: T) {
        let value = MaybeUninit::new(total);
        let words = Words { value };
        for i in 0..Self::WORDS {
            unroll!();
            // SAFETY: the union is whole words, and the rest is the caller's promise.
            unsafe {
                let word = settle((&raw const words).cast::<MaybeUninit<u32>>().add(i).read());
                atomic_store_64_device(self.word(tile, i), Relaxed, PUBLISHED | u64::from(word));
            }
        }
    }

    /// Waits for the totals of `N` tiles, `step` apart from `first`. From `end` on, they are `fill`.
    ///
    /// # Safety
    ///
    /// The tiles before `end` have places.
    #[inline(always)]
    pub unsafe fn await_totals<const N: usize>(
        self,
        first: u32,
        step: u32,
        end: u32,
        fill: T,
    ) -> [T; N] {
        let value = MaybeUninit::new(fill);
        let mut totals = [Words { value }; N];
        let mut marks: [u64; N] = core::array::from_fn(|i| {
            if first + i as u32 * step < end {
                0
            } else {
                PUBLISHED
            }
        });
        loop {
            for (i, (total, mark)) in totals.iter_mut().zip(&mut marks).enumerate() {
                unroll!();
                if *mark & PUBLISHED != 0 {
                    continue;
                }
                *mark = u64::MAX;
                for k in 0..Self::WORDS {
                    unroll!();
                    // SAFETY: the union is whole words, and the rest is the caller's promise.
                    unsafe {
                        let word =
                            atomic_load_64_device(self.word(first + i as u32 * step, k), Relaxed);
                        core::ptr::from_mut(total)
                            .cast::<u32>()
                            .add(k)
                            .write(word as u32);
                        *mark &= word;
                    }
                }
            }
            if marks.iter().fold(PUBLISHED, |all, mark| all & mark) != 0 {
                // SAFETY: every word of each is there.
                return totals.map(|total| unsafe { total.value.assume_init() });
            }
            thread::nanosleep(POLL_NANOSECONDS);
        }
    }
}

/// Gives the block's first thread the next number from `counter`.
///
/// The assembler would share an addition among the warp, and wait for its result on the spot.
///
/// # Safety
///
/// `counter` is valid, and only this function uses it.
#[gpu_only]
#[inline(always)]
pub(crate) unsafe fn take_ticket(block: impl Group, counter: *mut u64) -> u32 {
    let mut ticket = 0;
    if block.rank() == 0 {
        // SAFETY: the caller's promise.
        unsafe {
            core::arch::asm!(
                "atom.relaxed.gpu.inc.u32 {}, [{}], 0xfffffffe;",
                lateout(reg32) ticket,
                in(reg64) counter,
                options(nostack),
            );
        }
    }
    ticket
}

/// Gives padding some value, as an integer must have.
#[gpu_only]
#[inline(always)]
fn settle(word: MaybeUninit<u32>) -> u32 {
    let settled;
    // SAFETY: a move touches no memory.
    unsafe {
        core::arch::asm!(
            "mov.b32 {}, {};",
            lateout(reg32) settled,
            in(reg32) word,
            options(nomem, nostack),
        );
    }
    settled
}
