//! Copies. A name that ends in `_in` is the form that takes a stream.

use std::ffi::c_void;
use std::{ptr, slice};

use warpsmith_emulator::Use;

use super::context::with_owner;
use super::memory::code_of;
use super::order::Turn;
use super::place::{Place, Rows};
use super::stream::with_stream;
use super::work::{LEGACY, Work};
use super::{Result, arrival, current, order, require, stream, unsupported};
use crate::Code;
use crate::argument::{Address, Handle};

/// The most bytes that a copy between contexts holds on the host at once.
const STAGE_BYTES: usize = 1 << 20;

/// Finds where one end of a copy is.
type Locate = fn(Rows) -> Result<Place>;

/// A copy whose ends have been checked, and have the same width and height.
#[derive(Clone)]
pub(super) struct Transfer {
    to: (Rows, Place),
    from: (Rows, Place),
}

impl Transfer {
    /// # Safety
    ///
    /// An end in pageable memory is valid, and no other thread frees either meanwhile.
    pub unsafe fn run(&self, turn: Turn) -> Result {
        let ((to, target), (from, source)) = (self.to, self.from);
        // A graph can outlive the pinned memory that it captured.
        for (rows, place) in [self.to, self.from] {
            if matches!(place, Place::Pinned(_) | Place::Managed(_)) {
                Place::device(rows)?;
            }
        }
        if !(turn.uses(self.from, Use::Read)? && turn.uses(self.to, Use::Write)?) {
            return Ok(());
        }
        let copy = |to: Rows, target| {
            to.ranges().zip(from.ranges()).try_for_each(|(at, row)| {
                // SAFETY: the caller's promise, or `to` is the buffer below.
                unsafe { move_bytes((at.start, target), (row.start, source), to.width) }
            })
        };
        let size = to.width * to.height;
        if let (Place::Pinned(context), Place::Device(_)) = (target, source)
            && arrival::has_room(size)
            && with_owner(context, |state| Ok(state.engine.options.checks))?
        {
            let mut bytes = vec![0_u8; size];
            let start = address_of(bytes.as_mut_ptr().cast());
            copy(
                Rows::new(start, to.width, to.height, to.width)?,
                Place::Pageable,
            )?;
            // SAFETY: it is pinned, and freeing it delivers what is held.
            unsafe { arrival::hold(turn.operation, context, to, bytes) };
            return Ok(());
        }
        copy(to, target)
    }

    /// Whether the driver finishes it before the call returns. A copy from pageable memory to the
    /// device has by then only been staged.
    fn is_synchronous(&self, is_queued: bool) -> bool {
        match (self.to.1, self.from.1) {
            (Place::Pageable, _) | (Place::Pinned(_), Place::Pageable | Place::Pinned(_)) => true,
            (Place::Device(_), Place::Device(_) | Place::Pageable) => false,
            _ => !is_queued,
        }
    }

    /// Whether a graph's update may make this change. Only a copy of one row can change its size.
    pub fn can_become(&self, new: &Self) -> bool {
        let form = |Self { to, from }: &Self| {
            let size = (to.0.height > 1).then_some((to.0.width, to.0.height));
            (to.1, from.1, size)
        };
        form(self) == form(new)
    }
}

/// # Safety
///
/// An end that is not on the device is valid for `bytes` bytes.
unsafe fn move_bytes(to: (Address, Place), from: (Address, Place), bytes: usize) -> Result {
    let pointer = |address| ptr::with_exposed_provenance_mut::<u8>(address as usize);
    let ((to, target), (from, source)) = (to, from);
    match (target, source) {
        (Place::Device(context), Place::Device(other)) if context == other => {
            with_owner(context, |state| {
                state.engine.copy(to, from, bytes as u64).map_err(code_of)
            })
        }
        (Place::Device(_), Place::Device(_)) => {
            let mut stage = vec![0_u8; bytes.min(STAGE_BYTES)];
            let stage = (address_of(stage.as_mut_ptr().cast()), Place::Pageable);
            (0..bytes).step_by(STAGE_BYTES).try_for_each(|done| {
                let part = (bytes - done).min(STAGE_BYTES);
                // SAFETY: the stage holds a part.
                unsafe {
                    move_bytes(stage, (from + done as u64, source), part)?;
                    move_bytes((to + done as u64, target), stage, part)
                }
            })
        }
        (Place::Device(context), _) => with_owner(context, |state| {
            // SAFETY: the caller's promise.
            let from = unsafe { slice::from_raw_parts(pointer(from), bytes) };
            state.engine.write(to, from).map_err(code_of)
        }),
        (_, Place::Device(context)) => with_owner(context, |state| {
            // SAFETY: the caller's promise.
            let to = unsafe { slice::from_raw_parts_mut(pointer(to), bytes) };
            state.engine.read(from, to).map_err(code_of)
        }),
        _ => {
            // SAFETY: the caller's promise.
            unsafe { pointer(to).copy_from(pointer(from), bytes) };
            Ok(())
        }
    }
}

fn address_of(pointer: *const c_void) -> Address {
    pointer.expose_provenance() as Address
}

