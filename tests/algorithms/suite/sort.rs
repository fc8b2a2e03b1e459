//! The radix sort.

use std::cmp::Ordering;

use warpsmith::Number;
use warpsmith_kernels::tuning;

use crate::*;

/// Sorts `keys` with their indices as `V`s, in one direction for an even length and the other for
/// an odd one. `order` is total.
fn check_pairs<K: Number + Debug, V: SharedType + From<u32> + PartialEq + Debug>(
    keys: &[K],
    guard: K,
    order: fn(&K, &K) -> Ordering,
) -> Result<()> {
    let mut indices = Vec::from_iter(0..keys.len() as u32);
    let as_values = |indices: &[u32]| Vec::from_iter(indices.iter().map(|i| V::from(*i)));
    let (mut sorted, mut values) = (
        Guarded::new(keys, guard)?,
        Guarded::new(&as_values(&indices), V::from(7))?,
    );
    if keys.len().is_multiple_of(2) {
        ALGORITHMS.sort_pairs(&mut sorted.part(), &mut values.part())?;
        indices.sort_by(|a, b| order(&keys[*a as usize], &keys[*b as usize]));
    } else {
        ALGORITHMS.sort_pairs_descending(&mut sorted.part(), &mut values.part())?;
        indices.sort_by(|a, b| order(&keys[*b as usize], &keys[*a as usize]));
    }
    assert_same(values.download(), as_values(&indices));
    assert!(
        sorted
            .download()
            .iter()
            .zip(indices)
            .all(|(key, i)| order(key, &keys[i as usize]).is_eq())
    );
    Ok(())
}

/// As [`check_pairs`], without values.
fn check_keys<K: Number + Debug>(
    mut keys: Vec<K>,
    guard: K,
    order: fn(&K, &K) -> Ordering,
) -> Result<()> {
    let mut sorted = Guarded::new(&keys, guard)?;
    keys.sort_by(order);
    if keys.len().is_multiple_of(2) {
        ALGORITHMS.sort(&mut sorted.part())?;
    } else {
        ALGORITHMS.sort_descending(&mut sorted.part())?;
        keys.reverse();
    }
    assert_same(
        sorted
            .download()
            .iter()
            .zip(&keys)
            .map(|(a, b)| order(a, b)),
        keys.iter().map(|_| Ordering::Equal),
    );
    Ok(())
}

fn around_tile(key: usize, value: usize) -> [usize; 3] {
    let tile = tuning::sort(key, value).elements();
    [tile - 1, tile, tile + 1]
}

/// Each byte has one of four values, so that keys repeat and every pass has work.
fn repetitive(rng: &mut Rng) -> u64 {
    rng.u64(..) & 0x8181_8181_8181_8181
}

#[test]
fn keys_are_sorted() -> Result<()> {
    for len in lengths(tuning::sort(4, 0).elements()).chain([long(80_000)]) {
        check_keys(random(len, |rng| rng.u32(..)), 1, u32::cmp)?;
    }
    for len in around_tile(8, 0) {
        check_keys(random(len, |rng| rng.i64(..)), 1, i64::cmp)?;
    }
    Ok(())
}

#[test]
fn pairs_with_narrow_keys_are_stable() -> Result<()> {
    for len in around_tile(4, 4).into_iter().chain([0, 1, 2, long(40_000)]) {
        check_pairs::<_, u32>(&random(len, |rng| repetitive(rng) as i32), 1, i32::cmp)?;
    }
    for len in around_tile(4, 8) {
        check_pairs::<_, f64>(&random(len, |rng| repetitive(rng) as u32), 1, u32::cmp)?;
    }
    Ok(())
}

#[test]
fn pairs_with_wide_keys_are_stable() -> Result<()> {
    for len in around_tile(8, 4) {
        check_pairs::<_, u32>(&random(len, repetitive), 1, u64::cmp)?;
        check_pairs::<_, u64>(&random(len, |rng| repetitive(rng) as i64), 1, i64::cmp)?;
    }
    Ok(())
}

#[test]
fn floats_are_in_their_total_order() -> Result<()> {
    for len in [13_000, 13_001] {
        let keys = random(len, awkward_float);
        check_pairs::<_, u32>(&keys, 7.0, f32::total_cmp)?;
        check_keys(
            Vec::from_iter(keys.into_iter().map(f64::from)),
            7.0,
            f64::total_cmp,
        )?;
    }
    Ok(())
}

#[test]
fn passes_over_one_digit_change_nothing() -> Result<()> {
    for len in [13_000, 13_001] {
        for mask in [0, 0xff, 0x00ff_ff00, 0x7f00_0000] {
            let keys = random(len, |rng| f32::from_bits(rng.u32(..) & mask | 0x8000_0000));
            check_pairs::<_, u32>(&keys, 7.0, f32::total_cmp)?;
        }
        check_keys(vec![u64::MAX; len], 1, u64::cmp)?;
    }
    Ok(())
}

#[test]
fn each_key_needs_a_value() -> Result<()> {
    let outcome = ALGORITHMS.sort_pairs(&mut GPU.zeroed::<u32>(3)?, &mut GPU.zeroed::<u32>(2)?);
    assert_refused(outcome, "`values` has 2 elements, and needs 3");
    Ok(())
}
