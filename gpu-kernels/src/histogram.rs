//! Histograms with bins of equal width.

use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::mid::{atomic_fetch_add_u32_block, atomic_fetch_add_u64_device};
use cuda_std::collective::{Block, Group};
use cuda_std::{shared, unroll};
use warpsmith_types::SharedType;

use crate::input::for_each_run;
use crate::tuning::HISTOGRAM_COUNTERS;

/// A block's counters in dynamic shared memory. Up to 32 lanes each have a copy of every bin, in a
/// bank of their own, so that the speed does not depend on the samples.
#[derive(Clone, Copy)]
pub(crate) struct Counters(*mut u32);

impl Counters {
    /// Sets the first `count` to zero.
    ///
    /// # Safety
    ///
    /// The launch gave that many words of shared memory, and nothing else uses them.
    #[inline(always)]
    pub unsafe fn cleared(block: impl Group, count: usize) -> Self {
        let counters = shared::dynamic_shared_mem::<u32>();
        let mut index = block.rank();
        while index < count {
            // SAFETY: the caller's promise.
            unsafe { counters.add(index).write(0) };
            index += block.size();
        }
        block.sync();
        Self(counters)
    }

    /// # Safety
    ///
    /// The counter exists.
    #[inline(always)]
    pub unsafe fn increment(self, index: u32) {
        // SAFETY: the caller's promise.
        unsafe { atomic_fetch_add_u32_block(self.0.add(index as usize), Relaxed, 1) };
    }

    /// Adds up `copies` counters from `first`. Lanes that `turn` differently use different banks.
    ///
    /// # Safety
    ///
    /// They exist, their number is a power of two, and a barrier has followed the last increment.
    #[inline(always)]
    pub unsafe fn total(self, first: u32, copies: u32, turn: u32) -> u32 {
        let index = |copy: u32| first + ((copy + turn) & (copies - 1));
        // SAFETY: the caller's promise.
        (0..copies)
            .map(|copy| unsafe { self.0.add(index(copy) as usize).read() })
            .sum()
    }
}

/// The copies of each bin in shared memory, or zero if the bins do not fit there.
const fn copies(bins: u32) -> u32 {
    match HISTOGRAM_COUNTERS as u32 / bins {
        0 => 0,
        32.. => 32,
        copies => 1 << copies.ilog2(),
    }
}

/// The shared memory of a histogram with at least one bin.
pub const fn shared_bytes(bins: u32) -> usize {
    4 * (bins as usize + 1) * copies(bins) as usize
}

/// Adds to `counts` the samples to which `bin` gives one.
///
/// # Safety
///
/// 1. `counts` has `bins` elements, and `bin` gives less than that.
/// 2. The launch gave [`shared_bytes`].
/// 3. A block has fewer than 2³² samples.
#[inline(always)]
pub unsafe fn histogram<T: Copy, const THREADS: usize, const PACKETS: usize>(
    samples: &[T],
    counts: *mut u64,
    bins: u32,
    bin: impl Fn(T) -> Option<u32>,
) {
    let block = Block::<THREADS>::exactly();
    // SAFETY: the caller's first promise.
    let add = |bin: u32, count: u32| unsafe {
        atomic_fetch_add_u64_device(counts.add(bin as usize), Relaxed, count.into());
    };
    let copies = copies(bins);
    if copies == 0 {
        return for_each_run::<T, THREADS, 1>(block, samples, |run, _| {
            run.iter()
                .filter_map(|x| bin(*x))
                .for_each(|bin| add(bin, 1));
        });
    }

    // SAFETY: the caller's second promise.
    let counters = unsafe { Counters::cleared(block, shared_bytes(bins) / 4) };
    let rank = block.rank() as u32;
    for_each_run::<T, THREADS, PACKETS>(block, samples, |run, _| {
        for sample in run {
            unroll!();
            // One more bin takes the samples that have none, which is faster than a branch.
            let bin = bin(*sample).unwrap_or(bins);
            // SAFETY: the bin has that copy.
            unsafe { counters.increment(bin * copies + (rank & (copies - 1))) };
        }
    });
    block.sync();
    let mut bin = rank;
    while bin < bins {
        // SAFETY: these are the bin's copies.
        match unsafe { counters.total(bin * copies, copies, rank) } {
            0 => {}
            count => add(bin, count),
        }
        bin += THREADS as u32;
    }
}

