//! The parts of the interface that few programs use.

use cuda_std::cfg::ComputeCapability;
use cuda_std::*;

#[derive(Clone, Copy)]
#[repr(C)]
pub union Word {
    pub bytes: [u8; 6],
    pub low: u32,
}

#[cfg(not(target_os = "cuda"))]
unsafe impl cust::memory::DeviceCopy for Word {}

pub struct Lane;

impl Lane {
    #[gpu_only]
    pub extern "C" fn by_hand(&self) -> u32 {
        let lane: u32;
        unsafe { core::arch::asm!("mov.u32 {}, %laneid;", out(reg32) lane) };
        lane
    }
}

#[address_space(local)]
static PRIMES: [u32; 4] = [2, 3, 5, 7];

#[gpu_only]
unsafe fn through_the_heap(value: u32) -> u32 {
    use core::alloc::{GlobalAlloc, Layout};

    let allocator: &mem::CUDAAllocator = &mem::GLOBAL_ALLOCATOR;
    unsafe {
        let first = mem::malloc(4).cast::<u32>();
        let second = allocator.alloc(Layout::new::<u32>()).cast::<u32>();
        first.write_volatile(value);
        second.write_volatile(first.read_volatile());
        mem::free(first.cast());
        let value = second.read_volatile();
        allocator.dealloc(second.cast(), Layout::new::<u32>());
        value
    }
}

/// Each of a block's 32 threads writes six facts.
#[kernel]
pub unsafe fn rarities(_pad: u8, word: Word, out: *mut [u32; 6]) {
    let t = thread::thread_idx_x() as usize;
    let (squares, blocks) = (shared_array![u32; 32], shared_array![u32; 16 * 2]);
    unsafe {
        *squares.add(t) = (t * t) as u32;
        *blocks.add(t) = thread::block_idx_x();
        thread::sync_threads();
        *out.add(thread::index() as usize) = [
            *squares.add(31 - t) + 1000 * *blocks.add(t ^ 1),
            word.low + u32::from(word.bytes[5]),
            Lane.by_hand(),
            PRIMES[t % 4],
            through_the_heap(t as u32),
            (ComputeCapability::from_cuda_arch_env() >= ComputeCapability::Compute75).into(),
        ];
    }
}

/// Each of 32 threads gets twice the index of its neighbour, if the arguments are allowed ones.
#[kernel]
pub unsafe fn misuse(load: u32, store: u32, width: u32, event: u32, out: *mut f32) {
    use core::sync::atomic::Ordering::*;

    let order = |i: u32| [Relaxed, Acquire, Release, AcqRel][i as usize % 4];
    let value = atomic::AtomicF32::new(0.0);
    value.store(thread::thread_idx_x() as f32, order(store));
    value.fetch_add(value.load(order(load)), Relaxed);
    misc::profiler_counter(event);
    let (other, _) = unsafe { warp::warp_shuffle_xor(u32::MAX, value.into_inner(), 1, width) };
    unsafe { *out.add(thread::thread_idx_x() as usize) = other };
}
