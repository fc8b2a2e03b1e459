//! One safe atomic type, for every number and scope.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::sync::atomic::Ordering;

use super::raw::{self, Word, atomic};

/// The threads among which an [`Atomic`](super::Atomic) is atomic.
pub mod scope {
    /// One block. Only memory that no other block can reach holds such atomics:
    /// [`Shared`](crate::Shared) and [`AtomicRowPerBlock`](crate::view::AtomicRowPerBlock).
    pub enum Block {}
    /// One device.
    pub enum Device {}
    /// The host and every device.
    pub enum System {}
}

/// One of the types in [`scope`].
pub trait Scope: private::Scope {}

/// What an [`Atomic`] can hold: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
pub trait Number: private::Number {}

/// A [`Number`] that is not a float.
pub trait Integer: Number {}

mod private {
    pub trait Scope: 'static {
        const SCOPE: u32;
    }

    pub trait Number: super::Word + PartialOrd + Send + 'static {
        /// `None` for floats, which have no instruction for the least or the greatest.
        const SIGNED: Option<bool>;
    }
}

macro_rules! scopes {
    ($($name:ident $number:ident),*) => {$(
        impl Scope for scope::$name {}
        impl private::Scope for scope::$name {
            const SCOPE: u32 = raw::$number;
        }
    )*};
}

scopes!(Block BLOCK, Device DEVICE, System SYSTEM);

macro_rules! numbers {
    ($($ty:ty: $signed:expr $(=> $integer:ident)?;)*) => {$(
        impl Number for $ty {}
        $(impl $integer for $ty {})?
        impl private::Number for $ty {
            const SIGNED: Option<bool> = $signed;
        }
    )*};
}

numbers! {
    u32: Some(false) => Integer;
    u64: Some(false) => Integer;
    i32: Some(true) => Integer;
    i64: Some(true) => Integer;
    f32: None;
    f64: None;
}

/// A number that any thread of the scope `S` can update. It is how a safe kernel scatters.
///
/// For a parameter `&[Atomic<T>]` the host passes `&mut` of a buffer of `T`. Each update returns the
/// value that was there before.
///
/// ```
/// use core::sync::atomic::Ordering::Relaxed;
/// use cuda_std::atomic::Atomic;
/// use cuda_std::{kernel, thread};
///
/// #[kernel]
/// pub fn deposit(cells: &[u32], masses: &[f32], totals: &[Atomic<f32>]) {
///     let i = thread::global_index();
///     if let Some(&cell) = cells.get(i) {
///         totals[cell as usize].fetch_add(masses[i], Relaxed);
///     }
/// }
/// ```
#[repr(transparent)]
pub struct Atomic<T: Number, S: Scope = scope::Device>(UnsafeCell<T>, PhantomData<S>);

// SAFETY: every access through `&self` is atomic, and a kernel's reference stays on its device.
// Block scope is not `Sync`, which keeps it out of statics, where other blocks would find it.
unsafe impl<T: Number> Sync for Atomic<T, scope::Device> {}
// SAFETY: every access through `&self` is atomic.
unsafe impl<T: Number> Sync for Atomic<T, scope::System> {}

macro_rules! updates {
    ($($name:ident $op:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[inline(always)]
        pub fn $name(&self, value: T, order: Ordering) -> T {
            self.apply::<{ raw::$op }>(order, value, value)
        }
    )*};
}

impl<T: Number, S: Scope> Atomic<T, S> {
    /// Wraps `value`.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value), PhantomData)
    }

    /// The value, when no other thread can reach it.
    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    #[inline(always)]
    fn apply<const OP: u32>(&self, order: Ordering, value: T, expected: T) -> T {
        let cell = self.0.get();
        // SAFETY: the cell is only accessed atomically, and only from within its scope.
        unsafe {
            match S::SCOPE {
                raw::BLOCK => atomic::<T, OP, { raw::BLOCK }>(cell, order, value, expected),
                raw::DEVICE => atomic::<T, OP, { raw::DEVICE }>(cell, order, value, expected),
                _ => atomic::<T, OP, { raw::SYSTEM }>(cell, order, value, expected),
            }
        }
    }

    /// Reads the value. Panics if `order` is `Release` or `AcqRel`.
    #[inline(always)]
    pub fn load(&self, order: Ordering) -> T {
        self.apply::<{ raw::LOAD }>(order, T::narrow(0), T::narrow(0))
    }

    /// Writes the value. Panics if `order` is `Acquire` or `AcqRel`.
    #[inline(always)]
    pub fn store(&self, value: T, order: Ordering) {
        self.apply::<{ raw::STORE }>(order, value, value);
    }

    updates!(swap EXCHANGE "Replaces the value.";);

    /// Stores `new` if the value has the bits of `current`. The old value is `Ok` if it did.
    #[inline(always)]
    pub fn compare_exchange(&self, current: T, new: T, order: Ordering) -> Result<T, T> {
        match self.apply::<{ raw::COMPARE_AND_SWAP }>(order, new, current) {
            old if old.widen() == current.widen() => Ok(old),
            old => Err(old),
        }
    }

    /// Replaces the value by `change` of it, which is called again if another thread came between.
    #[inline(always)]
    pub fn update(&self, order: Ordering, mut change: impl FnMut(T) -> T) -> T {
        let mut old = self.load(Ordering::Relaxed);
        while let Err(seen) = self.compare_exchange(old, change(old), order) {
            old = seen;
        }
        old
    }

    /// Adds `value`. Integers wrap.
    #[inline(always)]
    pub fn fetch_add(&self, value: T, order: Ordering) -> T {
        match T::SIGNED {
            Some(_) => self.apply::<{ raw::ADD }>(order, value, value),
            None => self.apply::<{ raw::ADD_FLOAT }>(order, value, value),
        }
    }

    /// Subtracts `value`. Integers wrap.
    #[inline(always)]
    pub fn fetch_sub(&self, value: T, order: Ordering) -> T {
        self.fetch_add(value.negate(), order)
    }

    /// Keeps the lesser of the value and `value`. A number counts as less than NaN.
    #[inline(always)]
    pub fn fetch_min(&self, value: T, order: Ordering) -> T {
        match T::SIGNED {
            Some(true) => self.apply::<{ raw::MIN_SIGNED }>(order, value, value),
            Some(false) => self.apply::<{ raw::MIN_UNSIGNED }>(order, value, value),
            None => self.update(order, |old| better(old, value, value < old)),
        }
    }

    /// Keeps the greater of the value and `value`. A number counts as greater than NaN.
    #[inline(always)]
    pub fn fetch_max(&self, value: T, order: Ordering) -> T {
        match T::SIGNED {
            Some(true) => self.apply::<{ raw::MAX_SIGNED }>(order, value, value),
            Some(false) => self.apply::<{ raw::MAX_UNSIGNED }>(order, value, value),
            None => self.update(order, |old| better(old, value, value > old)),
        }
    }
}

#[inline(always)]
fn better<T: PartialOrd>(old: T, new: T, new_wins: bool) -> T {
    let is_nan = old.partial_cmp(&old).is_none();
    if new_wins || is_nan { new } else { old }
}

impl<T: Integer, S: Scope> Atomic<T, S> {
    updates! {
        fetch_and AND "Ands the value with `value`.";
        fetch_or OR "Ors the value with `value`.";
        fetch_xor XOR "Xors the value with `value`.";
    }
}
