//! Atomics at every width and ordering, on global, shared and stack memory.
//!
//! Each thread has its own cell, next to those of others.

use core::hint::black_box;
use core::sync::atomic::Ordering::*;
use core::sync::atomic::*;

use pastey::paste;

const THREADS: usize = 32;

macro_rules! widths {
    ($($ty:ident $atomic:ident),*) => {paste! {
        $(
            #[inline(always)]
            fn [<script_ $ty>](cell: &$atomic, random: &mut crate::Random, out: &mut crate::Record) {
                cell.store(0, Relaxed);
                // Hidden, the orderings stay a loop round a `match`, which has each form once.
                for &order in black_box(&[Relaxed, Release, Acquire, AcqRel, SeqCst][..]) {
                    let [a, b, c, d] = [(); 4].map(|()| random.word() as $ty);
                    if !matches!(order, Acquire | AcqRel) {
                        cell.store(a, order);
                    }
                    see!(out: cell.fetch_add(b, order), cell.fetch_max(c, order), cell.swap(d, order));
                    for &failure in black_box(&[Relaxed, Acquire, SeqCst][..]) {
                        let expected = cell.load(failure) ^ (random.word() & 1) as $ty;
                        let result = cell.compare_exchange(expected, random.word() as $ty, order, failure);
                        see!(out: result.is_ok(), result.unwrap_or_else(|found| found));
                    }
                    if order != Relaxed {
                        fence(order);
                        compiler_fence(order);
                    }
                }
            }
        )*

        cases! {$(
            fn [<orderings_ $ty>]([seed, ..] in Seeds(THREADS), out) {
                let stack = [const { $atomic::new(0) }; 4];
                #[cfg(target_os = "cuda")]
                let (global, shared) = {
                    static GLOBAL: [$atomic; THREADS] = [const { $atomic::new(0) }; THREADS];
                    #[cuda_std::address_space(shared)]
                    static mut SHARED: core::mem::MaybeUninit<[$ty; THREADS]> = core::mem::MaybeUninit::uninit();
                    let t = cuda_std::thread::thread_idx_x() as usize;
                    let shared = unsafe { (&raw mut SHARED).cast::<$ty>().add(t) };
                    unsafe { *shared = 0 };
                    cuda_std::thread::sync_threads();
                    (&GLOBAL[t], unsafe { $atomic::from_ptr(shared) })
                };
                #[cfg(not(target_os = "cuda"))]
                let (global, shared) = (&stack[0], &stack[1]);
                let random = &mut crate::Random(seed);
                [<script_ $ty>](global, random, out);
                [<script_ $ty>](shared, random, out);
                [<script_ $ty>](&stack[seed as usize % 4], random, out);
            }
        )*}
    }};
}

widths!(u8 AtomicU8, i16 AtomicI16, u32 AtomicU32, i64 AtomicI64);
