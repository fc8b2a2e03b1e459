//! What a context holds, and the way from a handle to it.
//!
//! A handle is a tag, its context's number and a serial number, of 8, 24 and 32 bits. It is never
//! followed as a pointer, so a stale or invented one gives an error.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use super::capture::Capture;
use super::device::Emulated;
use super::event::Event;
use super::function::Function;
use super::graph::Graph;
use super::memory::{HostBlock, Pool};
use super::module::Module;
use super::order::Order;
use super::setting::Settings;
use super::stream::Stream;
use super::{Finding, Result, arrival, current, launch, lock};
use crate::Code;
use crate::argument::{Address, Device, Handle};

static CONTEXTS: Mutex<BTreeMap<Handle, Arc<Context>>> = Mutex::new(BTreeMap::new());

pub(super) struct Context {
    pub device: Device,
    /// Held while a kernel runs. No thread holds two contexts' at once.
    pub state: Mutex<State>,
}

pub(super) struct State {
    pub handle: Handle,
    pub engine: warpsmith_emulator::Device,
    /// What stopped a kernel. Once set, it fails every call.
    pub finding: Option<Finding>,
    pub settings: Settings,
    pub modules: BTreeMap<Handle, Module>,
    pub functions: BTreeMap<Handle, Function>,
    pub streams: BTreeMap<Handle, Stream>,
    pub order: Order,
    pub events: BTreeMap<Handle, Event>,
    pub captures: BTreeMap<Handle, Capture>,
    pub graphs: BTreeMap<Handle, Graph>,
    pub executables: BTreeMap<Handle, Arc<Graph>>,
    /// What `cuMemFree` may free: the device's allocations, but not modules' variables.
    pub allocations: BTreeMap<Address, Pool>,
    pub host_blocks: BTreeMap<Address, HostBlock>,
}

impl State {
    /// A handle for a new object of this context.
    pub fn new_handle(&self) -> Handle {
        static SERIAL: AtomicU32 = AtomicU32::new(1);
        // Always odd, and so never the context's own.
        Handle(self.handle.0 | SERIAL.fetch_add(2, Ordering::Relaxed) as usize)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.finish_all();
        arrival::deliver_in(self.handle);
    }
}

impl Context {
    fn enter<T>(&self, work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut state = lock(&self.state);
        match &state.finding {
            Some(finding) => Err(launch::code_of(finding.fault)),
            None => work(&mut state),
        }
    }
}

/// A handle for a new context.
pub(super) fn new_handle() -> Handle {
    static NUMBER: AtomicU32 = AtomicU32::new(0);
    let number = NUMBER.fetch_add(1, Ordering::Relaxed) as usize & 0xff_ffff;
    Handle(Handle::EMULATED << 56 | number << 32)
}

pub(super) fn create(handle: Handle, device: &Emulated, flags: u32) {
    let state = Mutex::new(State {
        handle,
        engine: warpsmith_emulator::Device::new(device.card.clone(), device.options.clone()),
        finding: None,
        settings: Settings::new(flags),
        modules: BTreeMap::new(),
        functions: BTreeMap::new(),
        streams: BTreeMap::new(),
        order: Order::new(),
        events: BTreeMap::new(),
        captures: BTreeMap::new(),
        graphs: BTreeMap::new(),
        executables: BTreeMap::new(),
        allocations: BTreeMap::new(),
        host_blocks: BTreeMap::new(),
    });
    let device = device.id;
    lock(&CONTEXTS).insert(handle, Arc::new(Context { device, state }));
}

/// True if there was such a context.
pub(super) fn destroy(handle: Handle) -> bool {
    // Its memory is freed after the table's lock is.
    let removed = lock(&CONTEXTS).remove(&handle);
    removed.is_some()
}

pub(super) fn destroy_all(device: Device) {
    lock(&CONTEXTS).retain(|_, context| context.device != device);
}

pub(super) fn find(handle: Handle) -> Result<Arc<Context>> {
    let found = lock(&CONTEXTS).get(&handle).cloned();
    found.ok_or(Code::CONTEXT_IS_DESTROYED)
}

/// Works in the thread's current context, unless a kernel has faulted there.
pub(super) fn with_current<T>(work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
    find(current::handle()?)?.enter(work)
}

/// Fails unless the thread has a context that can be used.
pub(super) fn check() -> Result {
    with_current(|_| Ok(()))
}

/// The context that `object` was made in.
pub(super) fn owner(object: Handle) -> Result<Handle> {
    match object.0 >> 56 {
        Handle::EMULATED => Ok(Handle(object.0 >> 32 << 32)),
        _ => Err(Code::INVALID_HANDLE),
    }
}

/// Works in the context that `object` was made in, current or not.
pub(super) fn with_owner<T>(
    object: Handle,
    work: impl FnOnce(&mut State) -> Result<T>,
) -> Result<T> {
    find(owner(object)?)?.enter(work)
}

/// The context for which `holds` is true: the current one, or else another. All contexts share one
/// address space, except that a private device's keep to themselves.
pub(super) fn holder(holds: impl Fn(&State) -> bool) -> Result<Handle> {
    let handle = current::handle()?;
    let current = find(handle)?;
    if current.enter(|state| Ok(holds(state)))? {
        return Ok(handle);
    }
    let is_near = |other: &&Arc<Context>| {
        other.device == current.device || other.device.max(current.device) < Device::FIRST_PRIVATE
    };
    let near: Vec<_> = lock(&CONTEXTS).values().filter(is_near).cloned().collect();
    let mut states = near.iter().map(|context| lock(&context.state));
    let found = states.find(|state| holds(state)).map(|state| state.handle);
    found.ok_or(Code::INVALID_VALUE)
}
