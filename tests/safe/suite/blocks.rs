//! Shared memory, atomics and random numbers.

use std::array::from_fn;

use cuda_std::random::Philox;
use fastrand::Rng;
use warpsmith_host::{Result, Shape};
use warpsmith_safe_tests::kernels::blocks::*;

use crate::{any_shape, open};

#[test]
fn phases_hold_under_any_shape() -> Result<()> {
    let (gpu, k) = open()?;
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let (height, turns) = (rng.usize(1..9), rng.usize(..4));
        let rows: Vec<[u32; WIDTH]> = (0..height).map(|_| from_fn(|_| rng.u32(..))).collect();
        // Three bytes too few for one more element.
        let shape = any_shape(&mut rng).shared_bytes(4 * WIDTH as u32 + 5);
        let mut out = gpu.filled_image(WIDTH, height, 0)?;
        k.shuffle_rows(shape, &gpu.upload(&rows)?, turns as u32, &mut out)?;
        let source = |i: usize| WIDTH - 1 - (i % 5 * 7 + i / 5);
        let moved =
            |row: &[u32; WIDTH]| from_fn::<_, WIDTH, _>(|i| row[source((i + turns) % WIDTH)]);
        let expected: Vec<u32> = rows.iter().flat_map(moved).collect();
        assert_eq!(out.download()?, expected, "{shape:?}");
    }
    Ok(())
}

#[test]
fn atomics_of_every_scope_lose_nothing() -> Result<()> {
    let (gpu, k) = open()?;
    let mut rng = Rng::with_seed(3);
    macro_rules! check {
        ($($kernel:ident: $ty:ident from $least:literal, starting $start:expr;)*) => {$(
            // Whole numbers, so that float sums are exact in any order.
            let numbers: Vec<i64> = (0..333).map(|_| rng.i64($least..1000)).collect();
            let values: Vec<$ty> = numbers.iter().map(|&number| number as $ty).collect();
            let (sum, start): (i64, [$ty; 4]) = (numbers.iter().sum(), $start);
            let ends = [numbers.iter().min(), numbers.iter().max()].map(|end| *end.unwrap());
            let expected = [sum, ends[0], ends[1], -sum].map(|number| number as $ty);
            let (mut direct, mut by_block) = (gpu.upload(&start)?, gpu.upload(&start)?);
            let (shape, values) = (any_shape(&mut rng), gpu.upload(&values)?);
            k.$kernel(shape, &values, start, &mut direct, &mut by_block)?;
            assert_eq!([direct.download()?, by_block.download()?], [expected; 2]);
        )*};
    }
    check! {
        totals_f32: f32 from -1000, starting [0.0, f32::NAN, f32::NAN, 0.0];
        totals_f64: f64 from -1000, starting [0.0, f64::INFINITY, -f64::INFINITY, 0.0];
        totals_i32: i32 from -1000, starting [0, i32::MAX, i32::MIN, 0];
        totals_u64: u64 from 0, starting [0, u64::MAX, 0, 0];
    }
    Ok(())
}

#[test]
fn bits_claims_and_swaps() -> Result<()> {
    let (gpu, k) = open()?;
    let (mut words, mut seen) = (gpu.upload(&[1, u32::MAX, 0, 0, 0])?, gpu.zeroed(20)?);
    k.bits(Shape::new(4, 5), &mut words, &mut seen)?;
    let (words, seen) = (words.download()?, seen.download()?);
    assert_eq!(words[..4], [0xf_ffff, !0xf_ffff, 1 << 20 | 1, 7]);
    assert_eq!(seen.iter().map(|[claimed, _]| claimed).sum::<u32>(), 1);
    let mut swapped: Vec<u32> = seen.iter().map(|seen| seen[1]).chain([words[4]]).collect();
    swapped.sort();
    assert!(swapped.into_iter().eq(0..=20));
    Ok(())
}

#[test]
fn random_numbers_are_the_hosts() -> Result<()> {
    let (gpu, k) = open()?;
    let mut out = gpu.zeroed(300)?;
    k.random(Shape::new(3, 17), 5 << 32 | 4, &mut out)?;
    let expected = (0..300).map(|stream| {
        let [.., low, high] = Philox::block([1, 0, stream, 0], [4, 5]).map(u64::from);
        high << 32 | low
    });
    assert_eq!(out.download()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_safe_kernel_can_use_collectives() -> Result<()> {
    let (gpu, k) = open()?;
    let (values, mut sums) = (Vec::from_iter(0..200u32), gpu.zeroed(200)?);
    k.running_sums(Shape::from(200).block(45), &gpu.upload(&values)?, &mut sums)?;
    let expected = (0..200).map(|i| (i - i % 45..=i).sum());
    assert_eq!(sums.download()?, expected.collect::<Vec<u32>>());
    Ok(())
}
