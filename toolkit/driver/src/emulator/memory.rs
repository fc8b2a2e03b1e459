//! Allocation: device, pinned, managed and pitched memory.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use warpsmith_emulator::Error;

use super::context::{self, State, holder, with_current, with_owner};
use super::stream::{self, with_stream};
use super::{Result, device, require, unsupported};
use crate::Code;
use crate::argument::{Address, Device, Handle, Out};

/// Rows of pitched memory start at multiples of this.
pub(super) const PITCH: usize = 512;
const ALIGN: usize = 256;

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

    fn allocate(&mut self, bytes: usize) -> Result<Address> {
        let address = self.engine.allocate(bytes as u64).map_err(code_of)?;
        self.allocations.insert(address);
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
        address.set_with(|| state.allocate(bytes))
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
    with_stream(stream, |state| match bytes {
        0 => address.set(0),
        _ => address.set_with(|| state.allocate(bytes)),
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
        address.set_with(|| state.allocate(row.saturating_mul(height)))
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
    release(address, |state| {
        let block = state.host_blocks.get(&address);
        state.allocations.contains(&address) || block.is_some_and(|block| block.managed)
    })
}

pub(crate) fn free_in(address: Address, stream: Handle) -> Result {
    check_uncaptured(stream, "cuMemFreeAsync")?;
    release(address, |state| state.allocations.contains(&address))
}

pub(crate) fn free_pinned(host: *mut c_void) -> Result {
    with_current(State::outside_strict_captures)?;
    let address = host.addr() as Address;
    release(address, |state| {
        state
            .host_blocks
            .get(&address)
            .is_some_and(|block| !block.managed)
    })
}

/// Frees `address` in the context for which `owns` is true.
fn release(address: Address, owns: impl Fn(&State) -> bool) -> Result {
    if address == 0 {
        return context::check();
    }
    with_owner(holder(owns)?, |state| {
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
