//! Reading a whole array at the speed of the memory.

use core::mem::MaybeUninit;

use cuda_std::collective::{Block, Group};
use cuda_std::{mem, thread, unroll};

/// Elements that are loaded with one instruction.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Packet([MaybeUninit<u32>; 4]);

/// Gives every element of `input` to one thread of the grid, as runs of at most 16 bytes with the
/// index of their first. A thread's runs come in ascending order.
#[inline(always)]
pub fn for_each_run<T: Copy, const THREADS: usize, const PACKETS: usize>(
    block: Block<THREADS>,
    input: &[T],
    mut visit: impl FnMut(&[T], usize),
) {
    const { assert!(16 % size_of::<T>() == 0 && align_of::<T>() == size_of::<T>()) };
    let per_packet = 16 / size_of::<T>();
    let per_tile = THREADS * PACKETS * per_packet;
    let (first, blocks) = (
        thread::block_idx_x() as usize,
        thread::grid_dim_x() as usize,
    );

    let head = (input.as_ptr().addr().wrapping_neg() % 16 / size_of::<T>()).min(input.len());
    let tiles = (input.len() - head) / per_tile;
    let rank = first * THREADS + block.rank();
    if rank < head {
        visit(&input[rank..][..1], rank);
    }
    let mut tile = first;
    while tile < tiles {
        unroll!(1);
        let start = head + tile * per_tile;
        // SAFETY: a whole tile follows `start`, which is aligned, and any bytes are a packet.
        let packets: &[Packet] = unsafe {
            core::slice::from_raw_parts(input.as_ptr().add(start).cast(), THREADS * PACKETS)
        };
        let packets: [_; PACKETS] = block.load_striped(packets, Packet([MaybeUninit::uninit(); 4]));
        for (i, packet) in packets.iter().enumerate() {
            unroll!();
            // SAFETY: the packet is a copy of this many elements.
            let run = unsafe { core::slice::from_raw_parts(packet.0.as_ptr().cast(), per_packet) };
            visit(run, start + (i * THREADS + block.rank()) * per_packet);
        }
        tile += blocks;
    }
    let mut index = head + tiles * per_tile + rank;
    while let Some(element) = input.get(index) {
        unroll!(1);
        visit(core::slice::from_ref(element), index);
        index += blocks * THREADS;
    }
}

/// Asks for the part of `input` that lies `distance` bytes beyond this block's `len` elements.
///
/// A block that computes has no loads in flight. With this the memory stays busy meanwhile, and a
/// later block's loads hit the cache.
#[inline(always)]
pub fn prefetch_ahead<T>(block: impl Group, input: &[T], len: usize, distance: usize) {
    let per_line = 128 / size_of::<T>();
    let start = thread::block_idx_x() as usize * len + distance / size_of::<T>();
    let mut offset = block.rank() * per_line;
    while offset < len {
        unroll!(1);
        if let Some(element) = input.get(start + offset) {
            mem::prefetch(element);
        }
        offset += block.size() * per_line;
    }
}

/// `input` as elements that a load may leave unset.
#[inline(always)]
pub fn maybe<T>(input: &[T]) -> &[MaybeUninit<T>] {
    // SAFETY: the layout is the same, and nothing can be written through the result.
    unsafe { core::slice::from_raw_parts(input.as_ptr().cast(), input.len()) }
}

/// What follows the first `count` elements, if any does.
#[inline(always)]
pub fn skip<T>(slice: &[T], count: usize) -> &[T] {
    &slice[count.min(slice.len())..]
}
