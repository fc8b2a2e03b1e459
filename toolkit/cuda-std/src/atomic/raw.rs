//! The one operation that all of this crate's atomics are made of.
//!
//! On the GPU it is a marker call, which the builder's `atomic_markers` pass turns into an LLVM
//! atomic with a scope. The numbers here are that pass's too.

use core::sync::atomic::Ordering;

pub(super) const BLOCK: u32 = 0;
pub(super) const DEVICE: u32 = 1;
pub(super) const SYSTEM: u32 = 2;

pub(super) const FENCE: u32 = 0;
pub(super) const LOAD: u32 = 1;
pub(super) const STORE: u32 = 2;
pub(super) const COMPARE_AND_SWAP: u32 = 3;
pub(super) const EXCHANGE: u32 = 4;
pub(super) const ADD: u32 = 5;
pub(super) const AND: u32 = 6;
pub(super) const OR: u32 = 7;
pub(super) const XOR: u32 = 8;
pub(super) const MIN_SIGNED: u32 = 9;
pub(super) const MAX_SIGNED: u32 = 10;
pub(super) const MIN_UNSIGNED: u32 = 11;
pub(super) const MAX_UNSIGNED: u32 = 12;
pub(super) const ADD_FLOAT: u32 = 13;

/// A 32 or 64-bit number.
pub trait Word: Copy {
    const BITS: u32 = 8 * size_of::<Self>() as u32;
    const ADD: u32;
    fn widen(self) -> u64;
    fn narrow(bits: u64) -> Self;
    fn negate(self) -> Self;
}

macro_rules! words {
    ($($ty:ty: $bits:ty, $add:ident, $negate:path;)*) => {$(
        impl Word for $ty {
            const ADD: u32 = $add;
            #[inline(always)]
            fn widen(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }
            #[inline(always)]
            fn narrow(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }
            #[inline(always)]
            fn negate(self) -> Self {
                $negate(self)
            }
        }
    )*};
}

words! {
    u32: u32, ADD, u32::wrapping_neg;
    i32: u32, ADD, i32::wrapping_neg;
    u64: u64, ADD, u64::wrapping_neg;
    i64: u64, ADD, i64::wrapping_neg;
    f32: u32, ADD_FLOAT, core::ops::Neg::neg;
    f64: u64, ADD_FLOAT, core::ops::Neg::neg;
}

/// Applies `OP` to `*pointer`, and returns the old value. Only a compare-and-swap reads
/// `expected`.
///
/// # Safety
///
/// Unless `OP` is a fence, `pointer` is valid and aligned, and every access that may run at the
/// same time is atomic, of the same size, and within `SCOPE` of this thread.
#[inline(always)]
pub(super) unsafe fn atomic<T: Word, const OP: u32, const SCOPE: u32>(
    pointer: *mut T,
    order: Ordering,
    value: T,
    expected: T,
) -> T {
    match (OP, order) {
        (FENCE, Ordering::Relaxed) => return value,
        (LOAD, Ordering::Release | Ordering::AcqRel) => {
            panic!("a load cannot have release ordering")
        }
        (STORE, Ordering::Acquire | Ordering::AcqRel) => {
            panic!("a store cannot have acquire ordering")
        }
        _ => {}
    }
    // SAFETY: the caller's promise.
    T::narrow(unsafe {
        apply::<T, OP, SCOPE>(pointer.cast(), order, value.widen(), expected.widen())
    })
}

/// # Safety
///
/// As for [`atomic`].
#[cfg(target_os = "cuda")]
#[inline(always)]
unsafe fn apply<T: Word, const OP: u32, const SCOPE: u32>(
    pointer: *mut u8,
    order: Ordering,
    value: u64,
    expected: u64,
) -> u64 {
    unsafe extern "C" {
        fn __warpsmith_atomic(
            op: u32,
            bits: u32,
            scope: u32,
            order: u32,
            pointer: *mut u8,
            value: u64,
            expected: u64,
        ) -> u64;
    }
    // SAFETY: the caller's promise. The first four arguments are constants, as the builder needs.
    unsafe {
        match order {
            Ordering::Relaxed => {
                __warpsmith_atomic(OP, T::BITS, SCOPE, 0, pointer, value, expected)
            }
            Ordering::Acquire => {
                __warpsmith_atomic(OP, T::BITS, SCOPE, 1, pointer, value, expected)
            }
            Ordering::Release => {
                __warpsmith_atomic(OP, T::BITS, SCOPE, 2, pointer, value, expected)
            }
            Ordering::AcqRel => __warpsmith_atomic(OP, T::BITS, SCOPE, 3, pointer, value, expected),
            _ => __warpsmith_atomic(OP, T::BITS, SCOPE, 4, pointer, value, expected),
        }
    }
}

/// The host has one scope, and here one ordering: the strongest.
///
/// # Safety
///
/// As for [`atomic`].
#[cfg(not(target_os = "cuda"))]
unsafe fn apply<T: Word, const OP: u32, const SCOPE: u32>(
    pointer: *mut u8,
    _: Ordering,
    value: u64,
    expected: u64,
) -> u64 {
    use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst, fence};

    if OP == FENCE {
        fence(SeqCst);
        return 0;
    }
    let signed = |bits: u64| (bits << (64 - T::BITS)) as i64;
    let update = |old: u64| match OP {
        LOAD => None,
        COMPARE_AND_SWAP => (old == expected).then_some(value),
        ADD => Some(old.wrapping_add(value)),
        AND => Some(old & value),
        OR => Some(old | value),
        XOR => Some(old ^ value),
        MIN_SIGNED => (signed(value) < signed(old)).then_some(value),
        MAX_SIGNED => (signed(value) > signed(old)).then_some(value),
        MIN_UNSIGNED => Some(old.min(value)),
        MAX_UNSIGNED => Some(old.max(value)),
        ADD_FLOAT if T::BITS == 32 => Some((f32::narrow(old) + f32::narrow(value)).widen()),
        ADD_FLOAT => Some((f64::narrow(old) + f64::narrow(value)).widen()),
        _ => Some(value),
    };
    if T::BITS == 32 {
        // SAFETY: the caller's promise.
        let cell = unsafe { AtomicU32::from_ptr(pointer.cast()) };
        let (Ok(old) | Err(old)) =
            cell.try_update(SeqCst, SeqCst, |old| update(old.into()).map(u32::narrow));
        old.into()
    } else {
        // SAFETY: the caller's promise.
        let cell = unsafe { AtomicU64::from_ptr(pointer.cast()) };
        let (Ok(old) | Err(old)) = cell.try_update(SeqCst, SeqCst, update);
        old
    }
}
