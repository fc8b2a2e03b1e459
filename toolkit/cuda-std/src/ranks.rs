//! Threads, warps and blocks, numbered through every axis so that no two have one number.
//!
//! Nothing overflows: the host refuses a launch of more than `isize::MAX` threads. The builder
//! drops the axes that a kernel's launches cannot have.

use glam::UVec3;

use crate::thread;

/// One of `count` things, numbered from zero.
#[derive(Clone, Copy)]
pub(crate) struct Rank {
    pub rank: usize,
    pub count: usize,
}

impl Rank {
    #[inline(always)]
    fn new(rank: u32, count: u32) -> Self {
        let (rank, count) = (rank as usize, count as usize);
        Self { rank, count }
    }

    /// The rank among all, when this is the rank within `outer`.
    #[inline(always)]
    fn within(self, outer: Self) -> Self {
        Self {
            rank: outer.rank * self.count + self.rank,
            count: outer.count * self.count,
        }
    }
}

#[inline(always)]
fn by_axis(at: UVec3, size: UVec3) -> [Rank; 3] {
    [
        Rank::new(at.x, size.x),
        Rank::new(at.y, size.y),
        Rank::new(at.z, size.z),
    ]
}

#[inline(always)]
pub(crate) fn thread_by_axis() -> [Rank; 3] {
    by_axis(thread::thread_idx(), thread::block_dim())
}

#[inline(always)]
pub(crate) fn block_by_axis() -> [Rank; 3] {
    by_axis(thread::block_idx(), thread::grid_dim())
}

#[inline(always)]
pub(crate) fn thread_in_block() -> Rank {
    let (at, size) = (thread::thread_idx(), thread::block_dim());
    Rank::new(
        (at.z * size.y + at.y) * size.x + at.x,
        size.element_product(),
    )
}

#[inline(always)]
pub(crate) fn block_in_grid() -> Rank {
    let [x, y, z] = block_by_axis();
    x.within(y.within(z))
}

#[inline(always)]
pub(crate) fn thread_in_grid() -> Rank {
    thread_in_block().within(block_in_grid())
}

/// A block's last warp has fewer than 32 lanes if the block's size leaves it so.
#[inline(always)]
pub(crate) fn lane_in_warp() -> Rank {
    let Rank { rank, count } = thread_in_block();
    let count = match count % 32 {
        0 => 32,
        _ => (count - (rank & !31)).min(32),
    };
    let rank = rank % 32;
    Rank { rank, count }
}

#[inline(always)]
pub(crate) fn warp_in_grid() -> Rank {
    let Rank { rank, count } = thread_in_block();
    let (rank, count) = (rank / 32, count.div_ceil(32));
    Rank { rank, count }.within(block_in_grid())
}
