//! Passing messages between blocks: plain data, handed to and fro by an atomic flag.
//!
//! Each side reads the same addresses in every round. So without an acquire, a card serves the
//! round before from its cache.

use core::sync::atomic::Ordering::*;
use core::sync::atomic::*;

use cuda_std::{kernel, thread};

/// The words of a message.
pub const WORDS: usize = 4;

/// Release and acquire; sequential consistency; fences; and read-modify-writes.
pub const ORDERED_STYLES: [u32; 4] = [0, 1, 2, 3];
/// No ordering at all, which is a race.
pub const RELAXED_STYLE: u32 = 4;

macro_rules! widths {
    ($($name:ident $ty:ident $atomic:ident),*) => {$(
        /// Each thread takes turns with its like in another block to add one to a message.
        /// `counts` is of the blocks that have started, and of the stale words that were read.
        ///
        /// The blocks are even in number. Each pair of threads has a flag and a message, all zero.
        #[kernel]
        pub unsafe fn $name(
            style: u32,
            rounds: u32,
            flags: &[$atomic],
            messages: *mut u32,
            counts: &[AtomicU32; 2],
        ) {
            #[cuda_std::address_space(shared)]
            static mut TICKET: core::mem::MaybeUninit<u32> = core::mem::MaybeUninit::uninit();
            let (ticket, t) = ((&raw mut TICKET).cast::<u32>(), thread::thread_idx_x());
            // Blocks pair up in the order in which they start, so that at most one waits alone.
            if t == 0 {
                unsafe { *ticket = counts[0].fetch_add(1, Relaxed) };
            }
            thread::sync_threads();
            let ticket = unsafe { *ticket };
            let pair = (ticket / 2 * thread::block_dim_x() + t) as usize;
            let (flag, mut stale) = (&flags[pair], 0);
            for turn in (ticket % 2..2 * rounds).step_by(2) {
                while turn as $ty != match style {
                    0 => flag.load(Acquire),
                    1 => flag.load(SeqCst),
                    3 => flag.fetch_add(0, Acquire),
                    _ => flag.load(Relaxed),
                } {}
                if style == 2 {
                    fence(Acquire);
                }
                for word in 0..WORDS {
                    // Far apart, the words travel by different routes.
                    let word = unsafe { messages.add(word * flags.len() + pair) };
                    stale += u32::from(unsafe { word.replace(turn + 1) } != turn);
                }
                if style == 2 {
                    fence(Release);
                }
                match style {
                    0 => flag.store((turn + 1) as $ty, Release),
                    1 => flag.store((turn + 1) as $ty, SeqCst),
                    3 => _ = flag.fetch_add(1, AcqRel),
                    _ => flag.store((turn + 1) as $ty, Relaxed),
                }
            }
            counts[1].fetch_add(stale, Relaxed);
        }
    )*};
}

widths!(pass_u8 u8 AtomicU8, pass_u16 u16 AtomicU16, pass_u32 u32 AtomicU32, pass_u64 u64 AtomicU64);
