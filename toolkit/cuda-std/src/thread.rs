//! Where a thread stands in its block and grid, and how threads wait for one another.
//!
//! The optimiser knows the range of each index, so `thread_idx_x() as usize` into an array of
//! 1024 elements needs no bounds check.

use core::sync::atomic::Ordering;

use glam::{UVec2, UVec3};
use warpsmith_macros::gpu_only;

use crate::atomic::mid;

macro_rules! built_ins {
    ($($vector:ident, $register:literal, $what:literal: $($scalar:ident $axis:literal $range:literal),*;)*) => {$(
        $(
            #[doc = concat!($what, " in ", $axis, ": ", $range, ".")]
            #[gpu_only]
            #[inline(always)]
            pub fn $scalar() -> u32 {
                unsafe extern "C" {
                    #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $register, ".", $axis)]
                    safe fn read() -> u32;
                }
                read()
            }
        )*

        #[doc = concat!($what, " on all three axes.")]
        #[inline(always)]
        pub fn $vector() -> UVec3 {
            UVec3::new($($scalar()),*)
        }
    )*};
}

built_ins! {
    thread_idx, "tid", "This thread's index within its block":
        thread_idx_x "x" "below 1024",
        thread_idx_y "y" "below 1024",
        thread_idx_z "z" "below 64";
    block_idx, "ctaid", "This block's index within the grid":
        block_idx_x "x" "below 2³¹ − 1",
        block_idx_y "y" "below 65535",
        block_idx_z "z" "below 65535";
    block_dim, "ntid", "The size of a block":
        block_dim_x "x" "from 1 to 1024",
        block_dim_y "y" "from 1 to 1024",
        block_dim_z "z" "from 1 to 64";
    grid_dim, "nctaid", "The size of the grid, in blocks,":
        grid_dim_x "x" "from 1 to 2³¹ − 1",
        grid_dim_y "y" "from 1 to 65535",
        grid_dim_z "z" "from 1 to 65535";
}

/// This thread's index along the grid's x axis. It wraps beyond 2³² threads.
#[inline(always)]
pub fn index_1d() -> u32 {
    block_idx_x()
        .wrapping_mul(block_dim_x())
        .wrapping_add(thread_idx_x())
}

/// This thread's index along the grid's x and y axes.
#[inline(always)]
pub fn index_2d() -> UVec2 {
    UVec2::new(index_1d(), block_idx_y() * block_dim_y() + thread_idx_y())
}

/// This thread's index along each axis of the grid.
#[inline(always)]
pub fn index_3d() -> UVec3 {
    index_2d().extend(block_idx_z() * block_dim_z() + thread_idx_z())
}

/// This thread's number among all threads of the launch, block by block, with x varying fastest.
/// It wraps beyond 2³² threads.
#[inline(always)]
pub fn index() -> u32 {
    let linear = |at: UVec3, size: UVec3| {
        (at.z * size.y + at.y)
            .wrapping_mul(size.x)
            .wrapping_add(at.x)
    };
    let block = block_dim();
    linear(block_idx(), grid_dim())
        .wrapping_mul(block.element_product())
        .wrapping_add(linear(thread_idx(), block))
}

/// As [`index`], but it never wraps. It is this thread's first element of an [`Out`](crate::Out).
#[inline(always)]
pub fn global_index() -> usize {
    crate::ranks::thread_in_grid().rank
}

/// The number of threads in the launch.
#[inline(always)]
pub fn global_count() -> usize {
    crate::ranks::thread_in_grid().count
}

/// Whether this is thread (0, 0, 0) of block (0, 0, 0).
#[inline(always)]
pub fn first() -> bool {
    (thread_idx() | block_idx()) == UVec3::ZERO
}

/// The number of threads in a warp.
#[inline(always)]
pub const fn warp_size() -> u32 {
    32
}

/// Waits until every thread of the block has arrived, and makes their writes to shared and global
/// memory visible to one another.
///
/// Every thread of the block that has not returned must reach the same call. The compiler cannot
/// check that, and a kernel that breaks the rule can hang or compute nonsense.
#[gpu_only]
#[inline(always)]
pub fn sync_threads() {
    // SAFETY: a barrier touches no memory itself.
    unsafe { core::arch::asm!("bar.sync 0;", options(nostack)) }
}

