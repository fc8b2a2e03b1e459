//! Reading another lane's value.

use half::{bf16, f16};
use warpsmith_macros::gpu_only;

#[doc(hidden)]
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum WarpShuffleMode {
    Idx = 0,
    Up = 1,
    Down = 2,
    Xor = 3,
}

/// Rust-CUDA exports this name, and nothing that takes or gives it.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct WarpShuffleResult(());

/// A value that can move between lanes, bit for bit.
pub trait WarpShuffleValue: Sized {
    /// Shuffles `value`, and says whether the source lane was in range.
    ///
    /// # Safety
    ///
    /// As for [`warp_shuffle_idx`].
    unsafe fn shuffle(
        mode: WarpShuffleMode,
        mask: u32,
        value: Self,
        b: u32,
        width: u32,
    ) -> (Self, bool);
}

macro_rules! shuffles {
    ($($name:ident, $mode:ident, $b:ident: $source:literal;)*) => {$(
        #[doc = concat!("The `value` of ", $source, ", within this lane's segment of `width` lanes.")]
        ///
        /// The `bool` says whether that lane was in range. If not, the caller gets its own value.
        ///
        /// # Safety
        ///
        /// `mask` meets the [module's contract](super), and names the source lane.
        ///
        /// # Panics
        ///
        /// If `width` is not a power of two up to 32.
        #[inline(always)]
        pub unsafe fn $name<T: WarpShuffleValue>(mask: u32, value: T, $b: u32, width: u32) -> (T, bool) {
            // SAFETY: the caller's promise.
            unsafe { T::shuffle(WarpShuffleMode::$mode, mask, value, $b, width) }
        }
    )*};
}

shuffles! {
    warp_shuffle_idx, Idx, lane: "lane `lane`";
    warp_shuffle_up, Up, delta: "the lane `delta` below this one";
    warp_shuffle_down, Down, delta: "the lane `delta` above this one";
    warp_shuffle_xor, Xor, lane_mask: "the lane whose number is this one's xor `lane_mask`";
}

impl WarpShuffleValue for u32 {
    #[gpu_only]
    #[inline(always)]
    unsafe fn shuffle(
        mode: WarpShuffleMode,
        mask: u32,
        value: Self,
        b: u32,
        width: u32,
    ) -> (Self, bool) {
        assert!(
            width.is_power_of_two() && width <= 32,
            "a shuffle's width must be a power of two up to 32"
        );
        let (result, in_range): (u32, u32);
        macro_rules! shfl {
            ($mode:literal, $bound:literal) => {
                // SAFETY: the caller's promise.
                unsafe {
                    core::arch::asm!(
                        concat!(
                            "{{ .reg .pred %q; shfl.sync.", $mode,
                            ".b32 {0}|%q, {2}, {3}, {4}, {5}; selp.u32 {1}, 1, 0, %q; }}"
                        ),
                        lateout(reg32) result,
                        lateout(reg32) in_range,
                        in(reg32) value,
                        in(reg32) b,
                        // The lane bits that select a segment, and the last lane that may be read.
                        in(reg32) ((32 - width) << 8) | $bound,
                        in(reg32) mask,
                        options(nomem, nostack),
                    )
                }
            };
        }
        match mode {
            WarpShuffleMode::Idx => shfl!("idx", 31),
            WarpShuffleMode::Up => shfl!("up", 0),
            WarpShuffleMode::Down => shfl!("down", 31),
            WarpShuffleMode::Xor => shfl!("bfly", 31),
        }
        (result, in_range != 0)
    }
}

/// Shuffles a type as its bits, 32 at a time.
macro_rules! shuffle_as_words {
    ($($ty:ty: $bits:ty),*) => {$(
        impl WarpShuffleValue for $ty {
            #[inline(always)]
            unsafe fn shuffle(mode: WarpShuffleMode, mask: u32, value: Self, b: u32, width: u32) -> (Self, bool) {
                let bits = <$bits>::from_ne_bytes(value.to_ne_bytes());
                let (mut result, mut in_range): ($bits, bool) = (0, false);
                for i in 0..<$bits>::BITS.div_ceil(32) {
                    let word;
                    // SAFETY: the caller's promise.
                    (word, in_range) = unsafe { u32::shuffle(mode, mask, (bits >> (32 * i)) as u32, b, width) };
                    result |= (word as $bits) << (32 * i);
                }
                (Self::from_ne_bytes(result.to_ne_bytes()), in_range)
            }
        }
    )*};
}

shuffle_as_words!(
    u8: u8, i8: u8, u16: u16, i16: u16, f16: u16, bf16: u16, i32: u32, f32: u32,
    u64: u64, i64: u64, f64: u64, u128: u128, i128: u128
);
