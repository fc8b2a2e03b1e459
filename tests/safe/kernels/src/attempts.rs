//! Attempts to race in safe code that do compile.

use core::mem;

use cuda_std::collective::{Block, Group, Warp};
use cuda_std::prelude::Box;
use cuda_std::view::{Blocked, PerPixel, Striped};
use cuda_std::{Out, Shared, kernel, thread};

type Tile<'a> = Shared<'a, [u32; 64]>;

fn rank() -> usize {
    Block::current().rank()
}

fn count(out: Out<u32>) {
    out.grid_stride().for_each(|(_, out)| *out += 1);
}

/// Threads choose between two outputs, and between two ways of going over them.
#[kernel]
pub fn choose_outputs<'a>(mut a: Out<'a, u32>, mut b: Out<'a, u32>) {
    if rank() % 2 == 1 {
        mem::swap(&mut a, &mut b);
    }
    if let Some((_, first)) = a.reborrow().own() {
        *first += 1;
    }
    a.grid_stride().skip(1).for_each(|(_, out)| *out += 1);
    count(b);
}

/// Threads store to different outputs in one collective, and then each to the other.
#[kernel]
pub fn choose_runs<'a>(mut a: Out<'a, u32, Blocked<2>>, mut b: Out<'a, u32, Blocked<2>>) {
    if rank() % 2 == 1 {
        mem::swap(&mut a, &mut b);
    }
    for out in [a, b] {
        out.own().unwrap().1.store(Block::current(), [1; 2]);
    }
}

/// The whole warps take their block to end with them, so that their stripes would cross the rest's.
#[kernel]
pub fn shrink_block(out: Out<u32, Striped<2>>) {
    let block = match rank() {
        ..32 => Block::current().of_whole_warps(),
        _ => Block::current(),
    };
    out.own().unwrap().1.store(block, [rank() as u32; 2]);
}

/// A kernel for one axis and one block size.
#[kernel(block = 32)]
pub fn narrow(out: Out<u32>) {
    count(out);
}

/// Calls that kernel under a launch that it would refuse.
#[kernel]
pub fn call_narrow(out: Out<u32>, _other: Out<u32, PerPixel>) {
    narrow(out);
}

/// Writes `seed` plus each slot's index, and reads the opposite slot.
#[inline(never)]
fn round(tile: &mut Tile, seed: u32) -> u32 {
    let written = tile.write(|mut slots| slots.fill(|i| seed + i as u32));
    written.sync()[63 - rank()]
}

/// Threads reach a tile's barrier at different places, by recursion and in different arms, and
/// some forget a write's barrier. Each writes the sum of three rounds.
#[kernel(block = 64)]
pub fn different_places(out: Out<u32>, #[shared] mut tile: Tile) {
    fn deep(tile: &mut Tile, depth: usize) -> u32 {
        match depth {
            0 => round(tile, 100),
            _ => core::hint::black_box(deep(tile, depth - 1)),
        }
    }
    let mut sum = deep(&mut tile, rank() % 3);
    if rank().is_multiple_of(2) {
        #[expect(clippy::forget_non_drop, reason = "it is the attempt")]
        mem::forget(tile.write(|mut slots| slots.set(0)));
        sum += round(&mut tile, 200);
    } else {
        sum += tile
            .write(|mut slots| slots.set(200 + rank() as u32))
            .sync()[63 - rank()];
    }
    sum += round(&mut tile, 300);
    *out.own().unwrap().1 = sum;
}

/// One warp takes two tiles in the other order, so that it would write what the other reads.
#[kernel(block = 64)]
pub fn swap_tiles<'a>(out: Out<u32>, #[shared] mut a: Tile<'a>, #[shared] mut b: Tile<'a>) {
    if rank() < 32 {
        mem::swap(&mut a, &mut b);
    }
    *out.own().unwrap().1 = round(&mut a, 0) + round(&mut b, 0);
}

/// The same with every other lane, which a card would not hold up.
#[kernel(block = 64)]
pub fn swap_in_warp<'a>(out: Out<u32>, #[shared] mut a: Tile<'a>, #[shared] mut b: Tile<'a>) {
    if rank() % 2 == 1 {
        mem::swap(&mut a, &mut b);
    }
    *out.own().unwrap().1 = round(&mut a, 0) + round(&mut b, 0);
}

/// Half the threads write what the others read, and return without the barrier.
#[kernel(block = 64)]
pub fn write_and_leave(out: Out<u32>, #[shared] mut tile: Tile) {
    let written = tile.write(|mut slots| slots.set(1));
    if rank() < 32 {
        *out.own().unwrap().1 = written.sync()[63 - rank()];
    }
}

/// Lanes read what another put on the heap, with only a shuffle between.
#[kernel(block = 64)]
pub fn shuffle_a_box(out: Out<u32>) {
    let own: &'static u32 = Box::leak(Box::new(rank() as u32));
    *out.own().unwrap().1 = *Warp::current().broadcast(own, 0);
}

/// One warp passes a plain barrier in place of the tile's, and then writes while the other reads.
#[kernel(block = 64)]
pub fn other_barrier(out: Out<u32>, #[shared] mut tile: Tile) {
    if rank() < 32 {
        thread::sync_threads();
    }
    *out.own().unwrap().1 = round(&mut tile, 0);
}

/// Half the threads return without writing what the others read.
#[kernel(block = 64)]
pub fn leave_early(out: Out<u32>, #[shared] mut tile: Tile) {
    if rank() < 32 {
        *out.own().unwrap().1 = (0..round(&mut tile, 0)).fold(1, |x, i| x ^ (x + i));
    }
}

/// Warps make different collectives, whose barriers then stand in for one another.
#[kernel(block = 64)]
pub fn different_collectives(out: Out<u32>) {
    let block = Block::<64>::exactly();
    *out.own().unwrap().1 = match rank() {
        ..32 => block.reduce(1, |a, b| a + b),
        _ => block.broadcast(1, 40),
    };
}

/// An operator makes a collective of its own, on the memory that the outer one is reading.
#[kernel(block = 64)]
pub fn nested_collectives(out: Out<u32>) {
    let block = Block::<64>::exactly();
    // Only the warps' totals are as large as 32, and every thread combines those.
    let nesting = |a: u32, b: u32| match a {
        ..32 => a + b,
        _ => a + b + block.reduce(1, |a: u32, b| a + b),
    };
    *out.own().unwrap().1 = block.reduce(1, nesting);
}

#[cfg(not(target_os = "cuda"))]
type Counter = core::sync::atomic::AtomicU32;
#[cfg(target_os = "cuda")]
type Counter = core::cell::Cell<u32>;

/// Shows the launcher an atomic, and gives the GPU a cell.
#[kernel]
pub fn two_faced_cell(_counter: &Counter) {}

#[cfg(not(target_os = "cuda"))]
type Byte = core::num::Wrapping<u8>;
#[cfg(target_os = "cuda")]
type Byte = bool;

/// Takes any byte from the host, as a `bool`.
#[kernel]
pub fn two_faced_byte(_byte: Byte) {}
