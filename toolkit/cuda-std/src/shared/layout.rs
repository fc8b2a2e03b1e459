//! What a [`Shared`](super::Shared) can hold, and which slots of it each thread writes.

use core::marker::PhantomData;
use core::slice;

use warpsmith_types::bytemuck::AnyBitPattern;

use super::dynamic_shared_mem;
use crate::atomic::{Atomic, Number, scope};
use crate::{mem, ranks};

/// An element of shared memory: an `Atomic<T, scope::Block>`, or a type that is bytemuck's `Pod` or
/// `AnyBitPattern`.
///
/// Types cannot show that a slot was written before it is read, so any bits must be a value.
#[diagnostic::on_unimplemented(
    message = "shared memory cannot hold a `{Self}`",
    note = "it starts with arbitrary bits: derive bytemuck's `AnyBitPattern` or `Pod`"
)]
pub trait Plain: private::Plain + 'static {}

#[diagnostic::do_not_recommend]
impl<T: AnyBitPattern + Send + Sync> Plain for T {}
impl<T: AnyBitPattern + Send + Sync> private::Plain for T {}
impl<T: Number> Plain for Atomic<T, scope::Block> {}
impl<T: Number> private::Plain for Atomic<T, scope::Block> {}

/// `[T; N]`, a [`Matrix`], a [`Dynamic`], or a tuple of up to four of these, which then share their
/// barriers.
pub trait Layout: private::Layout {
    /// What a thread writes through.
    type Slots<'a>;
    /// What every thread reads.
    type View<'a>;

    /// # Safety
    ///
    /// During `'a`, each thread touches only its own slots, and this one only through the result.
    #[doc(hidden)]
    unsafe fn slots<'a>(storage: *mut Self::Storage) -> Self::Slots<'a>;

    /// # Safety
    ///
    /// No thread has slots during `'a`.
    #[doc(hidden)]
    unsafe fn view<'a>(storage: *mut Self::Storage) -> Self::View<'a>;
}

mod private {
    pub trait Plain {}

    pub trait Layout: 'static {
        type Storage: 'static;
        /// How many times it names the launch's dynamic shared memory.
        const DYNAMIC: usize = 0;
    }

    /// Neighbouring elements can then be moved 16 bytes at a time.
    #[repr(C, align(16))]
    pub struct Aligned<T>(T);
}

/// `H` rows of `W` elements, which start `PITCH` elements apart. It is read as `[[T; PITCH]; H]`.
///
/// A `PITCH` of `W + 1` spreads each column over all the banks.
pub struct Matrix<T, const W: usize, const H: usize, const PITCH: usize = W>(PhantomData<T>);

/// As many elements as fit in the shared memory whose size the launch gave. It is read as `[T]`.
pub struct Dynamic<T>(PhantomData<T>);

/// A thread's slots of an array: its rank in the block, and every block's size from there.
pub struct Slots<'a, T> {
    start: *mut T,
    len: usize,
    marker: PhantomData<&'a mut [T]>,
}

/// A thread's slots of a [`Matrix`], whose elements are dealt out row by row as [`Slots`] are.
pub struct MatrixSlots<'a, T, const W: usize, const H: usize, const PITCH: usize> {
    start: *mut T,
    marker: PhantomData<&'a mut [T]>,
}

/// Calls `visit` with each of this thread's numbers below `len`. The count of passes is the same in
/// every thread, so that the loop unrolls where the block's size is known.
#[inline(always)]
fn deal(len: usize, mut visit: impl FnMut(usize)) {
    let thread = ranks::thread_in_block();
    let mut dealt = 0;
    while dealt < len {
        if thread.rank < len - dealt {
            visit(dealt + thread.rank);
        }
        dealt += thread.count;
    }
}

impl<T> Slots<'_, T> {
    /// The slot whose index is this thread's rank, if there is one.
    #[inline(always)]
    pub fn own(&mut self) -> Option<&mut T> {
        let rank = ranks::thread_in_block().rank;
        // SAFETY: the slot exists, and is this thread's.
        (rank < self.len).then(|| unsafe { &mut *self.start.add(rank) })
    }

    /// Sets [`own`](Self::own), if there is one.
    #[inline(always)]
    pub fn set(&mut self, value: T) {
        if let Some(slot) = self.own() {
            *slot = value;
        }
    }

    /// Calls `visit` with the index of each of this thread's slots, and the slot.
    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(usize, &mut T)) {
        // SAFETY: the slot exists, and is this thread's.
        deal(self.len, |i| visit(i, unsafe { &mut *self.start.add(i) }));
    }

    /// Sets each of this thread's slots to `value` of its index. A block so fills the whole array.
    #[inline(always)]
    pub fn fill(&mut self, mut value: impl FnMut(usize) -> T) {
        self.for_each(|i, slot| *slot = value(i));
    }
}

