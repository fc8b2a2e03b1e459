//! The shared arrays of Rust-CUDA's `cuda_std` 0.2.

/// A `*mut T` to `N` uninitialised elements of shared memory: `shared_array![T; N]`.
///
/// Each place where it is written has one array per block, however often that place is reached.
/// New code declares a static, as [`shared`](crate::shared) shows.
///
/// ```
/// let tile: *mut f32 = cuda_std::shared_array![f32; 64];
/// assert_ne!(tile, cuda_std::shared_array![f32; 64]);
/// ```
#[macro_export]
macro_rules! shared_array {
    ($ty:ty; $len:expr) => {{
        #[$crate::address_space(shared)]
        static mut __SHARED_ARRAY: ::core::mem::MaybeUninit<[$ty; $len]> =
            ::core::mem::MaybeUninit::uninit();
        (&raw mut __SHARED_ARRAY).cast::<$ty>()
    }};
}
