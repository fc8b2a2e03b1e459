//! Allocation: device, pinned, managed and pitched memory.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use warpsmith_emulator::{Error, Use};

use super::context::{self, State, holder, with_current, with_owner};
use super::order::Turn;
use super::stream::{self, with_stream};
use super::{Result, arrival, device, require, unsupported};
use crate::Code;
use crate::argument::{Address, Device, Handle, Out};

/// Rows of pitched memory start at multiples of this.
pub(super) const PITCH: usize = 512;
const ALIGN: usize = 256;

/// Where an allocation of the device's came from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pool {
    Plain,
    StreamOrdered,
}

/// Host memory that kernels can reach too.
///
/// Only freeing it releases it. cust's safe buffers can outlive their context, and so the
/// context's end leaks what they point to.
pub(super) struct HostBlock {
    base: NonNull<u8>,
    layout: Layout,
    bytes: usize,
    pub managed: bool,
}

// SAFETY: it owns its allocation, which any thread may free.
unsafe impl Send for HostBlock {}

impl State {
    /// The pinned or managed block that holds these bytes.
    pub(super) fn host_block(&self, address: Address, bytes: usize) -> Option<&HostBlock> {
        let (start, block) = self.host_blocks.range(..=address).next_back()?;
        let end = (address - start).checked_add(bytes as u64)?;
        (end <= block.bytes as u64).then_some(block)
    }

    fn allocate(&mut self, bytes: usize, pool: Pool) -> Result<Address> {
        let address = self.engine.allocate(bytes as u64).map_err(code_of)?;
        self.allocations.insert(address, pool);
        Ok(address)
    }

    fn allocate_on_host(&mut self, bytes: usize, managed: bool) -> Result<*mut u8> {
        self.outside_strict_captures()?;
        // Aligned by hand, since only then does the allocator leave the pages untouched.
        let layout = Layout::array::<u8>(bytes.saturating_add(ALIGN)).ok();
        let layout = layout.filter(|_| bytes as u64 <= self.engine.card().memory);
        let layout = layout.ok_or(Code::OUT_OF_MEMORY)?;
        // SAFETY: the size is not zero.
        let base = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        let base = base.ok_or(Code::OUT_OF_MEMORY)?;
        // SAFETY: there are `ALIGN` bytes to spare. The block is freed only after the engine has
        // given it back, and the host may no more touch bytes that a kernel is using than on a card.
        unsafe {
            let start = base.add(base.addr().get().wrapping_neg() % ALIGN);
            let address = self.engine.map(start, bytes).map_err(|error| {
                alloc::dealloc(base.as_ptr(), layout);
                code_of(error)
            })?;
            start.expose_provenance();
            self.host_blocks.insert(
                address,
                HostBlock {
                    base,
                    layout,
                    bytes,
                    managed,
                },
            );
            Ok(start.as_ptr())
        }
    }
}

/// The code for an error of the engine's memory functions.
pub(super) fn code_of(error: Error) -> Code {
    match error {
        Error::OutOfMemory { .. } => Code::OUT_OF_MEMORY,
        _ => Code::INVALID_VALUE,
    }
}

pub(crate) fn allocate(address: Out<Address>, bytes: usize) -> Result {
    with_current(|state| {
        state.outside_strict_captures()?;
        require(bytes > 0)?;
        address.set_with(|| state.allocate(bytes, Pool::Plain))
    })
}

/// Graphs here have no nodes that allocate or free.
fn check_uncaptured(stream: Handle, function: &str) -> Result {
    match with_stream(stream, |state| state.capturing(stream))? {
        Some(_) => Err(unsupported(format_args!("`{function}` in a capture"))),
        None => Ok(()),
    }
}

pub(crate) fn allocate_in(address: Out<Address>, bytes: usize, stream: Handle) -> Result {
    check_uncaptured(stream, "cuMemAllocAsync")?;
    if bytes == 0 {
        return address.set(0);
    }
    address.set_with(|| {
        let (start, context) = with_stream(stream, |state| {
            Ok((state.allocate(bytes, Pool::StreamOrdered)?, state.handle))
        })?;
        let turn = Turn::begin(stream, "an allocation".into())?;
        turn.uses_in(context, Some(start..start + bytes as u64), Use::Allocate)?;
        Ok(start)
    })
}

pub(crate) fn pitched(
    address: Out<Address>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
    element: u32,
) -> Result {
    with_current(|state| {
        state.outside_strict_captures()?;
        require(width > 0 && height > 0 && matches!(element, 4 | 8 | 16))?;
        let row = width
            .checked_next_multiple_of(PITCH)
            .ok_or(Code::OUT_OF_MEMORY)?;
        pitch.set(row)?;
        address.set_with(|| state.allocate(row.saturating_mul(height), Pool::Plain))
    })
}

