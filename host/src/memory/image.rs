//! Two-dimensional device memory, with each row aligned.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use cust::sys::{self, CUDA_MEMCPY2D, CUmemorytype, CUresult, CUstream};

use super::{Element, Place, Pool, Slice, Span, allocate, fill};
use crate::error::Outcome;
use crate::queue::{self, Lane};
use crate::{Error, Pod, Result, Stream};

/// What `cuMemAllocPitch` rounds a row up to, on every supported card.
const ROW_ALIGN: usize = 512;

/// The longest pitch that the driver's 2-D copy takes.
const MOST_PITCH: usize = i32::MAX as usize;

/// A rectangle of an [`Image`], in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// Its first column.
    pub x: usize,
    /// Its first row.
    pub y: usize,
    /// Its columns.
    pub width: usize,
    /// Its rows.
    pub height: usize,
}

impl Rect {
    /// The rectangle of this size whose first element is in column `x` of row `y`.
    pub const fn new(x: usize, y: usize, width: usize, height: usize) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }
}

/// Rows of `T` in device memory, each padded so that the next is aligned: CUDA's pitched memory.
///
/// A kernel takes it as `cuda_std`'s `ImageRef`, `ImageMut`, or an `Out` of two axes.
///
/// ```
/// # use warpsmith_host::{Gpu, Rect};
/// let mut image = Gpu::best()?.filled_image(4, 3, 0u8)?;
/// // Two rows of two elements, out of host rows that start five elements apart.
/// image.write(Rect::new(1, 1, 2, 2), &[1, 2, 0, 0, 0, 3, 4], 5)?;
/// assert_eq!(image.download()?, [0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0]);
/// # Ok::<(), warpsmith_host::Error>(())
/// ```
pub struct Image<T> {
    pub(super) span: Span,
    element: PhantomData<fn(T) -> T>,
}

/// One side of a copy: where its first row is, and the bytes from each row to the next.
#[derive(Clone, Copy)]
struct Rows {
    address: u64,
    pitch: usize,
    kind: CUmemorytype,
}

impl<T> Image<T> {
    #[inline]
    pub(crate) fn span(&self) -> &Span {
        &self.span
    }

    /// The elements in a row.
    pub fn width(&self) -> usize {
        self.span.words[1] as usize
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.span.words[2] as usize
    }

    /// The bytes from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.span.words[3] as usize
    }

    /// All of it, as a rectangle.
    pub fn rect(&self) -> Rect {
        Rect::new(0, 0, self.width(), self.height())
    }

    /// The device address of the first row, on the terms of [`Slice::address`].
    pub fn address(&self) -> u64 {
        self.span.expose()
    }
}

impl<T: Element> Image<T> {
    pub(crate) fn filled(lane: &Arc<Lane>, width: usize, height: usize, value: T) -> Result<Self> {
        let mut image = Self::blank(lane, width, height)?;
        image.fill(value)?;
        Ok(image)
    }

    pub(crate) fn upload(
        lane: &Arc<Lane>,
        width: usize,
        height: usize,
        values: &[T],
    ) -> Result<Self> {
        if width.checked_mul(height) != Some(values.len()) {
            let len = values.len();
            let message =
                format!("an image of {width} by {height} cannot be made of {len} elements");
            return Err(Error::Range { message });
        }
        let mut image = Self::blank(lane, width, height)?;
        image.write(image.rect(), values, width)?;
        Ok(image)
    }

    /// The caller gives every element a value.
    fn blank(lane: &Arc<Lane>, width: usize, height: usize) -> Result<Self> {
        let align = align_of::<T>().max(ROW_ALIGN);
        let pitch = (width as u128 * size_of::<T>() as u128).next_multiple_of(align as u128);
        // One row must fit even if there are none, or its pitch would not.
        let rows = if pitch > isize::MAX as u128 {
            1
        } else {
            height as u128
        };
        let mut span = allocate::bytes(lane, Pool::Device, pitch * rows, align)?;
        span.words = [span.address(), width as u64, height as u64, pitch as u64];
        fill::span(lane, &span, &[0])?;
        let element = PhantomData;
        Ok(Self { span, element })
    }

