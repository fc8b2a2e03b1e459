//! How a block learns the total of all tiles before its own, within one launch.
//!
//! Each tile publishes its own total and nothing else. A block works on many tiles and keeps a
//! running sum, so it only has to read the totals since its last tile, and reads them all at once.
//! It combines every 32 as a tree, and those groups from left to right. That order is the same for
//! any block in any run, so float results repeat, which those of a look-back to the nearest finished
//! tile do not.
//!
//! A block that only waited would leave the memory idle, and all blocks would soon wait at once. So
//! it parks a tile in shared memory, and finishes it two tiles later, while it loads another. By
//! then the totals that it needs are nearly always there.

use cuda_std::collective::{Block, Element, Group};
use cuda_std::{shared, unroll};

use crate::board::{Board, take_ticket};
use crate::tuning::{PARKED_TILES as PARKED, Tile};

/// The groups of totals that a warp reads at once.
const GROUPS: usize = 2;

/// The shared memory for elements of `size` bytes.
pub const fn shared_bytes(tile: Tile, size: usize) -> usize {
    totals_bytes(tile.threads, size) + PARKED * tile.elements() * size
}

/// A total is an element or a `u32`.
const fn totals_bytes(threads: usize, size: usize) -> usize {
    (threads / 32 * GROUPS * size.next_multiple_of(4)).next_multiple_of(128)
}

/// The three stages of a tile. The whole block runs each.
pub(crate) trait Stages {
    /// What is parked.
    type Element;
    /// Of a tile, or of up to 32.
    type Total: Element;
    /// Of any number of tiles.
    type Sum: Copy;
    /// A thread's part of a tile, in registers.
    type Loaded;
    /// What a thread remembers of a parked tile.
    type Parked: Copy;

    /// The total of no tile, and the sum before the first.
    fn start(&self) -> (Self::Total, Self::Sum);

    /// The total of two neighbouring stretches.
    fn combine(&self, left: Self::Total, right: Self::Total) -> Self::Total;

    /// The sum of one more stretch.
    fn extend(&self, sum: Self::Sum, next: Self::Total) -> Self::Sum;

    /// Starts to load a tile, which may lie beyond the end.
    fn load(&self, tile: usize) -> Self::Loaded;

    /// Does what needs no other tile, and leaves that in `room`.
    ///
    /// # Safety
    ///
    /// The tile is this block's, and `room` is for a tile. Whatever it held is finished.
    unsafe fn park(
        &self,
        tile: usize,
        loaded: Self::Loaded,
        room: *mut Self::Element,
    ) -> (Self::Total, Self::Parked);

    /// Writes a parked tile's results, given the sum of all `earlier` tiles.
    ///
    /// # Safety
    ///
    /// The tile is parked in `room`, and a barrier has followed that.
    unsafe fn finish(
        &self,
        tile: usize,
        parked: Self::Parked,
        room: *mut Self::Element,
        earlier: Self::Sum,
    );
}

/// Takes `tiles` tiles through their stages, in a grid of any size.
///
/// Tiles go in order to blocks that are running, and a block waits only for tiles before its own.
/// So there is progress in whatever order the device starts the blocks, and however few it holds.
///
/// # Safety
///
/// 1. `scratch` is as a [`Board`] needs it, and there are at most 2³¹ tiles.
/// 2. The launch gave [`shared_bytes`].
#[inline(always)]
pub(crate) unsafe fn run<S: Stages, const THREADS: usize, const ITEMS: usize>(
    block: Block<THREADS>,
    tiles: usize,
    scratch: *mut u64,
    stages: S,
) {
    const {
        assert!(THREADS.is_multiple_of(32));
        assert!(
            align_of::<S::Element>() <= 16,
            "an element may be aligned to 16 bytes at most"
        );
    }
    let totals = shared::dynamic_shared_mem::<S::Total>();
    let rooms = totals.wrapping_byte_add(totals_bytes(THREADS, size_of::<S::Element>()));
    // SAFETY: here and below, the caller's promise covers the scratch and the shared memory, and a
    // ticket makes its tile this block's.
    let (board, ticket) = unsafe { (Board::new(scratch), || take_ticket(block, scratch)) };
    let mut reader = Reader::<S, THREADS> {
        block,
        board,
        totals,
        groups: 0,
        sum: stages.start().1,
    };

    let mut tile = block.broadcast(ticket(), 0);
    let mut queue: [Option<(u32, S::Parked)>; PARKED] = [None; PARKED];
    let mut turn = 0;
    loop {
        unroll!(1);
        let room = rooms
            .cast::<S::Element>()
            .wrapping_add(turn * THREADS * ITEMS);
        turn = (turn + 1) % PARKED;
        let loaded = stages.load(tile as usize);
        if let Some((tile, parked)) = queue[0] {
            // SAFETY: as above. Rooms are used in turn, so the oldest tile is in this one.
            unsafe {
                stages.finish(
                    tile as usize,
                    parked,
                    room,
                    reader.sum_before(tile, &stages),
                )
            };
        }
        queue = core::array::from_fn(|i| queue.get(i + 1).copied().flatten());
        if (tile as usize) < tiles {
            let next = ticket();
            // SAFETY: as above.
            let (total, parked) = unsafe { stages.park(tile as usize, loaded, room) };
            if block.rank() == THREADS - 1 {
                // SAFETY: as above.
                unsafe { board.publish(tile, total) };
            }
            queue[PARKED - 1] = Some((tile, parked));
            tile = block.broadcast(next, 0);
        } else if queue.iter().all(Option::is_none) {
            return;
        } else {
            block.sync();
        }
    }
}

/// A block's progress through the totals.
struct Reader<S: Stages, const THREADS: usize> {
    block: Block<THREADS>,
    board: Board<S::Total>,
    /// Shared memory for [`GROUPS`] totals from each warp.
    totals: *mut S::Total,
    /// The whole groups that are in `sum`.
    groups: u32,
    sum: S::Sum,
}

impl<S: Stages, const THREADS: usize> Reader<S, THREADS> {
    /// # Safety
    ///
    /// The tile is this block's, and follows any that it asked about.
    #[inline(always)]
    unsafe fn sum_before(&mut self, tile: u32, stages: &S) -> S::Sum {
        let (warp, rank) = (self.block.warp(), self.block.rank());
        let at_once = (THREADS / 32 * GROUPS) as u32;
        loop {
            unroll!(1);
            let first = 32 * self.groups + rank as u32;
            // SAFETY: earlier tiles have been taken, so their totals will come.
            let totals: [_; GROUPS] = unsafe {
                self.board
                    .await_totals(first, THREADS as u32, tile, stages.start().0)
            };
            for (i, total) in totals.into_iter().enumerate() {
                unroll!();
                let total = warp.reduce(total, |a, b| stages.combine(a, b));
                if warp.rank() == 0 {
                    // SAFETY: each warp has its own places, and their readers have passed a barrier.
                    unsafe { self.totals.add((i * THREADS + rank) / 32).write(total) };
                }
            }
            self.block.sync();
            // SAFETY: the warps have written all of them.
            let total = |group: u32| unsafe { self.totals.add(group as usize).read() };
            let whole = (tile / 32 - self.groups).min(at_once);
            for group in 0..whole {
                unroll!(4);
                self.sum = stages.extend(self.sum, total(group));
            }
            self.groups += whole;
            if whole < at_once {
                return stages.extend(self.sum, total(whole));
            }
            self.block.sync();
        }
    }
}
