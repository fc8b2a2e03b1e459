//! What `#[kernel]` asks of a `#[shared]` parameter's type.

use super::{Layout, Shared};

/// Users cannot name it, and so cannot implement it.
#[diagnostic::on_unimplemented(message = "a `#[shared]` parameter must be a `Shared`")]
pub trait SharedParameter {
    /// How many times it names the launch's dynamic shared memory.
    const DYNAMIC: usize;
    /// Itself, borrowed for `'a`.
    type Within<'a>;
}

impl<L: Layout, const COPIES: usize> SharedParameter for Shared<'_, L, COPIES> {
    const DYNAMIC: usize = L::DYNAMIC * COPIES;
    type Within<'a> = Shared<'a, L, COPIES>;
}

/// How many times a `T` names the launch's dynamic shared memory.
pub const fn dynamic<T: SharedParameter>() -> usize {
    T::DYNAMIC
}

/// Ties an argument to the type that [`dynamic`] counted. The same tokens can mean another type
/// inside a generic function.
#[inline(always)]
pub fn as_written<T: SharedParameter>(shared: T::Within<'_>) -> T::Within<'_> {
    shared
}
