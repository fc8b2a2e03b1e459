//! What a warp or a block computes together: reductions, scans, coalesced loads and sorts.
//!
//! A [`Warp`] and a [`Block`] are both a [`Group`]. Every function takes any `Copy` type and any
//! associative operator, and combines values in the order of their threads. So an operator need not
//! commute, and a float result is the same in every run.
//!
//! ```
//! use cuda_std::collective::{Block, Group};
//!
//! /// This thread's share of its block's total.
//! fn share(weight: f32) -> f32 {
//!     weight / Block::current().reduce(weight, |a, b| a + b)
//! }
//! ```
//!
//! **Every thread of the group makes the same calls**, as for a barrier, and an operator makes none.
//! A thread with no element passes the operator's identity. If some threads have returned, a
//! reduction or a scan panics. Types cannot show that all the rest reach the same call; the emulator
//! reports it if they do not.

use core::cell::Cell;

mod block;
mod sort;
mod transfer;
mod warp;

pub use block::Block;
pub use warp::Warp;

/// What can pass from one thread to another. Every type with these bounds is one.
pub trait Element: Copy + Send + 'static {}

impl<T: Copy + Send + 'static> Element for T {}

mod private {
    pub trait Sealed {}
}

/// Threads that work together: a [`Warp`] or a [`Block`].
///
/// A load or store moves `N` elements for each thread, in one of two arrangements:
///
/// | Arrangement | Item `i` of a thread is element |
/// |---|---|
/// | Blocked | `rank * N + i` |
/// | Striped | `i * size + rank` |
///
/// Both are coalesced. The blocked one goes through shared memory, of which it takes `N + 1`
/// elements for each of the block's `MAX` threads. The slice may have any length and alignment.
pub trait Group: Copy + private::Sealed {
    /// This thread's number within the group, with x varying fastest.
    fn rank(self) -> usize;

    /// The number of threads in the group.
    fn size(self) -> usize;

    /// Waits for the group's threads, and makes their writes visible to one another.
    fn sync(self);

    /// The `value` of the thread whose rank is `from`.
    ///
    /// # Panics
    ///
    /// If there is no such thread.
    fn broadcast<T: Element>(self, value: T, from: usize) -> T;

    /// Combines every thread's `value`, and gives each of them the result.
    fn reduce<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T;

    /// Combines the values of the threads up to and including this one.
    fn inclusive_scan<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T;

    /// Combines `initial` and the values of the threads before this one. The second result is
    /// `initial` combined with every thread's value.
    fn exclusive_scan<T: Element>(self, value: T, initial: T, op: impl Fn(T, T) -> T) -> (T, T);

    /// Loads the start of `source`, blocked. Items beyond its end are `fill`.
    fn load<T: Element, const N: usize>(self, source: &[T], fill: T) -> [T; N];

    /// Stores blocked items at the start of `target`, as far as it reaches.
    ///
    /// A safe kernel stores to an output through [`Blocked`](crate::view::Blocked).
    // That relies on which elements a thread writes depending only on its rank and `N`.
    fn store<T: Element, const N: usize>(self, target: &[Cell<T>], items: [T; N]);

    /// Loads the start of `source`, striped. Items beyond its end are `fill`.
    #[inline(always)]
    fn load_striped<T: Copy, const N: usize>(self, source: &[T], fill: T) -> [T; N] {
        let mut items = [fill; N];
        transfer::striped::<_, N>(self, source, |i, element| items[i] = *element);
        items
    }

    /// Stores striped items at the start of `target`, as far as it reaches.
    ///
    /// A safe kernel stores to an output through [`Striped`](crate::view::Striped).
    #[inline(always)]
    fn store_striped<T: Copy, const N: usize>(self, target: &[Cell<T>], items: [T; N]) {
        transfer::striped::<_, N>(self, target, |i, element| element.set(items[i]));
    }
}
