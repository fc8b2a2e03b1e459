//! The memory that a copy or a fill names.

use std::ops::Range;

use super::context::{self, with_owner};
use super::{Result, require};
use crate::Code;
use crate::argument::{Address, Handle};

/// A rectangle of bytes, which is not empty.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub start: Address,
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
}

impl Rows {
    /// The pitch of a single row does not matter.
    pub fn new(start: Address, width: usize, height: usize, pitch: usize) -> Result<Self> {
        let pitch = if height == 1 { width } else { pitch };
        let end = (height.checked_mul(pitch)).and_then(|bytes| start.checked_add(bytes as u64));
        require(width <= pitch && end.is_some())?;
        Ok(Self {
            start,
            width,
            height,
            pitch,
        })
    }

    /// The bytes from the first to the last.
    pub fn span(self) -> usize {
        (self.height - 1) * self.pitch + self.width
    }

    /// The same bytes, as one row if there are no gaps.
    pub fn merged(self) -> Self {
        let (width, height, pitch) = (self.span(), 1, self.span());
        match self.pitch == self.width {
            true => Self {
                width,
                height,
                pitch,
                ..self
            },
            false => self,
        }
    }

    pub fn ranges(self) -> impl Iterator<Item = Range<Address>> {
        let starts = (0..self.height).map(move |row| self.start + (row * self.pitch) as u64);
        starts.map(move |start| start..start + self.width as u64)
    }
}

/// A kind of memory, with the context that holds it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Pageable,
    Pinned(Handle),
    Managed(Handle),
    Device(Handle),
}

/// The context in which one allocation holds all of these bytes.
fn holder(address: Address, bytes: usize) -> Result<Handle> {
    context::holder(|state| {
        let allocation = state.engine.allocation(address);
        allocation.is_some_and(|allocation| bytes as u64 <= allocation.end - address)
    })
}

impl Place {
    pub fn context(self) -> Option<Handle> {
        match self {
            Self::Pageable => None,
            Self::Pinned(context) | Self::Managed(context) | Self::Device(context) => Some(context),
        }
    }

    /// The place of what the caller says is the device's memory.
    pub fn device(rows: Rows) -> Result<Self> {
        let context = holder(rows.start, rows.span())?;
        with_owner(context, |state| {
            Ok(match state.host_block(rows.start, rows.span()) {
                Some(block) if block.managed => Self::Managed(context),
                Some(_) => Self::Pinned(context),
                None => Self::Device(context),
            })
        })
    }

    /// The place of an address that could be anyone's.
    pub fn unified(rows: Rows) -> Result<Self> {
        match holder(rows.start, 1) {
            Ok(_) => Self::device(rows),
            // A freed or wild device address must not be followed as a pointer.
            Err(Code::INVALID_VALUE) if !warpsmith_emulator::Device::is_address(rows.start) => {
                require(rows.start != 0).map(|()| Self::Pageable)
            }
            Err(code) => Err(code),
        }
    }

    /// The place of what the caller says is the host's memory.
    pub fn host(rows: Rows) -> Result<Self> {
        let place = Self::unified(rows)?;
        require(!matches!(place, Self::Device(_))).map(|()| place)
    }
}
