//! Setting device memory to copies of one value.

use std::arch::asm;
use std::mem::MaybeUninit;
use std::slice;
use std::sync::Arc;

use cust::sys::{self, CUstream};

use super::Span;
use crate::Result;
use crate::error::Outcome;
use crate::queue::{self, Lane};

const OPERATION: &str = "fill a buffer";

/// Lends out the bytes of `value`. Its padding has arbitrary values.
pub(crate) fn with_bytes<T: Copy, R>(value: T, borrow: impl FnOnce(&[u8]) -> R) -> R {
    let mut place = MaybeUninit::new(value);
    // SAFETY: the place has a `T`'s bytes.
    unsafe {
        freeze(place.as_mut_ptr().cast());
        borrow(slice::from_raw_parts(place.as_ptr().cast(), size_of::<T>()))
    }
}

/// Gives a value to any uninitialised bytes behind `place`, by letting assembly code write them.
pub(crate) fn freeze(place: *mut u8) {
    // SAFETY: it does nothing.
    unsafe { asm!("/* {} */", in(reg) place, options(nostack, preserves_flags)) };
}

/// Queues the filling of `span`, which holds a whole number of `pattern`s.
pub(super) fn span(lane: &Arc<Lane>, span: &Span, pattern: &[u8]) -> Result<()> {
    queue::submit(lane, &[span.touch(true)], |stream| {
        // SAFETY: the bytes are the span's.
        unsafe {
            range(
                span.address(),
                span.bytes as usize,
                pattern,
                stream.as_inner(),
            )
        }
    })
}

/// It reads no host memory once it has returned, so a graph can hold it.
///
/// # Safety
///
/// The `bytes` at `address` may be written on `stream`.
pub(super) unsafe fn range(
    address: u64,
    bytes: usize,
    pattern: &[u8],
    stream: CUstream,
) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let fits =
        |unit: &usize| address.is_multiple_of(*unit as u64) && pattern.len().is_multiple_of(*unit);
    let repeats = |unit: &usize| pattern.chunks(*unit).all(|part| part == &pattern[..*unit]);
    // SAFETY: each call stays within the caller's range.
    unsafe {
        if let Some(unit) = [4, 2, 1].into_iter().filter(fits).find(repeats) {
            return set(address, bytes, &pattern[..unit], stream);
        }
        let unit = [4, 2].into_iter().find(fits).unwrap_or(1);
        for (i, part) in pattern.chunks(unit).enumerate() {
            set(address + (i * unit) as u64, unit, part, stream)?;
        }
        repeat(address, pattern.len(), bytes, stream)
    }
}

/// # Safety
///
/// As for [`range`]. `unit` has 1, 2 or 4 bytes, and `address` is aligned to that.
unsafe fn set(address: u64, bytes: usize, unit: &[u8], stream: CUstream) -> Result<()> {
    let count = bytes / unit.len();
    // SAFETY: the caller's promise.
    let outcome = unsafe {
        match *unit {
            [a, b, c, d] => {
                sys::cuMemsetD32Async(address, u32::from_le_bytes([a, b, c, d]), count, stream)
            }
            [a, b] => sys::cuMemsetD16Async(address, u16::from_le_bytes([a, b]), count, stream),
            _ => sys::cuMemsetD8Async(address, unit[0], count, stream),
        }
    };
    outcome.or_fail(OPERATION)
}

/// Repeats the first `done` bytes until there are `bytes`, doubling them with each copy.
///
/// # Safety
///
/// As for [`range`].
pub(super) unsafe fn repeat(
    address: u64,
    mut done: usize,
    bytes: usize,
    stream: CUstream,
) -> Result<()> {
    while (1..bytes).contains(&done) {
        let more = done.min(bytes - done);
        // SAFETY: the two sides are apart, and within the caller's range.
        unsafe { sys::cuMemcpyDtoDAsync_v2(address + done as u64, address, more, stream) }
            .or_fail(OPERATION)?;
        done += more;
    }
    Ok(())
}
