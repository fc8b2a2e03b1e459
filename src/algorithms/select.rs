//! Selection and partition, by value or by flag.

use std::ops::{Bound, RangeBounds};

use warpsmith_host::{Result, SharedType, Slice};
use warpsmith_kernels::order::Word;
use warpsmith_kernels::select::Interval;

use super::number::{bits, bits_mut, by_width, view, view_mut};
use super::{Algorithms, Number, check_len};

/// Selections, with the feature `select`.
///
/// They keep the elements' order. Each output has room for all of `input`, and what follows the
/// elements that it gets is left as it was. A form that ends in `_into` writes the number selected
/// to the one element of `count`, and does not wait.
impl Algorithms {
    /// Copies the elements that `range` contains to the start of `selected`, and returns their number.
    pub fn select<T: Number>(
        &self,
        input: &Slice<T>,
        range: impl RangeBounds<T>,
        selected: &mut Slice<T>,
    ) -> Result<usize> {
        self.within(input, range, selected, None, None)
    }

    /// As [`select`](Self::select), and copies the others to the start of `rejected`.
    pub fn partition<T: Number>(
        &self,
        input: &Slice<T>,
        range: impl RangeBounds<T>,
        selected: &mut Slice<T>,
        rejected: &mut Slice<T>,
    ) -> Result<usize> {
        self.within(input, range, selected, Some(rejected), None)
    }

    /// Copies the elements whose flags are set to the start of `selected`, and returns their number.
    /// An element is any type of 4 or 8 bytes.
    pub fn select_flagged<T: SharedType>(
        &self,
        input: &Slice<T>,
        flags: &Slice<bool>,
        selected: &mut Slice<T>,
    ) -> Result<usize> {
        self.flagged(input, flags, selected, None, None)
    }

    /// As [`select_flagged`](Self::select_flagged), and copies the others to the start of `rejected`.
    pub fn partition_flagged<T: SharedType>(
        &self,
        input: &Slice<T>,
        flags: &Slice<bool>,
        selected: &mut Slice<T>,
        rejected: &mut Slice<T>,
    ) -> Result<usize> {
        self.flagged(input, flags, selected, Some(rejected), None)
    }

    /// Queues [`select`](Self::select).
    pub fn select_into<T: Number>(
        &self,
        input: &Slice<T>,
        range: impl RangeBounds<T>,
        selected: &mut Slice<T>,
        count: &mut Slice<u64>,
    ) -> Result<()> {
        self.within(input, range, selected, None, Some(count))
            .map(drop)
    }

    /// Queues [`partition`](Self::partition).
    pub fn partition_into<T: Number>(
        &self,
        input: &Slice<T>,
        range: impl RangeBounds<T>,
        selected: &mut Slice<T>,
        rejected: &mut Slice<T>,
        count: &mut Slice<u64>,
    ) -> Result<()> {
        self.within(input, range, selected, Some(rejected), Some(count))
            .map(drop)
    }

    /// Queues [`select_flagged`](Self::select_flagged).
    pub fn select_flagged_into<T: SharedType>(
        &self,
        input: &Slice<T>,
        flags: &Slice<bool>,
        selected: &mut Slice<T>,
        count: &mut Slice<u64>,
    ) -> Result<()> {
        self.flagged(input, flags, selected, None, Some(count))
            .map(drop)
    }

    /// Queues [`partition_flagged`](Self::partition_flagged).
    pub fn partition_flagged_into<T: SharedType>(
        &self,
        input: &Slice<T>,
        flags: &Slice<bool>,
        selected: &mut Slice<T>,
        rejected: &mut Slice<T>,
        count: &mut Slice<u64>,
    ) -> Result<()> {
        self.flagged(input, flags, selected, Some(rejected), Some(count))
            .map(drop)
    }

    fn within<T: Number>(
        &self,
        input: &Slice<T>,
        range: impl RangeBounds<T>,
        selected: &mut Slice<T>,
        rejected: Option<&mut Slice<T>>,
        count: Option<&mut Slice<u64>>,
    ) -> Result<usize> {
        let kernel = self.kernel(by_width::<T, _>("within_u32", "within_u64"))?;
        let (input, mut selected) = (bits(input)?, bits_mut(selected)?);
        let mut rejected = rejected.map(bits_mut).transpose()?;
        // SAFETY: `select!` declared it.
        unsafe {
            self.select_by(
                &kernel,
                &interval(range),
                &input,
                &mut selected,
                rejected.as_deref_mut(),
                count,
            )
        }
    }

