//! Runs the examples of the manual's page. The tests are in `suite/`.

#[cfg(doctest)]
#[doc = include_str!("../../docs/algorithms.md")]
struct Manual;
