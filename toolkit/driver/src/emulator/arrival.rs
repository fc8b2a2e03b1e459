//! Copies to pinned memory that the host has not waited for.
//!
//! Their bytes are held back, so that a program that reads them too early sees the old ones, as it
//! can on a card. Queued work that could reach them has them delivered first.

use std::ops::Range;
use std::ptr;
use std::sync::Mutex;

use warpsmith_emulator::Operation;

use super::lock;
use super::place::Rows;
use crate::argument::{Address, Handle};

// Beyond either of these, a copy arrives at once.
const MOST_COPIES: usize = 256;
const MOST_BYTES: usize = 16 << 20;

/// One list for all contexts, since a wait in one can finish another's work. None of them overlap.
static ARRIVALS: Mutex<Vec<Arrival>> = Mutex::new(Vec::new());

struct Arrival {
    operation: Operation,
    /// The context that holds the pinned memory.
    context: Handle,
    to: Rows,
    /// The rows, with nothing between them.
    bytes: Vec<u8>,
}

pub(super) fn has_room(bytes: usize) -> bool {
    let held = lock(&ARRIVALS);
    let used: usize = held.iter().map(|arrival| arrival.bytes.len()).sum();
    held.len() < MOST_COPIES && bytes <= MOST_BYTES.saturating_sub(used)
}

/// # Safety
///
/// `to` is pinned memory of `context`, which is not freed before [`deliver_within`] has had it.
pub(super) unsafe fn hold(operation: Operation, context: Handle, to: Rows, bytes: Vec<u8>) {
    lock(&ARRIVALS).push(Arrival {
        operation,
        context,
        to,
        bytes,
    });
    // Another thread may have waited for the stream meanwhile.
    deliver_finished();
}

fn deliver(is_due: impl Fn(&Arrival) -> bool) {
    // The lock is held until the bytes are there, so that no other thread's wait ends before that.
    for arrival in lock(&ARRIVALS).extract_if(.., |arrival| is_due(arrival)) {
        for (to, row) in (arrival.to.ranges()).zip(arrival.bytes.chunks(arrival.to.width)) {
            let to = ptr::with_exposed_provenance_mut::<u8>(to.start as usize);
            // SAFETY: the promise of `hold`'s caller.
            unsafe { to.copy_from_nonoverlapping(row.as_ptr(), row.len()) };
        }
    }
}

pub(super) fn deliver_finished() {
    deliver(|arrival| arrival.operation.has_finished());
}

pub(super) fn deliver_within(bytes: Range<Address>) {
    deliver(|Arrival { to, .. }| to.start < bytes.end && bytes.start < to.start + to.span() as u64);
}

pub(super) fn deliver_in(context: Handle) {
    deliver(|arrival| arrival.context == context);
}
