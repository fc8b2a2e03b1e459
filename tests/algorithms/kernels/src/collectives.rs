//! Every collective, for a block of any shape.

use core::cell::Cell;

use cuda_std::collective::{Block, Group};
use cuda_std::kernel;

use crate::Affine;

/// The results of [`combine`] for one thread.
pub type Results = [Affine; 5];

/// A reduction, both scans, the exclusive one's total and a broadcast from the middle.
#[inline(always)]
fn results(group: impl Group, value: Affine, initial: Affine) -> Results {
    let (before, total) = group.exclusive_scan(value, initial, Affine::then);
    [
        group.reduce(value, Affine::then),
        group.inclusive_scan(value, Affine::then),
        before,
        total,
        group.broadcast(value, group.size() / 2),
    ]
}

/// Combines over the block if `width` is zero, and otherwise over that many lanes.
///
/// # Safety
///
/// There is one block.
#[kernel(max_threads = 1024)]
pub unsafe fn combine(values: &[Affine], initial: Affine, width: usize, output: &[Cell<Results>]) {
    let block = Block::current();
    let value = values[block.rank()];
    output[block.rank()].set(match width {
        0 => results(block, value, initial),
        _ => results(block.warp().split(width), value, initial),
    });
}

/// Gives each thread a ballot of the odd values, and the lanes that match its low five bits.
///
/// # Safety
///
/// There is one block.
#[kernel]
pub unsafe fn vote(values: &[u32], width: usize, output: &[Cell<[u32; 2]>]) {
    let block = Block::current();
    let (lanes, value) = (block.warp().split(width), values[block.rank()]);
    output[block.rank()].set([lanes.ballot(value % 2 == 1), lanes.matching::<5>(value)]);
}

/// Shows each thread's blocked and striped items, and stores both again.
///
/// # Safety
///
/// There is one block.
#[kernel(instances(transfer_3 = <3>, transfer_8 = <8>))]
pub unsafe fn transfer<const N: usize>(
    input: &[u32],
    held: &[Cell<[[u32; N]; 2]>],
    blocked: &[Cell<u32>],
    striped: &[Cell<u32>],
) {
    let block = Block::<200>::at_most();
    let items = [block.load(input, 7), block.load_striped(input, 7)];
    held[block.rank()].set(items);
    block.store(blocked, items[0]);
    block.store_striped(striped, items[1]);
}

/// Sorts five pairs for each thread by their first halves.
///
/// # Safety
///
/// There is one block.
#[kernel]
pub unsafe fn sort_block(input: &[[u16; 2]], output: &[Cell<[u16; 2]>]) {
    let block = Block::current();
    let items: [_; 5] = block.load(input, [u16::MAX; 2]);
    block.store(output, block.sort_by(items, |a, b| a[0] < b[0]));
}

/// Makes the commonest mistake: threads from `active` on return before a reduction.
#[kernel]
pub fn return_early(active: usize) {
    let block = Block::current();
    if block.rank() < active {
        block.reduce(1, |a, b| a + b);
    }
}
