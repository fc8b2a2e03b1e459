//! Barriers and fences. Blocks have [`BLOCK`] threads, and each writes one element of `out`.

use core::hint::spin_loop;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering::*, fence};

use cuda_std::thread::{self, sync_threads};
use cuda_std::{address_space, gpu_only, kernel};
use warpsmith_test_dependency::swap_with_neighbour;

/// Two warps and part of a third.
pub const BLOCK: usize = 70;

/// A shared array of the caller's own, as a pointer to its first word.
macro_rules! shared_words {
    () => {{
        #[address_space(shared)]
        static mut WORDS: MaybeUninit<[u32; BLOCK]> = MaybeUninit::uninit();
        (&raw mut WORDS).cast::<u32>()
    }};
}

/// Writes what the three reducing barriers make of each thread's `flags` element.
#[kernel]
pub unsafe fn reducing_barriers(flags: &[u32], out: *mut [u32; 3]) {
    let i = thread::index_1d() as usize;
    let count = thread::sync_threads_count(flags[i]);
    let all = thread::sync_threads_and(flags[i]);
    let any = thread::sync_threads_or(flags[i]);
    unsafe { *out.add(i) = [count, all, any] };
}

/// The shape that jump threading turns into a barrier in each of two divergent branches.
macro_rules! if_barrier_if {
    ($chosen:expr, $slots:expr, $value:expr, $barrier:expr) => {{
        let (t, slots, mut value) = (thread::thread_idx_x() as usize, $slots, $value);
        let chosen = $chosen;
        if chosen {
            unsafe { *slots.add(t) = value };
        }
        $barrier;
        if chosen {
            value = unsafe { *slots.add(t ^ 1) };
        }
        value
    }};
}

unsafe fn swap_any<T: Copy>(chosen: bool, slots: *mut T, value: T) -> T {
    if_barrier_if!(chosen, slots, value, sync_threads())
}

#[gpu_only]
unsafe fn swap_in_asm(chosen: bool, slots: *mut u32, value: u32) -> u32 {
    if_barrier_if!(chosen, slots, value, unsafe {
        core::arch::asm!("bar.sync 0;")
    })
}

macro_rules! swaps {
    ($($name:ident: $swap:expr;)*) => {$(
        /// Swaps the values of each pair of threads that is `chosen`.
        #[kernel]
        pub unsafe fn $name(chosen: &[bool], values: &[u32], out: *mut u32) {
            let i = thread::index_1d() as usize;
            #[allow(unused_unsafe)]
            unsafe { *out.add(i) = ($swap)(chosen[i / 2], shared_words!(), values[i]) };
        }
    )*};
}

swaps! {
    swap_plain: |chosen, slots: *mut u32, value| {
        if_barrier_if!(chosen, slots, value, sync_threads())
    };
    swap_counting: |chosen, slots: *mut u32, value| {
        if_barrier_if!(chosen, slots, value, thread::sync_threads_count(1))
    };
    swap_generic: swap_any;
    swap_asm: swap_in_asm;
    swap_dependency: swap_with_neighbour;
}

/// CUDA code is ported like this, although the threads' `&mut`s alias. Were `tile` taken to be
/// unaliased, its loads and stores could move across the barriers.
#[inline(always)]
fn scan(tile: &mut [u32; BLOCK], t: usize) -> u32 {
    let mut distance = 1;
    while distance < BLOCK {
        sync_threads();
        let below = if t >= distance { tile[t - distance] } else { 0 };
        sync_threads();
        tile[t] = tile[t].wrapping_add(below);
        distance *= 2;
    }
    // The optimiser would like to reuse this thread's last store for the last load.
    let own = tile[t];
    sync_threads();
    tile[BLOCK - 1 - t] = own;
    sync_threads();
    tile[t]
}

#[inline(never)]
fn scan_in_a_call(tile: &mut [u32; BLOCK], t: usize) -> u32 {
    scan(tile, t)
}

/// Writes each block's running sums in reverse.
#[kernel]
pub unsafe fn scan_through_reference(in_a_call: bool, values: &[u32], out: *mut u32) {
    let (t, i) = (thread::thread_idx_x() as usize, thread::index_1d() as usize);
    let tile = unsafe { &mut *shared_words!().cast::<[u32; BLOCK]>() };
    tile[t] = values[i];
    let sum = match in_a_call {
        true => scan_in_a_call(tile, t),
        false => scan(tile, t),
    };
    unsafe { *out.add(i) = sum };
}

/// Sums the products of a thread's value with all of `values`, a checked tile at a time.
#[kernel]
pub unsafe fn tiled_products(values: &[u32], out: *mut u32) {
    let (t, i) = (thread::thread_idx_x() as usize, thread::index_1d() as usize);
    let (slots, own) = (shared_words!(), values.get(i).copied().unwrap_or(1));
    let mut sum = 0u32;
    for start in (0..values.len()).step_by(BLOCK) {
        let filled = BLOCK.min(values.len() - start);
        if t < filled {
            unsafe { *slots.add(t) = values[start + t] };
        }
        sync_threads();
        for value in unsafe { core::slice::from_raw_parts(slots, filled) } {
            sum = sum.wrapping_add(value.wrapping_mul(own));
        }
        sync_threads();
    }
    unsafe { *out.add(i) = sum };
}

macro_rules! last_one_sums {
    ($($name:ident: $release:expr, $ticket:expr, $acquire:expr;)*) => {$(
        /// Each thread posts its value in `mail`, and the last to do so writes the sum of all.
        #[kernel]
        pub unsafe fn $name(values: &[u32], mail: *mut u32, posted: &AtomicU32, sum: *mut u32) {
            let i = thread::index_1d() as usize;
            unsafe { *mail.add(i) = values[i] };
            $release;
            if posted.fetch_add(1, $ticket) as usize == values.len() - 1 {
                $acquire;
                let mail = (0..values.len()).map(|i| unsafe { *mail.add(i) });
                unsafe { *sum = mail.fold(0, u32::wrapping_add) };
            }
        }
    )*};
}

last_one_sums! {
    post_block_fence: thread::block_fence(), Relaxed, thread::block_fence();
    post_grid_fence: thread::grid_fence(), Relaxed, thread::grid_fence();
    post_device_fence: thread::device_fence(), Relaxed, thread::device_fence();
    post_system_fence: thread::system_fence(), Relaxed, thread::system_fence();
    post_core_fence: fence(Release), Relaxed, fence(Acquire);
    post_acq_rel: {}, AcqRel, {};
}

/// In one block, the last thread sends `message` through `mail` to the first, which waits for it.
#[kernel]
pub unsafe fn wait_for_message(message: u32, mail: *mut u32, ready: &AtomicU32, out: *mut u32) {
    if thread::first() {
        while ready.load(Acquire) == 0 {
            spin_loop();
            thread::nanosleep(20);
        }
        unsafe { *out = *mail };
    } else if thread::thread_idx_x() as usize == BLOCK - 1 {
        unsafe { *mail = message };
        ready.store(1, Release);
    }
}

/// In each round, every thread of the grid takes the next thread's word and adds one.
#[kernel]
pub unsafe fn rotate_grid(words: *mut u32, rounds: u32) {
    let threads = thread::grid_dim().element_product() * thread::block_dim().element_product();
    let own = thread::index();
    for _ in 0..rounds {
        let word = unsafe { *words.add(((own + 1) % threads) as usize) };
        thread::sync_grid();
        unsafe { *words.add(own as usize) = word.wrapping_add(1) };
        thread::sync_grid();
    }
}
