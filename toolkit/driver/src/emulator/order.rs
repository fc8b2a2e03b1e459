//! The order that a card would keep among a context's streams, for the engine's check of it.
//!
//! The default stream takes turns with every blocking one: each of its operations comes after all
//! of theirs so far, and before all of their later ones.

use std::ops::Range;

use warpsmith_emulator::{Clock, Error, Operation, Stream, Use};

use super::context::{State, with_owner};
use super::place::{Place, Rows};
use super::stream::with_stream;
use super::{Result, arrival, say};
use crate::argument::{Address, Handle};

pub(super) struct Order {
    default: Stream,
    /// The work of all blocking streams, and of all streams. Both outlive a destroyed stream.
    blocking: Clock,
    all: Clock,
    made: u64,
}

impl Order {
    pub fn new() -> Self {
        Self {
            default: Stream::new("the default stream".into()),
            blocking: Clock::default(),
            all: Clock::default(),
            made: 0,
        }
    }

    /// Reports number a context's streams as they are made.
    pub fn new_stream(&mut self) -> Stream {
        self.made += 1;
        Stream::new(format!("stream {}", self.made))
    }
}

impl State {
    /// Lets `step` add to `stream`, at the place in the order that the rules give it.
    pub(super) fn advance<T>(&mut self, stream: Handle, step: impl FnOnce(&mut Stream) -> T) -> T {
        let order = &mut self.order;
        let (own, blocking) = match self.streams.get_mut(&stream) {
            Some(own) if own.is_blocking() => {
                own.order.clock.join(&order.default.clock);
                (&mut own.order, true)
            }
            Some(own) => (&mut own.order, false),
            None => {
                order.default.clock.join(&order.blocking);
                (&mut order.default, false)
            }
        };
        let result = step(own);
        if blocking {
            order.blocking.join(&own.clock);
        }
        order.all.join(&own.clock);
        result
    }

    /// What a wait for `stream` would wait for.
    pub(super) fn clock(&mut self, stream: Handle) -> Clock {
        self.advance(stream, |own| own.clock.clone())
    }

    /// Notes that the host has waited for every stream.
    pub(super) fn finish_all(&self) {
        finish(&self.order.all);
    }

    /// Whether two of its streams could be at work together.
    pub(super) fn is_concurrent(&self) -> bool {
        self.streams.len() > 1 || self.streams.values().any(|own| !own.is_blocking())
    }
}

/// Notes that the host has waited for these operations.
pub(super) fn finish(clock: &Clock) {
    clock.finish();
    arrival::deliver_finished();
}

/// An operation that is being run.
pub(super) struct Turn {
    pub operation: Operation,
    /// The context of its stream, which a finding stops.
    context: Handle,
}

impl Turn {
    pub fn begin(stream: Handle, name: String) -> Result<Self> {
        with_stream(stream, |state| {
            let operation = state.advance(stream, |own| own.begin(name));
            let context = state.handle;
            Ok(Self { operation, context })
        })
    }

    /// A call of the host's, which comes after only what the host has waited for.
    pub fn on_host(context: Handle, function: &str) -> Self {
        let operation = Stream::new("the host".into()).begin(format!("`{function}`"));
        Self { operation, context }
    }

    /// Checks its use of `rows`, and says whether it may go ahead.
    pub fn uses(&self, (rows, place): (Rows, Place), how: Use) -> Result<bool> {
        let Some(holder) = place.context() else {
            return Ok(true);
        };
        if matches!(place, Place::Pinned(_)) {
            arrival::deliver_within(rows.start..rows.start + rows.span() as u64);
        }
        self.uses_in(holder, rows.merged().ranges(), how)
    }

    /// As [`Turn::uses`], for memory that `holder` holds.
    pub fn uses_in(
        &self,
        holder: Handle,
        bytes: impl IntoIterator<Item = Range<Address>>,
        how: Use,
    ) -> Result<bool> {
        let checked = with_owner(holder, |state| {
            Ok(state.engine.note_use(&self.operation, bytes, how))
        })?;
        let Err(Error::Finding(finding)) = checked else {
            return Ok(true);
        };
        // As with a kernel's fault, the next call reports it.
        say(format_args!("error {finding}"));
        with_owner(self.context, |state| {
            state.finding = Some(*finding);
            Ok(false)
        })
    }
}
