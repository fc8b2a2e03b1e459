//! Memory that is owned.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use cust::event::EventFlags;

use super::slice::Holder;
use super::{Element, OnDevice, Place, Pool, Slice, allocate, fill};
use crate::queue::Lane;
use crate::{Error, Pod, Result, SharedType};

/// An array of `T` in device memory, from a [`Gpu`](crate::Gpu) or a [`Stream`](crate::Stream).
///
/// It is to a [`Slice`] what a `Vec` is to a `[T]`. Its memory is freed once no queued work uses
/// it. Dropping one from a `Gpu` waits for that, and dropping one from a `Stream` does not.
pub struct Buffer<T, P = OnDevice>(pub(super) Holder<T, P>);

impl<T: Element> Buffer<T> {
    pub(crate) fn upload(lane: &Arc<Lane>, pool: Pool, values: &[T]) -> Result<Self> {
        let mut buffer = Self(Holder::new(allocate::array::<T>(lane, pool, values.len())?));
        buffer.write(values)?;
        Ok(buffer)
    }

    pub(crate) fn zeroed(lane: &Arc<Lane>, pool: Pool, len: usize) -> Result<Self>
    where
        T: SharedType,
    {
        if !T::LAYOUT.is_zeroable() {
            let type_name = std::any::type_name::<T>();
            return Err(Error::NotZeroable { type_name });
        }
        Self::of_pattern(lane, pool, len, &[0])
    }

    pub(crate) fn filled(lane: &Arc<Lane>, pool: Pool, len: usize, value: T) -> Result<Self> {
        fill::with_bytes(value, |bytes| Self::of_pattern(lane, pool, len, bytes))
    }

    fn of_pattern(lane: &Arc<Lane>, pool: Pool, len: usize, pattern: &[u8]) -> Result<Self> {
        let span = allocate::array::<T>(lane, pool, len)?;
        fill::span(lane, &span, pattern)?;
        // Another stream can then wait for the fill alone, and not for what is queued after it.
        lane.mark(EventFlags::DISABLE_TIMING)?;
        Ok(Self(Holder::new(span)))
    }
}

impl<T: Element + Pod, P: Place> Buffer<T, P> {
    /// The same bytes as elements of another type.
    ///
    /// If they are not a whole number of `U`, or not aligned for it, the buffer comes back with
    /// the error.
    pub fn cast<U: Element + Pod>(self) -> Result<Buffer<U, P>, (Self, Box<Error>)> {
        let mut span = self.span().clone();
        let (size, align) = (size_of::<U>() as u64, align_of::<U>() as u64);
        if span.bytes == 0 {
            span.words[0] = align;
        }
        if !span.bytes.is_multiple_of(size) || !span.address().is_multiple_of(align) {
            let message = format!(
                "{self:?} has {} bytes, which cannot be elements of size {size} and alignment {align}",
                span.bytes
            );
            return Err((self, Box::new(Error::Range { message })));
        }
        span.words[1] = span.bytes.checked_div(size).unwrap_or(0);
        Ok(Buffer(Holder::new(span)))
    }
}

impl<T, P> Deref for Buffer<T, P> {
    type Target = Slice<T, P>;

    #[inline]
    fn deref(&self) -> &Slice<T, P> {
        self.0.get()
    }
}

impl<T, P> DerefMut for Buffer<T, P> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T, P> {
        self.0.get_mut()
    }
}

impl<T, P> fmt::Debug for Buffer<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({:?})", &**self)
    }
}
