//! The order among queued operations.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most unfinished streams in a clock. Beyond it the oldest counts as waited for, which can hide
/// a race but not invent one.
const MOST_STREAMS: usize = 256;

/// What outlives a stream while its work is unfinished.
#[derive(Debug)]
pub(super) struct Line {
    pub name: String,
    /// How many of its operations the host has waited for. Host threads order themselves in ways
    /// that cannot be seen here, so one thread's wait counts for all.
    finished: AtomicU64,
}

impl Line {
    pub fn has_finished(&self, time: u64) -> bool {
        time <= self.finished.load(Relaxed)
    }
}

/// A set of operations: the first so many of each stream's. An event records one.
#[derive(Clone, Debug, Default)]
pub struct Clock(Vec<(Arc<Line>, u64)>);

impl Clock {
    /// Adds the operations of `other`.
    pub fn join(&mut self, other: &Self) {
        other
            .0
            .iter()
            .for_each(|(line, time)| self.raise(line, *time));
    }

    /// Notes that the host has waited for these operations.
    pub fn finish(&self) {
        for (line, time) in &self.0 {
            line.finished.fetch_max(*time, Relaxed);
        }
    }

    fn raise(&mut self, line: &Arc<Line>, time: u64) {
        if let Some((_, own)) = self.0.iter_mut().find(|(own, _)| Arc::ptr_eq(own, line)) {
            *own = time.max(*own);
        } else if !line.has_finished(time) {
            self.0.retain(|(line, time)| !line.has_finished(*time));
            if self.0.len() == MOST_STREAMS {
                Self(vec![self.0.remove(0)]).finish();
            }
            self.0.push((Arc::clone(line), time));
        }
    }

    /// How many of the operations of `line` are among these, or have finished.
    pub(super) fn time_of(&self, line: &Arc<Line>) -> u64 {
        let own = self.0.iter().find(|(own, _)| Arc::ptr_eq(own, line));
        own.map_or(0, |(_, time)| *time)
            .max(line.finished.load(Relaxed))
    }
}

/// A sequence of operations, each after the one before.
#[derive(Debug)]
pub struct Stream {
    line: Arc<Line>,
    time: u64,
    /// What its next operation comes after. To wait for an event is to join that event's clock.
    pub clock: Clock,
}

impl Stream {
    /// A stream that reports call `name`, such as `stream 2`.
    pub fn new(name: String) -> Self {
        let finished = AtomicU64::new(0);
        Self {
            line: Arc::new(Line { name, finished }),
            time: 0,
            clock: Clock::default(),
        }
    }

    /// Its next operation, which reports call `name`, such as `a copy`.
    pub fn begin(&mut self, name: String) -> Operation {
        self.time += 1;
        self.clock.raise(&self.line, self.time);
        let (line, time) = (Arc::clone(&self.line), self.time);
        Operation {
            label: Arc::new(Label { name, line, time }),
            after: self.clock.clone(),
        }
    }
}

/// A launch, copy, fill, allocation or free, with its place in the order.
#[derive(Clone, Debug)]
pub struct Operation {
    pub(super) label: Arc<Label>,
    pub(super) after: Clock,
}

#[derive(Debug)]
pub(super) struct Label {
    pub name: String,
    pub line: Arc<Line>,
    pub time: u64,
}

impl Operation {
    /// Whether the host has waited for it.
    pub fn has_finished(&self) -> bool {
        self.label.line.has_finished(self.label.time)
    }
}
