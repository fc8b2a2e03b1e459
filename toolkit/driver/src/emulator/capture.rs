//! Stream capture: work is recorded as a graph's nodes, and not run.
//!
//! Events fork a capture to other streams and join them again. A call that a capture forbids spoils
//! it, and then ending it is all that can be done.

use std::thread::{self, ThreadId};

use super::context::State;
use super::graph::{Graph, Node};
use super::stream::with_stream;
use super::work::Work;
use super::{Result, require};
use crate::Code;
use crate::argument::{Handle, Out};

// The `CU_STREAM_CAPTURE_MODE_`s.
const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

pub(super) struct Capture {
    origin: Handle,
    mode: u32,
    thread: ThreadId,
    nodes: Graph,
    spoilt: bool,
}

/// Where a stream or an event stands in a capture.
#[derive(Clone)]
pub(super) struct Position {
    /// The capture's key, which becomes its graph's handle.
    capture: Handle,
    /// The nodes that the next one follows.
    after: Vec<usize>,
}

impl State {
    pub(super) fn position(&self, stream: Handle) -> Option<&Position> {
        self.streams.get(&stream)?.position.as_ref()
    }

    /// Spoils the capture of `position`, if that has not ended, and gives `code`.
    pub(super) fn spoil(&mut self, position: &Position, code: Code) -> Code {
        if let Some(capture) = self.captures.get_mut(&position.capture) {
            capture.spoilt = true;
        }
        code
    }

    /// Spoils the captures for which `objects` is true, and fails with `code` if there are any.
    fn forbid(&mut self, code: Code, objects: impl Fn(&Capture) -> bool) -> Result {
        let mut outcome = Ok(());
        for capture in self.captures.values_mut().filter(|found| objects(found)) {
            (capture.spoilt, outcome) = (true, Err(code));
        }
        outcome
    }

    /// The captures that the default stream would have to wait for.
    fn blocking_captures(&self) -> Vec<Position> {
        let blocking = self.streams.values().filter(|stream| stream.is_blocking());
        blocking.filter_map(|own| own.position.clone()).collect()
    }

    /// Where `stream` is in its capture, if it has one and can be given more work.
    pub(super) fn capturing(&mut self, stream: Handle) -> Result<Option<Position>> {
        if stream.is_default() && !self.captures.is_empty() {
            let mut outcome = Ok(None);
            for position in self.blocking_captures() {
                outcome = Err(self.spoil(&position, Code::STREAM_CAPTURE_IMPLICIT));
            }
            return outcome;
        }
        match self.position(stream) {
            Some(at) if self.captures[&at.capture].spoilt => Err(Code::STREAM_CAPTURE_INVALIDATED),
            position => Ok(position.cloned()),
        }
    }

    /// Refuses something that cannot be captured, if `stream` is capturing.
    pub(super) fn outside_capture(&mut self, stream: Handle) -> Result {
        match self.capturing(stream)? {
            Some(position) => Err(self.spoil(&position, Code::STREAM_CAPTURE_UNSUPPORTED)),
            None => Ok(()),
        }
    }

    /// Refuses a wait for the whole context, if any stream is capturing.
    pub(super) fn outside_all_captures(&mut self) -> Result {
        self.forbid(Code::STREAM_CAPTURE_UNSUPPORTED, |_| true)
    }

    /// Refuses a call that takes effect at once, such as an allocation, unless captures are relaxed.
    pub(super) fn outside_strict_captures(&mut self) -> Result {
        self.forbid(Code::STREAM_CAPTURE_UNSUPPORTED, |capture| {
            capture.mode == GLOBAL
                || capture.mode != RELAXED && capture.thread == thread::current().id()
        })
    }

