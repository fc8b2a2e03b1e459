//! Keeps the operations that need no borrow apart from those that they conflict with.

use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread::{self, ThreadId};

use cust::device::Device;

use crate::{Error, Result, lock};

/// One device's locks. All its `Gpu`s share them, since they can use each other's memory.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    lock: RwLock<()>,
    /// These cannot be shares of `lock`: one thread's second share would wait behind a replay that
    /// waits for its first.
    pauses: Mutex<Pauses>,
    resumed: Condvar,
}

#[derive(Debug, Default)]
pub(crate) struct Pauses {
    /// The thread that made each [`ReplayPause`].
    threads: Vec<ThreadId>,
    /// Whether a replay waits. A notification is a system call even when none does.
    awaited: bool,
}

/// Holds back the replays of graphs, from [`Stream::pause_replays`](crate::Stream::pause_replays)
/// until it is dropped.
#[derive(Debug)]
#[must_use = "dropping it ends the pause"]
pub struct ReplayPause(Arc<Turn>, ThreadId);

impl Turn {
    pub fn of(device: Device) -> Arc<Self> {
        static ALL: Mutex<Vec<(Device, Weak<Turn>)>> = Mutex::new(Vec::new());
        let mut all = lock(&ALL);
        all.retain(|(_, turn)| turn.strong_count() > 0);
        let mut own = all.iter().filter(|(owner, _)| *owner == device);
        let known = own.find_map(|(_, turn)| turn.upgrade());
        known.unwrap_or_else(|| {
            let turn = Arc::default();
            all.push((device, Arc::downgrade(&turn)));
            turn
        })
    }

    /// For an operation that borrows what it uses.
    pub fn share(&self) -> RwLockReadGuard<'_, ()> {
        self.lock.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// For one that does not.
    pub fn take(&self) -> RwLockWriteGuard<'_, ()> {
        self.lock.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn pause(self: &Arc<Self>) -> ReplayPause {
        let thread = thread::current().id();
        lock(&self.pauses).threads.push(thread);
        ReplayPause(Arc::clone(self), thread)
    }

    /// Waits for every pause to end. None begins while the guard lives.
    pub fn between_pauses(&self) -> Result<MutexGuard<'_, Pauses>> {
        let pauses = lock(&self.pauses);
        if pauses.threads.contains(&thread::current().id()) {
            let message = "cannot replay a graph while this thread has paused replays\n\
                           help: drop what `pause_replays` returned";
            return Err(Error::graph(message.into()));
        }
        let pauses = self.resumed.wait_while(pauses, |pauses| {
            pauses.awaited |= !pauses.threads.is_empty();
            !pauses.threads.is_empty()
        });
        Ok(pauses.unwrap_or_else(PoisonError::into_inner))
    }

    #[cfg(all(test, feature = "emulator"))]
    pub fn is_free(&self) -> bool {
        self.lock.try_write().is_ok()
    }
}

impl Drop for ReplayPause {
    fn drop(&mut self) {
        let mut pauses = lock(&self.0.pauses);
        if let Some(at) = pauses.threads.iter().position(|thread| *thread == self.1) {
            pauses.threads.swap_remove(at);
        }
        if pauses.threads.is_empty() && mem::take(&mut pauses.awaited) {
            self.0.resumed.notify_all();
        }
    }
}
