//! A stream, and how far its work is known to have come.
//!
//! Work is counted in *epochs*, so that a launch need not record an event. An operation reads the
//! epoch after it is queued, and an event ends the epoch before it is recorded. So an event comes
//! after every operation of its epoch, on whichever threads they were issued.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::{mem, ptr};

use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUevent};

use crate::context::Context;
use crate::error::Outcome;
use crate::{Code, Result, lock};

/// How many events a stream keeps. A wait for older work takes the oldest, which is safe but late.
const MARKS: usize = 64;

/// No two streams share an epoch, so one number names both.
fn new_epoch() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, SeqCst)
}

pub(crate) struct Lane {
    // These two come before `context`, so that they drop first.
    pub stream: Stream,
    marks: Mutex<VecDeque<Mark>>,
    epoch: AtomicU64,
    /// The last epoch that the host has seen finish.
    finished: AtomicU64,
    /// The last epoch of each other stream that this one has been told to wait for.
    awaited: Mutex<Vec<(Weak<Lane>, u64)>>,
    pub context: Arc<Context>,
}

/// An event that comes after all work up to the end of `epoch`.
#[derive(Clone)]
pub(crate) struct Mark {
    pub event: Arc<Event>,
    pub epoch: u64,
}

impl Lane {
    pub fn new(context: &Arc<Context>, priority: Option<i32>) -> Result<Arc<Self>> {
        context.enter()?;
        let stream = Stream::new(StreamFlags::DEFAULT, priority).or_fail("create a stream")?;
        let lane = Arc::new(Self {
            stream,
            marks: Mutex::default(),
            epoch: AtomicU64::new(new_epoch()),
            finished: AtomicU64::new(0),
            awaited: Mutex::default(),
            context: Arc::clone(context),
        });
        let mut lanes = lock(&context.lanes);
        lanes.retain(|lane| lane.strong_count() > 0);
        lanes.push(Arc::downgrade(&lane));
        Ok(lane)
    }

    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch.load(SeqCst)
    }

    /// Gives an epoch that is over, and that holds all the work issued before this call.
    fn end_epoch(&self) -> u64 {
        let next = new_epoch();
        // Another thread may have gone further meanwhile.
        self.epoch.fetch_max(next, SeqCst).min(next - 1)
    }

    pub fn has_finished(&self, epoch: u64) -> bool {
        self.finished.load(SeqCst) >= epoch
    }

    /// Records an event, so that others can wait for the work so far and not for what follows.
    pub fn mark(&self, flags: EventFlags) -> Result<Mark> {
        self.context.enter()?;
        let event = Arc::new(Event::new(flags).or_fail("create an event")?);
        let mut marks = lock(&self.marks);
        let epoch = self.end_epoch();
        event.record(&self.stream).or_fail("record an event")?;
        while (marks.front())
            .is_some_and(|old| marks.len() >= MARKS || self.has_finished(old.epoch))
        {
            marks.pop_front();
        }
        let mark = Mark { event, epoch };
        marks.push_back(mark.clone());
        Ok(mark)
    }

    fn mark_after(&self, epoch: u64) -> Option<Mark> {
        let marks = lock(&self.marks);
        marks.iter().find(|mark| mark.epoch >= epoch).cloned()
    }

    /// Makes this stream's later work wait for `other`'s `epoch`.
    pub fn follow(&self, other: &Arc<Self>, epoch: u64) -> Result<()> {
        let covers = |(lane, awaited): &(Weak<Self>, u64)| {
            lane.as_ptr() == Arc::as_ptr(other) && *awaited >= epoch
        };
        if ptr::eq(self, &**other)
            || other.has_finished(epoch)
            || lock(&self.awaited).iter().any(covers)
        {
            return Ok(());
        }
        let mark = match other.mark_after(epoch) {
            Some(mark) => mark,
            None => other.mark(EventFlags::DISABLE_TIMING)?,
        };
        self.follow_mark(other, &mark)
    }

    /// Makes this stream's later work wait for one of `other`'s events.
    pub fn follow_mark(&self, other: &Arc<Self>, mark: &Mark) -> Result<()> {
        self.context.enter()?;
        // SAFETY: cust's event is its handle and nothing else. cust's own wait would consume it.
        let event = unsafe { mem::transmute_copy::<Event, CUevent>(&mark.event) };
        // SAFETY: the stream and the event are alive.
        unsafe { sys::cuStreamWaitEvent(self.stream.as_inner(), event, 0) }
            .or_fail("make a stream wait for another")?;
        let mut awaited = lock(&self.awaited);
        awaited.retain(|(lane, _)| lane.strong_count() > 0);
        match (awaited.iter_mut()).find(|(lane, _)| lane.as_ptr() == Arc::as_ptr(other)) {
            Some((_, epoch)) => *epoch = mark.epoch.max(*epoch),
            None => awaited.push((Arc::downgrade(other), mark.epoch)),
        }
        Ok(())
    }

    /// Blocks until `epoch` has finished.
    pub fn finish(&self, epoch: u64, operation: &str) -> Result<()> {
        if self.has_finished(epoch) {
            return Ok(());
        }
        match self.mark_after(epoch) {
            Some(mark) => self.finish_mark(&mark, operation),
            None => self.finish_all(operation),
        }
    }

    /// Blocks until one of this stream's events has happened.
    pub fn finish_mark(&self, mark: &Mark, operation: &str) -> Result<()> {
        self.context.enter()?;
        mark.event.synchronize().or_fail(operation)?;
        self.finished.fetch_max(mark.epoch, SeqCst);
        Ok(())
    }

    /// Whether the stream is idle. This does not block.
    pub fn poll(&self) -> Result<bool> {
        self.context.enter()?;
        let epoch = self.end_epoch();
        // SAFETY: the stream is alive.
        let outcome = unsafe { sys::cuStreamQuery(self.stream.as_inner()) };
        if outcome.code() == Err(Code::NOT_READY) {
            return Ok(false);
        }
        outcome.or_fail("query a stream")?;
        self.finished.fetch_max(epoch, SeqCst);
        Ok(true)
    }

    /// Blocks until the stream is idle.
    pub fn finish_all(&self, operation: &str) -> Result<()> {
        self.context.enter()?;
        let epoch = self.end_epoch();
        self.stream.synchronize().or_fail(operation)?;
        self.finished.fetch_max(epoch, SeqCst);
        Ok(())
    }
}

const _: () = assert!(size_of::<Event>() == size_of::<CUevent>());

impl Drop for Lane {
    fn drop(&mut self) {
        // A failure means that the work has been abandoned, and the next call reports it again.
        let _ = self.finish_all("wait for the device");
    }
}
