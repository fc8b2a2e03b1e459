//! Functions that must give the same results on the host and on the device, a module for each topic.
//!
//! A *case* takes three words, and writes what it sees into a [`Record`]. `cases!` gives it a
//! kernel, and lists it in its module's `CASES`.

#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]

extern crate alloc;

#[macro_use]
mod case;
mod record;

pub use case::{Case, Input, Inputs, Random};
pub use record::{Near, Observe, Record};

macro_rules! topics {
    ($($feature:literal: $($topic:ident),*;)*) => {$($(
        #[cfg(feature = $feature)]
        pub mod $topic;
    )*)*};
}

topics! {
    "numbers": floats, integers;
    "language": atomics, calls, gathers, layouts, messages, parameters, statics;
    "collections": heap, slices;
    "text": text;
    "crates": algebra, cryptography;
}
