//! Sums, extremes and their places.

use std::cmp::Ordering;

use warpsmith::Number;
use warpsmith_kernels::tuning::REDUCE;

use crate::*;

fn reduce_lengths<T>() -> impl Iterator<Item = usize> {
    lengths(REDUCE.elements() * 16 / size_of::<T>()).chain([long(50_021)])
}

#[test]
fn integer_sums_wrap() -> Result<()> {
    for (len, offset) in reduce_lengths::<i32>().zip((0..4).cycle()) {
        let values = random(len, |rng| rng.i32(..));
        let found = ALGORITHMS.sum(&Guarded::at(offset, &values, 1)?.part())?;
        assert_eq!(
            found,
            values.iter().fold(0_i32, |sum, x| sum.wrapping_add(*x))
        );
    }
    for len in reduce_lengths::<u64>() {
        let (values, mut result) = (random(len, |rng| rng.u64(..)), GPU.filled(1, 5)?);
        ALGORITHMS.sum_into(&Guarded::new(&values, 1)?.part(), &mut result)?;
        assert_eq!(
            result.download()?,
            [values.iter().fold(0_u64, |sum, x| sum.wrapping_add(*x))]
        );
    }
    Ok(())
}

#[test]
fn float_sums_are_close_and_repeat_on_any_device() -> Result<()> {
    let values = random(100_003, |rng| (rng.f32() - 0.3) * 1000.0);
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    let found = ALGORITHMS.sum(&GPU.upload(&values)?)?;
    assert!(
        (f64::from(found) / exact - 1.0).abs() < 1e-6,
        "{found} and {exact}"
    );
    for seed in 1..4 {
        let gpu = Gpu::emulator(warpsmith::emulator::Options::default().seed(seed))?;
        assert_eq!(Algorithms::new(&gpu).sum(&gpu.upload(&values)?)?, found);
    }
    let doubles = Vec::from_iter(values.into_iter().map(f64::from));
    assert!((ALGORITHMS.sum(&GPU.upload(&doubles)?)? / exact - 1.0).abs() < 1e-12);
    Ok(())
}

#[test]
fn a_sum_keeps_nan_and_negative_zero() -> Result<()> {
    let sum = |values: &[f32]| ALGORITHMS.sum(&GPU.upload(values)?);
    assert_eq!(
        bits(&[sum(&[-0.0; 5000])?, sum(&[-0.0, 0.0])?, sum(&[])?]),
        bits(&[-0.0, 0.0, 0.0])
    );
    assert!(sum(&[1.0, f32::NAN, 2.0])?.is_nan());
    Ok(())
}

/// `order` is total on the numbers that are not NaN.
fn check_extremes<T: Number + Debug>(
    values: &[T],
    order: impl Fn(&T, &T) -> Ordering,
) -> Result<()> {
    let Some(guard) = values.first() else {
        let empty = GPU.upload(values)?;
        assert_eq!(
            (ALGORITHMS.min(&empty)?, ALGORITHMS.arg_max(&empty)?),
            (None, None)
        );
        return Ok(());
    };
    let mut input = Guarded::new(values, *guard)?;
    let input = input.part();
    let numbers = || {
        values
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, x)| x.partial_cmp(x).is_some())
    };
    let least = numbers().min_by(|a, b| order(&a.1, &b.1));
    let greatest = numbers().min_by(|a, b| order(&b.1, &a.1));
    let found = (
        ALGORITHMS.arg_min(&input)?,
        ALGORITHMS.arg_max(&input)?,
        ALGORITHMS.min(&input)?,
        ALGORITHMS.max(&input)?,
    );
    let expected = (least, greatest, least.map(|x| x.1), greatest.map(|x| x.1));
    // The text tells the two zeros apart.
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    Ok(())
}

#[test]
fn extremes_are_the_first_of_their_value() -> Result<()> {
    for len in reduce_lengths::<u32>() {
        check_extremes(&random(len, |rng| rng.i32(-500..500)), i32::cmp)?;
    }
    for len in reduce_lengths::<u64>() {
        check_extremes(&random(len, |rng| rng.u64(..) >> 54 << 54), u64::cmp)?;
    }
    check_extremes(&random(5001, |rng| rng.u32(..)), u32::cmp)?;
    check_extremes(&random(5001, |rng| rng.i64(..)), i64::cmp)?;
    check_extremes(&[0_u32; 5001], u32::cmp)?;
    check_extremes(&[i64::MAX; 5001], i64::cmp)
}

#[test]
fn extremes_skip_nan_and_tell_zeros_apart() -> Result<()> {
    for len in [7, 40, 9001] {
        let values = random(len, awkward_float);
        check_extremes(&values, f32::total_cmp)?;
        check_extremes(
            &Vec::from_iter(values.into_iter().map(f64::from)),
            f64::total_cmp,
        )?;
    }
    check_extremes(&[f32::NAN, 0.0, -0.0, 0.0, -f32::NAN], f32::total_cmp)?;
    check_extremes(&[f32::NAN, f32::NEG_INFINITY, -f32::NAN], f32::total_cmp)?;
    let only_nan = GPU.filled(100, f32::NAN)?;
    assert!(ALGORITHMS.max(&only_nan)?.is_some_and(f32::is_nan));
    assert!(
        ALGORITHMS
            .arg_min(&only_nan)?
            .is_some_and(|(index, x)| index == 0 && x.is_nan())
    );
    Ok(())
}

#[test]
fn queued_extremes_need_an_element_and_one_result() -> Result<()> {
    let (input, mut value, mut index) = (
        GPU.upload(&[4, -2, 9, 1])?,
        GPU.zeroed::<i32>(2)?,
        GPU.zeroed(2)?,
    );
    ALGORITHMS.min_into(&input, &mut *value.slice_mut(..1)?)?;
    ALGORITHMS.max_into(&input, &mut *value.slice_mut(1..)?)?;
    ALGORITHMS.arg_min_into(&input, &mut index.slice_mut(..1)?)?;
    ALGORITHMS.arg_max_into(&input, &mut index.slice_mut(1..)?)?;
    assert_eq!(
        (value.download()?, index.download()?),
        (vec![-2, 9], vec![1, 2])
    );
    assert_refused(
        ALGORITHMS.max_into(&input, &mut value),
        "`result` has 2 elements",
    );
    assert_refused(
        ALGORITHMS.max_into(&*input.slice(..0)?, &mut *value.slice_mut(..1)?),
        "is empty",
    );
    Ok(())
}
