//! What every handle to one device shares.

use std::sync::{Mutex, PoisonError};

use cust::context::{CurrentContext, ResourceLimit};
use cust::device::Device;
use cust::stream::{Stream, StreamFlags};
use cust::sys::CUdevice_attribute as Attribute;

use crate::Result;
use crate::device::attribute;
use crate::error::Outcome;
use crate::shape::DeviceLimits;

/// A device's primary context, and the stream that orders all work of one `Gpu`.
pub(crate) struct Context {
    // Before `primary`, so that it drops first.
    pub stream: Stream,
    primary: cust::context::Context,
    // After `primary`, which needs it.
    pub device: crate::Device,
    pub emulated: bool,
    pub compute_capability: (u32, u32),
    pub limits: DeviceLimits,
}

impl Context {
    pub fn new(device: Device) -> Result<Self> {
        use Attribute::*;
        let get = |which| attribute(device, which);
        let limits = DeviceLimits {
            name: device.name().or_fail("read the device's name")?,
            grid: [
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            block: [
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            shared_by_default: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
            shared: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        };
        let described = crate::Device::from_cust(device)?;
        let compute_capability = described.compute_capability();
        // This also makes it current, as the stream needs.
        let primary =
            cust::context::Context::new(device).or_fail(format_args!("open {}", limits.name))?;
        Ok(Self {
            stream: Stream::new(StreamFlags::DEFAULT, None).or_fail("create a stream")?,
            primary,
            emulated: described.is_emulated(),
            device: described,
            compute_capability,
            limits,
        })
    }

    /// Makes this the thread's context. Every operation starts here, as the thread may be new to
    /// CUDA or have used another device since.
    pub fn enter(&self) -> Result<()> {
        CurrentContext::set_current(&self.primary).or_fail("make the device's context current")
    }

    /// Waits for the stream, and leaves the context current.
    pub fn wait(&self, operation: &str) -> Result<()> {
        self.enter()?;
        self.stream.synchronize().or_fail(operation)
    }

    /// Waits before something that queued work may use is destroyed. A failure means that the work
    /// has been abandoned, and the next call reports it again.
    pub fn wait_to_destroy(&self) {
        let _ = self.wait("wait for the device");
    }

    /// Raises the stack of each thread to `bytes`, unless it is that large already.
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        // All `Gpu`s on one device share the limit, and one must not lower what another raised.
        static LIMIT: Mutex<()> = Mutex::new(());
        let _held = LIMIT.lock().unwrap_or_else(PoisonError::into_inner);
        self.enter()?;
        let size = CurrentContext::get_resource_limit(ResourceLimit::StackSize);
        if size.or_fail("read the stack size")? < bytes {
            CurrentContext::set_resource_limit(ResourceLimit::StackSize, bytes)
                .or_fail(format_args!("give each thread {bytes} bytes of stack"))?;
        }
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.wait_to_destroy();
    }
}