impl<T, const W: usize, const H: usize, const PITCH: usize> MatrixSlots<'_, T, W, H, PITCH> {
    /// Calls `visit` with the `x` and `y` of each of this thread's slots, and the slot.
    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(usize, usize, &mut T)) {
        const { assert!(W <= PITCH, "a matrix's pitch cannot be less than its width") };
        deal(W * H, |i| {
            let (x, y) = (i % W, i / W);
            let index = if W == PITCH { i } else { y * PITCH + x };
            // SAFETY: the slot exists, and is this thread's.
            visit(x, y, unsafe { &mut *self.start.add(index) })
        });
    }

    /// Sets each of this thread's slots to `value` of its `x` and `y`.
    #[inline(always)]
    pub fn fill(&mut self, mut value: impl FnMut(usize, usize) -> T) {
        self.for_each(|x, y, slot| *slot = value(x, y));
    }
}

impl<T: Plain, const N: usize> private::Layout for [T; N] {
    type Storage = private::Aligned<Self>;
}

impl<T: Plain, const N: usize> Layout for [T; N] {
    type Slots<'a> = Slots<'a, T>;
    type View<'a> = &'a Self;

    #[inline(always)]
    unsafe fn slots<'a>(storage: *mut Self::Storage) -> Slots<'a, T> {
        let (start, len, marker) = (storage.cast(), N, PhantomData);
        Slots { start, len, marker }
    }

    #[inline(always)]
    unsafe fn view<'a>(storage: *mut Self::Storage) -> &'a Self {
        // SAFETY: the caller's promise, and any bits are a `T`.
        unsafe { &*storage.cast() }
    }
}

impl<T: Plain, const W: usize, const H: usize, const PITCH: usize> private::Layout
    for Matrix<T, W, H, PITCH>
{
    type Storage = private::Aligned<[[T; PITCH]; H]>;
}

impl<T: Plain, const W: usize, const H: usize, const PITCH: usize> Layout
    for Matrix<T, W, H, PITCH>
{
    type Slots<'a> = MatrixSlots<'a, T, W, H, PITCH>;
    type View<'a> = &'a [[T; PITCH]; H];

    #[inline(always)]
    unsafe fn slots<'a>(storage: *mut Self::Storage) -> Self::Slots<'a> {
        let (start, marker) = (storage.cast(), PhantomData);
        MatrixSlots { start, marker }
    }

    #[inline(always)]
    unsafe fn view<'a>(storage: *mut Self::Storage) -> Self::View<'a> {
        // SAFETY: the caller's promise, and any bits are a `T`.
        unsafe { &*storage.cast() }
    }
}

impl<T: Plain> private::Layout for Dynamic<T> {
    type Storage = ();
    const DYNAMIC: usize = 1;
}

impl<T: Plain> Layout for Dynamic<T> {
    type Slots<'a> = Slots<'a, T>;
    type View<'a> = &'a [T];

    #[inline(always)]
    unsafe fn slots<'a>(_: *mut ()) -> Slots<'a, T> {
        const {
            let fits = size_of::<T>() > 0 && align_of::<T>() <= 16;
            assert!(fits, "`Dynamic` needs a size, and an alignment up to 16");
        }
        Slots {
            start: dynamic_shared_mem(),
            len: mem::dynamic_smem_size() as usize / size_of::<T>(),
            marker: PhantomData,
        }
    }

    #[inline(always)]
    unsafe fn view<'a>(storage: *mut ()) -> &'a [T] {
        // SAFETY: the caller's promise, and any bits are a `T`.
        unsafe {
            let Slots { start, len, .. } = Self::slots(storage);
            slice::from_raw_parts(start, len)
        }
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Layout),*> private::Layout for ($($part,)*) {
            type Storage = ($($part::Storage,)*);
            const DYNAMIC: usize = 0 $(+ $part::DYNAMIC)*;
        }

        impl<$($part: Layout),*> Layout for ($($part,)*) {
            type Slots<'a> = ($($part::Slots<'a>,)*);
            type View<'a> = ($($part::View<'a>,)*);

            #[inline(always)]
            unsafe fn slots<'a>(storage: *mut Self::Storage) -> Self::Slots<'a> {
                // SAFETY: the caller's promise holds for each part.
                unsafe { ($($part::slots(&raw mut (*storage).$index),)*) }
            }

            #[inline(always)]
            unsafe fn view<'a>(storage: *mut Self::Storage) -> Self::View<'a> {
                // SAFETY: the caller's promise holds for each part.
                unsafe { ($($part::view(&raw mut (*storage).$index),)*) }
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
