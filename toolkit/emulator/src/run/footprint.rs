//! The global memory that a launch has used, read from the race detector's shadow at its end.

use super::Launch;
use crate::check::streams::Run;

/// The most runs of one launch. Any more are forgotten.
const MOST_RUNS: usize = 1 << 16;
/// The pages of each allocation that count, unless the options ask for all.
const FIRST_PAGES: usize = 4;

impl Launch<'_> {
    pub(super) fn footprint(&self) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        let Some(detector) = &self.detector else {
            return runs;
        };
        let line = |step: u32| {
            let note = &self.program.notes[step as usize];
            note.source
                .map(|(file, line, _)| (file, line))
                .ok_or(note.line)
        };
        let (mut allocation, mut pages) = (0, 0);
        detector.footprint(
            |page| {
                // This leaves out the heap, whose blocks pass between launches in an order of its own.
                let Some(found) = self.memory.touching(page) else {
                    return false;
                };
                pages = if found.start == allocation {
                    pages + 1
                } else {
                    1
                };
                allocation = found.start;
                found.start != self.workspace && (self.options.concurrent || pages <= FIRST_PAGES)
            },
            |bytes, how, step| match runs.last_mut() {
                Some(last) if last.bytes.end == bytes.start && last.how == how => {
                    last.bytes.end = bytes.end;
                    last.step = last
                        .step
                        .filter(|&old| old == step || line(old) == line(step));
                }
                _ => {
                    let (room, step) = (runs.len() < MOST_RUNS, Some(step));
                    runs.extend(room.then_some(Run { bytes, how, step }));
                }
            },
        );
        runs
    }
}
