//! Shared memory that is either being written or being read.
//!
//! Each `Shared` has a hardware barrier that nothing else uses. Its phase follows from how many
//! times a thread has passed that barrier, and no thread passes it until all the rest are at it. So
//! all are in the same phase, whatever paths they took.

use core::marker::PhantomData;

use warpsmith_macros::gpu_only;

use super::{Layout, variable};
use crate::ranks;
use crate::warp::warp_match_all;

/// A block's shared memory, which a kernel declares as a `#[shared]` parameter.
///
/// In [`write`](Self::write) each thread has only its own slots. The only way to see another's is
/// [`Written::sync`], which is a barrier. Every thread of the block that has not returned makes the
/// same calls: one that does not can hang the kernel or panic, but cannot race.
///
/// `COPIES` is 1 or 2. With one, a `write` first waits for the last readers. With two it goes to the
/// other copy, and each round takes one barrier and not two.
///
/// A slot that was never written holds arbitrary bits. The emulator reports their use.
pub struct Shared<'a, L: Layout, const COPIES: usize = 1> {
    copies: *mut [L::Storage; COPIES],
    barrier: Barrier,
    /// Whether this thread has passed the barrier an odd number of times. One copy is then being
    /// read. Of two, the second is then being written.
    odd: bool,
    marker: PhantomData<&'a ()>,
}

/// A [`Shared`] to which this thread has written.
#[must_use = "no thread can read what was written until `sync` is called"]
pub struct Written<'a, L: Layout, const COPIES: usize> {
    copy: *mut L::Storage,
    barrier: Barrier,
    odd: &'a mut bool,
}

impl<'a, L: Layout, const COPIES: usize> Shared<'a, L, COPIES> {
    /// For a kernel's entry point.
    ///
    /// # Safety
    ///
    /// Each thread makes one for this `Key`, with the same `barrier`, from 1 to 15. Nothing else
    /// uses the key or the barrier, and at most one layout is dynamic. The kernel has at most `count`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn declare<Key: 'static>(barrier: u32, count: u32, _scope: &'a ()) -> Self {
        const { assert!(matches!(COPIES, 1 | 2), "a `Shared` has 1 or 2 copies") };
        Self {
            copies: variable::<Key, _>(),
            barrier: Barrier {
                number: barrier,
                is_alone: count == 1,
            },
            odd: false,
            marker: PhantomData,
        }
    }

    #[inline(always)]
    fn copy(&self, second: bool) -> *mut L::Storage {
        let index = usize::from(COPIES == 2 && second);
        // SAFETY: there are that many copies.
        unsafe { self.copies.cast::<L::Storage>().add(index) }
    }

    #[inline(always)]
    fn written(&mut self) -> Written<'_, L, COPIES> {
        Written {
            copy: self.copy(self.odd),
            barrier: self.barrier,
            odd: &mut self.odd,
        }
    }

    /// Gives `write` this thread's slots. They hold what was last written to the same copy.
    #[inline(always)]
    pub fn write(&mut self, write: impl FnOnce(L::Slots<'_>)) -> Written<'_, L, COPIES> {
        if COPIES == 1 && self.odd {
            self.barrier.wait();
            self.odd = false;
        }
        // SAFETY: every thread is in a phase that writes this copy, until this one passes the
        // barrier. The slots cannot outlive the call.
        write(unsafe { L::slots(self.copy(self.odd)) });
        self.written()
    }
}

impl<L: Layout> Shared<'_, L, 2> {
    /// As [`write`](Self::write), and also gives `update` what the last `sync` returned.
    #[inline(always)]
    pub fn update(&mut self, update: impl FnOnce(L::View<'_>, L::Slots<'_>)) -> Written<'_, L, 2> {
        // SAFETY: every thread is in a phase that reads the one copy and writes the other.
        let (last, slots) =
            unsafe { (L::view(self.copy(!self.odd)), L::slots(self.copy(self.odd))) };
        update(last, slots);
        self.written()
    }
}

impl<'a, L: Layout, const COPIES: usize> Written<'a, L, COPIES> {
    /// Waits for the block's threads, and gives what they all wrote, until the next `write`.
    #[inline(always)]
    pub fn sync(self) -> L::View<'a> {
        self.barrier.wait();
        *self.odd = !*self.odd;
        // SAFETY: no thread writes this copy until this one passes the barrier again, which it
        // cannot while the `Shared` is borrowed.
        unsafe { L::view(self.copy) }
    }
}

#[derive(Clone, Copy)]
struct Barrier {
    number: u32,
    /// Whether the kernel has no other `Shared`.
    is_alone: bool,
}

impl Barrier {
    #[inline(always)]
    fn wait(self) {
        // A warp arrives as a whole, at one barrier, even if its lanes name different ones.
        if !self.is_alone {
            let lanes = u32::MAX >> (32 - ranks::lane_in_warp().count);
            // SAFETY: the mask names this lane, and the others come here before any such barrier.
            let agree = unsafe { warp_match_all(lanes, self.number) }.is_some();
            assert!(agree, "a warp's lanes are waiting for different `Shared`s");
        }
        wait_at(self.number);
    }
}

/// Unlike `bar.sync`, this is defined when threads reach it at different places.
#[gpu_only]
#[inline(always)]
fn wait_at(barrier: u32) {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
        safe fn sync(barrier: u32);
    }
    sync(barrier);
}
