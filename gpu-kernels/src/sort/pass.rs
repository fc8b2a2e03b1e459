//! One pass: each block sorts its tile by a digit in shared memory, learns from the tiles before it
//! where its part of each bin goes, and writes those parts.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::mid::{
    atomic_fetch_add_u32_block, atomic_load_32_device, atomic_load_64_device,
    atomic_store_32_device, atomic_store_64_device,
};
use cuda_std::collective::{Block, Group};
use cuda_std::{shared, thread, unroll};

use super::packed::Packed;
use super::{BINS, Plan};
use crate::board::take_ticket;
use crate::input::{maybe, prefetch_ahead, skip};
use crate::order::{Order, Word};
use crate::tuning::{POLL_NANOSECONDS, SORT_PREFETCH, SORT_WINDOW, Tile};

/// A status is zero at first. Then it is one of these marks and a count of keys: the tile's own,
/// or those of all tiles of the portion up to and including it.
const OWN: u32 = 1 << 30;
const RUNNING: u32 = 1 << 31;
const COUNT: u32 = OWN - 1;

/// The shared memory of a pass, for keys and values of which the larger have `bytes`.
pub const fn shared_bytes(tile: Tile, bytes: usize) -> usize {
    8 * BINS + 4 * BINS * (tile.threads / 32) + tile.elements() * bytes
}

/// The arguments of a pass.
pub struct Pass<'a, K: Word, V> {
    /// Between the first pass and the last, they are [folded](Order::folded).
    pub keys: &'a [K],
    /// A value for each key.
    pub values: &'a [V],
    /// Room for the keys.
    pub keys_out: *mut K,
    /// Room for the values.
    pub values_out: *mut V,
    /// Its offset is zero.
    pub order: Order<K>,
    /// The byte to sort by.
    pub number: u32,
    /// The same for every pass.
    pub plan: Plan,
    /// As the count and the earlier passes left it.
    pub scratch: *mut u64,
}

/// A block's shared memory.
struct Shared<K, V> {
    /// For each digit, what takes a place in the tile to its place in the output.
    offsets: *mut usize,
    /// For each warp and digit, the number of keys, and later the next one's place in the tile.
    counters: *mut u32,
    /// The sorted tile. Values take the keys' memory after them, so that tiles can be larger.
    keys: *mut K,
    values: *mut MaybeUninit<V>,
}

