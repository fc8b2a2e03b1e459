//! Collectives of neighbouring lanes, on shuffles.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use warpsmith_macros::gpu_only;

use super::{Block, Element, Group, private, transfer};
use crate::unroll;
use crate::warp::{sync_warp, warp_vote_ballot};

/// A warp, or neighbouring lanes of one, in a block of at most `MAX` threads.
///
/// The last warp of a block has fewer than 32 lanes if the block's size leaves it so.
#[derive(Clone, Copy, Debug)]
pub struct Warp<const MAX: usize = 1024> {
    rank: u32,
    size: u32,
    /// The rank within the block of the first lane.
    first: u32,
    /// Another thread could not use it.
    marker: PhantomData<*const ()>,
}

impl Warp {
    /// This thread's warp.
    #[inline(always)]
    pub fn current() -> Self {
        Block::current().warp()
    }
}

impl<const MAX: usize> Warp<MAX> {
    /// The warp of thread `rank` in a block of `size` threads.
    #[inline(always)]
    pub(super) fn of(rank: u32, size: u32) -> Self {
        let first = rank & !31;
        Self {
            rank: rank & 31,
            // The first arm makes the mask a constant wherever the block's size allows.
            size: match size % 32 {
                0 => 32,
                _ => (size - first).min(32),
            },
            first,
            marker: PhantomData,
        }
    }

    /// Divides the lanes into groups of `width`, and gives this thread's. The last may be smaller.
    ///
    /// # Panics
    ///
    /// If `width` is zero, or differs between lanes.
    #[inline(always)]
    pub fn split(self, width: usize) -> Self {
        let width = width.min(32) as u32;
        let agrees = self.broadcast(width, 0) == width;
        assert!(
            width > 0 && self.votes(agrees) == self.mask(),
            "every lane must give `split` the same width, of at least 1"
        );
        let rank = self.rank % width;
        let skipped = self.rank - rank;
        Self {
            rank,
            size: (self.size - skipped).min(width),
            first: self.first + skipped,
            ..self
        }
    }

    /// The lanes whose `predicate` is true: bit `n` is for rank `n`.
    #[inline(always)]
    pub fn ballot(self, predicate: bool) -> u32 {
        self.votes(predicate) >> self.first_lane()
    }

    /// The lanes whose `value` has the same low `BITS` bits as this one's: bit `n` is for rank `n`.
    ///
    /// It takes a vote for each bit, which beats the `match` instruction when most values differ.
    #[inline(always)]
    pub fn matching<const BITS: u32>(self, value: u32) -> u32 {
        const { assert!(BITS <= 32, "a `u32` has 32 bits") };
        let mut lanes = self.mask();
        let agree_in = |bit: u32| agreeing(self.mask(), value & 1 << bit);
        for pair in 0..BITS / 2 {
            unroll!();
            lanes = all_of(lanes, agree_in(2 * pair), agree_in(2 * pair + 1));
        }
        if BITS % 2 == 1 {
            lanes &= agree_in(BITS - 1);
        }
        lanes >> self.first_lane()
    }

    #[inline(always)]
    pub(super) fn first_thread(self) -> usize {
        self.first as usize
    }

    #[inline(always)]
    fn first_lane(self) -> u32 {
        self.first % 32
    }

    #[inline(always)]
    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.size) << self.first_lane()
    }

    #[inline(always)]
    fn votes(self, predicate: bool) -> u32 {
        // SAFETY: the mask names this lane, and the module's rule brings the others here.
        unsafe { warp_vote_ballot(self.mask(), predicate) }
    }

    /// What is read from a lane that has returned need not be a valid value.
    ///
    /// It belongs after the first shuffle. LLVM would move the caller's arithmetic past an earlier
    /// check, and keep all of its operands in registers until then.
    #[inline(always)]
    pub(super) fn check_presence(self) {
        assert!(
            self.votes(true) == self.mask(),
            "a lane returned before its warp's collective"
        );
    }

    /// The value of the lane that `MODE` and `operand` select, if that lane is in the group.
    #[inline(always)]
    fn shuffle<T: Element, const MODE: u8>(self, value: T, operand: u32) -> MaybeUninit<T> {
        #[repr(C)]
        union Words<T: Copy> {
            value: MaybeUninit<T>,
            align: [u32; 0],
        }
        let value = MaybeUninit::new(value);
        let mut words = Words { value };
        let start = (&raw mut words).cast::<MaybeUninit<u32>>();
        for i in 0..size_of::<Words<T>>() / 4 {
            unroll!();
            // SAFETY: the union is whole words, which may be uninitialised.
            unsafe { *start.add(i) = shuffle_word::<MODE>(self.mask(), *start.add(i), operand) };
        }
        // SAFETY: any bytes are a `MaybeUninit`.
        unsafe { words.value }
    }

    /// The value of the lane `distance` below, if there is one. No lane may have returned.
    #[inline(always)]
    pub(super) fn below<T: Element>(self, value: T, distance: u32) -> Option<T> {
        let other = self.shuffle::<T, UP>(value, distance);
        // SAFETY: that lane is in the group, and passed a `T`.
        (self.rank >= distance).then(|| unsafe { other.assume_init() })
    }

    /// A reduction of the first `lanes`, at most all of them, whose result only the first has.
    #[inline(always)]
    pub(super) fn reduce_to_first<T: Element>(
        self,
        mut value: T,
        lanes: usize,
        op: impl Fn(T, T) -> T,
    ) -> T {
        for step in 0..5 {
            unroll!();
            let other = self.shuffle::<T, DOWN>(value, 1 << step);
            if step == 0 {
                self.check_presence();
            }
            if self.rank + (1 << step) < self.size.min(lanes as u32) {
                // SAFETY: that lane is in the group, and passed a `T`.
                value = op(value, unsafe { other.assume_init() });
            }
        }
        value
    }

    /// # Safety
    ///
    /// `from` is below the size, and no lane has returned.
    #[inline(always)]
    unsafe fn read<T: Element>(self, value: T, from: u32) -> T {
        let other = self.shuffle::<T, INDEX>(value, self.first_lane() + from);
        // SAFETY: the caller's promise.
        unsafe { other.assume_init() }
    }
}

