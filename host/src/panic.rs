//! A kernel's panic, as an error.

pub use warpsmith_driver::Panic;

use crate::{Code, Error};

impl Error {
    /// The kernel's panic, if that is the error.
    pub fn panic(&self) -> Option<&Panic> {
        match self {
            Self::Panic { panic, .. } => Some(panic),
            _ => None,
        }
    }

    /// The error for a kernel's fault in the current context, if that was a panic.
    pub(crate) fn from_panic(code: Code) -> Option<Self> {
        let panic = Box::new(warpsmith_driver::panic()?);
        Some(Self::Panic { panic, code })
    }
}
