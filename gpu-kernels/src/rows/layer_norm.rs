//! Layer norm. The variance is taken about the mean, so a large mean does not cancel it away.
//!
//! Elements are first measured from one of their own row. Otherwise the rounding of a large mean
//! would pass for their spread, and a row of equal numbers would become ones instead of zeros.

use core::cell::Cell;

use cuda_std::collective::Group;
use cuda_std::{GpuFloat, unroll};

use super::{Lanes, RowOperation, fold};
use crate::input::skip;

/// Gives each row a mean of zero and a variance of one, and then scales and shifts each column.
pub struct LayerNorm<'a, L> {
    /// A factor for each column.
    pub scale: &'a [L],
    /// What is added to each column last.
    pub shift: &'a [L],
    /// What is added to the variance.
    pub epsilon: f32,
}

/// Some numbers' count, their mean from the row's `origin`, and their variance.
#[derive(Clone, Copy)]
pub struct Moments {
    count: f32,
    mean: f32,
    variance: f32,
}

impl<L: Lanes> RowOperation<L> for LayerNorm<'_, L> {
    type Summary = Moments;
    const NOTHING: Moments = Moments {
        count: 0.0,
        mean: 0.0,
        variance: 0.0,
    };

    #[inline(always)]
    fn load<const N: usize>(group: impl Group, part: &[L]) -> [L; N] {
        group.load_striped(part, L::from_fn(|_| 0.0))
    }

    #[inline(always)]
    fn summarize<const N: usize>(group: impl Group, row: &[L], part: &[L]) -> Moments {
        let items: [L; N] = measure(group, Self::load(group, part), part.len(), origin(row));
        let own = (part.len() as u32)
            .saturating_sub(group.rank() as u32)
            .div_ceil(group.size() as u32);
        let count = (own * L::COUNT as u32) as f32;
        let share = count.max(1.0).recip();
        let mean = fold(&items, 0.0, |x| x, add) * share;
        let variance = squares(group, &items, part.len(), mean) * share;
        Moments {
            count,
            mean,
            variance,
        }
    }

    #[inline(always)]
    fn merge(a: Moments, b: Moments) -> Moments {
        let count = a.count + b.count;
        // Its last bits hardly matter, since it weighs only how far the two are apart.
        let root = GpuFloat::rsqrt(count.max(1.0));
        let (large, small) = if a.count < b.count { (b, a) } else { (a, b) };
        let (weight, apart) = (small.count * root * root, small.mean - large.mean);
        let spread = small.variance - large.variance;
        Moments {
            count,
            mean: large.mean + weight * apart,
            variance: large.variance + weight * spread + weight * apart * (1.0 - weight) * apart,
        }
    }

    #[inline(always)]
    fn held<const N: usize>(
        &self,
        group: impl Group,
        lanes: impl Group,
        start: usize,
        row: &[L],
        output: &[Cell<L>],
    ) {
        let part = skip(row, start);
        let items: [L; N] = measure(lanes, Self::load(lanes, part), part.len(), origin(row));
        let share = ((row.len() * L::COUNT) as u32 as f32).recip();
        let mean = group.reduce(fold(&items, 0.0, |x| x, add), add) * share;
        let variance = group.reduce(squares(lanes, &items, part.len(), mean), add) * share;
        self.normalize(lanes, items, start, output, mean, variance);
    }

    #[inline(always)]
    fn write<const N: usize>(
        &self,
        group: impl Group,
        mut items: [L; N],
        start: usize,
        row: &[L],
        output: &[Cell<L>],
        Moments { mean, variance, .. }: Moments,
    ) {
        let origin = origin(row);
        for x in &mut items {
            unroll!();
            *x = L::from_fn(|k| x.get(k) - origin);
        }
        self.normalize(group, items, start, output, mean, variance);
    }
}

impl<L: Lanes> LayerNorm<'_, L> {
    /// Writes the results for `items` from column `start`. They and `mean` have the same origin.
    #[inline(always)]
    fn normalize<const N: usize>(
        &self,
        group: impl Group,
        mut items: [L; N],
        start: usize,
        output: &[Cell<L>],
        mean: f32,
        variance: f32,
    ) {
        // A variance that overflowed would give zeros, which look like results.
        let factor = match variance.is_finite() {
            true => GpuFloat::rsqrt(variance + self.epsilon),
            false => f32::NAN,
        };
        let (scale, shift) = (skip(self.scale, start), skip(self.shift, start));
        let Some(last) = scale
            .len()
            .min(shift.len())
            .min(group.size() * N)
            .checked_sub(1)
        else {
            return;
        };
        for (i, x) in items.iter_mut().enumerate() {
            unroll!();
            // With no branch, the assembler is free to start as many loads as it has registers for.
            let index = ((i * group.size() + group.rank()) as u32).min(last as u32) as usize;
            // SAFETY: both have a `last` element.
            let (scale, shift) =
                unsafe { (*scale.get_unchecked(index), *shift.get_unchecked(index)) };
            *x = L::from_fn(|k| (x.get(k) - mean) * factor * scale.get(k) + shift.get(k));
        }
        group.store_striped(skip(output, start), items);
    }
}

/// A typical element of `row`. It is the median of three, since an outlier would cost the others
/// their low bits.
#[inline(always)]
fn origin<L: Lanes>(row: &[L]) -> f32 {
    let [first, .., last] = row else {
        return row.first().map_or(0.0, |only| only.get(0));
    };
    let (a, b, c) = (first.get(0), row[row.len() / 2].get(0), last.get(0));
    a.min(b).max(a.max(b).min(c))
}

/// Subtracts `origin` from those striped `items` that are among the first `len`.
#[inline(always)]
fn measure<L: Lanes, const N: usize>(
    group: impl Group,
    mut items: [L; N],
    len: usize,
    origin: f32,
) -> [L; N] {
    let left = len as i32 - group.rank() as i32;
    for (i, x) in items.iter_mut().enumerate() {
        unroll!();
        let is_present = ((i * group.size()) as i32) < left;
        let origin = if is_present { origin } else { 0.0 };
        *x = L::from_fn(|k| x.get(k) - origin);
    }
    items
}

/// The squared distances from `mean` of those striped `items` that are among the first `len`.
#[inline(always)]
fn squares<L: Lanes>(group: impl Group, items: &[L], len: usize, mean: f32) -> f32 {
    let left = len as i32 - group.rank() as i32;
    let mut sum = 0.0;
    for (i, item) in items.iter().enumerate() {
        unroll!();
        let own = fold(&[*item], 0.0, |x| (x - mean) * (x - mean), add);
        sum += if ((i * group.size()) as i32) < left {
            own
        } else {
            0.0
        };
    }
    sum
}

#[inline(always)]
fn add(a: f32, b: f32) -> f32 {
    a + b
}
