//! Choosing a device, and what can be done with it.

use std::fmt;
use std::sync::Arc;

use cust::stream::Stream;

use crate::context::Context;
use crate::{Buffer, Device, Module, Result, SharedType};

/// A device, with one stream that runs its copies and launches in order.
///
/// Clones share that stream. Each call of [`Gpu::best`] makes a new one, so buffers and kernels
/// from two calls do not mix.
///
/// Using or dropping a `Gpu`, or anything made from it, leaves its context current on the thread.
#[derive(Clone)]
pub struct Gpu {
    context: Arc<Context>,
}

impl Gpu {
    pub(crate) fn open(device: &Device) -> Result<Self> {
        let context = Arc::new(Context::new(device.as_cust())?);
        Ok(Self { context })
    }

    /// Opens an emulated device that nothing else shares, whatever the environment says.
    ///
    /// A finding leaves its device unusable, as a fault does a card, so a test that expects one
    /// opens a device of its own. Any number can be open, beside a card too.
    ///
    /// ```
    /// use warpsmith_host::emulator::{Fault, Options};
    /// use warpsmith_host::{Gpu, Shape, args};
    ///
    /// let ptx = ".version 7.0 .target sm_70 .address_size 64 .entry spin() { again: bra again; }";
    /// let gpu = Gpu::emulator(Options::default().step_limit(1000))?;
    /// // SAFETY: the kernel touches no memory.
    /// unsafe { gpu.load(ptx)?.kernel("spin")?.launch(Shape::new(1, 1), args![])? };
    /// let error = gpu.synchronize().unwrap_err();
    /// assert!(matches!(error.finding().unwrap().fault, Fault::StepLimit | Fault::Deadlock));
    /// # Ok::<(), warpsmith_host::Error>(())
    /// ```
    #[cfg(feature = "emulator")]
    pub fn emulator(options: crate::emulator::Options) -> Result<Self> {
        Device::emulated(options)?.open()
    }

    /// Whether this is the emulator, and not a card.
    pub fn is_emulated(&self) -> bool {
        self.context.emulated
    }

    /// The device's name, such as `NVIDIA H100 PCIe`.
    pub fn name(&self) -> &str {
        &self.context.limits.name
    }

    /// The device's architecture: `(9, 0)` for `sm_90`.
    pub fn compute_capability(&self) -> (u32, u32) {
        self.context.compute_capability
    }

    /// Compiles `ptx` for this device.
    ///
    /// PTX from `cuda_builder` has a manifest, against which every launch's arguments are checked.
    /// PTX from elsewhere loads too, and its arguments go unchecked.
    pub fn load(&self, ptx: &str) -> Result<Module> {
        Module::load(&self.context, ptx)
    }

    /// Makes a buffer that holds a copy of `values`.
    pub fn upload<T: SharedType>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::upload(&self.context, values)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero.
    ///
    /// It fails if that is not a valid `T`, as for an enum with no variant numbered 0.
    pub fn zeroed<T: SharedType>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(&self.context, len)
    }

    /// Waits for everything queued so far, and reports a kernel's fault.
    pub fn synchronize(&self) -> Result<()> {
        self.context.wait("finish the queued work")
    }

    /// Gives each thread at least `bytes` of stack, for kernels that recurse deeply.
    ///
    /// The device sets that much memory aside for every thread that it can hold at once.
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        self.context.reserve_stack(bytes)
    }

    /// Makes the device's context current on this thread, as direct calls of cust need.
    pub fn make_current(&self) -> Result<()> {
        self.context.enter()
    }

    /// The stream, for cust's events and launches.
    pub fn stream(&self) -> &Stream {
        &self.context.stream
    }

    /// The device, for its properties and for cust's.
    pub fn device(&self) -> Device {
        self.context.device.clone()
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("name", &self.name())
            .field("compute_capability", &self.compute_capability())
            .finish()
    }
}