impl<K: Word, V: Copy> Pass<'_, K, V> {
    /// # Safety
    ///
    /// The fields are as they say, the grid has a block for each tile, and the launch gave
    /// [`shared_bytes`].
    #[inline(always)]
    pub unsafe fn run<const THREADS: usize, const ITEMS: usize>(self) {
        const { assert!(THREADS >= BINS && THREADS.is_multiple_of(32)) };
        let block = Block::<THREADS>::exactly();
        let (rank, warp, len) = (block.rank(), block.warp(), THREADS * ITEMS);
        let shared = Shared::<K, V>::new(THREADS / 32);
        let has_values = size_of::<V>() > 0;
        prefetch_ahead(block, self.keys, len, SORT_PREFETCH);

        // SAFETY: here and below, the caller's promise covers the scratch and the shared memory.
        let (tile, is_one_bin) = unsafe { self.begin(block) };

        // Keys beyond the end get the last bin, where they follow all others.
        let start = tile * len + (rank - warp.rank()) * ITEMS;
        let last = self.first_fold().folded(!self.order.flip);
        let mut keys: [K; ITEMS] = warp.load_striped(skip(self.keys, start), last);
        let load_values = || {
            warp.load_striped::<_, ITEMS>(maybe(skip(self.values, start)), MaybeUninit::uninit())
        };
        let mut order = self.first_fold();
        if is_one_bin {
            order.fold = order.fold ^ self.last_fold().fold;
        }
        if order.fold != K::ZERO {
            for key in &mut keys {
                unroll!();
                *key = order.folded(*key);
            }
        }
        if is_one_bin {
            // SAFETY: the outputs are this long, and each warp writes its own part.
            unsafe {
                warp.store_striped(skip(cells(self.keys_out, self.keys.len()), start), keys);
                let values = cells(self.values_out.cast::<MaybeUninit<V>>(), self.keys.len());
                warp.store_striped(skip(values, start), load_values());
            }
            return;
        }

        // Counting comes first, so that later tiles have the counts before they need them.
        let shift = 8 * self.number;
        let counters = shared.counters.wrapping_add(rank / 32 * BINS);
        for i in 0..BINS / 32 {
            // SAFETY: each lane clears its own counters of its warp's.
            unsafe { counters.add(BINS / 32 * warp.rank() + i).write(0) };
        }
        warp.sync();
        for key in &keys {
            unroll!();
            // SAFETY: a digit is below `BINS`.
            unsafe {
                atomic_fetch_add_u32_block(counters.add(key.digit(shift) as usize), Relaxed, 1)
            };
        }
        block.sync();

        // The first threads each look after a bin.
        let digit = (rank % BINS) ^ self.order.flip.digit(shift) as usize;
        let counter = |warp: usize| shared.counters.wrapping_add(warp * BINS + digit);
        let mut count = 0;
        if rank < BINS {
            // SAFETY: only this thread uses the digit's counters, and the tile's status for it.
            unsafe {
                count = (0..THREADS / 32).map(|warp| counter(warp).read()).sum();
                let mark = if self.opens_portion(tile) {
                    RUNNING
                } else {
                    OWN
                };
                atomic_store_32_device(self.status(self.number, tile, rank), Relaxed, mark | count);
            }
        }
        let (bin_start, _) = block.exclusive_scan(count, 0, |a, b| a + b);
        if rank < BINS {
            let mut next = bin_start;
            for warp in 0..THREADS / 32 {
                // SAFETY: as above.
                next += unsafe { counter(warp).replace(next) };
            }
        }
        block.sync();

        // To the compiler this is a new number. Otherwise it would keep every digit in a register.
        let shift = warp.broadcast(shift, 0);
        let lane = warp.rank() as u32;
        let mut places = Packed::<ITEMS, 16>::new();
        for (i, key) in keys.iter().enumerate() {
            unroll!();
            let digit = key.digit(shift);
            let peers = warp.matching::<8>(digit);
            // SAFETY: one lane moves each counter on, between barriers, past places that are its
            // peers' alone.
            unsafe {
                let counter = counters.add(digit as usize);
                let place = counter.read() + (peers & !(u32::MAX << lane)).count_ones();
                warp.sync();
                if peers & (u32::MAX - 1) << lane == 0 {
                    counter.write(place + 1);
                }
                warp.sync();
                shared.keys.add(place as usize).write(*key);
                places.set(i, place);
            }
        }

        if rank < BINS {
            // SAFETY: this thread has published the bin's count, and has the digit's offset.
            unsafe {
                let target = self.look_back(tile, rank, count);
                shared
                    .offsets
                    .add(digit)
                    .write(target.wrapping_sub(bin_start as usize));
            }
        }
        block.sync();
        let values = load_values();

        // The tile is sorted, and the offsets take each of its keys to a place of its own.
        let present = (self.keys.len() - tile * len).min(len);
        let unfold = self.last_fold();
        let mut digits = Packed::<ITEMS, 8>::new();
        // SAFETY: a digit is below `BINS`.
        let offset = |digit: u32| unsafe { shared.offsets.add(digit as usize).read() };
        // SAFETY: every place holds a key.
        each_place::<THREADS, ITEMS>(rank, present, |i, place| unsafe {
            let key = shared.keys.add(place).read();
            digits.set(i, key.digit(shift));
            let target = self.keys_out.wrapping_add(offset(key.digit(shift)));
            target.wrapping_add(place).write(unfold.folded(key));
        });
        if !has_values {
            return;
        }
        block.sync();
        for (i, value) in values.iter().enumerate() {
            unroll!();
            // SAFETY: the place was this thread's key's.
            unsafe { shared.values.add(places.get(i) as usize).write(*value) };
        }
        block.sync();
        // SAFETY: a key that is present has a value.
        each_place::<THREADS, ITEMS>(rank, present, |i, place| unsafe {
            let target = self.values_out.wrapping_add(offset(digits.get(i)));
            target
                .wrapping_add(place)
                .write(shared.values.add(place).read().assume_init());
        });
    }

    /// Takes the next tile, as a [chain](crate::chain) does, and clears a row of statuses for the
    /// next pass. The second result is whether all keys of the array have the same digit.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    #[inline(always)]
    unsafe fn begin(&self, block: impl Group) -> (usize, bool) {
        let mut start = 0;
        // SAFETY: the caller's promise.
        let ticket = unsafe { take_ticket(block, self.scratch.add(self.number as usize)) };
        // SAFETY: the same, and nothing else uses the next pass's statuses.
        unsafe {
            if block.rank() < BINS {
                let starts = self.scratch.add(self.plan.starts(0, self.number));
                start = starts.add(block.rank()).read() as usize;
                let row = thread::block_idx_x() as usize;
                self.status(self.number + 1, row, block.rank()).write(0);
            }
        }
        let is_one_bin = thread::sync_threads_and((start == 0 || start == self.keys.len()).into());
        (block.broadcast(ticket, 0) as usize, is_one_bin != 0)
    }

    /// Where the tile's `count` keys of `bin` go in the output.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run), and only this thread calls it for this tile and bin.
    #[inline(always)]
    unsafe fn look_back(&self, tile: usize, bin: usize, count: u32) -> usize {
        let portion = tile as u32 >> self.plan.portion_bits;
        let start = |portion| {
            self.scratch
                .wrapping_add(self.plan.starts(portion, self.number) + bin)
        };
        // SAFETY: the caller's promise. A later portion's start is stored plus one, to tell it from
        // zero, by a tile that was taken before this one.
        let load_start = || unsafe { atomic_load_64_device(start(portion), Relaxed) };
        let mut first = load_start();

        let own = self.status(self.number, tile, bin);
        let mut sum = 0_u32;
        if !self.opens_portion(tile) {
            let mut row = own;
            'walk: loop {
                let mut window = [0; SORT_WINDOW];
                for (back, status) in window.iter_mut().enumerate() {
                    unroll!();
                    // SAFETY: a window's rows precede the first tile's.
                    *status = unsafe { atomic_load_32_device(row.sub((back + 1) * BINS), Relaxed) };
                }
                for status in window {
                    unroll!();
                    if status == 0 {
                        thread::nanosleep(POLL_NANOSECONDS);
                        continue 'walk;
                    }
                    sum = sum.wrapping_add(status);
                    row = row.wrapping_sub(BINS);
                    if status & RUNNING != 0 {
                        break 'walk;
                    }
                }
            }
            sum &= COUNT;
            // SAFETY: the caller's promise.
            unsafe { atomic_store_32_device(own, Relaxed, RUNNING | (sum + count)) };
        }

        if portion > 0 {
            while first == 0 {
                thread::nanosleep(POLL_NANOSECONDS);
                first = load_start();
            }
            first -= 1;
        }
        let target = first + u64::from(sum);
        if self.opens_portion(tile + 1) {
            // SAFETY: the plan has room for the portion after every whole one.
            unsafe {
                atomic_store_64_device(start(portion + 1), Relaxed, target + u64::from(count) + 1)
            };
        }
        target as usize
    }

    #[inline(always)]
    fn opens_portion(&self, tile: usize) -> bool {
        tile as u32 & !(u32::MAX << self.plan.portion_bits) == 0
    }

    #[inline(always)]
    fn status(&self, pass: u32, tile: usize, bin: usize) -> *mut u32 {
        let array = self.scratch.wrapping_add(self.plan.statuses(pass % 2));
        array
            .cast::<u32>()
            .wrapping_add((SORT_WINDOW + tile) * BINS + bin)
    }

    /// The fold of the keys that this pass reads.
    #[inline(always)]
    fn first_fold(&self) -> Order<K> {
        self.fold_in(0)
    }

    /// The fold of the keys that it writes.
    #[inline(always)]
    fn last_fold(&self) -> Order<K> {
        self.fold_in(K::BYTES - 1)
    }

    #[inline(always)]
    fn fold_in(&self, pass: u32) -> Order<K> {
        let fold = if self.number == pass {
            self.order.fold
        } else {
            K::ZERO
        };
        Order { fold, ..self.order }
    }
}

