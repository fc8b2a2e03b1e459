//! The automatic choice of a device.

use std::cmp::Reverse;

use super::Device;
use crate::error::Bytes;
use crate::{Code, Error, Gpu, Result};

/// The oldest architecture that the builder makes PTX for.
const OLDEST_SUPPORTED: (u32, u32) = (7, 0);

/// The most that `f64` may trail `f32` on a device that is built for it.
const FAST_F64: u32 = 4;

/// What a program needs of a device, for choosing the best that has it.
///
/// The best has the most multiprocessors, then the newest architecture, then the most memory, then
/// the lowest ordinal. If none will do, the error says why each was passed over.
///
/// ```
/// use warpsmith_host::Needs;
///
/// let gpu = Needs::new().free_memory(64 << 20).cooperative_launch().open()?;
///
/// let error = Needs::new().multiprocessors(100_000).select().unwrap_err();
/// assert!(error.to_string().contains("multiprocessors, and 100000 are needed"));
/// # Ok::<(), warpsmith_host::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Needs {
    compute_capability: Option<(u32, u32)>,
    multiprocessors: u32,
    total_memory: u64,
    free_memory: u64,
    shared_memory_per_block: u32,
    fast_f64: bool,
    cooperative_launch: bool,
    card: bool,
    verified: bool,
}

macro_rules! needs {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $ty:ty),*) = $value:expr;)*) => {
        impl Needs {$(
            $(#[$doc])*
            pub fn $name(mut self, $($arg: $ty),*) -> Self {
                self.$name = $value;
                self
            }
        )*}
    };
}

needs! {
    /// This architecture or a later one: 8 and 6 for `sm_86`. Without it, `sm_70`.
    compute_capability(major: u32, minor: u32) = Some((major, minor));
    /// At least this many multiprocessors.
    multiprocessors(count: u32) = count;
    /// At least this much global memory, used or not.
    total_memory(bytes: u64) = bytes;
    /// At least this much global memory free now. Asking makes a context on each device in turn,
    /// from the best down, until one has enough.
    free_memory(bytes: u64) = bytes;
    /// At least this much shared memory in a block.
    shared_memory_per_block(bytes: u32) = bytes;
    /// `f64` arithmetic at a quarter of the rate of `f32`, or better.
    fast_f64() = true;
    /// Cooperative launches.
    cooperative_launch() = true;
    /// A card, and not the emulator.
    card() = true;
    /// A pass in [`Device::verify`].
    verified() = true;
}

impl Needs {
    /// Only that the device is supported.
    pub fn new() -> Self {
        Self::default()
    }

    /// The best of [`Device::all`] that meets the needs. Each call chooses afresh.
    pub fn select(&self) -> Result<Device> {
        self.select_among(Device::all()?)
    }

    /// The best of `devices` that meets the needs.
    pub fn select_among(&self, devices: impl IntoIterator<Item = Device>) -> Result<Device> {
        self.first(devices, |device| Ok(device.clone()))
    }

    /// Opens the best device that meets the needs, and passes over one that does not open, as when
    /// another process has it to itself.
    pub fn open(&self) -> Result<Gpu> {
        self.first(Device::all()?, Device::open)
    }

    /// What `take` makes of the best device that meets the needs and that it accepts.
    fn first<T>(
        &self,
        devices: impl IntoIterator<Item = Device>,
        take: impl Fn(&Device) -> Result<T>,
    ) -> Result<T> {
        let mut devices = Vec::from_iter(devices);
        devices.sort_by_key(|device| {
            let (size, memory) = (device.multiprocessors(), device.total_memory());
            (
                Reverse((size, device.compute_capability(), memory)),
                device.ordinal(),
            )
        });
        let mut message = String::from("no device meets the program's needs");
        for device in &devices {
            let mut reasons = self.shortfalls(device);
            if reasons.is_empty() {
                // The trials and `take` share one context, which is slow to make.
                let is_tried = self.verified || self.free_memory > 0;
                let _context = is_tried.then(|| device.reserve());
                let outcome = self.trial(device).and_then(|reason| match reason {
                    Some(reason) => Ok(Err(reason)),
                    None => take(device).map(Ok),
                });
                match outcome {
                    Ok(Ok(taken)) => return Ok(taken),
                    Ok(Err(reason)) => reasons.push(reason),
                    // There was no choice to explain, and the error has the driver's code.
                    Err(error) if devices.len() == 1 => return Err(error),
                    Err(error) => reasons.extend(error.to_string().lines().next().map(Into::into)),
                }
            }
            message += &format!("\n  {}: {}", device.label(), reasons.join("; "));
        }
        message += "\nhelp: ask for less, or see whether `CUDA_VISIBLE_DEVICES` or \
                    `WARPSMITH_DEVICE` hides a device that would do";
        let code = Code::NO_DEVICE;
        Err(Error::Device { message, code })
    }

    /// Each need that the device's properties do not meet.
    fn shortfalls(&self, device: &Device) -> Vec<String> {
        let (major, minor) = self.compute_capability.unwrap_or(OLDEST_SUPPORTED);
        let (size, slowdown) = (device.multiprocessors(), device.f64_slowdown());
        let shared = [
            device.shared_memory_per_block(),
            self.shared_memory_per_block,
        ];
        let reasons = [
            (device.is_prohibited()).then(|| "its compute mode keeps every process out".into()),
            (self.card && device.is_emulated()).then(|| "a card is needed".into()),
            (device.compute_capability() < (major, minor))
                .then(|| format!("sm_{major}{minor} or later is needed")),
            (size < self.multiprocessors).then(|| {
                format!(
                    "it has {size} multiprocessors, and {} are needed",
                    self.multiprocessors
                )
            }),
            too_little("memory", [device.total_memory(), self.total_memory]),
            too_little("shared memory per block", shared.map(u64::from)),
            (self.fast_f64 && slowdown > FAST_F64)
                .then(|| format!("its `f64` is {slowdown} times slower than its `f32`")),
            (self.cooperative_launch && !device.supports_cooperative_launch())
                .then(|| "it has no cooperative launches".into()),
        ];
        reasons.into_iter().flatten().collect()
    }

    /// Tests the needs that take a context, and says which the device does not meet.
    fn trial(&self, device: &Device) -> Result<Option<String>> {
        if self.free_memory > 0
            && let Some(reason) =
                too_little("free memory", [device.free_memory()?, self.free_memory])
        {
            return Ok(Some(reason));
        }
        if self.verified {
            device.verify()?;
        }
        Ok(None)
    }
}

fn too_little(what: &str, sizes: [u64; 2]) -> Option<String> {
    let [has, needed] = sizes.map(|size| Bytes(size.into()));
    (has.0 < needed.0).then(|| format!("it has {has} of {what}, and {needed} is needed"))
}
