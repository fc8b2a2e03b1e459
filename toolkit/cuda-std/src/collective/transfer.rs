//! Coalesced loads and stores.

use core::cell::Cell;

use super::{Element, Group, Warp};
use crate::{shared, unroll};

/// Calls `visit` with the number and the element of each of this thread's striped items.
#[inline(always)]
pub(super) fn striped<T, const N: usize>(
    group: impl Group,
    slice: &[T],
    mut visit: impl FnMut(usize, &T),
) {
    let (rank, size) = (group.rank(), group.size());
    let first = slice.as_ptr().wrapping_add(rank);
    if slice.len() >= size * N {
        for i in 0..N {
            unroll!();
            // SAFETY: `rank + i * size` is below `size * N`.
            visit(i, unsafe { &*first.add(i * size) });
        }
    } else {
        let left = slice.len() as i32 - rank as i32;
        for i in 0..N {
            unroll!();
            if ((i * size) as i32) < left {
                // SAFETY: `rank + i * size` is below the length.
                visit(i, unsafe { &*first.add(i * size) });
            }
        }
    }
}

/// A warp's part of the shared memory in which items change their arrangement.
struct Staging<T, const N: usize>(*mut T);

impl<T: Element, const N: usize> Staging<T, N> {
    /// The gap after each thread's items, which keeps those of neighbouring lanes in different
    /// banks. Other sizes need none, and can then be moved up to 16 bytes at a time.
    const GAP: usize = size_of::<[T; N]>().is_multiple_of(32) as usize;

    /// Waits, since these lanes may have used the memory as other groups.
    #[inline(always)]
    fn new<const MAX: usize>(warp: Warp<MAX>) -> Self {
        let all = shared::variable::<Self, [([T; N], T); MAX]>().cast::<T>();
        warp.check_presence();
        warp.sync();
        Self(all.wrapping_add(warp.first_thread() * (N + Self::GAP)))
    }

    #[inline(always)]
    fn blocked(&self, warp: impl Group, item: usize) -> *mut T {
        self.0.wrapping_add(warp.rank() * (N + Self::GAP) + item)
    }

    #[inline(always)]
    fn striped(&self, warp: impl Group, item: usize) -> *mut T {
        self.element(item * warp.size() + warp.rank())
    }

    #[inline(always)]
    fn element(&self, index: usize) -> *mut T {
        let gaps = (index as u32 / N as u32) as usize * Self::GAP;
        self.0.wrapping_add(index + gaps)
    }
}

#[inline(always)]
pub(super) fn load<T: Element, const N: usize, const MAX: usize>(
    warp: Warp<MAX>,
    source: &[T],
    fill: T,
) -> [T; N] {
    let staging = Staging::<T, N>::new(warp);
    let mut items = [fill; N];
    if let Some(whole) = source.get(..warp.size() * N) {
        items = warp.load_striped(whole, fill);
        for (i, item) in items.iter().enumerate() {
            unroll!();
            // SAFETY: each lane writes its own elements of the warp's part.
            unsafe { staging.striped(warp, i).write(*item) };
        }
    } else {
        for i in 0..N {
            unroll!(1);
            let item = source.get(i * warp.size() + warp.rank()).unwrap_or(&fill);
            // SAFETY: as above.
            unsafe { staging.striped(warp, i).write(*item) };
        }
    }
    warp.sync();
    for (i, item) in items.iter_mut().enumerate() {
        unroll!();
        // SAFETY: the lanes have written all of the warp's part.
        *item = unsafe { staging.blocked(warp, i).read() };
    }
    warp.sync();
    items
}

#[inline(always)]
pub(super) fn store<T: Element, const N: usize, const MAX: usize>(
    warp: Warp<MAX>,
    target: &[Cell<T>],
    mut items: [T; N],
) {
    let staging = Staging::<T, N>::new(warp);
    for (i, item) in items.iter().enumerate() {
        unroll!();
        // SAFETY: each lane writes its own elements of the warp's part.
        unsafe { staging.blocked(warp, i).write(*item) };
    }
    warp.sync();
    if let Some(whole) = target.get(..warp.size() * N) {
        for (i, item) in items.iter_mut().enumerate() {
            unroll!();
            // SAFETY: the lanes have written all of the warp's part.
            *item = unsafe { staging.striped(warp, i).read() };
        }
        warp.store_striped(whole, items);
    } else {
        let mut index = warp.rank();
        while let Some(element) = target.get(index) {
            unroll!(1);
            // SAFETY: as above, and `target` is shorter than that part.
            element.set(unsafe { staging.element(index).read() });
            index += warp.size();
        }
    }
    warp.sync();
}
