//! Events. They time the emulator's work by the host's clock.

use std::time::Instant;

use warpsmith_emulator::Clock;

use super::capture::Position;
use super::context::{with_current, with_owner};
use super::stream::{self, with_stream};
use super::{Result, order, require, unsupported};
use crate::Code;
use crate::argument::{Handle, Out};

const DISABLE_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;
const WAIT_EXTERNAL: u32 = 1;

#[derive(Clone)]
pub(super) struct Event {
    timed: bool,
    record: Record,
}

#[derive(Clone)]
enum Record {
    Never,
    At(Instant, Clock),
    Captured(Position),
}

fn find(event: Handle) -> Result<Event> {
    with_owner(event, |state| {
        let found = state.events.get(&event);
        found.cloned().ok_or(Code::INVALID_HANDLE)
    })
}

/// The event, unless it was last recorded in a capture, where it stands for no real work.
fn find_real(event: Handle) -> Result<Event> {
    let found = find(event)?;
    match &found.record {
        Record::Captured(at) => {
            with_owner(event, |state| Err(state.spoil(at, Code::CAPTURED_EVENT)))
        }
        _ => Ok(found),
    }
}

pub(crate) fn create(event: Out<Handle>, flags: u32) -> Result {
    with_current(|state| {
        let timed = flags & DISABLE_TIMING == 0;
        require(flags < 2 * INTERPROCESS && !(timed && flags & INTERPROCESS != 0))?;
        event.set_with(|| {
            let (handle, record) = (state.new_handle(), Record::Never);
            state.events.insert(handle, Event { timed, record });
            Ok(handle)
        })
    })
}

pub(crate) fn destroy(event: Handle) -> Result {
    with_owner(event, |state| {
        state
            .events
            .remove(&event)
            .map(drop)
            .ok_or(Code::INVALID_HANDLE)
    })
}

pub(crate) fn record(event: Handle, stream: Handle) -> Result {
    with_stream(stream, |state| {
        let record = match state.capturing(stream)? {
            Some(position) => Record::Captured(position),
            None => Record::At(Instant::now(), state.clock(stream)),
        };
        let event = state.events.get_mut(&event).ok_or(Code::INVALID_HANDLE)?;
        event.record = record;
        Ok(())
    })
}

pub(crate) fn wait(event: Handle) -> Result {
    if let Record::At(_, clock) = find_real(event)?.record {
        order::finish(&clock);
    }
    Ok(())
}

pub(crate) fn await_in(stream: Handle, event: Handle, flags: u32) -> Result {
    stream::check(stream)?;
    let record = find(event)?.record;
    with_stream(stream, |state| {
        let position = state.capturing(stream)?;
        match (flags, &position) {
            (0, _) => {}
            (WAIT_EXTERNAL, Some(_)) => return Err(unsupported("`CU_EVENT_WAIT_EXTERNAL`")),
            (WAIT_EXTERNAL, None) => return Err(Code::ILLEGAL_STATE),
            _ => return Err(Code::INVALID_VALUE),
        }
        match (record, position) {
            (Record::Never, _) => Ok(()),
            (Record::At(_, clock), None) => {
                state.advance(stream, |own| own.clock.join(&clock));
                Ok(())
            }
            (Record::At(..), Some(at)) => Err(state.spoil(&at, Code::STREAM_CAPTURE_ISOLATION)),
            (Record::Captured(at), _) => state.join_capture(stream, &at),
        }
    })
}

pub(crate) fn elapsed(milliseconds: Out<f32>, start: Handle, end: Handle) -> Result {
    let time = |event| {
        let Event { timed, record } = find_real(event)?;
        match record {
            // A card gives a time only for an event that has happened.
            Record::At(time, clock) if timed => {
                order::finish(&clock);
                Ok(time)
            }
            _ => Err(Code::INVALID_HANDLE),
        }
    };
    let (start, end) = (time(start)?, time(end)?);
    // Each difference stops at zero.
    milliseconds.set(1000.0 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
}
