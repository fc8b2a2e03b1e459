//! Fills. A name that ends in `_in` is the form that takes a stream.

use warpsmith_emulator::Use;

use super::context::with_owner;
use super::memory::code_of;
use super::order::Turn;
use super::place::{Place, Rows};
use super::work::{LEGACY, Work};
use super::{Result, require, stream};
use crate::Code;
use crate::argument::{Address, Handle};

#[derive(Clone)]
pub(super) struct Fill {
    to: Rows,
    place: Place,
    value: u32,
    /// How many of the value's bytes repeat.
    size: usize,
}

impl Fill {
    pub fn run(&self, turn: &Turn) -> Result {
        if !turn.uses((self.to, self.place), Use::Write)? {
            return Ok(());
        }
        let (to, context) = (self.to.merged(), self.place.context());
        let pattern = &self.value.to_le_bytes()[..self.size];
        let count = (to.width / self.size) as u64;
        with_owner(context.ok_or(Code::INVALID_VALUE)?, |state| {
            (to.ranges())
                .try_for_each(|row| state.engine.fill(row.start, pattern, count))
                .map_err(code_of)
        })
    }

    /// Whether a graph's update may make this change. Only a fill of one row can change its size.
    pub fn can_become(&self, new: &Self) -> bool {
        let form = |Self { to, size, .. }: &Self| {
            (to.height > 1).then_some((to.width, to.height, to.pitch, *size))
        };
        self.place.context() == new.place.context() && form(self) == form(new)
    }
}

pub(crate) fn fill<T: Into<u32>>(to: Address, value: T, count: usize) -> Result {
    fill_in(to, value, count, LEGACY)?;
    // Only a fill of pinned memory has finished when its call returns.
    match Rows::new(to, 1, 1, 1).and_then(Place::device) {
        Ok(Place::Pinned(_)) if count > 0 => stream::wait(LEGACY),
        _ => Ok(()),
    }
}

pub(crate) fn fill_in<T: Into<u32>>(to: Address, value: T, count: usize, stream: Handle) -> Result {
    rows_in(to, 0, value, count, 1, stream)
}

pub(crate) fn rows_in<T: Into<u32>>(
    start: Address,
    pitch: usize,
    value: T,
    count: usize,
    height: usize,
    stream: Handle,
) -> Result {
    stream::check(stream)?;
    if count == 0 || height == 0 {
        return Ok(());
    }
    let size = size_of::<T>();
    let width = count.checked_mul(size).ok_or(Code::INVALID_VALUE)?;
    let to = Rows::new(start, width, height, pitch)?;
    require(start.is_multiple_of(size as u64))?;
    let fill = Fill {
        to,
        place: Place::device(to)?,
        value: value.into(),
        size,
    };
    // SAFETY: a fill reaches only memory that the engine knows.
    unsafe { Work::Fill(fill).submit(stream) }
}
