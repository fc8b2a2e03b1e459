//! A point in a stream's work.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use cust::event::EventStatus;

use crate::Result;
use crate::error::Outcome;
use crate::queue::{Lane, Mark, capture};

/// The moment at which a stream has finished the work queued before [`Stream::record`].
///
/// [`Stream::record`]: crate::Stream::record
#[derive(Clone)]
pub struct Event {
    // Before `lane`, which keeps the context.
    pub(crate) mark: Mark,
    pub(crate) lane: Arc<Lane>,
}

impl Event {
    /// Blocks until it has happened.
    pub fn synchronize(&self) -> Result<()> {
        const OPERATION: &str = "wait for an event";
        capture::refuse(&self.lane.context, OPERATION)?;
        self.lane.finish_mark(&self.mark, OPERATION)
    }

    /// Whether it has happened. This does not block.
    pub fn is_done(&self) -> Result<bool> {
        self.lane.context.enter()?;
        let status = self.mark.event.query().or_fail("query an event")?;
        Ok(status == EventStatus::Ready)
    }

    /// Waits for both events, and gives the device's time from `start` to this one: zero, if
    /// `start` happened later.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        (self.lane.context).owns(&start.lane.context, "the first event")?;
        start.synchronize()?;
        self.synchronize()?;
        let milliseconds = self.mark.event.elapsed_time_f32(&start.mark.event);
        let milliseconds = milliseconds.or_fail("read the time between two events")?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// cust's event.
    ///
    /// # Safety
    ///
    /// It is not recorded again: buffers rely on it to mark their work.
    pub unsafe fn as_cust(&self) -> &cust::event::Event {
        &self.mark.event
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.mark.event).finish()
    }
}
