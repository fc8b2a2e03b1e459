//! One allocation of global memory, and which of its bytes have been written.
//!
//! Kernels reach it only as relaxed atomic words, all of one size. So a kernel that races gets
//! wrong numbers, and the emulator stays well defined.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use super::pages::Pages;

/// The words in one page of the journal.
pub(super) const PAGE_WORDS: usize = 1024;

/// Who made an allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Buffer,
    /// The host's own memory.
    Mapped,
    /// `malloc`.
    Heap,
    /// A module's variable, with its name.
    Global(Box<str>),
    Constant(Box<str>),
}

pub(crate) struct Allocation {
    pub(crate) start: u64,
    pub(crate) len: u64,
    pub(crate) kind: Kind,
    pub(crate) words: Pages<AtomicU32>,
    /// For each word, the bytes that are never-written, xor `blank`. The xor lets both a fresh and
    /// a wholly written allocation have all zeros here, which the host does not commit.
    marks: Pages<AtomicU8>,
    blank: u8,
    /// Whether any mark may be other than zero.
    marked: AtomicBool,
    /// For each page, the last journal that saved it.
    pub(super) stamps: Pages<AtomicU32>,
}

impl Allocation {
    /// Never-written bytes that read as zero, or `None` if the host has no room.
    pub(super) fn new(start: u64, len: u64, kind: Kind) -> Option<Self> {
        let words = Pages::zeroed(usize::try_from(len.div_ceil(4)).ok()?)?;
        Self::over(words, start, len, kind)
    }

    pub(super) fn over(words: Pages<AtomicU32>, start: u64, len: u64, kind: Kind) -> Option<Self> {
        let fresh = matches!(kind, Kind::Buffer | Kind::Heap);
        Some(Self {
            start,
            len,
            kind,
            marks: Pages::zeroed(words.len())?,
            blank: if fresh { 0xF } else { 0 },
            marked: AtomicBool::new(false),
            stamps: Pages::zeroed(words.len().div_ceil(PAGE_WORDS))?,
            words,
        })
    }

    pub(crate) fn range(&self) -> Range<u64> {
        self.start..self.start + self.len
    }

    /// Whether every byte is known to be written.
    #[inline(always)]
    pub(crate) fn is_complete(&self) -> bool {
        self.blank == 0 && !self.marked.load(Relaxed)
    }

    /// The never-written bytes of a word, a bit each.
    #[inline(always)]
    pub(crate) fn unwritten(&self, word: usize) -> u8 {
        self.marks[word].load(Relaxed) ^ self.blank
    }

    /// Says, of the `bytes` of a word, which are never-written.
    #[inline(always)]
    pub(crate) fn mark(&self, word: usize, bytes: u8, unwritten: u8) {
        let change = (self.unwritten(word) ^ unwritten) & bytes;
        if change == 0 {
            return;
        }
        // A store on every call would bounce the flag's cache line between the cores.
        if !self.marked.load(Relaxed) {
            self.marked.store(true, Relaxed);
        }
        if bytes == 0xF {
            self.marks[word].store(unwritten ^ self.blank, Relaxed);
        } else {
            self.marks[word].fetch_xor(change, Relaxed);
        }
    }

    /// Writes the `bits` of a word, and leaves the rest to whoever else is writing them.
    #[inline(always)]
    pub(crate) fn store(&self, word: usize, bits: u32, value: u32) {
        let word = &self.words[word];
        if bits == u32::MAX {
            word.store(value, Relaxed);
        } else {
            word.fetch_xor((word.load(Relaxed) ^ value) & bits, Relaxed);
        }
    }

    /// Counts every byte as written.
    pub(super) fn complete(&mut self) {
        if std::mem::take(self.marked.get_mut()) {
            match Pages::zeroed(self.marks.len()) {
                Some(marks) => self.marks = marks,
                None => self.marks.bytes_mut().fill(0),
            }
        }
        self.blank = 0;
    }

    /// Counts these bytes as written.
    pub(super) fn mark_written(&mut self, bytes: Range<usize>) {
        if bytes.len() as u64 == self.len {
            return self.complete();
        }
        if self.is_complete() || bytes.is_empty() {
            return;
        }
        let len = self.len as usize;
        if self.blank != 0 && !*self.marked.get_mut() && bytes.len() > len / 2 {
            // Marking the smaller part commits less of the host's memory.
            self.blank = 0;
            self.mark_all(0..bytes.start, 0xF);
            self.mark_all(bytes.end..len, 0xF);
        } else {
            self.mark_all(bytes, 0);
        }
    }

    /// Gives all of `bytes` one mark: 0xF for never-written, or 0.
    fn mark_all(&mut self, bytes: Range<usize>, unwritten: u8) {
        if bytes.is_empty() {
            return;
        }
        for word in [bytes.start / 4, (bytes.end - 1) / 4] {
            let first = bytes.start.saturating_sub(4 * word);
            let end = (bytes.end - 4 * word).min(4);
            self.mark(word, (1 << end) - (1 << first), unwritten);
        }
        let whole = bytes.start.div_ceil(4)..bytes.end / 4;
        match unwritten ^ self.blank {
            _ if whole.is_empty() => {}
            0 => self.marks.clear(whole),
            mark => {
                *self.marked.get_mut() = true;
                self.marks.bytes_mut()[whole].fill(mark);
            }
        }
    }

    /// The runs of never-written bytes among `bytes`.
    pub(super) fn holes(&self, bytes: Range<usize>) -> Vec<Range<usize>> {
        let mut holes: Vec<Range<usize>> = Vec::new();
        if self.is_complete() {
            return holes;
        }
        for byte in bytes.filter(|byte| self.unwritten(byte / 4) >> (byte % 4) & 1 != 0) {
            match holes.last_mut() {
                Some(hole) if hole.end == byte => hole.end += 1,
                _ => holes.push(byte..byte + 1),
            }
        }
        holes
    }
}
