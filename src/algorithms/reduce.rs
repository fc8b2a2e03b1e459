//! Sums, extremes and their places.

use warpsmith_host::{Error, Result, Slice, args};
use warpsmith_kernels::order::{Order, Word};
use warpsmith_kernels::tuning::{REDUCE, Tile};

use super::number::{Direction, bits, bits_mut, by_width, view, view_mut};
use super::scratch::Area;
use super::{Algorithms, Number};

/// Reductions, with the feature `reduce`.
///
/// The extremes skip NaN unless there is nothing else, as [`f32::max`] does, and take -0.0 to be
/// less than 0.0. Each function has a form that writes to the one element of `result` and does not
/// wait. For an extreme, that form fails if `input` is empty.
impl Algorithms {
    /// The sum. Integers wrap.
    ///
    /// Floats are added in an order that depends only on the slice's length and on where it starts
    /// within 16 bytes, so the result is the same in every run and on every device.
    pub fn sum<T: Number>(&self, input: &Slice<T>) -> Result<T> {
        if input.is_empty() {
            return Ok(T::ZERO);
        }
        self.wait_for(|partials, result| self.queue_sum(partials, input, result))
    }

    /// The least element, if there is any.
    pub fn min<T: Number>(&self, input: &Slice<T>) -> Result<Option<T>> {
        self.extreme(Direction::Descending, input)
    }

    /// The greatest element, if there is any.
    pub fn max<T: Number>(&self, input: &Slice<T>) -> Result<Option<T>> {
        self.extreme(Direction::Ascending, input)
    }

    /// The index of the first element that is the least, and its value.
    pub fn arg_min<T: Number>(&self, input: &Slice<T>) -> Result<Option<(usize, T)>> {
        self.position(Direction::Descending, input)
    }

    /// The index of the first element that is the greatest, and its value.
    pub fn arg_max<T: Number>(&self, input: &Slice<T>) -> Result<Option<(usize, T)>> {
        self.position(Direction::Ascending, input)
    }

    /// Queues [`sum`](Self::sum).
    pub fn sum_into<T: Number>(&self, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
        if input.is_empty() && result.len() == 1 {
            return self.stream.fill(result, T::ZERO);
        }
        self.queue_sum(&mut self.scratch().partials, input, result)
    }

    /// Queues [`min`](Self::min).
    pub fn min_into<T: Number>(&self, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
        self.queue_extreme(
            &mut self.scratch().partials,
            Direction::Descending,
            input,
            result,
        )
    }

    /// Queues [`max`](Self::max).
    pub fn max_into<T: Number>(&self, input: &Slice<T>, result: &mut Slice<T>) -> Result<()> {
        self.queue_extreme(
            &mut self.scratch().partials,
            Direction::Ascending,
            input,
            result,
        )
    }

    /// Queues [`arg_min`](Self::arg_min), for the index alone.
    pub fn arg_min_into<T: Number>(&self, input: &Slice<T>, result: &mut Slice<u64>) -> Result<()> {
        self.queue_position(
            &mut self.scratch().partials,
            Direction::Descending,
            input,
            result,
        )
    }

    /// Queues [`arg_max`](Self::arg_max), for the index alone.
    pub fn arg_max_into<T: Number>(&self, input: &Slice<T>, result: &mut Slice<u64>) -> Result<()> {
        self.queue_position(
            &mut self.scratch().partials,
            Direction::Ascending,
            input,
            result,
        )
    }

    fn extreme<T: Number>(&self, last: Direction, input: &Slice<T>) -> Result<Option<T>> {
        let queue =
            |partials: &mut _, result: &mut _| self.queue_extreme(partials, last, input, result);
        (!input.is_empty())
            .then(|| self.wait_for(queue))
            .transpose()
    }

    fn position<T: Number>(&self, last: Direction, input: &Slice<T>) -> Result<Option<(usize, T)>> {
        if input.is_empty() {
            return Ok(None);
        }
        let index = self
            .wait_for(|partials, result| self.queue_position(partials, last, input, result))?
            as usize;
        Ok(Some((index, input.slice(index..=index)?.download()?[0])))
    }

    fn wait_for<T: Number>(
        &self,
        queue: impl FnOnce(&mut Area, &mut Slice<T>) -> Result<()>,
    ) -> Result<T> {
        let scratch = &mut *self.scratch();
        // SAFETY: any bytes are a number.
        unsafe {
            (scratch.result).download(&self.stream, |result| queue(&mut scratch.partials, result))
        }
    }

    fn queue_sum<T: Number>(
        &self,
        partials: &mut Area,
        input: &Slice<T>,
        result: &mut Slice<T>,
    ) -> Result<()> {
        let (shape, scratch) = self.plan_reduction(
            partials,
            input.len(),
            tile::<T>(),
            size_of::<T>(),
            result.len(),
        )?;
        // SAFETY: both types are numbers, and that is the kernel's plan.
        unsafe {
            let (input, mut result) = (
                view::<_, T::Summed>(input)?,
                view_mut::<_, T::Summed>(result)?,
            );
            self.kernel(T::SUMS[0])?
                .launch(shape, args![&input, &mut result, scratch])
        }
    }

    /// Finds the element that is last in this order.
    fn queue_extreme<T: Number>(
        &self,
        partials: &mut Area,
        last: Direction,
        input: &Slice<T>,
        result: &mut Slice<T>,
    ) -> Result<()> {
        let order = nan_first(last, input)?;
        let (shape, scratch) = self.plan_reduction(
            partials,
            input.len(),
            tile::<T>(),
            size_of::<T>(),
            result.len(),
        )?;
        let kernel = self.kernel(by_width::<T, _>("greatest_u32", "greatest_u64"))?;
        // SAFETY: that is the kernel's plan.
        unsafe {
            kernel.launch(
                shape,
                args![&bits(input)?, order, &mut bits_mut(result)?, scratch],
            )
        }
    }

    fn queue_position<T: Number>(
        &self,
        partials: &mut Area,
        last: Direction,
        input: &Slice<T>,
        result: &mut Slice<u64>,
    ) -> Result<()> {
        let order = nan_first(last, input)?;
        let (shape, scratch) =
            self.plan_reduction(partials, input.len(), tile::<T>(), 16, result.len())?;
        let kernel = self.kernel(by_width::<T, _>("position_u32", "position_u64"))?;
        // SAFETY: that is the kernel's plan.
        unsafe { kernel.launch(shape, args![&bits(input)?, order, result, scratch]) }
    }
}

/// The tuned tile, with elements for its items.
fn tile<T>() -> Tile {
    let items = REDUCE.items * 16 / size_of::<T>();
    Tile { items, ..REDUCE }
}

/// The order, rotated so that it ends with an infinity. All NaNs then come before the other one.
fn nan_first<T: Number>(direction: Direction, input: &Slice<T>) -> Result<Order<T::Bits>> {
    if input.is_empty() {
        return Err(Error::arguments(
            "`input` is empty, and so has no least or greatest element".into(),
        ));
    }
    let order = direction.order::<T>();
    let last = match direction {
        Direction::Ascending => T::GREATEST,
        Direction::Descending => T::LEAST,
    };
    let offset = (!T::Bits::ZERO).minus(order.key(last.bits()));
    Ok(Order { offset, ..order })
}