    fn flagged<T: SharedType>(
        &self,
        input: &Slice<T>,
        flags: &Slice<bool>,
        selected: &mut Slice<T>,
        rejected: Option<&mut Slice<T>>,
        count: Option<&mut Slice<u64>>,
    ) -> Result<usize> {
        const {
            assert!(
                matches!(size_of::<T>(), 4 | 8),
                "an element must have 4 or 8 bytes: use `select!` for others"
            )
        };
        check_len("flags", flags.len(), "to match `input`", input.len())?;
        let select = by_width::<T, fn(_, _, _, _, _, _) -> _>(
            Self::flagged_as::<T, u32>,
            Self::flagged_as::<T, u64>,
        );
        select(self, input, flags, selected, rejected, count)
    }

    /// `W` has the size of `T`, and there is a flag for each element.
    fn flagged_as<T: SharedType, W: Word>(
        &self,
        input: &Slice<T>,
        flags: &Slice<bool>,
        selected: &mut Slice<T>,
        rejected: Option<&mut Slice<T>>,
        count: Option<&mut Slice<u64>>,
    ) -> Result<usize> {
        let kernel = self.kernel(by_width::<W, _>("flagged_u32", "flagged_u64"))?;
        // SAFETY: the kernel only moves elements, and is as `select!` would declare it.
        unsafe {
            let (input, mut selected) = (view::<_, W>(input)?, view_mut(selected)?);
            let mut rejected = rejected.map(|rejected| view_mut(rejected)).transpose()?;
            self.select_by(
                &kernel,
                &flags,
                &input,
                &mut selected,
                rejected.as_deref_mut(),
                count,
            )
        }
    }
}

/// The bit patterns of the numbers that `range` contains.
fn interval<T: Number>(range: impl RangeBounds<T>) -> Interval<T::Bits> {
    let (order, zero) = (T::ORDER, <T::Bits as Word>::ZERO);
    let all = Interval {
        fold: order.fold,
        low: zero,
        span: !zero,
        outside: false,
    };
    let one = T::Bits::from(1);
    let number = |key| T::from_bits(order.bits(key));
    // A bound is next to the nearest number inside, or two from it where both zeros are outside.
    let nearest = |bound: Bound<&T>, end: T| {
        let key = order.key(match bound {
            Bound::Included(x) | Bound::Excluded(x) => x.bits(),
            Bound::Unbounded => end.bits(),
        });
        let around = [
            key.minus(one).minus(one),
            key.minus(one),
            key,
            key.plus(one),
            key.plus(one).plus(one),
        ];
        around
            .into_iter()
            .filter(|key| range.contains(&number(*key)))
    };
    if matches!(
        (range.start_bound(), range.end_bound()),
        (Bound::Unbounded, Bound::Unbounded)
    ) {
        return all;
    }
    let low = nearest(range.start_bound(), T::LEAST).min();
    match low.zip(nearest(range.end_bound(), T::GREATEST).max()) {
        Some((low, high)) => Interval {
            low: low ^ order.flip,
            span: high.minus(low),
            ..all
        },
        None => Interval {
            outside: true,
            ..all
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agrees_with_contains<T: Number + std::fmt::Debug>(edges: &[T]) {
        let bounds = || {
            let bounded = edges
                .iter()
                .flat_map(|x| [Bound::Included(*x), Bound::Excluded(*x)]);
            bounded.chain([Bound::Unbounded])
        };
        for range in bounds().flat_map(|low| bounds().map(move |high| (low, high))) {
            let interval = interval(range);
            for x in edges {
                assert_eq!(
                    interval.contains(x.bits()),
                    range.contains(x),
                    "{x:?} in {range:?}"
                );
            }
        }
    }

    #[test]
    fn an_interval_holds_what_its_range_does() {
        agrees_with_contains(&[0, 1, 2, 7, 1 << 31, u32::MAX - 1, u32::MAX]);
        agrees_with_contains(&[i64::MIN, i64::MIN + 1, -1, 0, 1, i64::MAX - 1, i64::MAX]);
        let positive = [
            0.0,
            f32::from_bits(1),
            1.0,
            f32::MAX,
            f32::INFINITY,
            f32::NAN,
            f32::from_bits(0x7f80_0001),
        ];
        agrees_with_contains(&[positive, positive.map(|x| -x)].concat());
    }
}
