//! Warp and block collectives, in blocks of every kind of shape.

use warpsmith_algorithm_test_kernels::Affine;
use warpsmith_algorithm_test_kernels::collectives::*;
use warpsmith_host::emulator::Options;
use warpsmith_host::{Shape, args};

use crate::custom::maps;
use crate::*;

const BLOCKS: [(u32, u32, u32); 10] = [
    (1, 1, 1),
    (5, 1, 1),
    (32, 1, 1),
    (33, 1, 1),
    (7, 3, 3),
    (16, 8, 1),
    (200, 1, 1),
    (288, 1, 1),
    (1023, 1, 1),
    (32, 8, 4),
];

fn shapes() -> impl Iterator<Item = (Shape, usize)> {
    BLOCKS
        .into_iter()
        .map(|(x, y, z)| (Shape::new(1, (x, y, z)), (x * y * z) as usize))
}

/// What each group of `width` lanes has, or the block if that is zero.
fn groups<T>(values: &[T], width: usize) -> Vec<&[T]> {
    match width {
        0 => vec![values],
        _ => values
            .chunks(32)
            .flat_map(|warp| warp.chunks(width))
            .collect(),
    }
}

#[test]
fn values_are_combined_in_the_order_of_their_threads() -> Result<()> {
    let initial = maps(1)[0];
    for (shape, threads) in shapes() {
        let values = maps(threads);
        for width in [0, 32, 8, 5] {
            let mut output = GPU.zeroed(threads)?;
            // SAFETY: there is one block.
            unsafe { MODULE.combine(shape, &GPU.upload(&values)?, initial, width, &mut output) }?;
            let expected = groups(&values, width).into_iter().flat_map(|group| {
                let all = group.iter().copied().fold(Affine::IDENTITY, Affine::then);
                group.iter().scan(Affine::IDENTITY, move |sum, value| {
                    let before = std::mem::replace(sum, sum.then(*value));
                    Some([
                        all,
                        *sum,
                        initial.then(before),
                        initial.then(all),
                        group[group.len() / 2],
                    ])
                })
            });
            assert_same(output.download()?, expected);
        }
    }
    Ok(())
}

#[test]
fn votes_are_numbered_by_rank() -> Result<()> {
    for ((shape, threads), width) in shapes().zip([32, 3, 32, 32, 16, 7].into_iter().cycle()) {
        let values = random(threads, |rng| rng.u32(..) & !0b1100);
        let mut output = GPU.zeroed(threads)?;
        // SAFETY: there is one block.
        unsafe { MODULE.vote(shape, &GPU.upload(&values)?, width, &mut output) }?;
        let expected = groups(&values, width).into_iter().flat_map(|group| {
            let lanes = move |test: &dyn Fn(u32) -> bool| {
                group
                    .iter()
                    .rev()
                    .fold(0, |mask, x| mask << 1 | u32::from(test(*x)))
            };
            group
                .iter()
                .map(move |own| [lanes(&|x| x % 2 == 1), lanes(&|x| x % 32 == own % 32)])
        });
        assert_same(output.download()?, expected);
    }
    Ok(())
}

fn check_transfers<const N: usize>() -> Result<()> {
    let kernel = MODULE.kernel(&format!("transfer_{N}"))?;
    for (shape, threads) in shapes().filter(|(_, threads)| *threads <= 200) {
        let whole = threads * N;
        for len in [0, 1, whole / 2, whole - 1, whole, whole + 5] {
            let values = random(len, |rng| rng.u32(8..));
            let (mut input, mut held) = (
                Guarded::new(&values, 0)?,
                GPU.zeroed::<[[u32; N]; 2]>(threads)?,
            );
            let (mut blocked, mut striped) =
                (Guarded::room(len, 0_u32)?, Guarded::room(len, 0_u32)?);
            let (from, mut to) = (input.part(), [blocked.part(), striped.part()]);
            let [first, second] = &mut to;
            // SAFETY: there is one block.
            unsafe { kernel.launch(shape, args![&from, &mut held, first, second]) }?;
            drop(to);
            let stored = || (0..len).map(|i| if i < whole { values[i] } else { 0 });
            assert_same(blocked.download(), stored());
            assert_same(striped.download(), stored());
            let at = |index: usize| values.get(index).copied().unwrap_or(7);
            let items = |t| {
                [
                    std::array::from_fn(|i| at(t * N + i)),
                    std::array::from_fn(|i| at(i * threads + t)),
                ]
            };
            assert_same(held.download()?, (0..threads).map(items));
        }
    }
    Ok(())
}

#[test]
fn loads_and_stores_stop_at_the_end() -> Result<()> {
    check_transfers::<3>()?;
    check_transfers::<8>()
}

#[test]
fn a_block_sort_is_stable() -> Result<()> {
    for (shape, threads) in shapes() {
        for len in [5 * threads, 3 * threads + 1] {
            let keys = random(len, |rng| rng.u16(..len as u16 / 2 + 1));
            let mut pairs: Vec<[u16; 2]> = keys.into_iter().zip(0..).map(Into::into).collect();
            let (input, mut output) = (GPU.upload(&pairs)?, Guarded::room(len, [9, 9])?);
            // SAFETY: there is one block.
            unsafe { MODULE.sort_block(shape, &input, &mut output.part()) }?;
            pairs.sort_by_key(|pair| pair[0]);
            assert_same(output.download(), pairs);
        }
    }
    Ok(())
}

#[test]
fn threads_that_returned_make_a_collective_panic() -> Result<()> {
    for (active, reason) in [(40, "a lane returned"), (32, "a thread returned")] {
        // A panic leaves its device unusable.
        let gpu = Gpu::emulator(Options::default())?;
        gpu.load(PTX)?.return_early(Shape::new(1, 64), active)?;
        assert_refused(gpu.synchronize(), reason);
    }
    Ok(())
}
