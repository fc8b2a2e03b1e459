//! Transposition, softmax and layer norm.

use crate::*;

fn check_transpose<T: SharedType + PartialEq + Debug>(
    draw: fn(&mut Rng) -> T,
    guard: T,
) -> Result<()> {
    for (rows, columns) in [
        (0, 0),
        (0, 5),
        (1, 1),
        (1, 200),
        (200, 1),
        (64, 64),
        (63, 65),
        (130, 67),
    ] {
        let (values, mut output) = (
            random(rows * columns, draw),
            Guarded::room(rows * columns, guard)?,
        );
        ALGORITHMS.transpose(
            &Guarded::new(&values, guard)?.part(),
            columns,
            &mut output.part(),
        )?;
        assert_same(
            output.download(),
            (0..values.len()).map(|i| values[i % rows * columns + i / rows]),
        );
    }
    Ok(())
}

#[test]
fn matrices_of_every_element_size_are_transposed() -> Result<()> {
    check_transpose(|rng| rng.u8(1..), 0)?;
    check_transpose(|rng| rng.i16(1..), 0)?;
    check_transpose(Rng::f32, -1.0)?;
    check_transpose(|rng| [rng.u32(..), rng.u32(..)], [0, 0])
}

/// Rows, columns and the offset in the buffer: around the limits of each kernel, aligned and not.
fn shapes() -> impl Iterator<Item = (usize, usize, usize)> {
    let columns = [
        1, 3, 16, 20, 100, 511, 512, 516, 1025, 4096, 32_767, 32_768, 32_772, 40_961,
    ];
    let aligned = columns
        .into_iter()
        .map(|columns| (2 + 300 / columns, columns, 4));
    aligned.chain([
        (0, 8, 4),
        (3, 64, 1),
        (3, 2048, 3),
        (long(17), 32_772, 4),
        (1, 2_100_001, 4),
    ])
}

#[track_caller]
fn assert_close(found: &[f32], expected: impl Iterator<Item = f64>, columns: usize, floor: f64) {
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (f64::from(*found) - expected).abs() <= 1e-5 * expected.abs() + floor;
        assert!(
            is_close || found.is_nan() && expected.is_nan(),
            "{found} is not {expected}, at {i} in rows of {columns}"
        );
    }
}

fn softmax(row: &[f32]) -> impl Iterator<Item = f64> {
    let greatest = f64::from(row.iter().copied().fold(f32::NEG_INFINITY, f32::max));
    let powers = row.iter().map(move |x| (f64::from(*x) - greatest).exp());
    let sum: f64 = powers.clone().sum();
    powers.map(move |power| power / sum)
}

fn check_softmax(values: &[f32], columns: usize, offset: usize) -> Result<()> {
    let mut output = Guarded::at(offset, &vec![9.0; values.len()], 9.0)?;
    ALGORITHMS.softmax(
        &Guarded::at(offset, values, 1e9)?.part(),
        columns,
        &mut output.part(),
    )?;
    assert_close(
        &output.download(),
        values.chunks(columns).flat_map(softmax),
        columns,
        1e-37,
    );
    Ok(())
}

#[test]
fn softmax_does_not_overflow() -> Result<()> {
    for (rows, columns, offset) in shapes() {
        check_softmax(
            &random(rows * columns, |rng| 500.0 + 20.0 * rng.f32()),
            columns,
            offset,
        )?;
    }
    Ok(())
}

#[test]
fn softmax_keeps_nan_and_infinities_to_their_rows() -> Result<()> {
    for columns in [6, 700, 32_772] {
        let mut values = random(5 * columns, |rng| -900.0 - rng.f32());
        values[1..columns / 2].fill(f32::NEG_INFINITY);
        values[columns + 3] = f32::NAN;
        values[2 * columns + 5] = f32::INFINITY;
        values[3 * columns..4 * columns].fill(f32::NEG_INFINITY);
        values[4 * columns] = -0.0;
        check_softmax(&values, columns, 0)?;
    }
    Ok(())
}

fn normalized(row: &[f32], epsilon: f64) -> impl Iterator<Item = f64> {
    let (count, row) = (row.len() as f64, row.iter().copied().map(f64::from));
    let mean = row.clone().sum::<f64>() / count;
    let variance = row.clone().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
    row.map(move |x| (x - mean) / (variance + epsilon).sqrt())
}

#[test]
fn layer_norm_survives_a_large_mean() -> Result<()> {
    for (rows, columns, offset) in shapes() {
        let mut values = random(rows * columns, |rng| 1000.0 + 8.0 * rng.f32());
        if let Some(last) = values.last_mut() {
            *last = f32::NAN;
        }
        let (scale, shift) = (
            random(columns, |rng| 0.5 + rng.f32()),
            random(columns + 1, Rng::f32),
        );
        let mut output = Guarded::at(offset, &vec![9.0; values.len()], 9.0)?;
        let (scales, shifts) = (GPU.upload(&scale)?, GPU.upload(&shift[1..])?);
        ALGORITHMS.layer_norm(
            &Guarded::at(offset, &values, 1e9)?.part(),
            &scales,
            &shifts,
            0.25,
            &mut output.part(),
        )?;
        let expected = values.chunks(columns).flat_map(|row| {
            normalized(row, 0.25)
                .zip(scale.iter().zip(&shift[1..]))
                .map(|(x, (a, b))| x * f64::from(*a) + f64::from(*b))
        });
        assert_close(&output.download(), expected, columns, 5e-6);
    }
    Ok(())
}

#[test]
fn layer_norm_tells_a_spread_from_rounding() -> Result<()> {
    for columns in [7, 100, 777, 20_000, 32_772, 32_773] {
        let equal = [1000.1, -7.654_321e8, 3e37].map(|x| vec![x; columns]);
        let close = random(columns, |rng| 1e7 + f32::from(rng.u8(..4)));
        let mut with_outlier = random(columns, Rng::f32);
        with_outlier[0] = 1e6;
        let overflowing = Vec::from_iter((0..columns).map(|i| i as f32 * 1e25));
        let values = [equal.concat(), close, with_outlier, overflowing].concat();
        let (input, mut output) = (GPU.upload(&values)?, GPU.zeroed(values.len())?);
        let (ones, zeros) = (GPU.filled(columns, 1.0)?, GPU.zeroed(columns)?);
        ALGORITHMS.layer_norm(&input, &ones, &zeros, 1e-5, &mut output)?;
        let rows = values.chunks(columns).take(5);
        let expected = rows.flat_map(|row| normalized(row, 1e-5));
        let expected = expected.chain(std::iter::repeat(f64::NAN));
        assert_close(&output.download()?, expected, columns, 1e-6);
    }
    Ok(())
}

#[test]
fn a_matrix_is_whole_rows() -> Result<()> {
    let (input, mut output) = (GPU.zeroed::<f32>(10)?, GPU.zeroed(10)?);
    assert_refused(
        ALGORITHMS.softmax(&input, 3, &mut output),
        "not whole rows of 3",
    );
    assert_refused(
        ALGORITHMS.transpose(&input, 0, &mut output),
        "not whole rows of 0",
    );
    assert_refused(
        ALGORITHMS.transpose(&input, 5, &mut GPU.zeroed(9)?),
        "`output` has 9",
    );
    assert_refused(
        ALGORITHMS.layer_norm(&input, &GPU.zeroed(5)?, &GPU.zeroed(2)?, 0.0, &mut output),
        "`shift` has 2",
    );
    Ok(())
}