    /// Makes `stream` follow an event that was recorded in a capture.
    pub(super) fn join_capture(&mut self, stream: Handle, event: &Position) -> Result {
        let own = self.capturing(stream)?;
        if !self.captures.contains_key(&event.capture) {
            return Err(Code::INVALID_VALUE);
        }
        let mut after = match own {
            _ if stream.is_default() => {
                return Err(self.spoil(event, Code::STREAM_CAPTURE_IMPLICIT));
            }
            Some(own) if own.capture != event.capture => {
                let code = self.spoil(&own, Code::STREAM_CAPTURE_MERGE);
                return Err(self.spoil(event, code));
            }
            own => own.map(|own| own.after).unwrap_or_default(),
        };
        after.extend(&event.after);
        after.sort_unstable();
        after.dedup();
        self.place(stream, event.capture, after);
        Ok(())
    }

    fn place(&mut self, stream: Handle, capture: Handle, after: Vec<usize>) {
        if let Some(stream) = self.streams.get_mut(&stream) {
            stream.position = Some(Position { capture, after });
        }
    }

    /// Takes every stream out of the capture that began in `origin`, if one did.
    pub(super) fn close_capture(&mut self, origin: Handle) -> Option<(Handle, Capture)> {
        let mut began = (self.captures).extract_if(.., |_, capture| capture.origin == origin);
        let (key, capture) = began.next()?;
        for stream in self.streams.values_mut() {
            stream.position.take_if(|at| at.capture == key);
        }
        Some((key, capture))
    }
}

/// Adds `work` to the stream's capture, or gives it back if there is none.
pub(super) fn take(state: &mut State, stream: Handle, work: Work) -> Result<Option<Work>> {
    let Some(Position { capture, after }) = state.capturing(stream)? else {
        return Ok(Some(work));
    };
    let nodes = state.captures.get_mut(&capture).map(|own| &mut own.nodes);
    let nodes = nodes.ok_or(Code::ILLEGAL_STATE)?;
    let index = nodes.len();
    nodes.push(Node { work, after });
    state.place(stream, capture, vec![index]);
    Ok(None)
}

pub(crate) fn begin(stream: Handle, mode: u32) -> Result {
    with_stream(stream, |state| {
        require(mode <= RELAXED)?;
        if stream.is_default() {
            return Err(Code::STREAM_CAPTURE_UNSUPPORTED);
        }
        if state.position(stream).is_some() {
            return Err(Code::ILLEGAL_STATE);
        }
        let capture = Capture {
            origin: stream,
            mode,
            thread: thread::current().id(),
            nodes: Graph::new(),
            spoilt: false,
        };
        let key = state.new_handle();
        state.captures.insert(key, capture);
        state.place(stream, key, Vec::new());
        Ok(())
    })
}

pub(crate) fn end(stream: Handle, graph: Out<Handle>) -> Result {
    let ended = with_stream(stream, |state| {
        let position = state.position(stream).ok_or(Code::ILLEGAL_STATE)?.clone();
        let Some((key, capture)) = state.close_capture(stream) else {
            return Err(state.spoil(&position, Code::STREAM_CAPTURE_UNMATCHED));
        };
        if capture.mode != RELAXED && capture.thread != thread::current().id() {
            return Err(Code::STREAM_CAPTURE_WRONG_THREAD);
        }
        if capture.spoilt {
            return Err(Code::STREAM_CAPTURE_INVALIDATED);
        }
        let mut followed = vec![false; capture.nodes.len()];
        let edges = capture.nodes.iter().flat_map(|node| &node.after);
        (edges.chain(&position.after)).for_each(|&node| followed[node] = true);
        if followed.contains(&false) {
            return Err(Code::STREAM_CAPTURE_UNJOINED);
        }
        state.graphs.insert(key, capture.nodes);
        Ok(key)
    });
    let stored = graph.set(ended.unwrap_or(Handle(0)));
    ended.and(stored)
}

/// Gives a `CUstreamCaptureStatus`: none, active or invalidated.
pub(crate) fn status(stream: Handle, status: Out<u32>) -> Result {
    with_stream(stream, |state| {
        if stream.is_default() && !state.blocking_captures().is_empty() {
            return Err(Code::STREAM_CAPTURE_IMPLICIT);
        }
        let capture = state
            .position(stream)
            .map(|at| &state.captures[&at.capture]);
        status.set(capture.map_or(0, |capture| 1 + u32::from(capture.spoilt)))
    })
}
