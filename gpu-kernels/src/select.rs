//! Selection and partition, which keep the order of the elements.

use core::mem::MaybeUninit;

use cuda_std::collective::{Block, Element, Group};
use cuda_std::unroll;
use warpsmith_types::SharedType;

use crate::chain::{self, Stages};
use crate::input::{maybe, skip};
use crate::order::Word;

/// Copies the elements that `keep` accepts to `selected`, and their number to `count`. The others
/// go to `rejected`, if there is one. `keep` also gets the element's flag.
///
/// # Safety
///
/// 1. There is some input, a flag for each element, and room for all of them in each output.
/// 2. The launch gave [`chain::shared_bytes`].
/// 3. `scratch` has [`words`](crate::board::words) zeros for totals of 4 bytes, and nothing else uses it.
#[inline(always)]
pub unsafe fn select<T: Element, F: Copy, const THREADS: usize, const ITEMS: usize>(
    input: &[T],
    flags: &[F],
    selected: *mut T,
    rejected: Option<*mut T>,
    count: *mut u64,
    scratch: *mut u64,
    keep: impl Fn(&T, F) -> bool,
) {
    let block = Block::<THREADS>::exactly();
    let select = Select::<T, F, _, THREADS, ITEMS> {
        block,
        input,
        flags,
        selected,
        rejected,
        count,
        keep,
    };
    // SAFETY: the caller's promise.
    unsafe {
        chain::run::<_, THREADS, ITEMS>(
            block,
            input.len().div_ceil(THREADS * ITEMS),
            scratch,
            select,
        )
    }
}

/// A flag of no size for each of `len` elements.
#[inline(always)]
pub fn no_flags(len: usize) -> &'static [()] {
    &[(); usize::MAX][..len]
}

struct Select<'a, T, F, K, const THREADS: usize, const ITEMS: usize> {
    block: Block<THREADS>,
    input: &'a [T],
    flags: &'a [F],
    selected: *mut T,
    rejected: Option<*mut T>,
    count: *mut u64,
    keep: K,
}

impl<T: Copy, F, K, const THREADS: usize, const ITEMS: usize> Select<'_, T, F, K, THREADS, ITEMS> {
    /// Where this warp's part of a tile starts in the input.
    #[inline(always)]
    fn start(&self, tile: usize) -> usize {
        (tile * THREADS + (self.block.rank() & !31)) * ITEMS
    }

    /// The length of that part.
    #[inline(always)]
    fn len(&self, tile: usize) -> u32 {
        skip(self.input, self.start(tile)).len().min(32 * ITEMS) as u32
    }

    /// A place in the warp's shared memory. Kept elements fill it from the front, and the others
    /// from the back.
    #[inline(always)]
    fn parked(&self, room: *mut T, place: u32) -> *mut MaybeUninit<T> {
        room.wrapping_add(self.start(0))
            .wrapping_add(place as usize)
            .cast()
    }

    /// Copies `count` parked elements, each from its `place`.
    ///
    /// # Safety
    ///
    /// The places hold elements, and `target` has room that only this warp writes.
    #[inline(always)]
    unsafe fn write(&self, target: *mut T, count: u32, place: impl Fn(u32) -> *mut MaybeUninit<T>) {
        // Lanes line up with the output, so that only the first and last steps write part of a line.
        let lane = self.block.warp().rank() as u32;
        let mut index = lane.wrapping_sub((target.addr() / size_of::<T>() % 32) as u32);
        let copy = |index: u32| {
            // SAFETY: the caller's promise.
            unsafe {
                target
                    .add(index as usize)
                    .write(place(index).read().assume_init())
            }
        };
        if index < count {
            copy(index);
        }
        index = index.wrapping_add(32);
        while index < count {
            unroll!(4);
            copy(index);
            index += 32;
        }
    }
}

