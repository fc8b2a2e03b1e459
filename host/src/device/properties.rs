//! What a device is. None of it needs a context.

use std::fmt;

use cust::sys::{self, CUcomputemode, CUdevice_attribute as Attribute};

use super::Device;
use crate::Result;
use crate::error::{Bytes, Outcome};

/// cust's own list of attributes ends before some that are needed here.
pub(crate) fn attribute(device: cust::device::Device, which: Attribute) -> Result<u32> {
    let mut value = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { sys::cuDeviceGetAttribute(&mut value, which, device.as_raw()) }
        .or_fail(format_args!("read {which:?}"))?;
    Ok(value.cast_unsigned())
}

macro_rules! properties {
    ($($(#[$doc:meta])* $name:ident = $attribute:ident;)*) => {
        pub(super) struct Properties {
            name: String,
            compute_capability: (u32, u32),
            total_memory: u64,
            cooperative: bool,
            prohibited: bool,
            $($name: u32,)*
        }

        impl Properties {
            pub fn read(device: cust::device::Device) -> Result<Self> {
                use Attribute::*;
                let get = |which| attribute(device, which);
                let mode = get(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)?;
                Ok(Self {
                    name: device.name().or_fail("read the device's name")?,
                    compute_capability: (
                        get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                        get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
                    ),
                    total_memory: device.total_memory().or_fail("read the memory's size")? as u64,
                    cooperative: get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
                    prohibited: mode == CUcomputemode::CU_COMPUTEMODE_PROHIBITED as u32,
                    $($name: get($attribute)?,)*
                })
            }
        }

        impl Device {$(
            $(#[$doc])*
            pub fn $name(&self) -> u32 {
                self.0.properties.$name
            }
        )*}
    };
}

properties! {
    /// The number of multiprocessors.
    multiprocessors = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
    /// The most threads in a block.
    threads_per_block = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
    /// The most threads resident on one multiprocessor.
    threads_per_multiprocessor = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR;
    /// The most 32-bit registers that a block's threads can have between them.
    registers_per_block = CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK;
    /// The most bytes of shared memory in a block, static and dynamic together.
    shared_memory_per_block = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    /// The most bytes of static shared memory in a block.
    static_shared_memory_per_block = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK;
    /// How many times faster `f32` arithmetic is than `f64`: 2 on an H100, and 64 on a GeForce.
    f64_slowdown = CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO;
}

impl Device {
    /// The name, such as `NVIDIA H100 PCIe`.
    pub fn name(&self) -> &str {
        &self.0.properties.name
    }

    /// The architecture: `(9, 0)` for `sm_90`.
    pub fn compute_capability(&self) -> (u32, u32) {
        self.0.properties.compute_capability
    }

    /// The bytes of global memory. [`Device::free_memory`] says how many are left.
    pub fn total_memory(&self) -> u64 {
        self.0.properties.total_memory
    }

    /// Whether it has IEEE double precision, as every card since sm_13 has.
    /// [`Device::f64_slowdown`] says what that costs.
    pub fn supports_f64(&self) -> bool {
        self.compute_capability() >= (1, 3)
    }

    /// Whether it runs cooperative launches, which the grid-wide barrier needs.
    pub fn supports_cooperative_launch(&self) -> bool {
        self.0.properties.cooperative
    }

    /// Whether this is the emulator, and not a card.
    pub fn is_emulated(&self) -> bool {
        #[cfg(feature = "emulator")]
        return warpsmith_driver::emulator::is_emulated(self.0.raw.as_raw());
        #[cfg(not(feature = "emulator"))]
        false
    }

    /// Whether its compute mode keeps every process out.
    pub(super) fn is_prohibited(&self) -> bool {
        self.0.properties.prohibited
    }

    /// How a message names it.
    pub(super) fn label(&self) -> String {
        let (major, minor) = self.compute_capability();
        let title = format!("{} (sm_{major}{minor})", self.name());
        match self.ordinal() {
            ordinal if ordinal >> 30 == 0 => format!("device {ordinal}: {title}"),
            _ => title,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n  \
             multiprocessors   {}, of {} threads each\n  \
             memory            {}\n  \
             per block         {} threads, {} registers, {} of shared memory\n  \
             double precision  1/{} of the rate of single",
            self.label(),
            self.multiprocessors(),
            self.threads_per_multiprocessor(),
            Bytes(self.total_memory().into()),
            self.threads_per_block(),
            self.registers_per_block(),
            Bytes(self.shared_memory_per_block().into()),
            self.f64_slowdown(),
        )
    }
}