impl<const MAX: usize> private::Sealed for Warp<MAX> {}

impl<const MAX: usize> Group for Warp<MAX> {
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
        // SAFETY: the mask names this lane, and the module's rule brings the others here.
        unsafe { sync_warp(self.mask()) }
    }

    #[inline(always)]
    fn broadcast<T: Element>(self, value: T, from: usize) -> T {
        assert!(
            from < self.size(),
            "the lane to broadcast is not in the warp"
        );
        self.check_presence();
        // SAFETY: both were just checked.
        unsafe { self.read(value, from as u32) }
    }

    #[inline(always)]
    fn reduce<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        // SAFETY: a group has a first lane, and the reduction checks that none has returned.
        unsafe { self.read(self.reduce_to_first(value, self.size(), op), 0) }
    }

    #[inline(always)]
    fn inclusive_scan<T: Element>(self, mut value: T, op: impl Fn(T, T) -> T) -> T {
        for step in 0..5 {
            unroll!();
            let other = self.shuffle::<T, UP>(value, 1 << step);
            if step == 0 {
                self.check_presence();
            }
            if self.rank >= 1 << step {
                // SAFETY: that lane is in the group, and passed a `T`.
                value = op(unsafe { other.assume_init() }, value);
            }
        }
        value
    }

    #[inline(always)]
    fn exclusive_scan<T: Element>(self, value: T, initial: T, op: impl Fn(T, T) -> T) -> (T, T) {
        let through = self.inclusive_scan(value, &op);
        let before = self.below(through, 1);
        // SAFETY: that is the last lane, and the scan has checked that none has returned.
        let total = unsafe { self.read(through, self.size - 1) };
        let before = before.map_or(initial, |before| op(initial, before));
        (before, op(initial, total))
    }

    #[inline(always)]
    fn load<T: Element, const N: usize>(self, source: &[T], fill: T) -> [T; N] {
        transfer::load(self, source, fill)
    }

    #[inline(always)]
    fn store<T: Element, const N: usize>(self, target: &[Cell<T>], items: [T; N]) {
        transfer::store(self, target, items);
    }
}

const INDEX: u8 = 0;
const UP: u8 = 1;
const DOWN: u8 = 2;

/// The word may be padding, which the public shuffles cannot take.
#[gpu_only]
#[inline(always)]
fn shuffle_word<const MODE: u8>(
    mask: u32,
    word: MaybeUninit<u32>,
    operand: u32,
) -> MaybeUninit<u32> {
    let result;
    macro_rules! shuffle {
        ($instruction:literal) => {
            // SAFETY: the mask names this lane, and the result may be anything.
            unsafe {
                core::arch::asm!(
                    $instruction,
                    lateout(reg32) result,
                    in(reg32) word,
                    in(reg32) operand,
                    in(reg32) mask,
                    options(nomem, nostack),
                )
            }
        };
    }
    match MODE {
        INDEX => shuffle!("shfl.sync.idx.b32 {}, {}, {}, 31, {};"),
        UP => shuffle!("shfl.sync.up.b32 {}, {}, {}, 0, {};"),
        _ => shuffle!("shfl.sync.down.b32 {}, {}, {}, 31, {};"),
    }
    result
}

/// The lanes in which `bit` is zero if it is zero here, or else those in which it is not.
///
/// The multiplication inverts the bits, on a unit that the votes leave idle.
#[gpu_only]
#[inline(always)]
fn agreeing(mask: u32, bit: u32) -> u32 {
    let lanes;
    // SAFETY: the mask names this lane, and a vote touches no memory.
    unsafe {
        core::arch::asm!(
            "{{ .reg .pred %q; setp.ne.u32 %q, {1}, 0; \
             vote.sync.ballot.b32 {0}, %q, {2}; @!%q mad.lo.s32 {0}, {0}, -1, -1; }}",
            lateout(reg32) lanes,
            in(reg32) bit,
            in(reg32) mask,
            options(nomem, nostack),
        );
    }
    lanes
}

/// `a & b & c` in one instruction, which the assembler does not find after [`agreeing`].
#[gpu_only]
#[inline(always)]
fn all_of(a: u32, b: u32, c: u32) -> u32 {
    let all;
    // SAFETY: it only computes.
    unsafe {
        core::arch::asm!(
            "lop3.b32 {}, {}, {}, {}, 0x80;",
            lateout(reg32) all,
            in(reg32) a,
            in(reg32) b,
            in(reg32) c,
            options(pure, nomem, nostack),
        );
    }
    all
}
