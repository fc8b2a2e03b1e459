//! Collectives of a whole block: each warp's result goes through shared memory.

use core::cell::Cell;
use core::hint::assert_unchecked;
use core::marker::PhantomData;

use glam::UVec3;
use warpsmith_macros::gpu_only;

use super::{Element, Group, Warp, private, sort};
use crate::{shared, thread};

/// A block of any shape, and of at most `MAX` threads.
///
/// `MAX` sizes the shared memory of [`load`](Group::load), [`store`](Group::store) and
/// [`sort_by`](Self::sort_by). The other functions take 32 elements of it at most.
#[derive(Clone, Copy, Debug)]
pub struct Block<const MAX: usize = 1024> {
    rank: u32,
    size: u32,
    /// Another thread could not use it.
    marker: PhantomData<*const ()>,
}

/// The keys of this file's shared memory.
struct Totals;
struct Broadcast;

impl Block {
    /// This thread's block, whatever its size.
    #[inline(always)]
    pub fn current() -> Self {
        Self::at_most()
    }
}

impl<const MAX: usize> Block<MAX> {
    /// This thread's block.
    ///
    /// # Panics
    ///
    /// If it has more than `MAX` threads.
    #[inline(always)]
    pub fn at_most() -> Self {
        let (at, shape) = (thread::thread_idx(), thread::block_dim());
        let size = shape.element_product();
        assert!(
            MAX >= 1024 || size as usize <= MAX,
            "the block has more threads than its `Block` allows"
        );
        Self::new((at.z * shape.y + at.y) * shape.x + at.x, size)
    }

    /// This thread's block, with its size as a constant, which makes every collective faster.
    ///
    /// # Panics
    ///
    /// If it is not `MAX` threads along x.
    #[inline(always)]
    pub fn exactly() -> Self {
        assert!(
            thread::block_dim() == UVec3::new(MAX as u32, 1, 1),
            "the block does not have the threads that its `Block` says"
        );
        Self::new(thread::thread_idx_x(), MAX as u32)
    }

    #[inline(always)]
    fn new(rank: u32, size: u32) -> Self {
        const { assert!(matches!(MAX, 1..=1024), "a block has 1 to 1024 threads") };
        // SAFETY: both callers have checked the size, or the hardware has.
        unsafe { assert_unchecked(rank < size && size as usize <= MAX) };
        let marker = PhantomData;
        Self { rank, size, marker }
    }

    /// The same block, known to have no partial warp, which makes the warps' masks constants.
    ///
    /// # Panics
    ///
    /// If its size is no multiple of 32.
    #[inline(always)]
    pub fn of_whole_warps(self) -> Self {
        // In this form the compiler cannot forget that the low bits are zero.
        let size = (self.size / 32).min(32) * 32;
        // Every thread must fail. One that went on would number its block unlike the rest.
        let is_whole = opaque(self.size).is_multiple_of(32);
        assert!(
            is_whole & (self.rank < size),
            "the block has a partial warp"
        );
        Self { size, ..self }
    }

    /// This thread's warp.
    #[inline(always)]
    pub fn warp(self) -> Warp<MAX> {
        Warp::of(self.rank, self.size)
    }

    /// Sorts the blocked items of all threads, so that none is `less` than one before it. Equal
    /// items keep their order.
    ///
    /// It is a merge sort, and takes `N` elements of shared memory for each of `MAX` threads. To
    /// sort fewer items, fill the rest with a value that nothing follows.
    ///
    /// The order must be total, or some items can be lost and others repeated. So compare floats that
    /// may be NaN with `total_cmp`.
    ///
    /// ```
    /// # use cuda_std::collective::{Block, Group};
    /// /// Four of the block's up to 1024 numbers, which are then in order from thread to thread.
    /// fn sorted(numbers: &[u32]) -> [u32; 4] {
    ///     let block = Block::<256>::exactly();
    ///     block.sort_by(block.load(numbers, u32::MAX), |a, b| a < b)
    /// }
    /// ```
    #[inline(always)]
    pub fn sort_by<T: Element, const N: usize>(
        self,
        items: [T; N],
        less: impl Fn(&T, &T) -> bool,
    ) -> [T; N] {
        sort::sort(self, items, less)
    }

    /// A barrier, after which what every thread was to write is there.
    #[inline(always)]
    pub(super) fn sync_all(self) {
        assert!(
            thread::sync_threads_count(1) == self.size,
            "a thread returned before its block's collective"
        );
    }

