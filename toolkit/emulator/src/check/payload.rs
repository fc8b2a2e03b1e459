//! Tells the payload of a `None` from a result that was computed from junk.
//!
//! LLVM turns `Option::map` into arithmetic on the payload, whatever the tag says, and a copy of the
//! tag. So a value is taken for a payload when an earlier field of the record that it was loaded
//! from is copied to an earlier field of the record that it is stored to.

use std::collections::BTreeSet;

use crate::program::{Access, Op, Pc, Piece, Program, Role};

/// The most steps between the load and the store, and the most outside them.
const BETWEEN: usize = 1024;
const AROUND: usize = 64;
/// The most bytes from a tag to a part of its payload.
const RECORD: u64 = 256;

impl Access {
    fn offset_of(&self, piece: &Piece) -> u64 {
        (self.offset).wrapping_add(u64::from(4 * piece.word + piece.shift / 8))
    }

    /// Its pieces that lie shortly before `offset` from the base of `other`.
    fn before(&self, other: &Self, offset: u64) -> impl Iterator<Item = &Piece> {
        let is_related = (self.space, self.base.row.0) == (other.space, other.base.row.0);
        self.pieces.iter().filter(move |piece| {
            is_related && (1..=RECORD).contains(&offset.wrapping_sub(self.offset_of(piece)))
        })
    }
}

/// Whether `piece` of the store at step `store`, which comes of the load at `load`, has a tag.
pub(crate) fn has_tag(program: &Program, load: Pc, store: Pc, piece: &Piece) -> bool {
    let (first, last, steps) = (load as usize, store as usize, &program.steps);
    let (Op::Load(load), Op::Store(store)) = (&steps[first].op, &steps[last].op) else {
        return false;
    };
    if last.wrapping_sub(first) > BETWEEN {
        return false;
    }
    let last_loaded = load.pieces.last().map_or(0, |last| load.offset_of(last));
    // The rows that hold a field of the source, or a recoding of one.
    let mut tags = BTreeSet::new();
    let near = first.saturating_sub(AROUND)..steps.len().min(last + AROUND);
    for (step, note) in steps[near.clone()].iter().zip(&program.notes[near]) {
        let uses = &program.uses[note.uses.start as usize..note.uses.end as usize];
        let rows = |role| {
            (uses.iter().filter(move |found| found.role == role)).map(|found| found.value.row.0)
        };
        let recodes =
            note.recodes && rows(Role::Input).filter(|row| tags.contains(row)).count() == 1;
        for row in rows(Role::Output) {
            if recodes {
                tags.insert(row);
            } else {
                tags.remove(&row);
            }
        }
        match &step.op {
            Op::Load(other) => {
                other
                    .pieces
                    .iter()
                    .for_each(|piece| _ = tags.remove(&piece.row.0));
                tags.extend(other.before(load, last_loaded).map(|piece| piece.row.0));
            }
            Op::Store(other) => {
                let mut earlier = other.before(store, store.offset_of(piece));
                if earlier.any(|piece| tags.contains(&piece.row.0)) {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}
