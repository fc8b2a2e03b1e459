//! Global memory: a table of allocations at virtual addresses.
//!
//! A kernel's address is only ever a key into this table, so no value of it reaches the host's
//! memory.

pub(crate) mod address;
mod allocation;
mod heap;
mod journal;
mod pages;

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub(crate) use allocation::{Allocation, Kind};
pub(crate) use journal::Journal;

use self::heap::Heap;
use self::pages::Pages;
use crate::Error;

/// How many freed allocations are remembered. A use of an older one is reported as wild.
const REMEMBERED: usize = 4096;
/// What the sizes of allocations are rounded up to, when they are charged to the card.
const GRAIN: u64 = 256;

pub(crate) struct Memory {
    table: BTreeMap<u64, Arc<Allocation>>,
    heap: RwLock<Heap>,
    freed: VecDeque<Range<u64>>,
    free: u64,
    journals: u32,
}

impl Memory {
    pub(crate) fn new(capacity: u64) -> Self {
        Self {
            table: BTreeMap::new(),
            heap: RwLock::default(),
            freed: VecDeque::new(),
            free: capacity,
            journals: 0,
        }
    }

    pub(crate) fn available(&self) -> u64 {
        self.free
    }

    pub(crate) fn allocate(&mut self, bytes: u64, kind: Kind) -> Result<u64, Error> {
        let (wanted, free) = (bytes, self.free);
        self.try_allocate(bytes, kind)
            .ok_or(Error::OutOfMemory { wanted, free })
    }

    fn try_allocate(&mut self, bytes: u64, kind: Kind) -> Option<u64> {
        let left = (self.free).checked_sub(bytes.checked_next_multiple_of(GRAIN)?)?;
        let mut start = address::reserve(bytes)?;
        // On a host with 48-bit addresses, mapped memory can lie among ours.
        while self.overlaps(start, bytes) {
            start = address::reserve(bytes)?;
        }
        let allocation = Allocation::new(start, bytes, kind)?;
        self.table.insert(start, Arc::new(allocation));
        self.free = left;
        Some(start)
    }

    fn overlaps(&self, start: u64, bytes: u64) -> bool {
        let last = self.table.range(..start + bytes.max(1)).next_back();
        last.is_some_and(|(&other, allocation)| other >= start || allocation.range().end > start)
    }

    /// # Safety
    ///
    /// As for [`Device::map`](crate::Device::map).
    pub(crate) unsafe fn map(&mut self, host: NonNull<u8>, len: usize) -> Result<u64, Error> {
        let (address, bytes) = (host.addr().get() as u64, len as u64);
        if !address.is_multiple_of(4) || self.overlaps(address, bytes) {
            return Err(Error::BadAddress { address, bytes });
        }
        // SAFETY: the pointer is aligned, and the rest is the caller's promise.
        let words = unsafe { Pages::lent(host.cast(), len.div_ceil(4)) };
        let (wanted, free) = (bytes, self.free);
        let allocation = Allocation::over(words, address, bytes, Kind::Mapped)
            .ok_or(Error::OutOfMemory { wanted, free })?;
        self.table.insert(address, Arc::new(allocation));
        self.freed.retain(|range| range.start != address);
        Ok(address)
    }

    /// Frees the allocation that starts at `address`, if it is of a kind that `may` accepts.
    pub(crate) fn free(&mut self, address: u64, may: fn(&Kind) -> bool) -> Result<(), Error> {
        let found = self.table.get(&address).filter(|found| may(&found.kind));
        let allocation = found.ok_or(Error::BadAddress { address, bytes: 0 })?;
        if allocation.kind != Kind::Mapped {
            self.free += allocation.len.next_multiple_of(GRAIN);
        }
        if self.freed.len() == REMEMBERED {
            self.freed.pop_front();
        }
        self.freed.push_back(allocation.range());
        self.table.remove(&address);
        Ok(())
    }

    /// The host's allocation or the module's variable that holds `address`.
    #[inline]
    pub(crate) fn holding(&self, address: u64) -> Option<&Arc<Allocation>> {
        let (_, allocation) = self.table.range(..=address).next_back()?;
        (address - allocation.start < allocation.len).then_some(allocation)
    }

    /// The last of the host's allocations and the modules' variables that has any of `bytes`.
    pub(crate) fn touching(&self, bytes: Range<u64>) -> Option<&Allocation> {
        let (_, allocation) = self.table.range(..bytes.end).next_back()?;
        (allocation.range().end > bytes.start).then_some(allocation)
    }

