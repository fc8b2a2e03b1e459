//! Work that is recorded once, and replayed with one call.

use std::sync::Arc;
use std::{fmt, mem, ptr};

use cust::sys::{self, CUgraphExec, CUgraphExecUpdateResult};

use crate::error::Outcome;
use crate::queue::capture::{self, Recorded};
use crate::queue::{self, Access, Lane, Resource, Touch};
use crate::{Error, Result, Stream};

/// A sequence of launches, fills and copies, from [`Gpu::capture`](crate::Gpu::capture).
///
/// It keeps its buffers and modules alive, but does not borrow them: between replays they can be
/// read and written as usual, and a replay takes its place in order with that work.
pub struct Graph {
    executable: CUgraphExec,
    touches: Vec<(Arc<Resource>, Access)>,
    home: Arc<Lane>,
}

// SAFETY: the driver takes a graph from any thread, and replays take turns.
unsafe impl Send for Graph {}
// SAFETY: as above.
unsafe impl Sync for Graph {}

/// A capture that is under way. This crate's work is recorded without it.
#[derive(Clone, Copy, Debug)]
pub struct Capture<'a>(&'a cust::stream::Stream);

impl<'a> Capture<'a> {
    /// The recording stream, for cust's launches and for other libraries.
    ///
    /// # Safety
    ///
    /// What is queued on it is sound at every replay. The graph neither keeps that work's memory
    /// alive nor orders it, and a callback from cust's `add_callback` can run only once.
    pub unsafe fn as_cust(self) -> &'a cust::stream::Stream {
        self.0
    }
}

impl Graph {
    pub(crate) fn capture(
        home: &Arc<Lane>,
        work: impl FnOnce(Capture<'_>) -> Result<()>,
    ) -> Result<Self> {
        Self::instantiate(
            home,
            capture::record(&home.context, |raw| work(Capture(raw)))?,
        )
    }

    fn instantiate(home: &Arc<Lane>, mut recorded: Recorded) -> Result<Self> {
        let mut executable = ptr::null_mut();
        // SAFETY: the graph is alive, and the pointer is to a live handle.
        unsafe { sys::cuGraphInstantiateWithFlags(&mut executable, recorded.graph, 0) }
            .or_fail("prepare a graph")?;
        Ok(Self {
            executable,
            touches: mem::take(&mut recorded.touches),
            home: Arc::clone(home),
        })
    }

    /// Queues the whole sequence on its `Gpu`'s stream.
    ///
    /// It fails while the host is reading any part of a [`Pinned`](crate::Pinned) that the graph
    /// writes, or is writing any part of one that it uses.
    pub fn replay(&self) -> Result<()> {
        self.replay_in(&self.home)
    }

    /// Queues the whole sequence on `stream`.
    pub fn replay_on(&self, stream: &Stream) -> Result<()> {
        self.home.context.owns(&stream.lane.context, "the stream")?;
        self.replay_in(&stream.lane)
    }

    fn replay_in(&self, lane: &Arc<Lane>) -> Result<()> {
        capture::refuse(&lane.context, "replay a graph")?;
        let touches = self.touches.iter();
        let touches =
            Vec::from_iter(touches.map(|&(ref resource, access)| Touch { resource, access }));
        let _unpaused = lane.context.turn.between_pauses()?;
        queue::submit_alone(lane, &touches, |stream| {
            if touches
                .iter()
                .any(|touch| touch.resource.is_lent_against(touch.access))
            {
                return Err(Error::graph(
                    "cannot replay a graph while the host is using its pinned memory\n\
                     help: drop what `read` or `write` returned"
                        .into(),
                ));
            }
            // SAFETY: everything that the graph uses is alive, and now ordered with this replay.
            unsafe { sys::cuGraphLaunch(self.executable, stream.as_inner()) }
                .or_fail("replay a graph")
        })
    }

    /// Replaces the sequence with the one that `work` queues. Replays already queued are unchanged.
    ///
    /// If only arguments and shapes differ, the graph is updated in place, which is quicker than a
    /// new capture. If `work` fails, it keeps its old sequence.
    pub fn update(&mut self, work: impl FnOnce(Capture<'_>) -> Result<()>) -> Result<()> {
        let mut recorded = capture::record(&self.home.context, |raw| work(Capture(raw)))?;
        let mut culprit = ptr::null_mut();
        // An integer, since a newer driver has values that the enum lacks.
        let mut verdict = 0u32;
        let verdict = ptr::from_mut(&mut verdict).cast::<CUgraphExecUpdateResult>();
        // SAFETY: both graphs are alive, and the pointers are to live values.
        let outcome = unsafe {
            sys::cuGraphExecUpdate(self.executable, recorded.graph, &mut culprit, verdict)
        };
        match outcome.code() {
            Ok(()) => self.touches = mem::take(&mut recorded.touches),
            Err(_) => {
                // The driver does not promise that a failed update changes nothing.
                self.touches.extend(recorded.touches.iter().cloned());
                *self = Self::instantiate(&self.home, recorded)?;
            }
        }
        Ok(())
    }

    /// The driver's handle, for `cust::sys`.
    pub fn as_raw(&self) -> CUgraphExec {
        self.executable
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let _ = self.home.context.enter();
        // SAFETY: this owns the handle, and the driver lets a queued replay finish.
        unsafe { sys::cuGraphExecDestroy(self.executable) };
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Graph").field(&self.executable).finish()
    }
}
