//! What the checks add to a load or a store: the race detector, and the marks of never-written
//! bytes, which pass between memory and the registers' shadow.

use std::array;

use super::Outcome;
use super::interpret::Runner;
use super::locate::{Addresses, Place, Span};
use super::transfer::by_word;
use crate::check::payload::has_tag;
use crate::check::unwritten::{Unknown, mark, stronger};
use crate::memory::Kind;
use crate::program::{Access, Piece};
use crate::registers::{LANES, Mask, Words, lanes};

impl Runner<'_, '_> {
    /// Whether no byte of a place is never-written.
    #[inline]
    pub(super) fn is_complete(&self, place: &Place) -> bool {
        match place {
            Place::Global(allocation) => allocation.is_complete(),
            Place::Shared => self.block.shared.is_complete(),
            Place::Local => self.warp.local.is_complete(),
            Place::Parameters => true,
        }
    }

    /// The [`mark`] of a lane's word.
    #[inline(always)]
    pub(super) fn mark(&self, span: &Span, lane: usize, word: usize) -> u32 {
        let index = span.index(lane, word);
        match &span.place {
            Place::Global(allocation) => allocation.unwritten(index).into(),
            Place::Shared => self.block.shared.mark(index),
            Place::Local => self.warp.local.mark(index),
            Place::Parameters => 0,
        }
    }

    /// Marks the `size` bytes that each lane is about to write of `word`, and keeps what they held.
    pub(super) fn set_marks(&mut self, span: &Span, word: usize, size: u32, marks: Option<&Words>) {
        if let (Place::Global(allocation), Some(journal)) = (&span.place, &self.launch.journal)
            && word == 0
        {
            lanes(span.lanes).for_each(|lane| journal.save(allocation, span.index(lane, 0)));
        }
        if marks.is_none() && self.is_complete(&span.place) {
            return;
        }
        let (all, marks) = ((1 << size.min(4)) - 1, marks.unwrap_or(&[0; LANES]));
        let each = lanes(span.lanes).map(|lane| {
            let (byte, mark) = (span.byte(lane), marks[lane]);
            let mark = mark & !mark::BYTES | (mark & all) << byte;
            (span.index(lane, word), all << byte, mark)
        });
        let scratch = match &span.place {
            // The host writes its own memory unseen.
            Place::Global(allocation) if allocation.kind == Kind::Mapped => return,
            Place::Global(allocation) => {
                return each.for_each(|(index, bytes, mark)| {
                    allocation.mark(index, bytes as u8, (mark & mark::BYTES) as u8);
                });
            }
            Place::Shared => &mut self.block.shared,
            Place::Local | Place::Parameters => &mut self.warp.local,
        };
        each.for_each(|(index, bytes, mark)| scratch.set_mark(index, bytes, mark));
    }

    #[inline(never)]
    pub(super) fn check_load(
        &mut self,
        access: &Access,
        span: &Span,
        addresses: &Addresses,
    ) -> Outcome {
        self.detect(access, span, addresses, 0)?;
        if self.is_complete(&span.place) {
            return Ok(());
        }
        for (word, pieces) in by_word(access) {
            let marks: Words = array::from_fn(|lane| self.mark(span, lane, word));
            if lanes(span.lanes).any(|lane| marks[lane] != 0) {
                self.load_unknown(pieces, span, &marks);
            }
        }
        Ok(())
    }

    #[cold]
    fn load_unknown(&mut self, pieces: &[Piece], span: &Span, marks: &Words) {
        let here = mark::from(self.origin(span.lanes));
        let first_read = |found: u32| {
            if mark::origin(found).is_none() {
                here
            } else {
                0
            }
        };
        let mut unknown = Unknown {
            bits: [0; LANES],
            marks: marks.map(|found| found & !mark::BYTES | first_read(found)),
        };
        let shadow = &mut self.warp.file.shadow;
        for piece in pieces {
            let bits =
                |lane: usize| piece.extract(mark::bits(marks[lane]) >> (8 * span.byte(lane)));
            unknown.bits = array::from_fn(bits);
            shadow.set(piece.row, &unknown, span.lanes);
            if piece.widen {
                unknown.bits = unknown.bits.map(|bits| piece.extension(bits));
                shadow.set(piece.row.high(), &unknown, span.lanes);
            }
        }
    }

    #[inline(never)]
    pub(super) fn check_store(
        &mut self,
        access: &Access,
        span: &Span,
        addresses: &Addresses,
    ) -> Outcome {
        self.detect(access, span, addresses, span.lanes)?;
        for (word, pieces) in by_word(access) {
            let shadow = &self.warp.file.shadow;
            let marked = (pieces.iter()).fold(0, |all, piece| all | shadow.lanes(piece.row));
            let marks = match marked & span.lanes {
                0 => None,
                marked => Some(self.stored_marks(pieces, span, marked)?),
            };
            self.set_marks(span, word, access.size, marks.as_ref());
        }
        Ok(())
    }

    /// The marks of a word that the `marked` lanes store with unknown bits in it.
    #[cold]
    fn stored_marks(&self, pieces: &[Piece], span: &Span, marked: Mask) -> Outcome<Words> {
        // What the heap holds is the kernel's own business, like its stack.
        let is_output = matches!(&span.place, Place::Global(found) if found.kind != Kind::Heap);
        let (mut marks, mut excused) = ([0; LANES], None);
        for lane in lanes(marked) {
            let (mut bits, mut mark) = (0, 0);
            for piece in pieces {
                let (own_bits, own_mark) = self.warp.file.shadow.get(piece.row, lane);
                if piece.insert(own_bits) != 0 {
                    (bits, mark) = (bits | piece.insert(own_bits), stronger(mark, own_mark));
                    let case = Some((own_mark, piece.shift));
                    if is_output && own_mark & mark::COMPUTED != 0 && excused != case {
                        self.check_result(own_mark, piece, lane)?;
                        excused = case;
                    }
                }
            }
            marks[lane] = mark | mark::bytes(mark, bits);
        }
        Ok(marks)
    }

    /// A computed unknown value may be stored to a buffer only as an absent payload.
    fn check_result(&self, mark: u32, piece: &Piece, lane: usize) -> Outcome {
        match mark::origin(mark) {
            Some(load) if has_tag(self.launch.program, load, self.pc, piece) => Ok(()),
            _ => Err(self.unwritten(mark, lane, "goes into a result in global memory")),
        }
    }
}
