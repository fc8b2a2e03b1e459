//! The pages of global memory, found without a lock and made on first use.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::page::Page;

const BITS: u32 = 9;

/// One level of a page table.
struct Level<T>(Box<[OnceLock<Box<T>>]>);

impl<T> Default for Level<T> {
    fn default() -> Self {
        Self((0..1 << BITS).map(|_| OnceLock::new()).collect())
    }
}

impl<T: Default> Level<T> {
    fn at(&self, number: u64, level: u32) -> &T {
        self.0[(number >> (level * BITS)) as usize % (1 << BITS)].get_or_init(Box::default)
    }
}

/// A part of the table, whose pages can be visited in order.
trait Walk {
    fn walk(&self, number: u64, visit: &mut dyn FnMut(u64, &Page));
}

impl Walk for Mutex<Page> {
    fn walk(&self, number: u64, visit: &mut dyn FnMut(u64, &Page)) {
        visit(number, &self.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

impl<T: Walk> Walk for Level<T> {
    fn walk(&self, number: u64, visit: &mut dyn FnMut(u64, &Page)) {
        for (index, part) in (0..).zip(&self.0) {
            if let Some(part) = part.get() {
                part.walk(number << BITS | index, visit);
            }
        }
    }
}

type Levels3<T> = Level<Level<Level<T>>>;

/// Six levels, which cover every 64-bit address.
#[derive(Default)]
pub(super) struct PageTable(OnceLock<Levels3<Levels3<Mutex<Page>>>>);

impl PageTable {
    /// Visits each page that has been made, with its number, in order.
    pub fn each(&self, visit: &mut dyn FnMut(u64, &Page)) {
        self.0.get().inspect(|root| root.walk(0, visit));
    }

    pub fn lock(&self, number: u64) -> MutexGuard<'_, Page> {
        let root = self.0.get_or_init(Level::default);
        let middle = root.at(number, 5).at(number, 4).at(number, 3);
        let page = middle.at(number, 2).at(number, 1).at(number, 0);
        page.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