    /// Queues the setting of each element.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let (span, row) = (&self.span, self.width() * size_of::<T>());
        let (address, bytes) = (span.address(), span.bytes as usize);
        queue::submit(&span.resource.home, &[span.touch(true)], |stream| {
            // SAFETY: the first row, and then the rest, are within the image.
            fill::with_bytes(value, |pattern| unsafe {
                fill::range(address, row.min(bytes), pattern, stream.as_inner())?;
                fill::repeat(address, self.pitch(), bytes, stream.as_inner())
            })
        })
    }

    /// Overwrites `rect` with host rows that start `stride` elements apart, and waits for that.
    pub fn write(&mut self, rect: Rect, rows: &[T], stride: usize) -> Result<()> {
        let host = Self::rows_of(rect, rows, stride)?;
        self.transfer(rect, host, true)
    }

    /// Waits for the work queued so far, and copies `rect` to rows that start `stride` elements
    /// apart. What lies between them is left as it is.
    pub fn read(&self, rect: Rect, rows: &mut [T], stride: usize) -> Result<()> {
        let host = Self::rows_of(rect, ptr::from_mut(rows), stride)?;
        self.transfer(rect, host, false)
    }

    /// Waits for the work queued so far, and copies all the rows to a new vector, with no padding.
    pub fn download(&self) -> Result<Vec<T>> {
        let len = self.width().saturating_mul(self.height());
        let mut values = allocate::vector::<T>(len)?;
        let room = ptr::slice_from_raw_parts_mut(values.as_mut_ptr(), len);
        let host = Self::rows_of(self.rect(), room, self.width())?;
        self.transfer(self.rect(), host, false)?;
        // SAFETY: the copy filled it.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    /// Queues a copy into `rect` from rows in device or pinned memory, `stride` elements apart.
    pub fn copy_from(
        &mut self,
        stream: &Stream,
        rect: Rect,
        rows: &Slice<T, impl Place>,
        stride: usize,
    ) -> Result<()> {
        self.queue_copy(&stream.lane, rect, rows, stride, true)
    }

    /// Queues a copy of `rect` to rows in device or pinned memory, `stride` elements apart.
    pub fn copy_to(
        &self,
        stream: &Stream,
        rect: Rect,
        rows: &mut Slice<T, impl Place>,
        stride: usize,
    ) -> Result<()> {
        self.queue_copy(&stream.lane, rect, rows, stride, false)
    }

    fn queue_copy(
        &self,
        lane: &Arc<Lane>,
        rect: Rect,
        rows: &Slice<T, impl Place>,
        stride: usize,
        inwards: bool,
    ) -> Result<()> {
        lane.context
            .owns(&self.span.resource.home.context, "the image")?;
        lane.context.owns(&rows.home().context, "the buffer")?;
        let other = Rows {
            address: rows.span().address(),
            pitch: Self::pitch_of::<T>(rect, rows.len(), stride)?,
            kind: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
        };
        let copy = self.plan(rect, other, inwards)?;
        let touches = [self.span.touch(inwards), rows.span().touch(!inwards)];
        queue::submit_marked(lane, &touches, |stream| {
            copy(stream.as_inner()).or_fail("copy an image")
        })
    }

    fn transfer(&self, rect: Rect, host: Rows, inwards: bool) -> Result<()> {
        let copy = self.plan(rect, host, inwards)?;
        self.span.transfer(inwards, "copy an image", copy)
    }

    fn rows_of<U>(rect: Rect, rows: *const [U], stride: usize) -> Result<Rows> {
        Ok(Rows {
            address: rows.expose_provenance() as u64,
            pitch: Self::pitch_of::<U>(rect, rows.len(), stride)?,
            kind: CUmemorytype::CU_MEMORYTYPE_HOST,
        })
    }

    /// Checks that `len` items of `U` hold the rows of `rect`, and gives their stride in bytes.
    fn pitch_of<U>(rect: Rect, len: usize, stride: usize) -> Result<usize> {
        let Rect { width, height, .. } = rect;
        let unit = size_of::<U>().max(1) as u128;
        let row = width as u128 * size_of::<T>() as u128 / unit;
        if row == 0 || height == 0 {
            return Ok(0);
        }
        let needed = ((height as u128 - 1) * stride as u128).saturating_add(row);
        let message = match (stride as u128) < row {
            true => format!("rows of length {row} cannot start only {stride} apart"),
            false if needed > len as u128 => format!(
                "{height} rows of length {row} that start {stride} apart need a length of \
                 {needed}, and the slice's is {len}"
            ),
            false => return Ok(stride.saturating_mul(size_of::<U>())),
        };
        Err(Error::Range { message })
    }

    /// Checks `rect`, and gives a function that queues the copy.
    fn plan(
        &self,
        rect: Rect,
        other: Rows,
        inwards: bool,
    ) -> Result<impl FnOnce(CUstream) -> CUresult + use<T>> {
        let Rect {
            x,
            y,
            width,
            height,
        } = rect;
        let fits =
            |start: usize, size, limit| start.checked_add(size).is_some_and(|end| end <= limit);
        if !fits(x, width, self.width()) || !fits(y, height, self.height()) {
            let message = format!(
                "the rectangle of {width} by {height} at ({x}, {y}) is not within an image of {} by {}",
                self.width(),
                self.height()
            );
            return Err(Error::Range { message });
        }
        let own = Rows {
            address: self.span.address() + (y * self.pitch() + x * size_of::<T>()) as u64,
            pitch: self.pitch(),
            kind: CUmemorytype::CU_MEMORYTYPE_DEVICE,
        };
        let (from, to) = if inwards { (other, own) } else { (own, other) };
        // SAFETY: both sides have been checked to hold these rows.
        Ok(move |stream| unsafe { copy_rows(from, to, width * size_of::<T>(), height, stream) })
    }
}

