//! The emulated devices, and their primary contexts.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};

use warpsmith_emulator::Card;

use super::{Options, Result, STARTED, context, lock, require, setting, visible};
use crate::argument::{Device, Handle, Out};
use crate::{Code, Unavailable};

/// The devices that `cuDeviceGetCount` counts, from 0, and then the private ones.
static DEVICES: Mutex<BTreeMap<Device, Arc<Emulated>>> = Mutex::new(BTreeMap::new());

pub(super) struct Emulated {
    pub id: Device,
    /// Its number before `CUDA_VISIBLE_DEVICES` was applied.
    serial: u32,
    pub card: Card,
    pub options: warpsmith_emulator::Options,
    /// The same through every release and retain, as NVIDIA's is.
    pub primary: Handle,
    uses: Mutex<Uses>,
}

#[derive(Default)]
struct Uses {
    retains: u64,
    flags: u32,
}

/// An emulated device for one test, beside whatever `WARPSMITH_DEVICE` chose.
///
/// It is not counted among the devices, and needs no `cuInit`. Dropping it destroys its contexts.
#[derive(Debug)]
pub struct PrivateDevice(Device);

impl PrivateDevice {
    /// Makes a device, or says which option is wrong. No environment variable affects it.
    pub fn new(options: Options) -> std::result::Result<Self, Unavailable> {
        static NEXT: AtomicI32 = AtomicI32::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let id = Device(Device::FIRST_PRIVATE.0 + number.rem_euclid(Device::FIRST_PRIVATE.0));
        add(id, id.0.cast_unsigned(), options)?;
        Ok(Self(id))
    }

    /// The ordinal for cust's `Device::get_device`.
    pub fn ordinal(&self) -> u32 {
        self.0.0.cast_unsigned()
    }
}

impl Drop for PrivateDevice {
    fn drop(&mut self) {
        lock(&DEVICES).remove(&self.0);
        context::destroy_all(self.0);
    }
}

/// Makes the devices that the environment asks for.
pub(crate) fn install() -> std::result::Result<(), Unavailable> {
    let all = Options::from_environment()?;
    let mut each = (0..).zip(visible::devices(all.len() as u32)?);
    each.try_for_each(|(id, serial)| add(Device(id), serial, all[serial as usize].clone()))
}

fn add(id: Device, serial: u32, options: Options) -> std::result::Result<(), Unavailable> {
    let (card, options) = options.resolve()?;
    let (primary, uses) = (context::new_handle(), Mutex::default());
    let device = Emulated {
        id,
        serial,
        card,
        options,
        primary,
        uses,
    };
    lock(&DEVICES).insert(id, Arc::new(device));
    STARTED.store(true, Ordering::Release);
    Ok(())
}

pub(super) fn find(device: Device) -> Result<Arc<Emulated>> {
    lock(&DEVICES)
        .get(&device)
        .cloned()
        .ok_or(Code::INVALID_DEVICE)
}

pub(super) fn is_primary(context: Handle) -> bool {
    lock(&DEVICES)
        .values()
        .any(|device| device.primary == context)
}

/// Selecting a back end starts it, so no call is ever too early.
pub(crate) fn init(flags: u32) -> Result {
    require(flags == 0)
}

pub(crate) fn count(count: Out<i32>) -> Result {
    count.set(lock(&DEVICES).range(..Device::FIRST_PRIVATE).count() as i32)
}

pub(crate) fn get(device: Out<Device>, ordinal: i32) -> Result {
    device.set_with(|| Ok(find(Device(ordinal))?.id))
}

/// # Safety
///
/// `name` is null, or has room for `len` bytes.
pub(crate) unsafe fn name(name: *mut c_char, len: i32, device: Device) -> Result {
    const NAME: &str = "Warpsmith emulator";
    find(device)?;
    require(!name.is_null() && len > 0)?;
    // SAFETY: the caller's promise.
    unsafe { write_text(name, len as usize, NAME) };
    Ok(())
}

/// Writes as much of `text` as leaves room for a NUL, and gives that length.
///
/// # Safety
///
/// `to` has room for `room` bytes, which is at least 1.
pub(super) unsafe fn write_text(to: *mut c_char, room: usize, text: &str) -> usize {
    let len = text.floor_char_boundary(room - 1);
    // SAFETY: `len` is less than `room`.
    unsafe {
        to.copy_from_nonoverlapping(text.as_ptr().cast(), len);
        to.add(len).write(0);
    }
    len
}

pub(crate) fn uuid(uuid: Out<[u8; 16]>, device: Device) -> Result {
    uuid.set(visible::uuid(find(device)?.serial))
}

pub(crate) fn state(device: Device, flags: Out<u32>, active: Out<i32>) -> Result {
    let device = find(device)?;
    flags.set(lock(&device.uses).flags)?;
    active.set(context::find(device.primary).is_ok().into())
}

pub(crate) fn memory(bytes: Out<usize>, device: Device) -> Result {
    bytes.set(find(device)?.card.memory as usize)
}

pub(crate) fn retain(context: Out<Handle>, device: Device) -> Result {
    let device = find(device)?;
    context.set_with(|| {
        let mut uses = lock(&device.uses);
        if context::find(device.primary).is_err() {
            context::create(device.primary, &device, uses.flags);
        }
        uses.retains += 1;
        Ok(device.primary)
    })
}

pub(crate) fn release(device: Device) -> Result {
    let device = find(device)?;
    let mut uses = lock(&device.uses);
    uses.retains = uses.retains.checked_sub(1).ok_or(Code::INVALID_CONTEXT)?;
    if uses.retains == 0 {
        context::destroy(device.primary);
    }
    Ok(())
}

/// Destroys the context, and leaves its users to release it.
pub(crate) fn reset(device: Device) -> Result {
    let device = find(device)?;
    let mut uses = lock(&device.uses);
    uses.flags = 0;
    context::destroy(device.primary);
    Ok(())
}

pub(crate) fn set_flags(device: Device, flags: u32) -> Result {
    let device = find(device)?;
    setting::check_flags(flags)?;
    let mut uses = lock(&device.uses);
    uses.flags = flags;
    if let Ok(context) = context::find(device.primary) {
        lock(&context.state).settings.flags = flags;
    }
    Ok(())
}
