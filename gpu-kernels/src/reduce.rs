//! Reductions, in one launch: each block leaves a partial result, and the last to finish combines
//! them in the order of the blocks.

use core::sync::atomic::Ordering::{AcqRel, Relaxed};

use cuda_std::atomic::mid::{atomic_fetch_add_u64_device, atomic_store_64_device};
use cuda_std::collective::{Block, Element, Group};
use cuda_std::{thread, unroll};

use crate::input::for_each_run;
use crate::order::{Order, Word};
use crate::tuning::REDUCE;

/// The partial results start at a multiple of any alignment that an allocation has.
const HEADER: usize = 32;

/// The words of scratch memory for `blocks` partial results of `size` bytes.
pub const fn words(blocks: usize, size: usize) -> usize {
    HEADER + (blocks * size).div_ceil(8)
}

/// Combines the `partial` result of each thread of the grid, and gives the whole to one of them.
///
/// # Safety
///
/// `scratch` has [`words`] words for the grid, and nothing else uses them. The first is zero, as it
/// is again afterwards.
#[inline(always)]
unsafe fn finish<T: Element, const THREADS: usize>(
    block: Block<THREADS>,
    partial: T,
    scratch: *mut u64,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> Option<T> {
    const { assert!(align_of::<T>() <= 8 * HEADER) };
    let partials = scratch.wrapping_add(HEADER).cast::<T>();
    let blocks = thread::grid_dim_x() as usize;
    let partial = block.reduce(partial, &op);
    // SAFETY: the caller's promise. Each block writes its own partial result, and releases it.
    let is_last = block.rank() == 0
        && unsafe {
            partials.add(thread::block_idx_x() as usize).write(partial);
            atomic_fetch_add_u64_device(scratch, AcqRel, 1) + 1 == blocks as u64
        };
    if thread::sync_threads_or(is_last.into()) == 0 {
        return None;
    }
    let share = blocks.div_ceil(THREADS);
    let mut sum = identity;
    for index in block.rank() * share..blocks.min((block.rank() + 1) * share) {
        unroll!(4);
        // SAFETY: this block has acquired every other's result.
        sum = op(sum, unsafe { partials.add(index).read() });
    }
    let sum = block.reduce(sum, op);
    is_last.then(|| {
        // SAFETY: every block has counted itself.
        unsafe { atomic_store_64_device(scratch, Relaxed, 0) };
        sum
    })
}

/// Reduces `input` from left to right, so that `op` need not commute.
///
/// # Safety
///
/// `scratch` has [`words`] words for the grid, and nothing else uses them. The first is zero.
#[inline(always)]
pub unsafe fn ordered<T: Element, const THREADS: usize, const ITEMS: usize>(
    input: &[T],
    scratch: *mut u64,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> Option<T> {
    let block = Block::<THREADS>::exactly();
    let warp = block.warp();
    // Each warp takes one stretch of the input, and so needs no other until the end.
    let warps = thread::grid_dim_x() as usize * (THREADS / 32);
    let own = thread::block_idx_x() as usize * (THREADS / 32) + block.rank() / 32;
    let stretch = input.len().div_ceil(32 * ITEMS).div_ceil(warps) * 32 * ITEMS;
    let mut sum = identity;
    let mut start = own * stretch;
    while start < input.len().min((own + 1) * stretch) {
        unroll!(1);
        let items: [T; ITEMS] = warp.load(&input[start..], identity);
        sum = op(sum, warp.reduce(fold(&items, &op), &op));
        start += 32 * ITEMS;
    }
    let partial = if warp.rank() == 0 { sum } else { identity };
    // SAFETY: the caller's promise.
    unsafe { finish(block, partial, scratch, identity, op) }
}

/// Combines at least one item.
#[inline(always)]
pub(crate) fn fold<T: Copy>(items: &[T], op: impl Fn(T, T) -> T) -> T {
    let mut sum = items[0];
    for item in &items[1..] {
        unroll!();
        sum = op(sum, *item);
    }
    sum
}

/// Reduces `input` in the order that is fastest to read, which is the same in every run.
///
/// # Safety
///
/// As for [`ordered`].
#[inline(always)]
pub unsafe fn commutative<T: Element, const THREADS: usize, const PACKETS: usize>(
    input: &[T],
    scratch: *mut u64,
    map: impl Fn(T) -> T,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> Option<T> {
    let block = Block::<THREADS>::exactly();
    let mut sum = identity;
    for_each_run::<T, THREADS, PACKETS>(block, input, |run, _| {
        let of_run = run.iter().fold(identity, |sum, x| op(sum, map(*x)));
        sum = op(sum, of_run);
    });
    // SAFETY: the caller's promise.
    unsafe { finish(block, sum, scratch, identity, op) }
}

/// The first index of the element with the greatest key.
///
/// # Safety
///
/// As for [`ordered`], with results of 16 bytes.
#[inline(always)]
pub unsafe fn position<W: Word + Into<u64>>(
    input: &[W],
    order: Order<W>,
    scratch: *mut u64,
) -> Option<u64> {
    let block = Block::<{ REDUCE.threads }>::exactly();
    // If no key is above zero, the first element is the answer.
    let (mut best, mut start) = (W::ZERO, 0);
    for_each_run::<W, { REDUCE.threads }, { REDUCE.items }>(block, input, |run, index| {
        let greatest = run.iter().fold(W::ZERO, |most, x| most.max(order.key(*x)));
        if greatest > best {
            (best, start) = (greatest, index);
        }
    });
    // Only the run was noted, which takes a fraction of the instructions.
    let better = |a: [u64; 2], b: [u64; 2]| match a[0] > b[0] || a[0] == b[0] && a[1] < b[1] {
        true => a,
        false => b,
    };
    let own = [best.into(), start as u64];
    // SAFETY: the caller's promise.
    let [best, start] = unsafe { finish(block, own, scratch, [0, 0], better) }?;
    let mut index = start as usize;
    while order.key(input[index]).into() != best {
        unroll!(1);
        index += 1;
    }
    Some(index as u64)
}

#[cfg(feature = "reduce")]
mod kernels {
    use cuda_std::kernel;

    use super::*;

    macro_rules! kernels {
        ($($name:ident($input:ident: $ty:ty $(, $order:ident)?) -> $result:ty = |$scratch:ident| $body:expr;)*) => {$(
            /// # Safety
            ///
            /// As for [`ordered`], and `result` has room.
            #[kernel(max_threads = REDUCE.threads)]
            unsafe fn $name($input: &[$ty], $($order: Order<$ty>,)? result: *mut $result, $scratch: *mut u64) {
                // SAFETY: the host gives the scratch memory, and room for the result.
                unsafe {
                    if let Some(value) = $body {
                        result.write(value);
                    }
                }
            }
        )*};
    }

    /// # Safety
    ///
    /// As for [`commutative`].
    #[inline(always)]
    unsafe fn sum<T: Element>(
        input: &[T],
        scratch: *mut u64,
        zero: T,
        add: impl Fn(T, T) -> T,
    ) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe {
            commutative::<T, { REDUCE.threads }, { REDUCE.items }>(input, scratch, |x| x, zero, add)
        }
    }

    /// # Safety
    ///
    /// As for [`commutative`].
    #[inline(always)]
    unsafe fn greatest<W: Word>(input: &[W], order: Order<W>, scratch: *mut u64) -> Option<W> {
        let key = |x| order.key(x);
        // SAFETY: the caller's promise.
        unsafe {
            commutative::<W, { REDUCE.threads }, { REDUCE.items }>(
                input,
                scratch,
                key,
                W::ZERO,
                W::max,
            )
        }
        .map(|key| order.bits(key))
    }

    kernels! {
        sum_u32(input: u32) -> u32 = |scratch| sum(input, scratch, 0, u32::wrapping_add);
        sum_u64(input: u64) -> u64 = |scratch| sum(input, scratch, 0, u64::wrapping_add);
        sum_f32(input: f32) -> f32 = |scratch| sum(input, scratch, -0.0, |a, b| a + b);
        sum_f64(input: f64) -> f64 = |scratch| sum(input, scratch, -0.0, |a, b| a + b);
        greatest_u32(input: u32, order) -> u32 = |scratch| greatest(input, order, scratch);
        greatest_u64(input: u64, order) -> u64 = |scratch| greatest(input, order, scratch);
        position_u32(input: u32, order) -> u64 = |scratch| position(input, order, scratch);
        position_u64(input: u64, order) -> u64 = |scratch| position(input, order, scratch);
    }
}
