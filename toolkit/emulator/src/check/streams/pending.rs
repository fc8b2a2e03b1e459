//! The bytes that unfinished operations use.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::clock::{Label, Line};
use super::{Operation, Use};
use crate::memory::Memory;
use crate::run::describe;
use crate::{Fault, Finding, Kernel, Site, Source};

/// The most runs kept of one kind of use on one stream. Beyond it, later ones are forgotten.
const MOST_RUNS: usize = 1 << 16;

/// Neighbouring bytes that an operation uses in one way.
pub(crate) struct Run {
    pub bytes: Range<u64>,
    pub how: Use,
    /// A kernel's step that does it, if they are all on one line of its source.
    pub step: Option<u32>,
}

/// Who made a run.
#[derive(Clone)]
struct User {
    label: Arc<Label>,
    kernel: Option<Kernel>,
    step: Option<u32>,
}

/// Runs that do not overlap, by their start, each with its end and its latest user.
#[derive(Default)]
struct Runs(BTreeMap<u64, (u64, User)>);

impl Runs {
    fn overlapping(&self, bytes: &Range<u64>) -> impl Iterator<Item = (u64, &User)> {
        let start = bytes.start;
        let backwards = self.0.range(..bytes.end).rev();
        let within = backwards.take_while(move |(_, (end, _))| *end > start);
        within.map(move |(&first, (_, user))| (first.max(start), user))
    }

    fn remove(&mut self, bytes: &Range<u64>) {
        while let Some((&start, (end, user))) = self.0.range_mut(..bytes.end).next_back()
            && *end > bytes.start
        {
            let tail = (*end > bytes.end).then(|| (*end, user.clone()));
            if start < bytes.start {
                *end = bytes.start;
            } else {
                self.0.remove(&start);
            }
            self.0.extend(tail.map(|tail| (bytes.end, tail)));
        }
    }
}

/// One stream's uses. Its latest use of a byte stands for its earlier ones of the same kind, since
/// whatever comes after that comes after them too.
struct Uses {
    line: Arc<Line>,
    latest: u64,
    kinds: [Runs; Use::KEPT.len()],
}

impl Uses {
    /// The uses by operations after `time` that share a byte with `run`, and that `matter`.
    fn meeting(
        &self,
        run: &Run,
        time: u64,
        matter: impl Fn(Use) -> bool,
    ) -> impl Iterator<Item = (u64, Use, &User)> {
        let kinds = Use::KEPT.into_iter().zip(&self.kinds);
        let found = kinds
            .filter(move |&(how, _)| matter(how))
            .flat_map(|(how, runs)| {
                (runs.overlapping(&run.bytes)).map(move |(address, user)| (address, how, user))
            });
        found.filter(move |(_, _, user)| user.label.time > time)
    }
}

#[derive(Default)]
pub(crate) struct Pending(Vec<Uses>);

impl Pending {
    /// Checks what `operation` does against the other streams' unfinished work, and keeps it.
    pub fn add(
        &mut self,
        operation: &Operation,
        kernel: Option<&Kernel>,
        runs: &[Run],
        memory: &Memory,
    ) -> Result<(), Box<Finding>> {
        let Operation { label, after } = operation;
        let user = |run: &Run| User {
            label: Arc::clone(label),
            kernel: kernel.cloned(),
            step: run.step,
        };
        // The host's frees each have a line that never finishes, and leave nothing to keep.
        let is_empty = |uses: &Uses| uses.kinds.iter().all(|runs| runs.0.is_empty());
        (self.0).retain(|uses| !uses.line.has_finished(uses.latest) && !is_empty(uses));
        let is_own = |uses: &Uses| Arc::ptr_eq(&uses.line, &label.line);
        for uses in self.0.iter().filter(|uses| !is_own(uses)) {
            let time = after.time_of(&uses.line);
            if time >= uses.latest {
                continue;
            }
            // Kernels that can release and acquire, and share an atomic, may order themselves.
            let shares = |run: &Run| {
                run.how.is_atomic() && uses.meeting(run, time, Use::is_atomic).next().is_some()
            };
            let talks = kernel.is_some_and(Kernel::synchronises) && runs.iter().any(shares);
            let excused =
                |old: &User| talks && old.kernel.as_ref().is_some_and(Kernel::synchronises);
            for run in runs {
                let conflicts = uses.meeting(run, time, |earlier| run.how.conflicts(earlier));
                let conflicts = conflicts.filter(|(_, _, old)| !excused(old));
                if let Some((address, how, old)) = conflicts.min_by_key(|found| found.0) {
                    let place = describe(memory, address);
                    return Err(report(&place, (&user(run), run.how), (old, how)));
                }
            }
        }

        let own = self.0.iter().position(is_own).unwrap_or_else(|| {
            let (line, latest, kinds) = (Arc::clone(&label.line), 0, Default::default());
            self.0.push(Uses {
                line,
                latest,
                kinds,
            });
            self.0.len() - 1
        });
        let own = &mut self.0[own];
        own.latest = own.latest.max(label.time);
        for run in runs {
            if let Some(kept) = own.kinds.get_mut(run.how as usize) {
                kept.remove(&run.bytes);
                if kept.0.len() < MOST_RUNS {
                    kept.0.insert(run.bytes.start, (run.bytes.end, user(run)));
                }
            }
        }
        Ok(())
    }

    /// Forgets the uses of memory that has been freed.
    pub fn forget(&mut self, bytes: &Range<u64>) {
        let kinds = self.0.iter_mut().flat_map(|uses| &mut uses.kinds);
        kinds.for_each(|runs| runs.remove(bytes));
    }
}

impl User {
    fn site(&self, how: Use) -> Site {
        let located = self.kernel.as_ref().zip(self.step);
        let (source, ptx_line): (Option<Source>, _) = located
            .map_or((None, 0), |(kernel, step)| {
                kernel.module.program.position(step)
            });
        Site {
            action: how.action().into(),
            operation: Some(format!("{} on {}", self.label.name, self.label.line.name)),
            block: [0; 3],
            thread: [0; 3],
            source,
            ptx_line,
        }
    }
}

#[cold]
fn report(place: &str, later: (&User, Use), earlier: (&User, Use)) -> Box<Finding> {
    let kernel = later.0.kernel.as_ref().or(earlier.0.kernel.as_ref());
    let help = match later.1 {
        Use::Free => "wait for the work that uses memory before freeing it",
        _ => {
            "record an event after the earlier operation, and make the later one's stream wait for it"
        }
    };
    Box::new(Finding {
        fault: Fault::StreamRace,
        kernel: kernel.map_or("", Kernel::name).into(),
        message: format!("nothing orders two operations {place}"),
        site: later.0.site(later.1),
        other: Some(earlier.0.site(earlier.1)),
        help: help.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::super::Stream;
    use super::*;

    #[test]
    fn frees_on_lines_of_their_own_do_not_pile_up() {
        let (mut pending, memory) = (Pending::default(), Memory::new(1 << 20));
        for start in 0..100 {
            let operation = Stream::new("the host".into()).begin("a free".into());
            let (bytes, how, step) = (start..start + 1, Use::Free, None);
            let run = Run { bytes, how, step };
            assert!(pending.add(&operation, None, &[run], &memory).is_ok());
        }
        assert_eq!(pending.0.len(), 1);
    }
}
