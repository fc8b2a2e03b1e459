//! Views of the host's `Image`: rows of elements, each padded so that the next is aligned.
//!
//! ```
//! use cuda_std::image::{ImageMut, ImageRef};
//! use cuda_std::{kernel, thread};
//!
//! /// # Safety
//! ///
//! /// The launch has one layer in z.
//! #[kernel]
//! pub unsafe fn mirror(from: ImageRef<u32>, to: ImageMut<u32>) {
//!     let at = thread::index_2d();
//!     let (x, y) = (at.x as usize, at.y as usize);
//!     if x < to.width() && y < to.height() {
//!         // SAFETY: each thread has its own pixel.
//!         unsafe { to.write(x, y, from[(from.width() - 1 - x, y)]) };
//!     }
//! }
//! ```

use core::marker::PhantomData;
use core::ops::Index;
use core::slice;

/// The builder fills these four words from four parameters.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Rows {
    start: *mut u8,
    pub width: usize,
    pub height: usize,
    pitch: usize,
}

impl Rows {
    /// # Safety
    ///
    /// `y` is below the height.
    #[inline(always)]
    pub(crate) unsafe fn row<T>(self, y: usize) -> *mut T {
        // SAFETY: the row is within the image's allocation.
        unsafe { self.start.add(y * self.pitch).cast() }
    }

    #[inline(always)]
    #[track_caller]
    fn element<T>(self, x: usize, y: usize) -> *mut T {
        assert!(
            x < self.width && y < self.height,
            "the position is outside the image"
        );
        // SAFETY: just checked.
        unsafe { self.row::<T>(y).add(x) }
    }
}

/// An image that no thread writes during the launch. It is indexed by `(x, y)`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ImageRef<'a, T: Copy>(Rows, PhantomData<&'a [T]>);

/// An image that every thread can write, as through a `*mut T`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ImageMut<'a, T: Copy>(Rows, PhantomData<&'a mut [T]>);

macro_rules! sizes {
    ($($view:ident),*) => {$(
        impl<T: Copy> $view<'_, T> {
            /// The elements in a row.
            #[inline(always)]
            pub fn width(self) -> usize {
                self.0.width
            }

            /// The number of rows.
            #[inline(always)]
            pub fn height(self) -> usize {
                self.0.height
            }

            /// The bytes from the start of one row to the start of the next.
            #[inline(always)]
            pub fn pitch(self) -> usize {
                self.0.pitch
            }
        }
    )*};
}

sizes!(ImageRef, ImageMut);

impl<'a, T: Copy> ImageRef<'a, T> {
    /// Row `y`, if there is one.
    #[inline(always)]
    pub fn row(self, y: usize) -> Option<&'a [T]> {
        // SAFETY: the row is within the image, which nothing writes.
        (y < self.height()).then(|| unsafe { slice::from_raw_parts(self.0.row(y), self.width()) })
    }

    /// The element in column `x` of row `y`, if there is one.
    #[inline(always)]
    pub fn get(self, x: usize, y: usize) -> Option<&'a T> {
        self.row(y)?.get(x)
    }
}

impl<T: Copy> Index<(usize, usize)> for ImageRef<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (x, y): (usize, usize)) -> &T {
        // SAFETY: the element is within the image, which nothing writes.
        unsafe { &*self.0.element(x, y) }
    }
}

impl<T: Copy> ImageMut<'_, T> {
    /// The address of the element in column `x` of row `y`. It panics if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn pointer(self, x: usize, y: usize) -> *mut T {
        self.0.element(x, y)
    }

    /// Reads an element. It panics if there is none.
    ///
    /// # Safety
    ///
    /// No other thread writes it, unless a barrier separates the two.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self, x: usize, y: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(x, y).read() }
    }

    /// Writes an element. It panics if there is none.
    ///
    /// # Safety
    ///
    /// No other thread reads or writes it, unless a barrier separates the two.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(self, x: usize, y: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(x, y).write(value) }
    }
}
