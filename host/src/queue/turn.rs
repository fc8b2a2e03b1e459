//! Keeps the operations that need no borrow apart from those that they conflict with.

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};

use cust::device::Device;

use crate::lock;

/// One device's lock. All its `Gpu`s share it, since they can use each other's memory.
pub(crate) struct Turn(Arc<RwLock<()>>);

impl Turn {
    pub fn of(device: Device) -> Self {
        static ALL: Mutex<Vec<(Device, Weak<RwLock<()>>)>> = Mutex::new(Vec::new());
        let mut all = lock(&ALL);
        all.retain(|(_, turn)| turn.strong_count() > 0);
        let mut own = all.iter().filter(|(owner, _)| *owner == device);
        let known = own.find_map(|(_, turn)| turn.upgrade());
        Self(known.unwrap_or_else(|| {
            let turn = Arc::default();
            all.push((device, Arc::downgrade(&turn)));
            turn
        }))
    }

    /// For an operation that borrows what it uses.
    pub fn share(&self) -> RwLockReadGuard<'_, ()> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// For one that does not.
    pub fn take(&self) -> RwLockWriteGuard<'_, ()> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(all(test, feature = "emulator"))]
    pub fn is_free(&self) -> bool {
        self.0.try_write().is_ok()
    }
}
