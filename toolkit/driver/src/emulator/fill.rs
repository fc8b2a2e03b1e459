//! Fills. A name that ends in `_in` is the form that takes a stream.

use super::context::with_owner;
use super::memory::code_of;
use super::place::{Rows, holder};
use super::work::{LEGACY, Work};
use super::{Result, require, stream};
use crate::Code;
use crate::argument::{Address, Handle};

#[derive(Clone)]
pub(super) struct Fill {
    to: Rows,
    /// The context that holds it.
    context: Handle,
    value: u32,
    /// How many of the value's bytes repeat.
    size: usize,
}

impl Fill {
    pub fn run(&self) -> Result {
        let pattern = &self.value.to_le_bytes()[..self.size];
        let count = (self.to.width / self.size) as u64;
        with_owner(self.context, |state| {
            (self.to.ranges())
                .try_for_each(|row| state.engine.fill(row.start, pattern, count))
                .map_err(code_of)
        })
    }

    /// Whether a graph's update may make this change. Only a fill of one row can change its size.
    pub fn can_become(&self, new: &Self) -> bool {
        let form = |Self { to, size, .. }: &Self| {
            (to.height > 1).then_some((to.width, to.height, to.pitch, *size))
        };
        self.context == new.context && form(self) == form(new)
    }
}

pub(crate) fn fill<T: Into<u32>>(to: Address, value: T, count: usize) -> Result {
    fill_in(to, value, count, LEGACY)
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
        context: holder(start, to.span())?,
        value: value.into(),
        size,
    };
    // SAFETY: a fill reaches only memory that the engine knows.
    unsafe { Work::Fill(fill).submit(stream) }
}
