//! Queues of work that may run beside one another.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use cust::event::EventFlags;

use crate::memory::{Place, Pool};
use crate::queue::{Lane, capture};
use crate::{Buffer, Element, Event, ReplayPause, Result, SharedType, Slice};

/// A queue whose work runs in order, and may overlap with that of other streams.
///
/// Work on two streams that uses the same bytes, one of them writing, still runs in the order in
/// which it was queued: the later stream waits by itself. Clones are the same stream.
///
/// ```
/// # use warpsmith_host::Gpu;
/// let gpu = Gpu::best()?;
/// let (first, second) = (gpu.new_stream()?, gpu.new_stream()?);
/// let mut numbers = first.filled(1000, 7u32)?;
/// let mut pinned = gpu.pinned(&[0; 1000])?;
/// second.fill(&mut *numbers.slice_mut(500..)?, 9)?;
/// first.copy(&numbers, &mut pinned)?;
/// assert_eq!(pinned.read()?[499..501], [7, 9]);
/// # Ok::<(), warpsmith_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream {
    pub(crate) lane: Arc<Lane>,
}

impl Stream {
    /// As [`Gpu::upload`](crate::Gpu::upload), but allocated and freed in this stream's order.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::upload(&self.lane, Pool::Stream, values)
    }

    /// As [`Gpu::zeroed`](crate::Gpu::zeroed), but allocated and freed in this stream's order, so
    /// that neither making nor dropping it waits for the device.
    pub fn zeroed<T: SharedType>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(&self.lane, Pool::Stream, len)
    }

    /// As [`zeroed`](Self::zeroed), with `value` in each element.
    pub fn filled<T: Element>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        Buffer::filled(&self.lane, Pool::Stream, len, value)
    }

    /// Queues a copy between two slices of one length, each in device or pinned memory.
    pub fn copy<T: Element>(
        &self,
        from: &Slice<T, impl Place>,
        to: &mut Slice<T, impl Place>,
    ) -> Result<()> {
        to.copy_in(&self.lane, from)
    }

    /// Queues the setting of each element of `to`.
    pub fn fill<T: Element>(&self, to: &mut Slice<T>, value: T) -> Result<()> {
        to.fill_in(&self.lane, value)
    }

    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        capture::refuse(&self.lane.context, "record an event")?;
        Ok(Event {
            mark: self.lane.mark(EventFlags::DEFAULT)?,
            lane: Arc::clone(&self.lane),
        })
    }

    /// Makes this stream's later work wait for `event`, which may be of another device.
    pub fn wait(&self, event: &Event) -> Result<()> {
        capture::refuse(&self.lane.context, "wait for an event")?;
        self.lane.follow_mark(&event.lane, &event.mark)
    }

    /// The device's time for the work that `work` queues on this stream. It waits for that work.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        work()?;
        self.record()?.since(&start)
    }

    /// Waits for everything queued on it so far, and reports a kernel's fault.
    pub fn synchronize(&self) -> Result<()> {
        const OPERATION: &str = "finish the queued work";
        capture::refuse(&self.lane.context, OPERATION)?;
        self.lane.finish_all(OPERATION)
    }

    /// Whether everything queued on it has finished. This does not block.
    pub fn is_idle(&self) -> Result<bool> {
        self.lane.poll()
    }

    /// Makes other threads wait to replay a graph on this device, for as long as the result lives.
    ///
    /// A replay needs no borrow, so it can write a buffer between two launches that borrow it.
    /// Unsafe code holds a pause while a later launch trusts what an earlier one saw or wrote.
    pub fn pause_replays(&self) -> ReplayPause {
        self.lane.context.turn.pause()
    }

    /// cust's stream, for its launches and for other libraries.
    ///
    /// cust 0.3.2's `add_callback` lets its closure borrow what may be gone when it runs, on any
    /// stream. Give it only a `'static` one.
    pub fn as_cust(&self) -> &cust::stream::Stream {
        &self.lane.stream
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let handle = self.lane.stream.as_inner();
        f.debug_tuple("Stream").field(&handle).finish()
    }
}
