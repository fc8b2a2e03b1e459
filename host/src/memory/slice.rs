//! What can be done with any run of elements.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use cust::memory::{DeviceCopy, DevicePointer};
use cust::sys;

use super::{Element, OnDevice, Place, Span, allocate, fill};
use crate::error::Outcome;
use crate::queue::{self, Lane, capture};
use crate::{Error, Result, Stream};

/// A run of elements in a [`Buffer`](super::Buffer): all of it, or a [`Part`](super::Part).
///
/// As with `[T]`, it is only seen behind a reference. Its own methods use the stream that made
/// the buffer, and come after the work on any stream that they depend on.
#[repr(transparent)]
pub struct Slice<T, P = OnDevice>(Inner<T, P, [()]>);

/// A `Slice` has no size, or `mem::swap` could give two owners the same memory. Typed launches
/// rely on its layout being the same for every `T`.
#[repr(C)]
struct Inner<T, P, Tail: ?Sized> {
    span: Span,
    // Invariant, as it may be written.
    types: PhantomData<fn(T, P) -> T>,
    _tail: Tail,
}

/// A `Slice` that can be stored.
pub(super) struct Holder<T, P>(Inner<T, P, [(); 0]>);

impl<T, P> Holder<T, P> {
    pub fn new(span: Span) -> Self {
        Self(Inner {
            span,
            types: PhantomData,
            _tail: [],
        })
    }

    #[inline]
    pub fn get(&self) -> &Slice<T, P> {
        // SAFETY: `Slice` is transparent.
        unsafe { &*(ptr::from_ref::<Inner<T, P, [()]>>(&self.0) as *const Slice<T, P>) }
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut Slice<T, P> {
        // SAFETY: `Slice` is transparent.
        unsafe { &mut *(ptr::from_mut::<Inner<T, P, [()]>>(&mut self.0) as *mut Slice<T, P>) }
    }
}

impl<T, P> Slice<T, P> {
    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.span().words[1] as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The stream that made its buffer.
    pub fn stream(&self) -> Stream {
        let lane = Arc::clone(self.home());
        Stream { lane }
    }

    #[inline]
    pub(crate) fn span(&self) -> &Span {
        &self.0.span
    }

    pub(super) fn home(&self) -> &Arc<Lane> {
        &self.span().resource.home
    }

    fn check_len(&self, other: usize) -> Result<()> {
        match self.len() {
            len if len == other => Ok(()),
            len => Err(Error::Length {
                buffer: len,
                slice: other,
            }),
        }
    }
}

impl<T: Element, P: Place> Slice<T, P> {
    /// Queues a copy from `from`, which must have this length.
    pub fn copy_from(&mut self, from: &Slice<T, impl Place>) -> Result<()> {
        self.copy_in(&Arc::clone(self.home()), from)
    }

    pub(crate) fn copy_in(&mut self, lane: &Arc<Lane>, from: &Slice<T, impl Place>) -> Result<()> {
        self.check_len(from.len())?;
        lane.context.owns(&from.home().context, "the source")?;
        lane.context.owns(&self.home().context, "the destination")?;
        let (to, from) = (self.span(), from.span());
        if to.bytes == 0 {
            return Ok(());
        }
        let touches = [from.touch(false), to.touch(true)];
        queue::submit_marked(lane, &touches, |stream| {
            let (bytes, stream) = (to.bytes as usize, stream.as_inner());
            // SAFETY: both sides have this many bytes, and the borrows keep them apart.
            unsafe { sys::cuMemcpyAsync(to.address(), from.address(), bytes, stream) }
                .or_fail("copy a buffer")
        })
    }
}

impl<T: Element> Slice<T> {
    /// Overwrites it with `values`, which must have its length, and waits for that.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.check_len(values.len())?;
        let (to, from) = (self.span(), values.as_ptr().cast());
        to.transfer(true, "copy to the device", |stream| {
            // SAFETY: both sides have this many bytes, and are borrowed until the copy is done.
            unsafe { sys::cuMemcpyHtoDAsync_v2(to.address(), from, to.bytes as usize, stream) }
        })
    }

    /// Waits for the work queued so far, and copies it to `values`, which must have its length.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        self.check_len(values.len())?;
        // SAFETY: `values` has the room.
        unsafe { self.read_raw(values.as_mut_ptr()) }
    }

    /// Waits for the work queued so far, and copies it to a new vector.
    pub fn download(&self) -> Result<Vec<T>> {
        let mut values = allocate::vector(self.len())?;
        // SAFETY: the vector has the room, and the copy fills it. A buffer starts with valid
        // values, and whoever launches a kernel promises that it writes no others.
        unsafe {
            self.read_raw(values.as_mut_ptr())?;
            values.set_len(self.len());
        }
        Ok(values)
    }

    /// # Safety
    ///
    /// `to` has room for the elements.
    unsafe fn read_raw(&self, to: *mut T) -> Result<()> {
        let (to, from) = (to.cast(), self.span());
        from.transfer(false, "copy from the device", |stream| {
            // SAFETY: both sides have this many bytes, and live until the copy is done.
            unsafe { sys::cuMemcpyDtoHAsync_v2(to, from.address(), from.bytes as usize, stream) }
        })
    }

    /// Queues the setting of each element.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.fill_in(&Arc::clone(self.home()), value)
    }

    pub(crate) fn fill_in(&mut self, lane: &Arc<Lane>, value: T) -> Result<()> {
        lane.context.owns(&self.home().context, "the buffer")?;
        fill::with_bytes(value, |bytes| fill::span(lane, self.span(), bytes))
    }

    /// The device address of the first element. It is aligned and never null.
    ///
    /// Work that uses it on the buffer's own [`stream`](Self::stream) comes after every use
    /// queued before this call, and before every later one. So ask again once another stream has
    /// used the buffer. Work on any other stream needs waits of its own, on both sides.
    pub fn address(&self) -> u64 {
        self.span().expose()
    }

    /// The same [`address`](Self::address) as cust's pointer, for the types that cust knows.
    pub fn as_device_ptr(&self) -> DevicePointer<T>
    where
        T: DeviceCopy,
    {
        DevicePointer::from_raw(self.address())
    }
}

impl Span {
    /// Runs a copy between this and borrowed host memory, and waits for it.
    pub(crate) fn transfer(
        &self,
        write: bool,
        operation: &str,
        copy: impl FnOnce(sys::CUstream) -> sys::CUresult,
    ) -> Result<()> {
        let lane = &self.resource.home;
        capture::refuse(&lane.context, operation)?;
        queue::wait_out_of_turn(lane, self.touch(write), operation)?;
        let queued = queue::submit(lane, &[self.touch(write)], |stream| match self.bytes {
            0 => Ok(()),
            _ => copy(stream.as_inner()).or_fail(operation),
        });
        // Even after a failure, since a part of the copy may have been queued.
        let finished = lane.finish_all(operation);
        queued.and(finished)
    }
}

impl<T, P> fmt::Debug for Slice<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (len, address) = (self.len(), self.span().address());
        write!(f, "[{}; {len}] at {address:#x}", type_name::<T>())
    }
}
