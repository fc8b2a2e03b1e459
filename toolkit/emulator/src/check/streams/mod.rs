//! Finds races between queued operations.
//!
//! A device runs each operation when it is given, so a missing wait changes no result. Instead each
//! [`Stream`] keeps a vector [`Clock`], and the device keeps the bytes used by every [`Operation`]
//! that the host has not waited for. Two uses conflict unless the later one's clock holds the
//! earlier one.

mod clock;
mod pending;

pub use clock::{Clock, Operation, Stream};
pub(crate) use pending::{Pending, Run};

/// What an operation does with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Use {
    /// A plain read.
    Read,
    /// A plain write.
    Write,
    /// An atomic or volatile read.
    AtomicRead,
    /// An atomic or volatile write.
    AtomicWrite,
    /// An allocation in stream order, before which they do not exist.
    Allocate,
    /// A free.
    Free,
}

impl Use {
    /// Those that are remembered. Freed memory is never reached again.
    const KEPT: [Self; 5] = [
        Self::Read,
        Self::Write,
        Self::AtomicRead,
        Self::AtomicWrite,
        Self::Allocate,
    ];

    fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }

    fn conflicts(self, earlier: Self) -> bool {
        let reads = |how| matches!(how, Self::Read | Self::AtomicRead);
        let harmless = reads(self) && reads(earlier)
            || self.is_atomic() && earlier.is_atomic()
            || (earlier, self) == (Self::Allocate, Self::Free);
        !harmless
    }

    fn action(self) -> &'static str {
        match self {
            Self::Read => "reads it",
            Self::Write => "writes it",
            Self::AtomicRead => "reads it atomically",
            Self::AtomicWrite => "writes it atomically",
            Self::Allocate => "allocates it",
            Self::Free => "frees it",
        }
    }
}
