//! Arrays of atomics that cost nothing until they are touched.

use std::alloc::{self, Layout};
use std::ops::{Deref, Range};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU8, AtomicU32};

/// Linux's, on x86-64 and AArch64. The `libc` crate would add to every user's first build.
mod sys {
    use std::ffi::c_void;

    pub const PROT_READ: i32 = 1;
    pub const PROT_WRITE: i32 = 2;
    pub const MAP_PRIVATE: i32 = 2;
    pub const MAP_ANONYMOUS: i32 = 0x20;
    pub const MAP_NORESERVE: i32 = 0x4000;
    pub const MAP_FAILED: *mut c_void = std::ptr::without_provenance_mut(usize::MAX);
    pub const MADV_DONTNEED: i32 = 4;

    unsafe extern "C" {
        pub fn mmap(
            at: *mut c_void,
            len: usize,
            access: i32,
            flags: i32,
            file: i32,
            offset: i64,
        ) -> *mut c_void;
        pub fn munmap(at: *mut c_void, len: usize) -> i32;
        pub fn madvise(at: *mut c_void, len: usize, advice: i32) -> i32;
    }
}

/// An atomic integer.
///
/// # Safety
///
/// Any bytes are a valid value, and it needs no drop.
pub(crate) unsafe trait Atom: Sync {}
// SAFETY: it is an integer.
unsafe impl Atom for AtomicU8 {}
// SAFETY: it is an integer.
unsafe impl Atom for AtomicU32 {}

/// From this size on, an array is mapped with no swap space set aside. The allocator's memory has
/// some, so the system would refuse an array larger than the host's memory, however little is used.
const MAPPED_BYTES: usize = 64 << 20;

/// An array that is either the system's lazily zeroed memory, or on loan from the host.
pub(crate) struct Pages<T: Atom> {
    start: NonNull<T>,
    len: usize,
    /// How it was allocated, unless it is lent.
    layout: Option<Layout>,
}

// SAFETY: it acts as a `Box<[T]>` or a `&[T]`, and `T` is an atomic.
unsafe impl<T: Atom> Send for Pages<T> {}
// SAFETY: as above.
unsafe impl<T: Atom> Sync for Pages<T> {}

impl<T: Atom> Pages<T> {
    /// `len` zeros, or `None` if the host refuses.
    pub(crate) fn zeroed(len: usize) -> Option<Self> {
        let layout = Layout::array::<T>(len.max(1)).ok()?;
        let start = if layout.size() < MAPPED_BYTES {
            // SAFETY: the layout is not empty.
            NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?.cast()
        } else {
            let access = sys::PROT_READ | sys::PROT_WRITE;
            let flags = sys::MAP_PRIVATE | sys::MAP_ANONYMOUS | sys::MAP_NORESERVE;
            // SAFETY: the system chooses the address, so nothing is replaced.
            let start = unsafe { sys::mmap(ptr::null_mut(), layout.size(), access, flags, -1, 0) };
            NonNull::new(start)
                .filter(|_| start != sys::MAP_FAILED)?
                .cast()
        };
        let layout = Some(layout);
        Some(Self { start, len, layout })
    }

    /// # Safety
    ///
    /// `start` is aligned and valid for `len` elements while this lives, and nothing else touches
    /// them while it is borrowed.
    pub(crate) unsafe fn lent(start: NonNull<T>, len: usize) -> Self {
        let layout = None;
        Self { start, len, layout }
    }

    /// Sets these bytes to zero, and gives a large run of them back to the system.
    pub(crate) fn clear(&mut self, range: Range<usize>) {
        /// A multiple of every system's page size.
        const GRAIN: usize = 1 << 16;
        let mapped = self.layout.is_some_and(|own| own.size() >= MAPPED_BYTES);
        let bytes = &mut self.bytes_mut()[range];
        if !mapped || bytes.len() < 16 * GRAIN {
            return bytes.fill(0);
        }
        let (head, rest) = bytes.split_at_mut(bytes.as_ptr().addr().wrapping_neg() % GRAIN);
        let (pages, tail) = rest.split_at_mut(rest.len() / GRAIN * GRAIN);
        // SAFETY: these are whole pages of a private, anonymous mapping, which then read as zero.
        if unsafe { sys::madvise(pages.as_mut_ptr().cast(), pages.len(), sys::MADV_DONTNEED) } != 0
        {
            pages.fill(0);
        }
        head.fill(0);
        tail.fill(0);
    }

    /// The bytes, as plain memory.
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        let bytes = self.len * size_of::<T>();
        // SAFETY: the borrow is exclusive, and any bytes are a valid `T`.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr().cast(), bytes) }
    }

    /// The bytes, as plain memory.
    ///
    /// # Safety
    ///
    /// Nothing writes to them during the borrow.
    pub(crate) unsafe fn bytes(&self) -> &[u8] {
        let bytes = self.len * size_of::<T>();
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr().cast(), bytes) }
    }
}

impl<T: Atom> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: both constructors give `len` valid elements.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Atom> Drop for Pages<T> {
    fn drop(&mut self) {
        let start = self.start.as_ptr();
        match self.layout {
            // SAFETY: it was allocated with this layout.
            Some(layout) if layout.size() < MAPPED_BYTES => unsafe {
                alloc::dealloc(start.cast(), layout)
            },
            // SAFETY: it was mapped with this size.
            Some(layout) => _ = unsafe { sys::munmap(start.cast(), layout.size()) },
            None => {}
        }
    }
}