/// Bins over a range of 32-bit integers, with exact edges.
#[derive(Clone, Copy, Debug, SharedType)]
#[repr(C)]
pub struct IntegerBins {
    low: u32,
    /// The greatest sample's distance from `low`.
    span: u32,
    /// The bins for each integer, in fixed point with 64 bits after the point.
    whole: u32,
    fraction: [u32; 2],
}

impl IntegerBins {
    /// `bins` over the `span + 1` integers from `low`, which wrap.
    pub fn new(low: u32, span: u32, bins: u32) -> Self {
        // Rounding up adds less than 2⁻³² to a product, which is a multiple of 1 / (span + 1).
        let scale = (u128::from(bins) << 64).div_ceil(u128::from(span) + 1);
        Self {
            low,
            span,
            whole: (scale >> 64) as u32,
            fraction: [scale as u32, (scale >> 32) as u32],
        }
    }

    /// The sample's bin, if it has one.
    #[inline(always)]
    pub fn of(self, sample: u32) -> Option<u32> {
        let distance = sample.wrapping_sub(self.low);
        let [low, high] = self
            .fraction
            .map(|part| u64::from(distance) * u64::from(part));
        let bin = distance.wrapping_mul(self.whole);
        (distance <= self.span).then_some(bin.wrapping_add(((high + (low >> 32)) >> 32) as u32))
    }
}

#[cfg(feature = "histogram")]
const _: () = {
    use cuda_std::kernel;

    use crate::tuning::HISTOGRAM as TILE;

    /// # Safety
    ///
    /// As for [`histogram`], with 256 bins.
    #[kernel(max_threads = TILE.threads, min_blocks = TILE.resident)]
    unsafe fn histogram_u8(samples: &[u8], counts: *mut u64) {
        let bin = |x: u8| Some(x.into());
        // SAFETY: the host gives 256 counts, the shared memory, and enough blocks.
        unsafe { histogram::<_, { TILE.threads }, { TILE.items }>(samples, counts, 256, bin) }
    }

    /// # Safety
    ///
    /// As for [`histogram`], and `edges` is for `bins`.
    #[kernel(max_threads = TILE.threads, min_blocks = TILE.resident)]
    unsafe fn histogram_u32(samples: &[u32], edges: IntegerBins, counts: *mut u64, bins: u32) {
        let bin = |x| edges.of(x);
        // SAFETY: the host gives the counts that `edges` is for, the shared memory and the blocks.
        unsafe { histogram::<_, { TILE.threads }, { TILE.items }>(samples, counts, bins, bin) }
    }

    macro_rules! floats {
        ($($name:ident: $ty:ty),*) => {$(
            /// # Safety
            ///
            /// As for [`histogram`], and the scale takes the range to `bins`.
            #[kernel(max_threads = TILE.threads, min_blocks = TILE.resident)]
            unsafe fn $name(samples: &[$ty], edges: [$ty; 3], counts: *mut u64, bins: u32) {
                let [low, high, scale] = edges;
                // SAFETY: the host gives a positive scale, so the product is from zero to about
                // `bins`. Rounding can take a sample just below `high` one bin too far.
                let index = |x: $ty| unsafe { ((x - low) * scale).to_int_unchecked::<u32>() }.min(bins - 1);
                let bin = |x| ((low <= x) & (x < high)).then(|| index(x));
                // SAFETY: the host gives the counts, the shared memory, and enough blocks.
                unsafe { histogram::<_, { TILE.threads }, { TILE.items }>(samples, counts, bins, bin) }
            }
        )*};
    }

    floats!(histogram_f32: f32, histogram_f64: f64);
};
