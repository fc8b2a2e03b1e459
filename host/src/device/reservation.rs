//! A device's context, held without a `Gpu`.

use std::ptr::null_mut;

use cust::sys::{self, CUcontext};

use super::Device;
use crate::Result;
use crate::error::Outcome;

/// Keeps a device's context alive, from [`Device::reserve`] until it is dropped.
///
/// The context ends, and its memory returns to the card, once every reservation, every
/// [`Gpu`](crate::Gpu) and everything made from them is gone.
#[derive(Debug)]
#[must_use = "dropping a reservation releases it"]
pub struct Reservation {
    device: Device,
}

impl Reservation {
    /// The device that it holds.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Gives up the reservation, as dropping it does.
    pub fn release(self) {}
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: it answers the one retain that made this value.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device.as_cust().as_raw()) };
    }
}

/// Gives the thread back the context that it had when this was made.
pub(super) struct Restore(CUcontext);

impl Restore {
    pub fn new() -> Self {
        let mut context = null_mut();
        // SAFETY: the pointer is to a live handle, which stays null if there is no driver.
        unsafe { sys::cuCtxGetCurrent(&mut context) };
        Self(context)
    }
}

impl Drop for Restore {
    fn drop(&mut self) {
        // SAFETY: the handle is null, or the driver's own.
        unsafe { sys::cuCtxSetCurrent(self.0) };
    }
}

impl Device {
    /// Makes the device's context now, so that [`Device::open`] is quick later.
    ///
    /// On a card in exclusive mode, that also keeps other processes out. The thread's current
    /// device does not change.
    pub fn reserve(&self) -> Result<Reservation> {
        self.retain().map(|(reservation, _)| reservation)
    }

    fn retain(&self) -> Result<(Reservation, CUcontext)> {
        let (mut context, device) = (null_mut(), self.clone());
        // SAFETY: the pointer is to a live handle.
        unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, self.as_cust().as_raw()) }
            .or_fail(format_args!("open {}", self.name()))?;
        Ok((Reservation { device }, context))
    }

    /// Whether this process has the device's context, through a reservation, a `Gpu` or cust.
    pub fn is_reserved(&self) -> Result<bool> {
        let (mut flags, mut active) = (0, 0);
        // SAFETY: the pointers are to live integers.
        unsafe {
            sys::cuDevicePrimaryCtxGetState(self.as_cust().as_raw(), &mut flags, &mut active)
        }
        .or_fail("read the state of the device's context")?;
        Ok(active != 0)
    }

    /// The bytes of global memory that no process is using now.
    ///
    /// The driver tells only a context, so this makes one for the moment unless the device is
    /// reserved or open. The thread's current device does not change.
    pub fn free_memory(&self) -> Result<u64> {
        let (_reservation, context) = self.retain()?;
        let _restore = Restore::new();
        // SAFETY: the reservation keeps the context alive.
        unsafe { sys::cuCtxSetCurrent(context) }.or_fail("make the device's context current")?;
        let (free, _) = cust::memory::mem_get_info().or_fail("read how much memory is free")?;
        Ok(free as u64)
    }
}
