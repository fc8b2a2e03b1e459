//! Telling the user's code from libraries'.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::Job;
use crate::llvm::{Frame, Value};

/// The folders that tell whose a source file is.
#[derive(Default)]
pub(crate) struct Sources {
    root: PathBuf,
    user: Vec<PathBuf>,
    toolkit: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    User,
    Library,
    Toolkit,
}

impl Sources {
    pub(super) fn new(job: &Job) -> Self {
        let paths = |folders: &[String]| folders.iter().map(PathBuf::from).collect();
        Self {
            root: job.root.as_str().into(),
            user: paths(&job.user_folders),
            toolkit: paths(&job.std_folders),
        }
    }

    /// The innermost line of the user's code that led to `instruction`, or failing that, of a
    /// library other than `core` and `cuda_std`.
    pub(crate) fn line(&self, instruction: Value) -> Option<Frame> {
        self.innermost(instruction).map(|found| self.named(found))
    }

    /// Where the panic at `call` is said to be, given its `Location`. That stands if it is in the
    /// user's code. Otherwise the user's line that led there says more, if there is just one.
    pub(crate) fn blame(&self, call: Value, location: Option<Frame>) -> Frame {
        let location = location.map(|frame| Frame {
            directory: self.root.to_string_lossy().into_owned(),
            ..frame
        });
        let own = location.map(|frame| (self.owner(&frame), frame));
        let (mut found, mut calls) = (Vec::from_iter(own), vec![call]);
        let mut seen = HashSet::new();
        while let Some(&first) = calls.first()
            && found.iter().all(|(owner, _)| *owner != Owner::User)
        {
            let line = self.innermost(first);
            if calls.iter().all(|call| self.innermost(*call) == line) {
                found.extend(line);
            } else {
                break;
            }
            let functions = calls.iter().map(|call| call.function());
            let new = functions.filter(|function| seen.insert(*function));
            calls = new.flat_map(Value::calls).collect();
        }
        match found.into_iter().min_by_key(|(owner, _)| *owner) {
            Some(found) => self.named(found),
            None => Frame {
                directory: String::new(),
                file: "<unknown>".to_owned(),
                line: 0,
                column: 0,
            },
        }
    }

    fn innermost(&self, instruction: Value) -> Option<(Owner, Frame)> {
        let owned = instruction
            .frames()
            .filter(|frame| frame.line != 0)
            .map(|frame| (self.owner(&frame), frame));
        let (owner, frame) = owned.min_by_key(|(owner, _)| *owner)?;
        (owner != Owner::Toolkit).then_some((owner, frame))
    }

    /// The line at which `value` is first used, or at which a function that uses it is called.
    pub(crate) fn first_use(&self, value: Value) -> Option<Frame> {
        let direct = super::users_of(value);
        let callers = super::callers_of(direct.iter().map(|user| user.function()));
        let calls: Vec<Value> = callers.into_iter().flat_map(Value::calls).collect();
        [direct, calls].iter().find_map(|users| {
            let lines = users.iter().filter_map(|user| self.innermost(*user));
            let named = lines.map(|found| (found.0, self.named(found)));
            let first = named.min_by_key(|(owner, frame)| (*owner, frame.file.clone(), frame.line));
            first.map(|(_, frame)| frame)
        })
    }

    /// Names the user's files from the workspace's root, and a library's from above its package.
    /// rustc names them from wherever it ran, so that two could both be `src/lib.rs`.
    fn named(&self, (owner, frame): (Owner, Frame)) -> Frame {
        let path = Path::new(&frame.directory).join(&frame.file);
        let package = path.ancestors().find(|dir| dir.ends_with("src"));
        let base = match owner {
            Owner::User => &self.root,
            _ => package
                .and_then(|src| src.parent()?.parent())
                .or(path.parent())
                .unwrap_or(&self.root),
        };
        let pairs = base.components().zip(path.components());
        let common = pairs.take_while(|(ours, its)| ours == its).count();
        let up = base.components().skip(common).map(|_| Component::ParentDir);
        let file: PathBuf = up.chain(path.components().skip(common)).collect();
        Frame {
            directory: base.to_string_lossy().into_owned(),
            file: file.to_string_lossy().into_owned(),
            ..frame
        }
    }

    fn owner(&self, frame: &Frame) -> Owner {
        // Most frames are `core`'s.
        if frame.file.starts_with(crate::sysroot::SOURCE_PREFIX) {
            return Owner::Toolkit;
        }
        let path = Path::new(&frame.directory).join(&frame.file);
        let within = |folders: &[PathBuf]| folders.iter().any(|folder| path.starts_with(folder));
        let downloaded_std = path
            .iter()
            .any(|part| part == "cuda-std" || part.to_string_lossy().starts_with("warpsmith-std-"));
        if path.starts_with(crate::sysroot::SOURCE_PREFIX) || within(&self.toolkit) {
            Owner::Toolkit
        } else if within(&self.user) {
            Owner::User
        } else if downloaded_std {
            Owner::Toolkit
        } else {
            Owner::Library
        }
    }
}
