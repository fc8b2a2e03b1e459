//! Captured graphs, and their executable copies.

use std::sync::Arc;

use super::context::{owner, with_owner};
use super::stream::with_stream;
use super::work::Work;
use super::{Result, require};
use crate::Code;
use crate::argument::{Handle, Out};

// The `CU_GRAPH_EXEC_UPDATE_` results.
const UPDATED: u32 = 0;
const BAD_ARGUMENT: u32 = 1;
const TOPOLOGY_CHANGED: u32 = 2;
const NODE_TYPE_CHANGED: u32 = 3;
const PARAMETERS_CHANGED: u32 = 5;

/// Each node comes after those that it depends on.
pub(super) type Graph = Vec<Node>;

#[derive(Clone)]
pub(super) struct Node {
    pub work: Work,
    pub after: Vec<usize>,
}

/// The driver calls a null graph a bad value, where it calls a null stream or event a bad handle.
fn check(graph: Handle) -> Result {
    require(owner(graph).is_ok())
}

fn find(graph: Handle) -> Result<Graph> {
    check(graph)?;
    with_owner(graph, |state| {
        state.graphs.get(&graph).cloned().ok_or(Code::INVALID_VALUE)
    })
}

pub(crate) fn destroy(graph: Handle) -> Result {
    check(graph)?;
    with_owner(graph, |state| {
        require(state.graphs.remove(&graph).is_some())
    })
}

pub(crate) fn instantiate(executable: Out<Handle>, graph: Handle, flags: u64) -> Result {
    // `AUTO_FREE_ON_LAUNCH` and `USE_NODE_PRIORITY`, neither of which changes a result here.
    require(flags & !(1 | 8) == 0)?;
    let nodes = Arc::new(find(graph)?);
    with_owner(graph, |state| {
        executable.set_with(|| {
            let handle = state.new_handle();
            state.executables.insert(handle, nodes);
            Ok(handle)
        })
    })
}

pub(crate) fn destroy_executable(executable: Handle) -> Result {
    check(executable)?;
    with_owner(executable, |state| {
        require(state.executables.remove(&executable).is_some())
    })
}

/// # Safety
///
/// The host memory and host functions that the graph captured are still valid.
pub(crate) unsafe fn launch(executable: Handle, stream: Handle) -> Result {
    check(executable)?;
    let nodes = with_owner(executable, |state| {
        let nodes = state.executables.get(&executable);
        nodes.cloned().ok_or(Code::INVALID_VALUE)
    })?;
    with_stream(stream, |state| state.outside_capture(stream))?;
    // SAFETY: the caller's promise.
    let outcome =
        (nodes.iter()).try_for_each(|node| unsafe { node.work.run(stream, " of a graph") });
    // As with a launch, a kernel's fault is for the next call to report.
    match with_stream(stream, |_| Ok(())) {
        Ok(()) => outcome,
        Err(_) => Ok(()),
    }
}

/// Why `new` cannot take the place of `old`, if it cannot.
fn obstacle(old: &[Node], new: &[Node]) -> Option<u32> {
    let pairs = || old.iter().zip(new);
    if old.len() != new.len() || pairs().any(|(old, new)| old.after != new.after) {
        return Some(TOPOLOGY_CHANGED);
    }
    pairs().find_map(|(old, new)| {
        let fits = match (&old.work, &new.work) {
            (Work::Launch(old), Work::Launch(new)) => old.can_become(new),
            (Work::Copy(old), Work::Copy(new)) => old.can_become(new),
            (Work::Fill(old), Work::Fill(new)) => old.can_become(new),
            (Work::Call(..), Work::Call(..)) => true,
            _ => return Some(NODE_TYPE_CHANGED),
        };
        (!fits).then_some(PARAMETERS_CHANGED)
    })
}

/// Nodes have no handles here, so `culprit` is always null.
pub(crate) fn update(
    executable: Handle,
    graph: Handle,
    culprit: Out<Handle>,
    result: Out<u32>,
) -> Result {
    let outcome = check(executable).and(find(graph)).and_then(|new| {
        with_owner(executable, |state| {
            let old = state.executables.get_mut(&executable);
            let old = old.ok_or(Code::INVALID_VALUE)?;
            Ok(obstacle(old, &new).unwrap_or_else(|| {
                *old = Arc::new(new);
                UPDATED
            }))
        })
    });
    // The caller need not want either.
    let _ = culprit.set(Handle(0));
    let _ = result.set(outcome.unwrap_or(BAD_ARGUMENT));
    match outcome? {
        UPDATED => Ok(()),
        _ => Err(Code::GRAPH_EXEC_UPDATE_FAILURE),
    }
}
