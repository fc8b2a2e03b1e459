//! What a stream can be given to do. It runs at once, or becomes a node of the stream's capture.

use std::ffi::c_void;
use std::fmt::Arguments;

use super::copy::Transfer;
use super::fill::Fill;
use super::launch::Launch;
use super::order::Turn;
use super::stream::{self, with_stream};
use super::{Result, capture};
use crate::argument::Handle;

/// The default stream, which the functions without a stream use.
pub(super) const LEGACY: Handle = Handle(0);

#[derive(Clone)]
pub(super) enum Work {
    Launch(Launch),
    Copy(Transfer),
    Fill(Fill),
    /// A host function, and the address that it is given.
    Call(unsafe extern "C" fn(*mut c_void), usize),
}

impl Work {
    /// # Safety
    ///
    /// As for [`Work::run`], now and whenever a graph that captures it is launched.
    pub unsafe fn submit(self, stream: Handle) -> Result {
        match with_stream(stream, |state| capture::take(state, stream, self))? {
            // SAFETY: the caller's promise.
            Some(work) => unsafe { work.run(stream, "") },
            None => Ok(()),
        }
    }

    /// `origin` follows its name in a report.
    ///
    /// # Safety
    ///
    /// The host memory that it names is valid, and its host function can be called.
    pub unsafe fn run(&self, stream: Handle, origin: &str) -> Result {
        let begin = |name: Arguments| Turn::begin(stream, format!("{name}{origin}"));
        match *self {
            Self::Launch(ref launch) => {
                launch.run(&begin(format_args!("kernel `{}`", launch.name()))?)
            }
            // SAFETY: the caller's promise.
            Self::Copy(ref transfer) => unsafe { transfer.run(begin(format_args!("a copy"))?) },
            Self::Fill(ref fill) => fill.run(&begin(format_args!("a fill"))?),
            // SAFETY: the caller's promise.
            Self::Call(callback, data) => unsafe { stream::run_callback(stream, callback, data) },
        }
    }
}
