//! A run of elements, seen as two or three axes.
//!
//! The host fixes these sizes, so that all of a kernel's threads divide an output the same way.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr;

use super::{Image, Slice, Span};
use crate::{Error, Result};

/// Device memory of 2 or 3 `AXES`: an [`Image`], or a [`Slice`] that was given a size.
///
/// It is what a kernel's `ImageRef`, `VolumeRef`, or `Out` of several axes takes. As with `[T]`, it
/// is only seen behind a reference.
// It has no size, or `mem::swap` could take it out of its borrow. Typed launches rely on its
// layout being the same for every `T`.
#[repr(C)]
pub struct Shaped<T, const AXES: usize> {
    span: Span,
    element: PhantomData<fn(T) -> T>,
    _tail: [()],
}

/// A borrowed [`Shaped`], from [`Slice::as_2d`] or [`Slice::as_3d`].
pub struct ShapedPart<'a, T, const AXES: usize>(Span, PhantomData<&'a Slice<T>>);

/// A mutably borrowed [`Shaped`], from [`Slice::as_2d_mut`] or [`Slice::as_3d_mut`].
pub struct ShapedPartMut<'a, T, const AXES: usize>(Span, PhantomData<&'a mut Slice<T>>);

impl<T, const AXES: usize> Shaped<T, AXES> {
    #[inline]
    pub(crate) fn span(&self) -> &Span {
        &self.span
    }

    #[inline]
    fn at(span: *mut Span) -> *mut Self {
        ptr::slice_from_raw_parts_mut(span.cast::<()>(), 0) as *mut Self
    }
}

impl<T> Slice<T> {
    /// Its elements as `height` rows of `width`. They must be exactly that many.
    ///
    /// ```
    /// let matrix = warpsmith_host::Gpu::best()?.zeroed::<f32>(12)?;
    /// assert!(matrix.as_2d(4, 3).is_ok() && matrix.as_2d(5, 3).is_err());
    /// # Ok::<(), warpsmith_host::Error>(())
    /// ```
    pub fn as_2d(&self, width: usize, height: usize) -> Result<ShapedPart<'_, T, 2>> {
        Ok(ShapedPart(self.shaped(&[width, height])?, PhantomData))
    }

    /// As [`as_2d`](Self::as_2d), for an output.
    pub fn as_2d_mut(&mut self, width: usize, height: usize) -> Result<ShapedPartMut<'_, T, 2>> {
        Ok(ShapedPartMut(self.shaped(&[width, height])?, PhantomData))
    }

    /// Its elements as `depth` planes of `height` rows of `width`. They must be exactly that many,
    /// and each side must fit in a `u32`.
    pub fn as_3d(&self, width: usize, height: usize, depth: usize) -> Result<ShapedPart<'_, T, 3>> {
        let span = self.shaped(&[width, height, depth])?;
        Ok(ShapedPart(span, PhantomData))
    }

    /// As [`as_3d`](Self::as_3d), for an output.
    pub fn as_3d_mut(
        &mut self,
        width: usize,
        height: usize,
        depth: usize,
    ) -> Result<ShapedPartMut<'_, T, 3>> {
        let span = self.shaped(&[width, height, depth])?;
        Ok(ShapedPartMut(span, PhantomData))
    }

    fn shaped(&self, sides: &[usize]) -> Result<Span> {
        // Kernels multiply the sides even when one of them is zero.
        let bytes = (sides.iter()).try_fold(size_of::<T>().max(1), |product, &side| {
            product.checked_mul(side.max(1))
        });
        let fits = bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok());
        if !fits || sides.iter().product::<usize>() != self.len() {
            let sides: Vec<String> = sides.iter().map(usize::to_string).collect();
            let (len, sides) = (self.len(), sides.join(" by "));
            let message = format!("{len} elements cannot be seen as {sides}");
            return Err(Error::Range { message });
        }
        if sides.len() == 3 && sides.iter().any(|&side| side > u32::MAX as usize) {
            let message = format!("a volume's sides must fit in a `u32`, and these are {sides:?}");
            return Err(Error::Range { message });
        }
        let mut span = self.span().clone();
        let last = sides.get(2).copied().unwrap_or(sides[0] * size_of::<T>());
        span.words[1..].copy_from_slice(&[sides[0], sides[1], last].map(|word| word as u64));
        Ok(span)
    }
}

macro_rules! owners {
    ($([$($generics:tt)*] $owner:ty, $axes:tt, $span:tt $(, $mutable:ident)?;)*) => {$(
        impl<$($generics)*> Deref for $owner {
            type Target = Shaped<T, $axes>;

            #[inline]
            fn deref(&self) -> &Self::Target {
                // SAFETY: a `Shaped` is a span and nothing more.
                unsafe { &*Shaped::at(ptr::from_ref(&self.$span).cast_mut()) }
            }
        }

        owners!(@mutable [$($generics)*] $owner, $span $(, $mutable)?);
    )*};
    (@mutable $generics:tt $owner:ty, $span:tt) => {};
    (@mutable [$($generics:tt)*] $owner:ty, $span:tt, $mutable:ident) => {
        impl<$($generics)*> DerefMut for $owner {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                // SAFETY: a `Shaped` is a span and nothing more.
                unsafe { &mut *Shaped::at(&raw mut self.$span) }
            }
        }
    };
}

owners! {
    [T] Image<T>, 2, span, mutable;
    [T, const AXES: usize] ShapedPart<'_, T, AXES>, AXES, 0;
    [T, const AXES: usize] ShapedPartMut<'_, T, AXES>, AXES, 0, mutable;
}

macro_rules! debug {
    ($($ty:ty),*) => {$(
        impl<T, const AXES: usize> fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (name, sides) = (std::any::type_name::<T>(), &self.span().words[1..=AXES]);
                write!(f, "Shaped<{name}>{sides:?}")
            }
        }
    )*};
}

debug!(Shaped<T, AXES>, ShapedPart<'_, T, AXES>, ShapedPartMut<'_, T, AXES>);
