//! A kernel that says which architecture it was built for.

#![cfg(target_os = "cuda")]

use cuda_std::cfg::ComputeCapability;
use cuda_std::kernel;
use cuda_std::warp::{WarpReductionOp, lane_id, warp_reduce};

/// In one warp, writes `CUDA_ARCH`, whether the target is `sm_90a`, whether it is in the family of
/// `sm_100f`, whether it is 8.0 or later, and the sum of the lanes, which each computes its own way.
///
/// # Safety
///
/// `out` is writable.
#[kernel]
pub unsafe fn architecture(out: *mut [u32; 5]) {
    // SAFETY: the whole warp is here.
    let sum = unsafe { warp_reduce(u32::MAX, lane_id(), WarpReductionOp::Add) };
    let facts = [
        option_env!("CUDA_ARCH").map_or(0, |text| text.parse().unwrap_or(0)),
        cfg!(target_feature = "compute_90a").into(),
        cfg!(target_feature = "compute_100f").into(),
        (ComputeCapability::from_cuda_arch_env() == ComputeCapability::Compute80).into(),
        sum,
    ];
    if lane_id() == 0 {
        // SAFETY: the caller's promise.
        unsafe { *out = facts };
    }
}