/// Without a stream, it is the synchronous form.
///
/// # Safety
///
/// As for [`Transfer::run`], now and whenever a graph that captures it is launched.
unsafe fn submit(ends: [(Rows, Locate); 2], stream: Option<Handle>) -> Result {
    let [to, from] = ends.map(|(rows, locate)| locate(rows).map(|place| (rows, place)));
    let (to, from) = (to?, from?);
    let transfer = Transfer { to, from };
    let mut waits = transfer.is_synchronous(stream.is_some());
    if stream.is_none() {
        // It takes its turn in the default stream of every context whose memory it names.
        let (own, holders) = (current::handle()?, [to.1, from.1].map(Place::context));
        for other in holders.into_iter().flatten().filter(|&other| other != own) {
            order::finish(&with_owner(other, |state| Ok(state.clock(LEGACY)))?);
            waits = true;
        }
    }
    let stream = stream.unwrap_or(LEGACY);
    // SAFETY: the caller's promise.
    unsafe { Work::Copy(transfer).submit(stream) }?;
    if waits && with_stream(stream, |state| state.capturing(stream))?.is_none() {
        stream::wait(stream)?;
    }
    Ok(())
}

/// # Safety
///
/// As for [`submit`].
unsafe fn linear(ends: [(Address, Locate); 2], bytes: usize, stream: Option<Handle>) -> Result {
    stream::check(stream.unwrap_or(LEGACY))?;
    if bytes == 0 {
        return Ok(());
    }
    let [to, from] = ends.map(|(start, locate)| Ok((Rows::new(start, bytes, 1, 0)?, locate)));
    // SAFETY: the caller's promise.
    unsafe { submit([to?, from?], stream) }
}

macro_rules! linear {
    ($($($plain:ident)? | $queued:ident($to:ident: $To:ty, $from:ident: $From:ty) = $ends:expr;)*) => {$(
        linear!(@plain [$($plain)?] $to: $To, $from: $From, $ends);

        /// # Safety
        ///
        /// An end in the host's memory is null, or has `bytes` bytes until the copy has run.
        pub(crate) unsafe fn $queued($to: $To, $from: $From, bytes: usize, stream: Handle) -> Result {
            // SAFETY: the caller's promise.
            unsafe { linear($ends, bytes, Some(stream)) }
        }
    )*};
    (@plain [] $($rest:tt)*) => {};
    (@plain [$plain:ident] $to:ident: $To:ty, $from:ident: $From:ty, $ends:expr) => {
        /// # Safety
        ///
        /// An end in the host's memory is null, or has `bytes` bytes.
        pub(crate) unsafe fn $plain($to: $To, $from: $From, bytes: usize) -> Result {
            // SAFETY: the caller's promise.
            unsafe { linear($ends, bytes, None) }
        }
    };
}

linear! {
    upload | upload_in(to: Address, from: *const c_void) =
        [(to, Place::device), (address_of(from), Place::host)];
    download | download_in(to: *mut c_void, from: Address) =
        [(address_of(to), Place::host), (from, Place::device)];
    across | across_in(to: Address, from: Address) = [(to, Place::device), (from, Place::device)];
    | unified_in(to: Address, from: Address) = [(to, Place::unified), (from, Place::unified)];
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
struct Rectangle {
    from: Side,
    to: Side,
    width: usize,
    height: usize,
}

#[repr(C)]
struct Side {
    x: usize,
    y: usize,
    kind: u32,
    host: *const c_void,
    device: Address,
    array: Handle,
    pitch: usize,
}

impl Side {
    fn rows(&self, width: usize, height: usize) -> Result<(Rows, Locate)> {
        let (base, locate): (_, Locate) = match self.kind {
            1 => (address_of(self.host), Place::host),
            2 => (self.device, Place::device),
            3 => return Err(unsupported("`cuMemcpy2D` with an array")),
            4 => (self.device, Place::unified),
            _ => return Err(Code::INVALID_VALUE),
        };
        let start = || {
            let skipped = self.y.checked_mul(self.pitch)?.checked_add(self.x)?;
            let fits = self.x.checked_add(width)? <= self.pitch || (height, self.y) == (1, 0);
            base.checked_add(skipped as u64).filter(|_| fits)
        };
        require(base != 0)?;
        let start = start().ok_or(Code::INVALID_VALUE)?;
        Ok((Rows::new(start, width, height, self.pitch)?, locate))
    }
}

/// # Safety
///
/// `copy` is null or a `CUDA_MEMCPY2D`, and the rest is as for [`submit`].
unsafe fn rectangle(copy: *const c_void, stream: Option<Handle>) -> Result {
    stream::check(stream.unwrap_or(LEGACY))?;
    // SAFETY: the caller's promise.
    let copy = unsafe { copy.cast::<Rectangle>().as_ref() }.ok_or(Code::INVALID_VALUE)?;
    if copy.width == 0 || copy.height == 0 {
        return Ok(());
    }
    let [to, from] = [&copy.to, &copy.from].map(|side| side.rows(copy.width, copy.height));
    // SAFETY: the caller's promise.
    unsafe { submit([to?, from?], stream) }
}

/// # Safety
///
/// As for [`rectangle`].
pub(crate) unsafe fn rows(copy: *const c_void) -> Result {
    // SAFETY: the caller's promise.
    unsafe { rectangle(copy, None) }
}

/// # Safety
///
/// As for [`rectangle`].
pub(crate) unsafe fn rows_in(copy: *const c_void, stream: Handle) -> Result {
    // SAFETY: the caller's promise.
    unsafe { rectangle(copy, Some(stream)) }
}
