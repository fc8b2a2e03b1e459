//! Keeps queued work in the order in which the program issued it, wherever that matters.
//!
//! A borrow ends when its call returns, while the work may not have begun. So each [`Resource`]
//! remembers which streams have used which of its bytes, and [`submit`] makes a stream wait for
//! any earlier use that conflicts. No guard's drop is relied on, so `mem::forget` only leaks.
//!
//! Two conflicting calls cannot overlap on the host, since one of them holds a `&mut`. The
//! exceptions are a graph's replay and the setting of a static, which write without one. What they
//! touch is *contested*, and they take [`TURN`] alone.

pub(crate) mod capture;
mod lane;
mod resource;

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

pub(crate) use lane::{Lane, Mark};
pub(crate) use resource::{Access, Owned, Resource};

use crate::Result;

static TURN: RwLock<()> = RwLock::new(());

/// What one operation does with one resource.
#[derive(Clone, Copy)]
pub(crate) struct Touch<'a> {
    pub resource: &'a Arc<Resource>,
    pub access: Access,
}

/// Has `enqueue` put work on a stream, after the earlier work that `touches` conflict with.
///
/// The stream is `lane`'s, unless this thread is capturing a graph.
#[inline]
pub(crate) fn submit(
    lane: &Arc<Lane>,
    touches: &[Touch<'_>],
    enqueue: impl FnOnce(&cust::stream::Stream) -> Result<()>,
) -> Result<()> {
    lane.context.enter()?;
    if let Some(recording) = capture::current(&lane.context) {
        return recording.record(touches, enqueue);
    }
    if !touches
        .iter()
        .all(|touch| touch.resource.is_private_to(lane))
    {
        let contested = touches.iter().any(|touch| touch.resource.is_contested());
        let _turn = contested.then(share_turn);
        return run(lane, touches, enqueue);
    }
    let outcome = enqueue(&lane.stream);
    let epoch = lane.epoch();
    for touch in touches {
        touch.resource.note_at_home(touch.access, epoch);
    }
    outcome
}

/// As [`submit`], for an operation that writes contested resources without borrowing them.
pub(crate) fn submit_alone(
    lane: &Arc<Lane>,
    touches: &[Touch<'_>],
    enqueue: impl FnOnce(&cust::stream::Stream) -> Result<()>,
) -> Result<()> {
    lane.context.enter()?;
    let _turn = TURN.write().unwrap_or_else(PoisonError::into_inner);
    run(lane, touches, enqueue)
}

/// Keeps [`submit_alone`] out.
pub(crate) fn share_turn() -> RwLockReadGuard<'static, ()> {
    TURN.read().unwrap_or_else(PoisonError::into_inner)
}

#[inline(never)]
fn run(
    lane: &Arc<Lane>,
    touches: &[Touch<'_>],
    enqueue: impl FnOnce(&cust::stream::Stream) -> Result<()>,
) -> Result<()> {
    for touch in touches {
        touch.resource.admit(lane, touch.access)?;
    }
    let outcome = enqueue(&lane.stream);
    // Even a failure may have queued a part of the work.
    let epoch = lane.epoch();
    for touch in touches {
        touch.resource.note(lane, touch.access, epoch);
    }
    outcome
}
