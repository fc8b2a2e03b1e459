//! Holds `cuda_std` to Rust-CUDA's signatures, on the host and on the GPU. Nothing here runs.

#![allow(dead_code, unused_imports, clippy::type_complexity)]

use core::fmt::Debug;
use core::hash::Hash;
use core::sync::atomic::Ordering;

use cuda_std::atomic::{mid::*, *};
use cuda_std::glam::{UVec2, UVec3};
use cuda_std::prelude::{Box, Rc, String, ToOwned, ToString, Vec, format};
use cuda_std::ptr::*;
use cuda_std::thread::*;
use cuda_std::warp::*;
use cuda_std::{FloatExt, GpuFloat, bf16, f16, float, half, io, mem, misc, shared};

macro_rules! signatures {
    ($($ty:ty = $($function:expr),*;)*) => {$($(const _: $ty = $function;)*)*};
}

signatures! {
    fn() -> u32 = thread_idx_x, thread_idx_y, thread_idx_z, block_idx_x, block_idx_y, block_idx_z,
        block_dim_x, block_dim_y, block_dim_z, grid_dim_x, grid_dim_y, grid_dim_z, index_1d, index,
        warp_size, lane_id, activemask, mem::dynamic_smem_size, mem::total_smem_size;
    fn() -> UVec2 = index_2d;
    fn() -> UVec3 = thread_idx, block_idx, block_dim, grid_dim, index_3d;
    fn() -> bool = first;
    fn() = sync_threads, grid_fence, device_fence, system_fence, misc::breakpoint;
    fn(u32) -> u32 = sync_threads_count, sync_threads_and, sync_threads_or;
    fn(u32) = nanosleep, misc::profiler_counter;
    fn() -> u64 = misc::clock;
    fn() -> *mut String = shared::dynamic_shared_mem::<String>;

    unsafe fn(u32) = sync_warp;
    unsafe fn(u32, bf16, u32, u32) -> (bf16, bool) =
        warp_shuffle_idx, warp_shuffle_up, warp_shuffle_down, warp_shuffle_xor;
    unsafe fn(WarpShuffleMode, u32, i128, u32, u32) -> (i128, bool) = WarpShuffleValue::shuffle;
    unsafe fn(u32, bool) -> bool = warp_vote_all, warp_vote_any;
    unsafe fn(u32, bool) -> u32 = warp_vote_ballot;
    unsafe fn(u32, f64) -> u32 = warp_match_any, WarpMatchValue::match_any;
    unsafe fn(u32, i64) -> Option<u32> = warp_match_all, WarpMatchValue::match_all;
    unsafe fn(u32, i32, WarpReductionOp) -> i32 = warp_reduce, WarpReduceValue::reduce;
    Option<WarpShuffleResult> = None;

    unsafe fn(*const u8, AddressSpace) -> bool = is_in_address_space;
    unsafe fn(*const u8, AddressSpace) -> *const u8 =
        convert_generic_to_specific_address_space, convert_specific_address_space_to_generic;
    mem::CUDAAllocator = mem::CUDAAllocator;

    BlockAtomicF32 = BlockAtomicF32::new(0.0);
    fn(BlockAtomicF64) -> f64 = BlockAtomicF64::into_inner;
    fn(&AtomicF32, Ordering) -> f32 = AtomicF32::load;
    fn(&SystemAtomicF64, f64, Ordering) = SystemAtomicF64::store;
    fn(&AtomicF64, f64, Ordering) -> f64 = AtomicF64::fetch_add, AtomicF64::fetch_sub,
        AtomicF64::fetch_and, AtomicF64::fetch_or, AtomicF64::fetch_xor;
    fn(Ordering) = block_thread_fence, device_thread_fence, system_thread_fence;
    unsafe fn(*mut u64, Ordering) -> u64 = atomic_load_64_block;
    unsafe fn(*mut u32, Ordering, u32) = atomic_store_32_system;
    unsafe fn(*mut i64, Ordering, i64) -> i64 = atomic_fetch_exch_i64_device;
    unsafe fn(*mut f32, f32, f32, Ordering) -> f32 = atomic_compare_and_swap_f32_device;
}

const _: () = {
    assert!(WarpShuffleMode::Up as u32 == 1 && WarpShuffleMode::Xor as u32 == 3);
    assert!(WarpReductionOp::Min as u32 == 1 && WarpReductionOp::Xor as u32 == 5);
    assert!(size_of::<AtomicF32>() == 4 && align_of::<SystemAtomicF64>() == 8);
    assert!(align_of::<UVec2>() == 8);
};

fn traits() {
    fn plain<T: Debug + Copy + Eq>() {}
    fn hashed<T: Debug + Copy + Eq + Hash>() {}
    fn ordered<T: Debug + Copy + Ord>() {}
    fn shareable<T: Sync>() {}
    plain::<WarpReductionOp>();
    hashed::<AddressSpace>();
    ordered::<cuda_std::cfg::ComputeCapability>();
    shareable::<(AtomicF32, BlockAtomicF64, SystemAtomicF32)>();
}

/// Users' `unsafe` blocks would be warnings if these were safe.
fn unsafety(atomic: &BlockAtomicF32) {
    unsafe { atomic.load(Ordering::Relaxed) };
    unsafe { atomic.fetch_add(1.0, Ordering::Relaxed) };
    unsafe { sync_warp(1) };
    unsafe { warp_shuffle_idx(1, 0u8, 0, 32) };
    unsafe { warp_vote_ballot(1, true) };
    unsafe { warp_match_any(1, 0u32) };
    unsafe { warp_reduce(1, 0u32, WarpReductionOp::Add) };
}

/// The trait is open to users' types.
struct Wrapped(u32);

impl WarpShuffleValue for Wrapped {
    unsafe fn shuffle(
        mode: WarpShuffleMode,
        mask: u32,
        value: Self,
        b: u32,
        width: u32,
    ) -> (Self, bool) {
        let (value, in_range) = unsafe { u32::shuffle(mode, mask, value.0, b, width) };
        (Self(value), in_range)
    }
}

/// One glob brings every macro, module and crate of the root.
mod glob {
    use cuda_std::*;

    fn names(x: f16, y: half::bf16, at: glam::Vec2) -> impl GpuFloat + FloatExt {
        assert_eq!(x.to_f32(), at.x);
        assert_ne!(y, bf16::ZERO);
        print!("{}", thread::index_1d());
        println!();
        at.y
    }

    #[externally_visible]
    #[unsafe(no_mangle)]
    pub extern "C" fn compat_visible() {}
}
