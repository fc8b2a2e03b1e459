//! The output parameter, and what all its partitions have in common.

use core::marker::PhantomData;

use super::PerThread;
use super::volume::Planes;
use crate::__private::{Kind, Parameter, Primitive};
use crate::image::Rows;
use crate::ranks::Rank;

/// A kernel's output, of which each thread can reach only its own shares.
///
/// The [`Partition`] `P` says what a share is. There is no way to make an `Out` but to be launched
/// with one, and it cannot leave its thread.
#[repr(transparent)]
pub struct Out<'a, T, P: Partition<T> = PerThread> {
    memory: P::Memory,
    marker: PhantomData<(&'a mut [T], *const P)>,
}

/// A way to divide an [`Out`] among threads. The [module](super) lists them.
pub trait Partition<T>: Divide + Sized {
    /// Where a share is.
    type Position;
    /// What a thread has of the output there.
    type Share<'a>
    where
        T: 'a;

    /// # Safety
    ///
    /// `at` is one of this thread's [`Divide::steps`], and has no other share during `'a`.
    #[doc(hidden)]
    unsafe fn share<'a>(memory: Self::Memory, at: [usize; 3]) -> (Self::Position, Self::Share<'a>);
}

/// The part of a partition that users can neither name nor implement.
///
/// Soundness rests on one rule: the steps and the shares depend on nothing but the type, the memory
/// and the thread's indices, and give no element to two threads, or twice to one.
pub trait Divide: 'static {
    type Memory: Memory;
    /// How many axes of the launch it spreads over.
    const AXES: usize;

    /// The places of this thread's shares, along each axis.
    fn steps(memory: Self::Memory) -> [Steps; 3];
}

/// What the host passes.
pub trait Memory: Copy {
    const KIND: Kind;
}

/// A slice, as the builder lays it out.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Run {
    start: *mut u8,
    pub(super) len: usize,
}

impl Run {
    /// # Safety
    ///
    /// `index` is at most the length, and the elements are `T`s.
    #[inline(always)]
    pub(super) unsafe fn element<T>(self, index: usize) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe { self.start.cast::<T>().add(index) }
    }
}

impl Memory for Run {
    const KIND: Kind = Kind::SliceMut;
}

impl Memory for Rows {
    const KIND: Kind = Kind::ImageMut;
}

impl Memory for Planes {
    const KIND: Kind = Kind::VolumeMut;
}

/// `(first..end).step_by(step)`.
#[derive(Clone, Copy)]
pub struct Steps {
    pub(super) first: usize,
    pub(super) step: usize,
    pub(super) end: usize,
}

impl Steps {
    /// `end` things, dealt out in turn.
    #[inline(always)]
    pub(super) fn dealt(to: Rank, end: usize) -> Self {
        let (first, step) = (to.rank, to.count);
        Self { first, step, end }
    }

    /// An unused axis: one step, or none if the thread is to have no shares.
    #[inline(always)]
    pub(super) fn once_if(wanted: bool) -> Self {
        let (first, step, end) = (0, 1, wanted.into());
        Self { first, step, end }
    }

    #[inline(always)]
    pub(super) fn alone(self) -> [Self; 3] {
        [self, Self::once_if(true), Self::once_if(true)]
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.first < self.end
    }
}

impl<'a, T, P: Partition<T>> Out<'a, T, P> {
    /// This thread's first share and its position, unless that lies beyond the output.
    ///
    /// It is all that a kernel needs if its launch covers the output.
    #[inline(always)]
    pub fn own(self) -> Option<(P::Position, P::Share<'a>)> {
        self.grid_stride().next()
    }

    /// All of this thread's shares and their positions, a whole grid apart. Together, the threads
    /// of any launch get the whole output.
    #[inline(always)]
    pub fn grid_stride(self) -> impl Iterator<Item = (P::Position, P::Share<'a>)> {
        const { assert!(size_of::<T>() > 0, "an `Out`'s elements cannot be empty") };
        let steps @ [x, y, z] = P::steps(self.memory);
        Shares {
            out: self,
            steps,
            at: [x.first, y.first, z.first],
            more: x.any() & y.any() & z.any(),
        }
    }

    /// The same output for a while, so that it can be gone over more than once.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Out<'_, T, P> {
        let (memory, marker) = (self.memory, PhantomData);
        Out { memory, marker }
    }
}

impl<T, P: Partition<T, Memory = Run>> Out<'_, T, P> {
    /// The number of elements in the whole output.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.memory.len
    }

    /// Whether the whole output has no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Memory of two or three axes.
pub trait Shaped: Memory {
    type Size;
    fn size(self) -> Self::Size;
}

impl Shaped for Rows {
    type Size = (usize, usize);

    #[inline(always)]
    fn size(self) -> Self::Size {
        (self.width, self.height)
    }
}

impl Shaped for Planes {
    type Size = (usize, usize, usize);

    #[inline(always)]
    fn size(self) -> Self::Size {
        Planes::size(self).into()
    }
}

impl<T, P: Partition<T, Memory: Shaped>> Out<'_, T, P> {
    /// The whole output's `(width, height)`, or `(width, height, depth)`.
    #[inline(always)]
    pub fn size(&self) -> <P::Memory as Shaped>::Size {
        self.memory.size()
    }
}

struct Shares<'a, T, P: Partition<T>> {
    out: Out<'a, T, P>,
    steps: [Steps; 3],
    at: [usize; 3],
    more: bool,
}

impl<T, P: Partition<T>> Shares<'_, T, P> {
    /// Takes a step along `axis`, or else goes back to its first.
    #[inline(always)]
    fn advance(&mut self, axis: usize) -> bool {
        let Steps { first, step, end } = self.steps[axis];
        // Both are at most `isize::MAX`.
        let next = self.at[axis] + step;
        let is_last = axis + 1 == P::AXES;
        self.at[axis] = if next < end || is_last { next } else { first };
        next < end
    }
}

impl<'a, T, P: Partition<T>> Iterator for Shares<'a, T, P> {
    type Item = (P::Position, P::Share<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if !self.more {
            return None;
        }
        let at = self.at;
        self.more =
            self.advance(0) || P::AXES > 1 && self.advance(1) || P::AXES > 2 && self.advance(2);
        // SAFETY: each step is taken once, and the `Out` was given up for `'a`.
        Some(unsafe { P::share(self.out.memory, at) })
    }
}

impl<T, P: Partition<T>> Parameter for Out<'_, T, P> {}

// SAFETY: it has the layout of its memory's kind.
unsafe impl<T, P: Partition<T>> Primitive for Out<'_, T, P> {
    const KIND: Kind = P::Memory::KIND;
    const AXES: usize = P::AXES;
    type Target = T;
    type Within<'a>
        = Out<'a, T, P>
    where
        Self: 'a;
}
