//! The types that the ready-made kernels take, and how they become keys.

use warpsmith_host::{Part, PartMut, Result, SharedType, Slice};
use warpsmith_kernels::order::{Order, Word};

/// `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
pub trait Number: SharedType + PartialOrd + Sealed {}

/// Not exported, so that there is a kernel for every `Number`.
pub trait Sealed: Sized {
    /// The unsigned integer of its size.
    type Bits: Word + Into<u64> + TryFrom<u64>;
    /// The type whose kernels add it.
    type Summed: SharedType;
    /// The names of those kernels: the sum's and the scan's.
    const SUMS: [&str; 2];
    const ZERO: Self;
    const LEAST: Self;
    const GREATEST: Self;
    /// Keys that ascend as the numbers do, and floats as `total_cmp` has them.
    const ORDER: Order<Self::Bits>;

    fn bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
}

macro_rules! numbers {
    ($($ty:ident: $bits:ident, $summed:ident, $fold:expr, $flip:expr, $least:ident..=$greatest:ident;)*) => {$(
        impl Number for $ty {}

        impl Sealed for $ty {
            type Bits = $bits;
            type Summed = $summed;
            const SUMS: [&str; 2] = [concat!("sum_", stringify!($summed)), concat!("scan_", stringify!($summed))];
            const ZERO: Self = 0 as Self;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;
            const ORDER: Order<$bits> = Order { fold: $fold, flip: $flip, offset: 0 };

            fn bits(self) -> $bits {
                $bits::from_ne_bytes(self.to_ne_bytes())
            }

            fn from_bits(bits: $bits) -> Self {
                Self::from_ne_bytes(bits.to_ne_bytes())
            }
        }
    )*};
}

numbers! {
    u32: u32, u32, 0, 0, MIN..=MAX;
    i32: u32, u32, 0, 1 << 31, MIN..=MAX;
    f32: u32, f32, u32::MAX >> 1, 1 << 31, NEG_INFINITY..=INFINITY;
    u64: u64, u64, 0, 0, MIN..=MAX;
    i64: u64, u64, 0, 1 << 63, MIN..=MAX;
    f64: u64, f64, u64::MAX >> 1, 1 << 63, NEG_INFINITY..=INFINITY;
}

/// Which way keys run.
#[derive(Clone, Copy)]
pub enum Direction {
    Ascending,
    Descending,
}

impl Direction {
    pub fn order<T: Number>(self) -> Order<T::Bits> {
        let flip = T::ORDER.flip;
        match self {
            Self::Ascending => T::ORDER,
            Self::Descending => Order {
                flip: !flip,
                ..T::ORDER
            },
        }
    }
}

/// Of two things, the one for `T`'s width: 32 bits or 64.
pub const fn by_width<T, C: Copy>(narrow: C, wide: C) -> C {
    match size_of::<T>() {
        4 => narrow,
        _ => wide,
    }
}

/// The same elements as another type of their size.
///
/// # Safety
///
/// A kernel only moves them, or any bytes are a `U`.
pub unsafe fn view<T, U>(slice: &Slice<T>) -> Result<Part<'_, U>> {
    // SAFETY: the caller's promise.
    unsafe { slice.reinterpret(slice.len()) }
}

/// As [`view`], to be written.
///
/// # Safety
///
/// As for [`view`], and what is written is a valid `T`.
pub unsafe fn view_mut<T, U>(slice: &mut Slice<T>) -> Result<PartMut<'_, U>> {
    let len = slice.len();
    // SAFETY: the caller's promise.
    unsafe { slice.reinterpret_mut(len) }
}

/// Numbers as their bits.
pub fn bits<T: Number>(slice: &Slice<T>) -> Result<Part<'_, T::Bits>> {
    // SAFETY: any bytes are an integer.
    unsafe { view(slice) }
}

/// As [`bits`], to be written.
pub fn bits_mut<T: Number>(slice: &mut Slice<T>) -> Result<PartMut<'_, T::Bits>> {
    // SAFETY: any bytes are a number of either type.
    unsafe { view_mut(slice) }
}
