//! Scans, which read and write each element once.

use core::cell::Cell;

use cuda_std::collective::{Block, Element, Group};
use cuda_std::unroll;
use warpsmith_types::SharedType;

use crate::chain::{self, Stages};
use crate::input::skip;
use crate::reduce::fold;

/// Whether an element counts towards its own result.
#[derive(Clone, Copy, Debug, SharedType)]
#[repr(u32)]
pub enum Kind<T: SharedType> {
    /// It does.
    Inclusive,
    /// It does not, and this is the first result.
    Exclusive(T),
}

/// Scans `input` into `output`. With no input, it scans `output` in place.
///
/// # Safety
///
/// 1. `output` is as long as any input, and the launch gave [`chain::shared_bytes`].
/// 2. `scratch` has [`words`](crate::board::words) zeros, and nothing else uses it.
#[inline(always)]
pub unsafe fn scan<T: SharedType, const THREADS: usize, const ITEMS: usize>(
    input: &[T],
    output: &[Cell<T>],
    kind: Kind<T>,
    scratch: *mut u64,
    identity: T,
    op: impl Fn(T, T) -> T,
) {
    let block = Block::<THREADS>::exactly();
    let source = match input {
        [] => output.as_ptr().cast(),
        _ => input.as_ptr(),
    };
    let initial = match kind {
        Kind::Inclusive => None,
        Kind::Exclusive(initial) => Some(initial),
    };
    let scan = Scan::<T, _, THREADS, ITEMS> {
        block,
        source,
        output,
        initial,
        identity,
        op,
    };
    // SAFETY: the caller's promise.
    unsafe {
        chain::run::<_, THREADS, ITEMS>(
            block,
            output.len().div_ceil(THREADS * ITEMS),
            scratch,
            scan,
        )
    }
}

struct Scan<'a, T, F, const THREADS: usize, const ITEMS: usize> {
    block: Block<THREADS>,
    /// As long as the output, and perhaps the same.
    source: *const T,
    output: &'a [Cell<T>],
    initial: Option<T>,
    identity: T,
    op: F,
}

impl<T, F, const THREADS: usize, const ITEMS: usize> Scan<'_, T, F, THREADS, ITEMS> {
    /// Where this warp's part of a tile starts in it.
    #[inline(always)]
    fn part(&self) -> usize {
        (self.block.rank() & !31) * ITEMS
    }

    /// The parked place of a striped item.
    #[inline(always)]
    fn striped(&self, room: *mut T, item: usize) -> *mut T {
        room.wrapping_add(self.part() + 32 * item + self.block.warp().rank())
    }
}

impl<T: Element, F: Fn(T, T) -> T, const THREADS: usize, const ITEMS: usize> Stages
    for Scan<'_, T, F, THREADS, ITEMS>
{
    type Element = T;
    type Total = T;
    type Sum = T;
    type Loaded = [T; ITEMS];
    type Parked = ();

    #[inline(always)]
    fn start(&self) -> (T, T) {
        (self.identity, self.initial.unwrap_or(self.identity))
    }

    #[inline(always)]
    fn extend(&self, sum: T, next: T) -> T {
        (self.op)(sum, next)
    }

    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        (self.op)(left, right)
    }

    #[inline(always)]
    fn load(&self, tile: usize) -> [T; ITEMS] {
        let start = (tile * THREADS * ITEMS + self.part()).min(self.output.len());
        let len = (self.output.len() - start).min(32 * ITEMS);
        // SAFETY: only this warp writes these elements, and later.
        let part = unsafe { core::slice::from_raw_parts(self.source.add(start), len) };
        self.block.warp().load_striped(part, self.identity)
    }

    #[inline(always)]
    unsafe fn park(&self, _: usize, mut items: [T; ITEMS], room: *mut T) -> (T, ()) {
        let (warp, op) = (self.block.warp(), &self.op);
        for (i, item) in items.iter().enumerate() {
            unroll!();
            // SAFETY: this thread was the last to read the place.
            unsafe { self.striped(room, i).write(*item) };
        }
        warp.sync();
        let blocked = room.wrapping_add(self.block.rank() * ITEMS);
        for (i, item) in items.iter_mut().enumerate() {
            unroll!();
            // SAFETY: the warp has written all of its part, and each lane has its own stretch.
            *item = unsafe { blocked.add(i).read() };
        }
        let (mut sum, total) = self
            .block
            .exclusive_scan(fold(&items, op), self.identity, op);
        for (i, item) in items.iter().enumerate() {
            unroll!();
            let next = op(sum, *item);
            // SAFETY: as above.
            unsafe {
                blocked
                    .add(i)
                    .write(if self.initial.is_some() { sum } else { next })
            };
            sum = next;
        }
        (total, ())
    }

    #[inline(always)]
    unsafe fn finish(&self, tile: usize, (): (), room: *mut T, earlier: T) {
        let target = skip(self.output, tile * THREADS * ITEMS + self.part());
        // SAFETY: the caller's promise.
        let result = |item| (self.op)(earlier, unsafe { self.striped(room, item).read() });
        let lane = self.block.warp().rank();
        // One at a time, since the next tile fills the registers.
        if let Some(whole) = target.get(..32 * ITEMS) {
            for i in 0..ITEMS {
                unroll!();
                whole[32 * i + lane].set(result(i));
            }
        } else {
            let mut i = 0;
            while let Some(element) = target.get(32 * i + lane) {
                unroll!(1);
                element.set(result(i));
                i += 1;
            }
        }
    }
}

#[cfg(feature = "scan")]
const _: () = {
    crate::scan! { scan_u32: u32, identity = 0, |a, b| a.wrapping_add(b) }
    crate::scan! { scan_u64: u64, identity = 0, |a, b| a.wrapping_add(b) }
    crate::scan! { scan_f32: f32, identity = -0.0, |a, b| a + b }
    crate::scan! { scan_f64: f64, identity = -0.0, |a, b| a + b }
};
