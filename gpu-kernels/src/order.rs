//! Numbers as unsigned keys, so that one kernel serves every type of a width.

use core::ops::{BitAnd, BitXor, Not, Shl, Shr};

use warpsmith_types::SharedType;

/// `u32` or `u64`.
pub trait Word:
    SharedType
    + Ord
    + From<u8>
    + BitAnd<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// Its size.
    const BYTES: u32 = size_of::<Self>() as u32;
    /// No bit set.
    const ZERO: Self;
    /// The top bit, copied to every place.
    fn signs(self) -> Self;
    /// The sum, which wraps.
    fn plus(self, other: Self) -> Self;
    /// The difference, which wraps.
    fn minus(self, other: Self) -> Self;
    /// Rotated right by `bytes`.
    fn rotated(self, bytes: u32) -> Self;
    /// The byte that starts at bit `shift`.
    fn digit(self, shift: u32) -> u32;
}

macro_rules! words {
    ($($ty:ty: $signed:ty),*) => {$(
        impl Word for $ty {
            const ZERO: Self = 0;
            #[inline(always)]
            fn signs(self) -> Self {
                (self as $signed >> (Self::BITS - 1)) as Self
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn rotated(self, bytes: u32) -> Self {
                self.rotate_right(8 * bytes)
            }
            #[inline(always)]
            fn digit(self, shift: u32) -> u32 {
                (self.wrapping_shr(shift) as u8).into()
            }
        }
    )*};
}

words!(u32: i32, u64: i64);

/// A one-to-one map from the bits of a number to a key.
#[derive(Clone, Copy, Debug, SharedType)]
#[repr(C)]
pub struct Order<W: Word> {
    /// The bits to invert if the top one is set: the rest of a float, and none of an integer.
    pub fold: W,
    /// The bits to invert next: the top one of a signed type, and all others for a reversed order.
    pub flip: W,
    /// What to add last, which rotates the order.
    pub offset: W,
}

impl<W: Word> Order<W> {
    /// The first step alone, which is its own inverse.
    #[inline(always)]
    pub fn folded(self, bits: W) -> W {
        bits ^ (bits.signs() & self.fold)
    }

    /// The key of a number.
    #[inline(always)]
    pub fn key(self, bits: W) -> W {
        (self.folded(bits) ^ self.flip).plus(self.offset)
    }

    /// The number with this key.
    #[inline(always)]
    pub fn bits(self, key: W) -> W {
        self.folded(key.minus(self.offset) ^ self.flip)
    }
}
