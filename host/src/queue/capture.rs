//! Diverts a thread's work into a graph.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::{mem, ptr};

use cust::stream::Stream;
use cust::sys::{self, CUgraph, CUstream, CUstreamCaptureMode};

use super::{Access, Resource, Touch};
use crate::context::Context;
use crate::error::Outcome;
use crate::{Error, Result};

const NON_BLOCKING: u32 = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;

thread_local! {
    /// From `Rc::as_ptr`. A raw pointer has no destructor, so reading this is a single load.
    static CURRENT: Cell<*const Recording> = const { Cell::new(ptr::null()) };
}

pub(crate) struct Recording {
    stream: Stream,
    touches: RefCell<Vec<(Arc<Resource>, Access)>>,
    context: Arc<Context>,
}

/// A graph that is not yet executable, and what its work uses.
pub(crate) struct Recorded {
    pub graph: CUgraph,
    pub touches: Vec<(Arc<Resource>, Access)>,
}

/// The recording that takes this thread's work for `context`, if there is one.
#[inline]
pub(crate) fn current(context: &Context) -> Option<Rc<Recording>> {
    let recording = CURRENT.get();
    // SAFETY: `record` holds the `Rc` for as long as the pointer is set.
    unsafe {
        recording.as_ref().filter(|it| it.context.is(context))?;
        Rc::increment_strong_count(recording);
        Some(Rc::from_raw(recording))
    }
}

/// Fails during a capture. An operation that the host takes part in cannot be replayed.
pub(crate) fn refuse(context: &Context, operation: &str) -> Result<()> {
    match current(context) {
        None => Ok(()),
        Some(_) => Err(Error::graph(format!(
            "cannot {operation} while a graph is being captured\n\
             help: a graph holds launches, fills, and copies of device and pinned memory; \
             do anything else before or after"
        ))),
    }
}

/// Records the work that `work` queues on this thread.
pub(crate) fn record(
    context: &Arc<Context>,
    work: impl FnOnce(&Stream) -> Result<()>,
) -> Result<Recorded> {
    if !CURRENT.get().is_null() {
        let message = "cannot capture a graph while another is being captured".into();
        return Err(Error::graph(message));
    }
    context.enter()?;
    let mut raw = ptr::null_mut();
    // A blocking stream, which is all that cust makes, would bar every thread from the null stream.
    // SAFETY: the pointer is to a live handle.
    unsafe { sys::cuStreamCreateWithPriority(&mut raw, NON_BLOCKING, 0) }
        .or_fail("create a stream")?;
    let recording = Rc::new(Recording {
        // SAFETY: cust's stream is its handle and nothing else.
        stream: unsafe { mem::transmute::<CUstream, Stream>(raw) },
        touches: RefCell::default(),
        context: Arc::clone(context),
    });
    // The other modes would forbid any thread, or this one, to free a buffer meanwhile.
    let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the stream is alive.
    unsafe { sys::cuStreamBeginCapture_v2(raw, mode) }.or_fail("begin a capture")?;

    CURRENT.set(Rc::as_ptr(&recording));
    let abandon = Abandon(&recording);
    work(&recording.stream)?;
    mem::forget(abandon);
    recording.end()
}

impl Recording {
    #[cold]
    pub fn record(
        &self,
        touches: &[Touch<'_>],
        enqueue: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<()> {
        for &Touch { resource, access } in touches {
            // Now, while the call's borrow keeps conflicting calls out.
            resource.contest();
            (self.touches.borrow_mut()).push((Arc::clone(resource), access));
        }
        enqueue(&self.stream)
    }

    fn end(&self) -> Result<Recorded> {
        CURRENT.set(ptr::null());
        self.context.enter()?;
        let mut graph = ptr::null_mut();
        // SAFETY: the stream is alive, and the pointer is to a live handle.
        unsafe { sys::cuStreamEndCapture(self.stream.as_inner(), &mut graph) }
            .or_fail("end a capture")?;
        let mut touches = self.touches.take();
        touches.sort_unstable_by_key(|(resource, access)| (Arc::as_ptr(resource), *access));
        touches.dedup_by_key(|(resource, access)| (Arc::as_ptr(resource), *access));
        Ok(Recorded { graph, touches })
    }
}

/// Ends the capture if the work fails or panics.
struct Abandon<'a>(&'a Recording);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        let _ = self.0.end();
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        // SAFETY: this owns the graph, and an executable one does not refer to it.
        unsafe { sys::cuGraphDestroy(self.graph) };
    }
}