impl<K, V> Shared<K, V> {
    #[inline(always)]
    fn new(warps: usize) -> Self {
        let offsets = shared::dynamic_shared_mem::<usize>();
        let counters = offsets.wrapping_add(BINS).cast::<u32>();
        let keys = counters.wrapping_add(warps * BINS).cast::<K>();
        Self {
            offsets,
            counters,
            keys,
            values: keys.cast(),
        }
    }
}

/// Calls `visit` with the number and the place of each of this thread's striped items that is among
/// the first `present`.
#[inline(always)]
fn each_place<const THREADS: usize, const ITEMS: usize>(
    rank: usize,
    present: usize,
    mut visit: impl FnMut(usize, usize),
) {
    if present == THREADS * ITEMS {
        for i in 0..ITEMS {
            unroll!();
            visit(i, i * THREADS + rank);
        }
    } else {
        for i in 0..ITEMS {
            unroll!();
            if ((i * THREADS + rank) as u32) < present as u32 {
                visit(i, i * THREADS + rank);
            }
        }
    }
}

/// # Safety
///
/// `start` has `len` elements, and no two threads use the same one.
#[inline(always)]
unsafe fn cells<'a, T>(start: *mut T, len: usize) -> &'a [Cell<T>] {
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts(start.cast(), len) }
}
