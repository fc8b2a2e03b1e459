//! Streams. Work runs inside the call that queues it, so a wait only notes what it has waited for.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use super::capture::Position;
use super::context::{self, State, with_current, with_owner};
use super::work::Work;
use super::{Result, order, require};
use crate::Code;
use crate::argument::{Handle, HostFn, Out};

const NON_BLOCKING: u32 = 1;
/// A lower number is more urgent.
const GREATEST_PRIORITY: i32 = -5;

thread_local!(static IN_CALLBACK: Cell<bool> = const { Cell::new(false) });

pub(super) struct Stream {
    flags: u32,
    priority: i32,
    /// Where it is in its capture, if it has one.
    pub position: Option<Position>,
    pub order: warpsmith_emulator::Stream,
}

impl Stream {
    /// Whether it takes turns with the default stream.
    pub fn is_blocking(&self) -> bool {
        self.flags & NON_BLOCKING == 0
    }
}

/// Works in the context of `stream`: the current one, for a default stream.
pub(super) fn with_stream<T>(
    stream: Handle,
    work: impl FnOnce(&mut State) -> Result<T>,
) -> Result<T> {
    if stream.is_default() {
        return with_current(work);
    }
    with_owner(stream, |state| match state.streams.contains_key(&stream) {
        true => work(state),
        false => Err(Code::INVALID_HANDLE),
    })
}

/// Its flags and its priority.
fn describe(stream: Handle) -> Result<(u32, i32)> {
    with_stream(stream, |state| {
        let own = state.streams.get(&stream);
        Ok(own.map_or((0, 0), |own| (own.flags, own.priority)))
    })
}

pub(crate) fn create(stream: Out<Handle>, flags: u32, priority: i32) -> Result {
    with_current(|state| {
        require(flags <= NON_BLOCKING)?;
        stream.set_with(|| {
            let (handle, priority) = (state.new_handle(), priority.clamp(GREATEST_PRIORITY, 0));
            state.streams.insert(
                handle,
                Stream {
                    flags,
                    priority,
                    position: None,
                    order: state.order.new_stream(),
                },
            );
            Ok(handle)
        })
    })
}

pub(crate) fn destroy(stream: Handle) -> Result {
    with_owner(stream, |state| {
        state.close_capture(stream);
        state
            .streams
            .remove(&stream)
            .map(drop)
            .ok_or(Code::INVALID_HANDLE)
    })
}

pub(crate) fn flags(stream: Handle, flags: Out<u32>) -> Result {
    flags.set(describe(stream)?.0)
}

pub(crate) fn priority(stream: Handle, priority: Out<i32>) -> Result {
    priority.set(describe(stream)?.1)
}

pub(crate) fn priorities(least: Out<i32>, greatest: Out<i32>) -> Result {
    context::check()?;
    // The caller need not want both.
    let _ = (least.set(0), greatest.set(GREATEST_PRIORITY));
    Ok(())
}

/// Fails unless `stream` exists, in a context that can be used.
pub(super) fn check(stream: Handle) -> Result {
    with_stream(stream, |_| Ok(()))
}

pub(crate) fn wait(stream: Handle) -> Result {
    with_stream(stream, |state| {
        state.outside_capture(stream)?;
        order::finish(&state.clock(stream));
        Ok(())
    })
}

pub(crate) fn wait_for_all() -> Result {
    with_current(|state| state.outside_all_captures().map(|()| state.finish_all()))
}

/// # Safety
///
/// `callback` can be called with `data`, now and whenever a graph that captures it is launched.
pub(crate) unsafe fn call(stream: Handle, callback: HostFn, data: *mut c_void) -> Result {
    check(stream)?;
    let callback = callback.ok_or(Code::INVALID_VALUE)?;
    // SAFETY: the caller's promise.
    unsafe { Work::Call(callback, data.expose_provenance()).submit(stream) }
}

/// # Safety
///
/// `callback` can be called with `data`.
pub(super) unsafe fn run_callback(
    stream: Handle,
    callback: unsafe extern "C" fn(*mut c_void),
    data: usize,
) -> Result {
    // It can tell any thread that the work before it has finished.
    wait(stream)?;
    IN_CALLBACK.set(true);
    // SAFETY: the caller's promise.
    unsafe { callback(ptr::with_exposed_provenance_mut(data)) };
    IN_CALLBACK.set(false);
    Ok(())
}

/// The driver forbids a host callback to call it.
pub(super) fn is_in_callback() -> bool {
    IN_CALLBACK.get()
}
