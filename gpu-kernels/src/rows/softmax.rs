//! Softmax. The row's greatest element is subtracted first, so that nothing overflows.

use core::cell::Cell;

use cuda_std::collective::Group;
use cuda_std::unroll;

use super::{Lanes, RowOperation, fold};
use crate::input::skip;

/// Replaces each element by its exponential, over the sum of the row's.
pub struct Softmax;

impl<L: Lanes> RowOperation<L> for Softmax {
    #[inline(always)]
    fn held<const N: usize>(
        &self,
        group: impl Group,
        lanes: impl Group,
        start: usize,
        row: &[L],
        output: &[Cell<L>],
    ) {
        let mut items: [L; N] = load(lanes, skip(row, start));
        let greatest = group.reduce(fold(&items, f32::MIN, |x| x, f32::max), f32::max);
        map(&mut items, |x| exp(x - greatest));
        let sum = group.reduce(fold(&items, 0.0, |x| x, add), add);
        let scale = sum.recip();
        map(&mut items, |x| x * scale);
        lanes.store_striped(skip(output, start), items);
    }

    #[inline(always)]
    fn streamed<const N: usize>(&self, group: impl Group, row: &[L], output: &[Cell<L>]) {
        let step = group.size() * N;
        // The sum is relative to the greatest element so far, and an `f32` would stop growing.
        let (mut own, mut sum) = (f32::MIN, 0.0_f64);
        let mut start = 0;
        while start < row.len() {
            unroll!(1);
            let items: [L; N] = load(group, &row[start..]);
            let greatest = fold(&items, own, |x| x, f32::max);
            let part = fold(&items, 0.0, |x| exp(x - greatest), add);
            sum = sum * f64::from(exp(own - greatest)) + f64::from(part);
            own = greatest;
            start += step;
        }
        let greatest = group.reduce(own, f32::max);
        let scale = group.reduce(sum as f32 * exp(own - greatest), add).recip();
        // Backwards, since the end of the row is likeliest to be in the cache still.
        while start > 0 {
            unroll!(1);
            start -= step;
            let mut items: [L; N] = load(group, skip(row, start));
            map(&mut items, |x| exp(x - greatest) * scale);
            group.store_striped(skip(output, start), items);
        }
    }
}

#[inline(always)]
fn load<L: Lanes, const N: usize>(group: impl Group, row: &[L]) -> [L; N] {
    group.load_striped(row, L::from_fn(|_| f32::NEG_INFINITY))
}

#[inline(always)]
fn map<L: Lanes>(items: &mut [L], change: impl Fn(f32) -> f32) {
    for item in items {
        unroll!();
        *item = L::from_fn(|lane| change(item.get(lane)));
    }
}

/// The product's rounding is no larger than that of the subtraction that gave `x`.
#[inline(always)]
fn exp(x: f32) -> f32 {
    cuda_std::GpuFloat::exp2(x * core::f32::consts::LOG2_E)
}

#[inline(always)]
fn add(a: f32, b: f32) -> f32 {
    a + b
}