/// For rows whose stride is no whole number of elements, such as RGB padded to four bytes.
impl<T: Element + Pod> Image<T> {
    /// As [`write`](Self::write), with `stride` in bytes.
    pub fn write_bytes(&mut self, rect: Rect, rows: &[u8], stride: usize) -> Result<()> {
        self.transfer(rect, Self::rows_of(rect, rows, stride)?, true)
    }

    /// As [`read`](Self::read), with `stride` in bytes.
    pub fn read_bytes(&self, rect: Rect, rows: &mut [u8], stride: usize) -> Result<()> {
        self.transfer(
            rect,
            Self::rows_of(rect, ptr::from_mut(rows), stride)?,
            false,
        )
    }
}

/// # Safety
///
/// Both sides have `height` rows of `bytes` each, which `stream` may use.
unsafe fn copy_rows(
    from: Rows,
    to: Rows,
    bytes: usize,
    height: usize,
    stream: CUstream,
) -> CUresult {
    if bytes == 0 {
        return CUresult::CUDA_SUCCESS;
    }
    let together = from.pitch.max(to.pitch) <= MOST_PITCH;
    for row in 0..if together { height.min(1) } else { height } {
        let [source, target] = [from, to].map(|side| side.address + (row * side.pitch) as u64);
        // SAFETY: the caller's promise.
        let outcome = unsafe {
            match together {
                true => sys::cuMemcpy2DAsync_v2(&describe(from, to, bytes, height), stream),
                false => sys::cuMemcpyAsync(target, source, bytes, stream),
            }
        };
        if outcome != CUresult::CUDA_SUCCESS {
            return outcome;
        }
    }
    CUresult::CUDA_SUCCESS
}

/// The driver reads the host's or the device's address of each side, as its kind says.
fn describe(from: Rows, to: Rows, bytes: usize, height: usize) -> CUDA_MEMCPY2D {
    CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: from.kind,
        srcHost: ptr::with_exposed_provenance(from.address as usize),
        srcDevice: from.address,
        srcArray: ptr::null_mut(),
        srcPitch: from.pitch,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: to.kind,
        dstHost: ptr::with_exposed_provenance_mut(to.address as usize),
        dstDevice: to.address,
        dstArray: ptr::null_mut(),
        dstPitch: to.pitch,
        WidthInBytes: bytes,
        Height: height,
    }
}

impl<T> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [address, width, height, _] = self.span.words;
        let element = type_name::<T>();
        write!(f, "Image([[{element}; {width}]; {height}] at {address:#x})")
    }
}
