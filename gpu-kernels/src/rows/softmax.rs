//! Softmax. The row's greatest element is subtracted first, so that nothing overflows.

use core::cell::Cell;

use cuda_std::collective::Group;
use cuda_std::unroll;

use super::{Lanes, RowOperation, fold};
use crate::input::skip;

/// Replaces each element by its exponential, over the sum of the row's.
pub struct Softmax;

impl<L: Lanes> RowOperation<L> for Softmax {
    /// The greatest element, and the sum of the exponentials relative to it.
    type Summary = (f32, f32);
    const NOTHING: (f32, f32) = (f32::MIN, 0.0);

    #[inline(always)]
    fn load<const N: usize>(group: impl Group, part: &[L]) -> [L; N] {
        group.load_striped(part, L::from_fn(|_| f32::NEG_INFINITY))
    }

    #[inline(always)]
    fn summarize<const N: usize>(group: impl Group, _: &[L], part: &[L]) -> (f32, f32) {
        let items: [L; N] = Self::load(group, part);
        let greatest = fold(&items, f32::MIN, |x| x, f32::max);
        (greatest, fold(&items, 0.0, |x| exp(x - greatest), add))
    }

    #[inline(always)]
    fn merge(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
        let (low, high) = if a.0 < b.0 { (a, b) } else { (b, a) };
        (high.0, high.1 + low.1 * exp(low.0 - high.0))
    }

    #[inline(always)]
    fn write<const N: usize>(
        &self,
        group: impl Group,
        mut items: [L; N],
        start: usize,
        _: &[L],
        output: &[Cell<L>],
        (greatest, sum): (f32, f32),
    ) {
        let scale = sum.recip();
        map(&mut items, |x| exp(x - greatest) * scale);
        group.store_striped(skip(output, start), items);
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
        let mut items: [L; N] = Self::load(lanes, skip(row, start));
        let greatest = group.reduce(fold(&items, f32::MIN, |x| x, f32::max), f32::max);
        map(&mut items, |x| exp(x - greatest));
        let sum = group.reduce(fold(&items, 0.0, |x| x, add), add);
        let scale = sum.recip();
        map(&mut items, |x| x * scale);
        lanes.store_striped(skip(output, start), items);
    }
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
