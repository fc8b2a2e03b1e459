//! Running sums.

use warpsmith_host::{Result, Slice};

use super::number::{view, view_mut};
use super::{Algorithms, Number};

/// Scans, with the feature `scan`.
///
/// Integers wrap. Floats are added in an order that depends only on their indices, so the results
/// are the same in every run and on every device.
impl Algorithms {
    /// Sets each element of `output` to the sum of `input` up to and including its place.
    pub fn inclusive_sum<T: Number>(&self, input: &Slice<T>, output: &mut Slice<T>) -> Result<()> {
        self.running_sum(Some(input), output, false)
    }

    /// Sets each element of `output` to the sum of `input` before its place.
    pub fn exclusive_sum<T: Number>(&self, input: &Slice<T>, output: &mut Slice<T>) -> Result<()> {
        self.running_sum(Some(input), output, true)
    }

    /// [`inclusive_sum`](Self::inclusive_sum), with the results in place of the input.
    pub fn inclusive_sum_in_place<T: Number>(&self, numbers: &mut Slice<T>) -> Result<()> {
        self.running_sum(None, numbers, false)
    }

    /// [`exclusive_sum`](Self::exclusive_sum), with the results in place of the input.
    pub fn exclusive_sum_in_place<T: Number>(&self, numbers: &mut Slice<T>) -> Result<()> {
        self.running_sum(None, numbers, true)
    }

    fn running_sum<T: Number>(
        &self,
        input: Option<&Slice<T>>,
        output: &mut Slice<T>,
        exclusive: bool,
    ) -> Result<()> {
        let kernel = self.kernel(T::SUMS[1])?;
        // SAFETY: both types are numbers, whose zero has no bit set, and `scan!` declared the kernel.
        unsafe {
            let input = input.map(|input| view::<_, T::Summed>(input)).transpose()?;
            let zero = exclusive.then(|| std::mem::zeroed());
            self.scan(&kernel, input.as_deref(), &mut *view_mut(output)?, zero)
        }
    }
}