    /// Shares the `total` of each warp, which its lane `holder` has. The result holds them until
    /// the next barrier, which the caller supplies.
    #[inline(always)]
    fn share<T: Element>(self, total: T, holder: usize) -> *const T {
        let totals = shared::variable::<Totals, [T; 32]>().cast::<T>();
        if self.warp().rank() == holder {
            // SAFETY: each warp has its own element, and the last readers have passed a barrier.
            unsafe { totals.add(self.rank() / 32).write(total) };
        }
        self.sync_all();
        totals
    }

    /// Combines the `total` of each warp, which its lane `holder` has. The first result is for the
    /// warps before this one, and means nothing in the first warp. The second is for them all.
    #[inline(always)]
    fn across_warps<T: Element>(self, total: T, holder: usize, op: impl Fn(T, T) -> T) -> (T, T) {
        let (totals, own) = (self.share(total, holder), self.rank / 32);
        // SAFETY: every warp has written its element.
        let total_of = |warp: u32| unsafe { totals.add(warp as usize).read() };
        let mut sum = total_of(0);
        let mut before = sum;
        for warp in 1..self.size.div_ceil(32) {
            if warp == own {
                before = sum;
            }
            sum = op(sum, total_of(warp));
        }
        self.sync();
        (before, sum)
    }
}

impl<const MAX: usize> private::Sealed for Block<MAX> {}

impl<const MAX: usize> Group for Block<MAX> {
    #[inline(always)]
    fn rank(self) -> usize {
        self.rank as usize
    }

    #[inline(always)]
    fn size(self) -> usize {
        self.size as usize
    }

    #[inline(always)]
    fn sync(self) {
        thread::sync_threads();
    }

    #[inline(always)]
    fn broadcast<T: Element>(self, value: T, from: usize) -> T {
        let slot = shared::variable::<Broadcast, T>();
        let is_source = self.rank() == from;
        assert!(
            thread::sync_threads_count(is_source.into()) == 1,
            "every thread must name the same thread of the block to broadcast"
        );
        if is_source {
            // SAFETY: there is one source, and the last readers have passed the barrier above.
            unsafe { slot.write(value) };
        }
        self.sync();
        // SAFETY: the source has written it.
        unsafe { slot.read() }
    }

    #[inline(always)]
    fn reduce<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let warp = self.warp();
        let total = warp.reduce_to_first(value, warp.size(), &op);
        if MAX <= 256 || !self.size.is_multiple_of(32) {
            return self.across_warps(total, 0, &op).1;
        }
        // With many warps, it is faster for each to reduce their totals, a lane for each.
        let (totals, warps) = (self.share(total, 0), self.size() / 32);
        // SAFETY: every warp has written its element.
        let total = unsafe { totals.add(warp.rank().min(warps - 1)).read() };
        self.sync();
        warp.broadcast(warp.reduce_to_first(total, warps, &op), 0)
    }

    #[inline(always)]
    fn inclusive_scan<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let warp = self.warp();
        let through = warp.inclusive_scan(value, &op);
        let (earlier, _) = self.across_warps(through, warp.size() - 1, &op);
        match self.rank {
            ..32 => through,
            _ => op(earlier, through),
        }
    }

    #[inline(always)]
    fn exclusive_scan<T: Element>(self, value: T, initial: T, op: impl Fn(T, T) -> T) -> (T, T) {
        let warp = self.warp();
        let through = warp.inclusive_scan(value, &op);
        let in_warp = warp.below(through, 1);
        let (earlier, total) = self.across_warps(through, warp.size() - 1, &op);
        let start = match self.rank {
            ..32 => initial,
            _ => op(initial, earlier),
        };
        let before = in_warp.map_or(start, |in_warp| op(start, in_warp));
        (before, op(initial, total))
    }

    #[inline(always)]
    fn load<T: Element, const N: usize>(self, source: &[T], fill: T) -> [T; N] {
        let warp = self.warp();
        warp.load(skip(source, warp.first_thread() * N), fill)
    }

    #[inline(always)]
    fn store<T: Element, const N: usize>(self, target: &[Cell<T>], items: [T; N]) {
        let warp = self.warp();
        warp.store(skip(target, warp.first_thread() * N), items);
    }
}

/// `value`, in a form from which LLVM learns nothing about the original. The assembler folds it.
#[gpu_only]
#[inline(always)]
fn opaque(value: u32) -> u32 {
    let copy;
    // SAFETY: it only copies a register.
    unsafe {
        core::arch::asm!(
            "mov.u32 {}, {};",
            lateout(reg32) copy,
            in(reg32) value,
            options(pure, nomem, nostack),
        );
    }
    copy
}

#[inline(always)]
fn skip<T>(slice: &[T], count: usize) -> &[T] {
    &slice[count.min(slice.len())..]
}