pub(crate) fn pinned(host: Out<*mut c_void>, bytes: usize) -> Result {
    with_current(|state| match bytes {
        0 => host.set(ptr::null_mut()),
        _ => host.set_with(|| Ok(state.allocate_on_host(bytes, false)?.cast())),
    })
}

pub(crate) fn pinned_with(host: Out<*mut c_void>, bytes: usize, flags: u32) -> Result {
    // `PORTABLE`, `DEVICEMAP` and `WRITECOMBINED`.
    context::check().and(require(flags < 8))?;
    pinned(host, bytes)
}

pub(crate) fn managed(address: Out<Address>, bytes: usize, flags: u32) -> Result {
    with_current(|state| {
        // `CU_MEM_ATTACH_GLOBAL` or `CU_MEM_ATTACH_HOST`.
        require(bytes > 0 && matches!(flags, 1 | 2))?;
        address.set_with(|| Ok(state.allocate_on_host(bytes, true)? as Address))
    })
}

pub(crate) fn free(address: Address) -> Result {
    with_current(State::outside_strict_captures)?;
    if address == 0 {
        return Ok(());
    }
    let context = holder(|state| {
        let block = state.host_blocks.get(&address);
        state.allocations.contains_key(&address) || block.is_some_and(|block| block.managed)
    })?;
    with_owner(context, |state| {
        // The driver waits for the device first, unless the memory is stream-ordered.
        if state.allocations.get(&address) != Some(&Pool::StreamOrdered) {
            state.finish_all();
        }
        Ok(())
    })?;
    release(address, context, &Turn::on_host(context, "cuMemFree"))?;
    with_owner(context, |_| Ok(()))
}

pub(crate) fn free_in(address: Address, stream: Handle) -> Result {
    check_uncaptured(stream, "cuMemFreeAsync")?;
    if address == 0 {
        return Ok(());
    }
    let context = holder(|state| state.allocations.contains_key(&address))?;
    release(address, context, &Turn::begin(stream, "a free".into())?)
}

pub(crate) fn free_pinned(host: *mut c_void) -> Result {
    with_current(State::outside_strict_captures)?;
    let address = host.addr() as Address;
    if address == 0 {
        return Ok(());
    }
    let context = holder(|state| {
        let block = state.host_blocks.get(&address);
        block.is_some_and(|block| !block.managed)
    })?;
    release(address, context, &Turn::on_host(context, "cuMemFreeHost"))?;
    with_owner(context, |_| Ok(()))
}

/// Frees the allocation of `context` that starts at `address`, unless that is a finding.
fn release(address: Address, context: Handle, turn: &Turn) -> Result {
    let bytes = with_owner(context, |state| Ok(state.engine.allocation(address)))?;
    if !turn.uses_in(context, bytes.clone(), Use::Free)? {
        return Ok(());
    }
    bytes.into_iter().for_each(arrival::deliver_within);
    with_owner(context, |state| {
        state.engine.free(address).map_err(code_of)?;
        state.allocations.remove(&address);
        if let Some(block) = state.host_blocks.remove(&address) {
            // SAFETY: it was allocated with this layout, and the engine has given it back.
            unsafe { alloc::dealloc(block.base.as_ptr(), block.layout) };
        }
        Ok(())
    })
}

pub(crate) fn info(free: Out<usize>, total: Out<usize>) -> Result {
    with_current(|state| {
        // The caller need not want both.
        let _ = free.set(state.engine.free_memory() as usize);
        let _ = total.set(state.engine.card().memory as usize);
        Ok(())
    })
}

/// Managed memory never moves here, so a hint has only to be valid.
fn check_hint(address: Address, bytes: usize) -> Result {
    holder(|state| {
        state
            .host_block(address, bytes)
            .is_some_and(|block| block.managed)
    })?;
    require(bytes > 0)
}

/// -1 is the CPU. cust gives 0 where it means any device.
fn check_place(device: i32) -> Result {
    match device {
        -1 | 0 => Ok(()),
        _ => device::find(Device(device)).map(drop),
    }
}

pub(crate) fn advise(address: Address, bytes: usize, advice: u32, device: i32) -> Result {
    check_hint(address, bytes)?;
    match advice {
        // Read-mostly on and off, and clearing the preferred place: none takes a device.
        1 | 2 | 4 => Ok(()),
        3 | 5 | 6 => check_place(device),
        _ => Err(Code::INVALID_VALUE),
    }
}

pub(crate) fn prefetch(address: Address, bytes: usize, to: i32, stream: Handle) -> Result {
    stream::check(stream)?;
    check_hint(address, bytes).and_then(|()| check_place(to))
}
