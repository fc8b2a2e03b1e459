//! Layer norm. The variance is taken about the mean, so a large mean does not cancel it away.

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

impl<L: Lanes> RowOperation<L> for LayerNorm<'_, L> {
    #[inline(always)]
    fn held<const N: usize>(
        &self,
        group: impl Group,
        lanes: impl Group,
        start: usize,
        row: &[L],
        output: &[Cell<L>],
    ) {
        let items: [L; N] = load(lanes, skip(row, start));
        let share = ((row.len() * L::COUNT) as u32 as f32).recip();
        let mean = group.reduce(fold(&items, 0.0, |x| x, add), add) * share;
        let variance =
            group.reduce(squares(lanes, &items, skip(row, start).len(), mean), add) * share;
        self.write(lanes, &items, start, output, mean, variance);
    }

    #[inline(always)]
    fn streamed<const N: usize>(&self, group: impl Group, row: &[L], output: &[Cell<L>]) {
        let step = group.size() * N;
        let mut own = Moments::default();
        let mut start = 0;
        while start < row.len() {
            unroll!(1);
            let items: [L; N] = load(group, &row[start..]);
            let len = (row.len() - start).min(step);
            let count = len.saturating_sub(group.rank()).div_ceil(group.size()) * L::COUNT;
            let mean = fold(&items, 0.0, |x| x, add) / count.max(1) as u32 as f32;
            own = own.merge(Moments {
                count: (count as u32).into(),
                mean: mean.into(),
                squares: squares(group, &items, len, mean).into(),
            });
            start += step;
        }
        let share = ((row.len() * L::COUNT) as f64).recip();
        let mean = group.reduce(own.count * own.mean, |a, b| a + b) * share;
        let apart = own.mean - mean;
        let squares = group.reduce(own.squares + own.count * apart * apart, |a, b| a + b);
        // Backwards, since the end of the row is likeliest to be in the cache still.
        while start > 0 {
            unroll!(1);
            start -= step;
            let items: [L; N] = load(group, skip(row, start));
            self.write(
                group,
                &items,
                start,
                output,
                mean as f32,
                (squares * share) as f32,
            );
        }
    }
}

impl<L: Lanes> LayerNorm<'_, L> {
    /// Writes the results for striped `items` from column `start`.
    #[inline(always)]
    fn write<const N: usize>(
        &self,
        group: impl Group,
        items: &[L; N],
        start: usize,
        output: &[Cell<L>],
        mean: f32,
        variance: f32,
    ) {
        let factor = GpuFloat::rsqrt(variance + self.epsilon);
        let (scale, shift) = (skip(self.scale, start), skip(self.shift, start));
        let Some(last) = scale
            .len()
            .min(shift.len())
            .min(group.size() * N)
            .checked_sub(1)
        else {
            return;
        };
        let mut results = *items;
        for (i, x) in results.iter_mut().enumerate() {
            unroll!();
            // With no branch, the assembler is free to start as many loads as it has registers for.
            let index = ((i * group.size() + group.rank()) as u32).min(last as u32) as usize;
            // SAFETY: both have a `last` element.
            let (scale, shift) =
                unsafe { (*scale.get_unchecked(index), *shift.get_unchecked(index)) };
            *x = L::from_fn(|k| (x.get(k) - mean) * factor * scale.get(k) + shift.get(k));
        }
        group.store_striped(skip(output, start), results);
    }
}

/// Some numbers' count, their mean, and the sum of their squared distances from it.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        let count = self.count + other.count;
        let weight = f64::from(other.count as f32 / (count as f32).max(1.0));
        let apart = other.mean - self.mean;
        Self {
            count,
            mean: self.mean + apart * weight,
            squares: self.squares + other.squares + apart * apart * self.count * weight,
        }
    }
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
fn load<L: Lanes, const N: usize>(group: impl Group, row: &[L]) -> [L; N] {
    group.load_striped(row, L::from_fn(|_| 0.0))
}

#[inline(always)]
fn add(a: f32, b: f32) -> f32 {
    a + b
}
