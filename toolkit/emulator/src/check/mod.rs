//! The checks that need a history.

pub(crate) mod payload;
pub(crate) mod race;
pub(crate) mod streams;
pub(crate) mod unwritten;
