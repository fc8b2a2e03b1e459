//! Neighbouring elements, moved in wide accesses.

use core::ops::{Deref, DerefMut};
use core::slice;

use super::Partition;
use super::out::{Divide, Run, Steps};
use crate::{ranks, unroll};

/// Thread `i` has the `N` elements from `i * N`.
///
/// ```
/// use cuda_std::view::{Chunks, load_chunk};
/// use cuda_std::{Out, kernel};
///
/// #[kernel]
/// pub fn double(from: &[f32], to: Out<f32, Chunks<4>>) {
///     for (start, mut chunk) in to.grid_stride() {
///         chunk.store(load_chunk(from, start, 0.0).map(|x| 2.0 * x));
///     }
/// }
/// ```
pub enum Chunks<const N: usize> {}

/// A share of [`Chunks`]: a slice of `N` elements, or fewer at the end of the output.
///
/// A whole chunk moves 16 bytes at a time if its size and its address are multiples of 16, or
/// likewise 8 or 4. Any other moves element by element.
pub struct Chunk<'a, T, const N: usize> {
    /// From its first element to the end of the output, of which at most `N` are its own.
    start: *mut T,
    left: usize,
    marker: core::marker::PhantomData<&'a mut [T]>,
}

impl<const N: usize> Divide for Chunks<N> {
    type Memory = Run;
    const AXES: usize = 1;

    #[inline(always)]
    fn steps(memory: Run) -> [Steps; 3] {
        const { assert!(N > 0, "a chunk needs an element") };
        Steps::dealt(ranks::thread_in_grid(), memory.len.div_ceil(N)).alone()
    }
}

impl<T, const N: usize> Partition<T> for Chunks<N> {
    type Position = usize;
    type Share<'a>
        = Chunk<'a, T, N>
    where
        T: 'a;

    #[inline(always)]
    unsafe fn share<'a>(memory: Run, [i, ..]: [usize; 3]) -> (usize, Chunk<'a, T, N>) {
        let chunk = Chunk {
            // SAFETY: every chunk starts within the output.
            start: unsafe { memory.element(i * N) },
            left: memory.len - i * N,
            marker: core::marker::PhantomData,
        };
        (i * N, chunk)
    }
}

impl<T, const N: usize> Deref for Chunk<'_, T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: these elements exist, and are this thread's.
        unsafe { slice::from_raw_parts(self.start, self.left.min(N)) }
    }
}

impl<T, const N: usize> DerefMut for Chunk<'_, T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: these elements exist, and are this thread's.
        unsafe { slice::from_raw_parts_mut(self.start, self.left.min(N)) }
    }
}

impl<T: Copy, const N: usize> Chunk<'_, T, N> {
    /// Its elements. Those beyond the end of the output are `fill`.
    #[inline(always)]
    pub fn load(&self, fill: T) -> [T; N] {
        // SAFETY: this thread may read the first `N` of what is left.
        unsafe { load(self.start, self.left, fill) }
    }

    /// Sets its elements. Items beyond the end of the output are dropped.
    #[inline(always)]
    pub fn store(&mut self, items: [T; N]) {
        match wide::<T, N>(self.start, self.left) {
            // SAFETY: the chunk is whole, and has the alignment that `Wide` gives it.
            true => unsafe { Wide::<T, N>::write(self.start, items) },
            false => {
                for (i, item) in items.iter().enumerate() {
                    unroll!();
                    if i < self.left {
                        // SAFETY: the element exists, and is among this thread's `N`.
                        unsafe { self.start.add(i).write(*item) };
                    }
                }
            }
        }
    }
}

/// The `N` elements of `source` from `start`, loaded as a [`Chunk`]'s are. Those beyond its end are
/// `fill`.
#[inline(always)]
pub fn load_chunk<T: Copy, const N: usize>(source: &[T], start: usize, fill: T) -> [T; N] {
    let left = source.len().saturating_sub(start);
    // SAFETY: that many elements are left from `start`.
    unsafe { load(source.as_ptr().wrapping_add(start), left, fill) }
}

/// # Safety
///
/// `left.min(N)` elements from `start` can be read.
#[inline(always)]
unsafe fn load<T: Copy, const N: usize>(start: *const T, left: usize, fill: T) -> [T; N] {
    if wide::<T, N>(start, left) {
        // SAFETY: the chunk is whole, and has the alignment that `Wide` gives it.
        return unsafe { Wide::<T, N>::read(start) };
    }
    let mut items = [fill; N];
    for (i, item) in items.iter_mut().enumerate() {
        unroll!();
        if i < left {
            // SAFETY: the caller's promise.
            *item = unsafe { start.add(i).read() };
        }
    }
    items
}

#[inline(always)]
fn wide<T: Copy, const N: usize>(start: *const T, left: usize) -> bool {
    (left >= N) & start.addr().is_multiple_of(Wide::<T, N>::BYTES)
}

/// Moves a `[T; N]` whose address is a multiple of `BYTES`.
struct Wide<T, const N: usize>([T; N]);

/// Gives `Items` the alignment of `Word`. The size stays, as it is a multiple of that.
#[derive(Clone, Copy)]
#[repr(C)]
struct Aligned<Word, Items>([Word; 0], Items);

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Sixteen;

macro_rules! with_word {
    ($word:ident => $body:expr) => {
        with_word!($word => $body, 16: Sixteen, 8: u64, 4: u32, _: u8)
    };
    ($word:ident => $body:expr, $($bytes:tt: $ty:ty),*) => {
        match Self::BYTES {
            $($bytes => {
                type $word = $ty;
                $body
            })*
        }
    };
}

impl<T: Copy, const N: usize> Wide<T, N> {
    const BYTES: usize = 1 << (size_of::<[T; N]>() | 16).trailing_zeros();

    /// # Safety
    ///
    /// `start` is a multiple of `BYTES`, and `N` elements can be read there.
    #[inline(always)]
    unsafe fn read(start: *const T) -> [T; N] {
        // SAFETY: the caller's promise.
        with_word!(Word => unsafe { start.cast::<Aligned<Word, [T; N]>>().read().1 })
    }

    /// # Safety
    ///
    /// `start` is a multiple of `BYTES`, and `N` elements can be written there.
    #[inline(always)]
    unsafe fn write(start: *mut T, items: [T; N]) {
        // SAFETY: the caller's promise.
        with_word!(Word => unsafe { start.cast::<Aligned<Word, _>>().write(Aligned([], items)) })
    }
}