/// Waits until every thread of the grid has arrived, and makes their writes to global memory
/// visible to one another: `this_grid().sync()`.
///
/// Every thread of the grid must call it the same number of times, and a block's threads must all
/// be at the same call. A kernel that breaks the rule can hang.
///
/// # Panics
///
/// If the launch is not cooperative. Only then are all blocks sure to be running together.
#[gpu_only]
#[inline(always)]
#[track_caller]
pub fn sync_grid() {
    /// Each barrier adds exactly this to the counter, which so needs no reset between uses.
    const PHASE: u32 = 1 << 31;

    let workspace = grid_workspace();
    assert!(
        !workspace.is_null(),
        "`sync_grid` needs a cooperative launch"
    );
    sync_threads();
    if thread_idx() == UVec3::ZERO {
        // The other blocks add 1 each, so the top bit changes only when the last has arrived.
        let share = match block_idx() == UVec3::ZERO {
            true => PHASE - (grid_dim().element_product() - 1),
            false => 1,
        };
        // SAFETY: the workspace's second word is this launch's counter, used only atomically.
        unsafe {
            let counter = workspace.add(1);
            let before = mid::atomic_fetch_add_u32_device(counter, Ordering::Release, share);
            while (mid::atomic_load_32_device(counter, Ordering::Acquire) ^ before) < PHASE {}
        }
    }
    sync_threads();
}

/// The words that the driver gives each cooperative launch, or null in any other.
#[cfg(target_os = "cuda")]
#[inline(always)]
fn grid_workspace() -> *mut u32 {
    let (high, low): (u32, u32);
    // SAFETY: reading a special register has no effect.
    unsafe {
        core::arch::asm!(
            "mov.u32 {}, %envreg1; mov.u32 {}, %envreg2;",
            out(reg32) high,
            out(reg32) low,
            options(pure, nomem, nostack),
        );
    }
    core::ptr::with_exposed_provenance_mut((high as usize) << 32 | low as usize)
}

macro_rules! reducing_barriers {
    ($($(#[$doc:meta])* $name:ident: $instruction:literal;)*) => {$(
        $(#[$doc])*
        #[gpu_only]
        #[inline(always)]
        pub fn $name(predicate: u32) -> u32 {
            let result: u32;
            // SAFETY: a barrier touches no memory itself.
            unsafe {
                core::arch::asm!(
                    concat!("{{ .reg .pred %q; setp.ne.u32 %q, {1}, 0; ", $instruction, " }}"),
                    lateout(reg32) result,
                    in(reg32) predicate,
                    options(nostack),
                );
            }
            result
        }
    )*};
}

reducing_barriers! {
    /// [`sync_threads`], and returns how many threads passed a non-zero `predicate`.
    sync_threads_count: "bar.red.popc.u32 {0}, 0, %q;";
    /// [`sync_threads`], and returns 1 if every thread passed a non-zero `predicate`, or else 0.
    sync_threads_and: "bar.red.and.pred %q, 0, %q; selp.u32 {0}, 1, 0, %q;";
    /// [`sync_threads`], and returns 1 if any thread passed a non-zero `predicate`, or else 0.
    sync_threads_or: "bar.red.or.pred %q, 0, %q; selp.u32 {0}, 1, 0, %q;";
}

/// Orders this thread's memory accesses as its block sees them: `__threadfence_block`.
#[inline(always)]
pub fn block_fence() {
    mid::block_thread_fence(Ordering::SeqCst);
}

/// Orders this thread's memory accesses as the grid sees them. The same as [`device_fence`].
#[inline(always)]
pub fn grid_fence() {
    device_fence();
}

/// Orders this thread's memory accesses as the whole device sees them: `__threadfence`.
#[inline(always)]
pub fn device_fence() {
    mid::device_thread_fence(Ordering::SeqCst);
}

/// Orders this thread's memory accesses as the host and every device see them:
/// `__threadfence_system`.
#[inline(always)]
pub fn system_fence() {
    mid::system_thread_fence(Ordering::SeqCst);
}

/// Suspends this thread for between zero and twice `nanos` nanoseconds, and at most a millisecond.
#[gpu_only]
#[inline(always)]
pub fn nanosleep(nanos: u32) {
    // SAFETY: sleeping touches no memory.
    unsafe { core::arch::asm!("nanosleep.u32 {};", in(reg32) nanos, options(nomem, nostack)) }
}