    /// What a kernel finds at `address`, the heap included.
    #[inline]
    pub(crate) fn find(&self, address: u64) -> Option<Cow<'_, Arc<Allocation>>> {
        match self.holding(address) {
            Some(allocation) => Some(Cow::Borrowed(allocation)),
            None => self.near_in_heap(address).map(Cow::Owned),
        }
    }

    fn near_in_heap(&self, address: u64) -> Option<Arc<Allocation>> {
        let heap = self.heap();
        heap.covers(address).then(|| heap.near(address).cloned())?
    }

    /// The live allocation that an access at `address` was most likely meant for.
    pub(crate) fn nearest(&self, address: u64) -> Option<Arc<Allocation>> {
        let distance = |allocation: &&Arc<Allocation>| {
            let Range { start, end } = allocation.range();
            address.abs_diff(address.clamp(start, end))
        };
        let before = self.table.range(..=address).next_back();
        let after = self.table.range(address..).next();
        let neighbours = before.into_iter().chain(after).map(|(_, found)| found);
        let closest = neighbours.min_by_key(distance);
        (closest.filter(|found| distance(found) < address::GAP / 2))
            .cloned()
            .or_else(|| self.near_in_heap(address))
    }

    /// The freed allocation that held `address`, if it is still remembered.
    pub(crate) fn freed(&self, address: u64) -> Option<&Range<u64>> {
        self.freed.iter().find(|range| range.contains(&address))
    }

    pub(crate) fn heap(&self) -> RwLockReadGuard<'_, Heap> {
        self.heap.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn heap_mut(&self) -> RwLockWriteGuard<'_, Heap> {
        self.heap.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn journal(&mut self) -> Journal {
        self.journals = self.journals.checked_add(1).unwrap_or(1);
        Journal::new(self.journals)
    }

    /// Counts every byte as written, since a launch without checks keeps no record.
    pub(crate) fn complete(&mut self) {
        let allocations = self.table.values_mut().filter_map(Arc::get_mut);
        allocations.for_each(Allocation::complete);
        self.heap_mut().complete();
    }

    /// The allocation that holds all of a range, and the range within it.
    fn span(&self, address: u64, bytes: u64) -> Result<(&Allocation, Range<usize>), Error> {
        let within = |allocation: &Arc<Allocation>| {
            let start = address - allocation.start;
            (bytes <= allocation.len - start).then(|| start as usize..(start + bytes) as usize)
        };
        self.holding(address)
            .and_then(|allocation| Some((&**allocation, within(allocation)?)))
            .ok_or(Error::BadAddress { address, bytes })
    }

    fn span_mut(&mut self, at: u64, bytes: u64) -> Result<(&mut Allocation, Range<usize>), Error> {
        let (allocation, range) = self.span(at, bytes)?;
        let start = allocation.start;
        let allocation = self.table.get_mut(&start).and_then(Arc::get_mut);
        Ok((allocation.expect("only a launch shares allocations"), range))
    }

    pub(crate) fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        if !bytes.is_empty() {
            let (allocation, range) = self.span_mut(address, bytes.len() as u64)?;
            allocation.words.bytes_mut()[range.clone()].copy_from_slice(bytes);
            allocation.mark_written(range);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// No kernel is running on this memory.
    pub(crate) unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        if !bytes.is_empty() {
            let (allocation, range) = self.span(address, bytes.len() as u64)?;
            // SAFETY: only kernels write through a shared reference.
            bytes.copy_from_slice(&unsafe { allocation.words.bytes() }[range]);
        }
        Ok(())
    }

    pub(crate) fn fill(&mut self, address: u64, pattern: &[u8], count: u64) -> Result<(), Error> {
        let bytes = count.saturating_mul(pattern.len() as u64);
        if bytes == 0 {
            return Ok(());
        }
        let (allocation, range) = self.span_mut(address, bytes)?;
        let uniform = pattern.iter().all(|&byte| byte == pattern[0]);
        let blank = uniform && pattern[0] == 0 && bytes == allocation.len;
        // Fresh pages are zeros that the host has not had to commit.
        let fresh = (blank && allocation.kind != Kind::Mapped)
            .then(|| Pages::zeroed(allocation.words.len()));
        if let Some(Some(words)) = fresh {
            allocation.words = words;
        } else if uniform && pattern[0] == 0 {
            allocation.words.clear(range.clone());
        } else if uniform {
            allocation.words.bytes_mut()[range.clone()].fill(pattern[0]);
        } else {
            let target = &mut allocation.words.bytes_mut()[range.clone()];
            for chunk in target.chunks_exact_mut(pattern.len()) {
                chunk.copy_from_slice(pattern);
            }
        }
        allocation.mark_written(range);
        Ok(())
    }

    pub(crate) fn copy(&mut self, to: u64, from: u64, bytes: u64) -> Result<(), Error> {
        const CHUNK: u64 = 1 << 20;
        if bytes == 0 {
            return Ok(());
        }
        self.span(to, bytes)?;
        let (source, range) = self.span(from, bytes)?;
        let (holes, first) = (source.holes(range.clone()), range.start);

        let mut buffer = vec![0; bytes.min(CHUNK) as usize];
        let chunks = bytes.div_ceil(CHUNK);
        for index in 0..chunks {
            // Where the ranges overlap, no chunk may overwrite one that is yet to be read.
            let at = CHUNK * if to > from { chunks - 1 - index } else { index };
            let buffer = &mut buffer[..(bytes - at).min(CHUNK) as usize];
            // SAFETY: a running kernel would hold a borrow of `self`.
            unsafe { self.read(from + at, buffer) }?;
            let (target, range) = self.span_mut(to + at, buffer.len() as u64)?;
            target.words.bytes_mut()[range].copy_from_slice(buffer);
        }

        let (target, range) = self.span_mut(to, bytes)?;
        target.mark_written(range.clone());
        if target.kind != Kind::Mapped {
            for byte in holes.into_iter().flatten() {
                let byte = byte - first + range.start;
                target.mark(byte / 4, 1 << (byte % 4), 0xF);
            }
        }
        Ok(())
    }
}
