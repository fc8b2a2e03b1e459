//! Running sums.

use warpsmith::Number;
use warpsmith::emulator::Options;
use warpsmith_kernels::tuning;

use crate::*;

fn check_sums<T: Number + Debug + Default>(
    values: &[T],
    guard: T,
    add: impl Fn(T, T) -> T,
) -> Result<()> {
    let mut sums = vec![T::default()];
    for (i, value) in values.iter().enumerate() {
        sums.push(add(sums[i], *value));
    }
    let (inclusive, exclusive) = (&sums[1..], &sums[..values.len()]);
    let (mut input, mut output) = (
        Guarded::new(values, guard)?,
        Guarded::room(values.len(), guard)?,
    );
    ALGORITHMS.inclusive_sum(&input.part(), &mut output.part())?;
    assert_same(&output.download(), inclusive);
    ALGORITHMS.exclusive_sum_in_place(&mut input.part())?;
    assert_same(&input.download(), exclusive);
    Ok(())
}

#[test]
fn integer_sums_wrap() -> Result<()> {
    for len in lengths(tuning::scan(4).elements()).chain([long(500_009)]) {
        check_sums(&random(len, |rng| rng.i32(..)), 1, i32::wrapping_add)?;
    }
    for len in lengths(tuning::scan(8).elements()).chain([long(130_003)]) {
        check_sums(&random(len, |rng| rng.u64(..)), 1, u64::wrapping_add)?;
    }
    Ok(())
}

#[test]
fn small_whole_floats_add_exactly() -> Result<()> {
    check_sums(&random(20_011, |rng| f32::from(rng.i8(..))), 0.5, |a, b| {
        a + b
    })?;
    check_sums(
        &random(20_011, |rng| f64::from(rng.i32(..))),
        0.5,
        |a, b| a + b,
    )
}

#[test]
fn float_sums_are_close_and_repeat_on_any_device() -> Result<()> {
    let values = random(300_007, |rng| rng.f32());
    let scan = |gpu: &Gpu| {
        let mut numbers = gpu.upload(&values)?;
        Algorithms::new(gpu).inclusive_sum_in_place(&mut numbers)?;
        numbers.download()
    };
    let (found, mut exact) = (scan(&GPU)?, 0.0);
    for (value, found) in values.iter().zip(&found) {
        exact += f64::from(*value);
        assert!(
            (f64::from(*found) - exact).abs() <= 1e-6 * exact,
            "{found} and {exact}"
        );
    }
    for seed in 1..3 {
        assert_same(
            bits(&scan(&Gpu::emulator(Options::default().seed(seed))?)?),
            bits(&found),
        );
    }
    Ok(())
}

#[test]
fn nan_spreads_forwards_and_negative_zero_stays() -> Result<()> {
    let mut values = vec![-0.0_f32; 20_000];
    values[15_000] = f32::NAN;
    let (input, mut output) = (GPU.upload(&values)?, GPU.zeroed(values.len())?);
    ALGORITHMS.inclusive_sum(&input, &mut output)?;
    let found = output.download()?;
    assert_same(bits(&found[..15_000]), bits(&values[..15_000]));
    assert!(found[15_000..].iter().all(|x| x.is_nan()));
    ALGORITHMS.exclusive_sum(&input, &mut output)?;
    let found = output.download()?;
    assert_same(bits(&found[..=15_000]), [0; 15_001]);
    assert!(found[15_001..].iter().all(|x| x.is_nan()));
    Ok(())
}

#[test]
fn lengths_must_match() -> Result<()> {
    let outcome = ALGORITHMS.inclusive_sum(&GPU.zeroed::<u32>(3)?, &mut GPU.zeroed(4)?);
    assert_refused(outcome, "`output` has 4 elements, and needs 3");
    Ok(())
}