impl<T: Element, F: Copy, K: Fn(&T, F) -> bool, const THREADS: usize, const ITEMS: usize> Stages
    for Select<'_, T, F, K, THREADS, ITEMS>
{
    type Element = T;
    type Total = u32;
    type Sum = usize;
    type Loaded = ([MaybeUninit<T>; ITEMS], [MaybeUninit<F>; ITEMS]);
    /// The elements that the block's earlier warps kept, and that this one did.
    type Parked = (u32, u32);

    #[inline(always)]
    fn start(&self) -> (u32, usize) {
        (0, 0)
    }

    #[inline(always)]
    fn combine(&self, left: u32, right: u32) -> u32 {
        left + right
    }

    #[inline(always)]
    fn extend(&self, sum: usize, next: u32) -> usize {
        sum + next as usize
    }

    #[inline(always)]
    fn load(&self, tile: usize) -> Self::Loaded {
        let (warp, start) = (self.block.warp(), self.start(tile));
        (
            warp.load_striped(maybe(skip(self.input, start)), MaybeUninit::uninit()),
            warp.load_striped(maybe(skip(self.flags, start)), MaybeUninit::uninit()),
        )
    }

    #[inline(always)]
    unsafe fn park(
        &self,
        tile: usize,
        (items, flags): Self::Loaded,
        room: *mut T,
    ) -> (u32, (u32, u32)) {
        let (warp, len) = (self.block.warp(), self.len(tile));
        let lane = warp.rank() as u32;
        let mut kept = 0;
        let mut place = |row: usize, item: MaybeUninit<T>, is_kept: bool| {
            let lanes = warp.ballot(is_kept);
            let before = kept + (lanes & !(u32::MAX << lane)).count_ones();
            let from_back = (32 * (ITEMS - row) - 1) as u32 - lane + before;
            // SAFETY: each of the part's items has a place of its own.
            unsafe {
                self.parked(room, if is_kept { before } else { from_back })
                    .write(item)
            };
            kept += lanes.count_ones();
        };
        warp.sync();
        if len as usize == 32 * ITEMS {
            for row in 0..ITEMS {
                unroll!();
                // SAFETY: the part is whole, so every item and flag was loaded.
                let is_kept =
                    unsafe { (self.keep)(items[row].assume_init_ref(), flags[row].assume_init()) };
                place(row, items[row], is_kept);
            }
        } else {
            for row in 0..len.div_ceil(32) as usize {
                unroll!(1);
                let index = self.start(tile) + 32 * row + lane as usize;
                let pair = self.input.get(index).zip(self.flags.get(index));
                let item = pair.map_or(MaybeUninit::uninit(), |(item, _)| MaybeUninit::new(*item));
                place(
                    row,
                    item,
                    pair.is_some_and(|(item, flag)| (self.keep)(item, *flag)),
                );
            }
        }
        // The last lane counts for its warp, so that every lane gets the earlier warps' total.
        let own = if lane == 31 { kept } else { 0 };
        let (before, total) = self.block.exclusive_scan(own, 0, |a, b| a + b);
        (total, (before, kept))
    }

    #[inline(always)]
    unsafe fn finish(&self, tile: usize, (before, kept): (u32, u32), room: *mut T, earlier: usize) {
        let before = earlier + before as usize;
        let is_last = (tile + 1) * THREADS * ITEMS >= self.input.len();
        // SAFETY: the caller's promise, and `select`'s. The warps' stretches follow one another.
        unsafe {
            if is_last && self.block.rank() == THREADS - 1 {
                self.count.write(before as u64 + u64::from(kept));
            }
            self.write(self.selected.add(before), kept, |index| {
                self.parked(room, index)
            });
            if let Some(rejected) = self.rejected {
                let target = rejected.wrapping_add(self.start(tile) - before);
                self.write(target, self.len(tile) - kept, |index| {
                    self.parked(room, 32 * ITEMS as u32 - 1 - index)
                });
            }
        }
    }
}

/// The numbers from one to another, or else the rest.
#[derive(Clone, Copy, Debug, SharedType)]
#[repr(C)]
pub struct Interval<W: Word> {
    /// As in an [`Order`](crate::order::Order).
    pub fold: W,
    /// The least number, folded.
    pub low: W,
    /// How far the greatest is from it.
    pub span: W,
    /// Whether the rest is meant.
    pub outside: bool,
}

impl<W: Word> Interval<W> {
    /// Whether the number with these bits is meant.
    #[inline(always)]
    pub fn contains(self, bits: W) -> bool {
        ((bits ^ (bits.signs() & self.fold)).minus(self.low) <= self.span) != self.outside
    }
}

#[cfg(feature = "select")]
const _: () = {
    use crate::tuning;

    crate::select! { within_u32: u32, |x, interval: Interval<u32>| interval.contains(*x) }
    crate::select! { within_u64: u64, |x, interval: Interval<u64>| interval.contains(*x) }

    macro_rules! flagged {
        ($($name:ident: $ty:ty),*) => {$(const _: () = {
            const TILE: tuning::Tile = tuning::select(size_of::<$ty>());

            /// # Safety
            ///
            /// As for [`select`].
            #[cuda_std::kernel(max_threads = TILE.threads, min_blocks = tuning::FLAGGED_RESIDENT)]
            unsafe fn $name(
                input: &[$ty],
                flags: &[bool],
                selected: *mut $ty,
                rejected: *mut $ty,
                partitions: bool,
                count: *mut u64,
                scratch: *mut u64,
            ) {
                let rejected = partitions.then_some(rejected);
                // SAFETY: the host gives all that `select` needs.
                unsafe {
                    select::<$ty, _, { TILE.threads }, { TILE.items }>(
                        input, flags, selected, rejected, count, scratch, |_, flag| flag,
                    );
                }
            }
        };)*};
    }

    flagged!(flagged_u32: u32, flagged_u64: u64);
};
