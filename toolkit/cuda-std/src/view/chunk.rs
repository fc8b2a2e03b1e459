//! Neighbouring elements, moved in wide accesses.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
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
/// likewise 8, 4 or 2. Any other moves element by element.
pub struct Chunk<'a, T, const N: usize> {
    /// From its first element to the end of the output, of which at most `N` are its own.
    start: *mut T,
    left: usize,
    marker: PhantomData<&'a mut [T]>,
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
            marker: PhantomData,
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
        if is_wide::<T, N>(self.start, self.left) {
            // SAFETY: the chunk is whole and aligned.
            return unsafe { copy_wide::<T, N, true>(&items, self.start.cast()) };
        }
        for (i, item) in items.iter().enumerate() {
            unroll!();
            if i < self.left {
                // SAFETY: the element exists, and is among this thread's `N`.
                unsafe { self.start.add(i).write(*item) };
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
    let mut items = [fill; N];
    if is_wide::<T, N>(start, left) {
        // SAFETY: the chunk is whole and aligned.
        unsafe { copy_wide::<T, N, false>(start.cast(), &mut items) };
    } else {
        macro_rules! read {
            ($($i:expr),*) => {$(
                if let Some(item) = items.get_mut($i).filter(|_| $i < left) {
                    // SAFETY: the caller's promise.
                    *item = unsafe { start.add($i).read() };
                }
            )*};
        }
        // An array of up to 8 bytes is moved as an integer. Were it filled in a loop, the optimiser
        // would join the two paths by their addresses, and leave it in local memory.
        read!(0, 1, 2, 3, 4, 5, 6, 7);
        for i in 8..N {
            unroll!();
            read!(i);
        }
    }
    items
}

/// The widest access that divides a chunk.
const fn width<T, const N: usize>() -> usize {
    1 << (size_of::<[T; N]>() | 16).trailing_zeros()
}

/// Whether a chunk is whole, and aligned to its width.
#[inline(always)]
fn is_wide<T, const N: usize>(start: *const T, left: usize) -> bool {
    (left >= N) & start.addr().is_multiple_of(width::<T, N>())
}

/// Copies a chunk to or from memory where it [`is_wide`].
///
/// It moves integers. Were they elements, the optimiser would merge some with those of the narrow
/// path, and break the access up.
///
/// # Safety
///
/// Both chunks are valid. The target is aligned to their width if `STORE`, and else the source.
#[inline(always)]
unsafe fn copy_wide<T, const N: usize, const STORE: bool>(from: *const [T; N], to: *mut [T; N]) {
    macro_rules! by {
        ($word:ty) => {{
            let (from, to) = (
                from.cast::<MaybeUninit<$word>>(),
                to.cast::<MaybeUninit<$word>>(),
            );
            for i in 0..size_of::<[T; N]>() / size_of::<$word>() {
                unroll!();
                // SAFETY: the caller's promise. The words may hold padding.
                unsafe {
                    match STORE {
                        true => to.add(i).write(from.add(i).read_unaligned()),
                        false => to.add(i).write_unaligned(from.add(i).read()),
                    }
                }
            }
        }};
    }
    match width::<T, N>() {
        16 => by!(u128),
        8 => by!(u64),
        4 => by!(u32),
        2 => by!(u16),
        _ => by!(u8),
    }
}
