//! Host memory that copies can use while the host does something else.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{fmt, ptr, slice};

use super::slice::Holder;
use super::{Buffer, Element, OnHost, Pool, Slice, allocate};
use crate::Result;
use crate::queue::{Lane, capture};

/// An array of `T` in pinned host memory, from [`Gpu::pinned`](crate::Gpu::pinned).
///
/// [`Stream::copy`](crate::Stream::copy) moves it at the bus's full rate, without blocking.
pub type Pinned<T> = Buffer<T, OnHost>;

/// The elements of pinned memory, which dereferences to `[T]`.
pub struct HostRef<'a, T>(&'a [T], #[expect(dead_code)] Loan<'a>);

/// The elements of pinned memory, to be written.
pub struct HostMut<'a, T>(&'a mut [T], #[expect(dead_code)] Loan<'a>);

/// Bars a graph's replay, which needs no borrow. A forgotten loan bars it for ever.
struct Loan<'a>(&'a AtomicUsize);

impl<T: Element> Pinned<T> {
    /// # Safety
    ///
    /// `init` writes all `len` elements.
    unsafe fn pin(lane: &Arc<Lane>, len: usize, init: impl FnOnce(*mut T)) -> Result<Self> {
        let pinned = Self(Holder::new(allocate::array::<T>(lane, Pool::Pinned, len)?));
        init(pinned.start());
        Ok(pinned)
    }

    pub(crate) fn pin_copy(lane: &Arc<Lane>, values: &[T]) -> Result<Self> {
        let (from, len) = (values.as_ptr(), values.len());
        // SAFETY: the new memory has room for them all.
        unsafe { Self::pin(lane, len, |to| to.copy_from_nonoverlapping(from, len)) }
    }

    pub(crate) fn pin_filled(lane: &Arc<Lane>, len: usize, value: T) -> Result<Self> {
        let count = if size_of::<T>() == 0 { 0 } else { len };
        // SAFETY: the new memory has room for them all.
        unsafe {
            Self::pin(lane, len, |to| {
                (0..count).for_each(|i| to.add(i).write(value))
            })
        }
    }
}

impl<T: Element> Slice<T, OnHost> {
    /// Waits for the queued copies into it, and lends out its elements.
    pub fn read(&self) -> Result<HostRef<'_, T>> {
        let loan = self.lend(false)?;
        // SAFETY: no queued work writes it, and the borrow and the loan keep new work away.
        let values = unsafe { slice::from_raw_parts(self.start(), self.len()) };
        Ok(HostRef(values, loan))
    }

    /// Waits for the queued copies into it and out of it, and lends out its elements.
    pub fn write(&mut self) -> Result<HostMut<'_, T>> {
        let loan = self.lend(true)?;
        // SAFETY: no queued work uses it, and the borrow and the loan keep new work away.
        let values = unsafe { slice::from_raw_parts_mut(self.start(), self.len()) };
        Ok(HostMut(values, loan))
    }

    fn lend(&self, write: bool) -> Result<Loan<'_>> {
        const OPERATION: &str = "use pinned memory on the host";
        capture::refuse(&self.home().context, OPERATION)?;
        let touch = self.span().touch(write);
        let count = &touch.resource.lent[usize::from(write)];
        // Any replay has then either been queued and noted, or will see the loan.
        let turn = (touch.resource.is_contested()).then(|| self.home().context.turn.share());
        count.fetch_add(1, SeqCst);
        drop(turn);
        let loan = Loan(count);
        touch.resource.finish(touch.access, OPERATION)?;
        Ok(loan)
    }

    fn start(&self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.span().address() as usize)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

macro_rules! loans {
    ($($name:ident),*) => {$(
        impl<T> Deref for $name<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                self.0
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

loans!(HostRef, HostMut);

impl<T> DerefMut for HostMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0
    }
}
