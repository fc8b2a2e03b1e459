//! Getting memory from the driver.

use std::ptr;
use std::sync::Arc;

use cust::sys;

use super::Span;
use crate::error::Outcome;
use crate::queue::{Lane, Owned, Resource, capture};
use crate::{Code, Error, Result};

/// The least alignment of an address that the driver allocates.
const DRIVER_ALIGN: usize = 256;

/// Which of the driver's allocators to use.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pool {
    Device,
    Stream,
    Pinned,
}

/// Memory for `len` values of `T`. The caller fills it before anything can read it.
pub(super) fn array<T>(lane: &Arc<Lane>, pool: Pool, len: usize) -> Result<Span> {
    let mut span = bytes(
        lane,
        pool,
        len as u128 * size_of::<T>() as u128,
        align_of::<T>(),
    )?;
    span.words[1] = len as u64;
    Ok(span)
}

pub(super) fn bytes(lane: &Arc<Lane>, pool: Pool, bytes: u128, align: usize) -> Result<Span> {
    capture::refuse(&lane.context, "allocate memory")?;
    lane.context.enter()?;
    let (start, owned) = match bytes {
        0 => (1, Owned::Nothing),
        _ => patiently(
            lane,
            pool,
            bytes + align.saturating_sub(DRIVER_ALIGN) as u128,
        )?,
    };
    Ok(Span {
        resource: Resource::new(lane, owned, bytes as u64),
        words: [start.next_multiple_of(align as u64), 0, 0, 0],
        bytes: bytes as u64,
    })
}

/// A stream-ordered buffer that has been dropped keeps its memory until its stream comes that far.
fn patiently(lane: &Lane, pool: Pool, requested: u128) -> Result<(u64, Owned)> {
    match from_driver(lane, pool, requested) {
        Err(Error::OutOfMemory { total, .. }) if requested <= total.into() => {
            lane.context.finish_all("allocate a buffer")?;
            from_driver(lane, pool, requested)
        }
        outcome => outcome,
    }
}

fn from_driver(lane: &Lane, pool: Pool, requested: u128) -> Result<(u64, Owned)> {
    if let Ok(bytes) = isize::try_from(requested).map(isize::cast_unsigned) {
        let (mut address, mut host) = (0, ptr::null_mut());
        // SAFETY: the pointers are to live values, and the stream is alive.
        let outcome = unsafe {
            match pool {
                Pool::Device => sys::cuMemAlloc_v2(&mut address, bytes),
                Pool::Stream => sys::cuMemAllocAsync(&mut address, bytes, lane.stream.as_inner()),
                Pool::Pinned => sys::cuMemAllocHost_v2(&mut host, bytes),
            }
        };
        match (outcome.code(), pool) {
            (Ok(()), Pool::Device) => return Ok((address, Owned::Device(address))),
            (Ok(()), Pool::Stream) => return Ok((address, Owned::Pooled(address))),
            (Ok(()), Pool::Pinned) => {
                return Ok((host.expose_provenance() as u64, Owned::Pinned(host)));
            }
            // Not every device has a pool for its streams.
            (Err(Code::NOT_SUPPORTED), Pool::Stream) => {
                return from_driver(lane, Pool::Device, requested);
            }
            // The driver calls some absurd sizes invalid.
            (Err(Code::OUT_OF_MEMORY | Code::INVALID_VALUE), _) => {}
            (Err(code), _) => return Err(Error::driver("allocate a buffer", code)),
        }
    }
    if pool == Pool::Pinned {
        return Err(Error::OutOfHostMemory { requested });
    }
    let (free, total) = cust::memory::mem_get_info().or_fail("read the device's free memory")?;
    Err(Error::OutOfMemory {
        requested,
        free: free as u64,
        total: total as u64,
    })
}

/// An empty vector with room for `len` values.
pub(super) fn vector<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let requested = len as u128 * size_of::<T>() as u128;
    (values.try_reserve_exact(len)).map_err(|_| Error::OutOfHostMemory { requested })?;
    Ok(values)
}
