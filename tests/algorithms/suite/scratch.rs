//! Scratch memory, streams and graphs.

use crate::*;

#[test]
fn scratch_memory_is_reused_until_it_is_released() -> Result<()> {
    let algorithms = ALGORITHMS.on(&GPU.new_stream()?);
    let mut keys = GPU.upload(&random(5000, |rng| rng.u32(..)))?;
    assert_eq!(algorithms.scratch_bytes(), 0);
    algorithms.sort(&mut keys)?;
    let bytes = algorithms.scratch_bytes();
    assert!(bytes >= 4 * keys.len());
    algorithms.sort_descending(&mut keys)?;
    algorithms.inclusive_sum_in_place(&mut *keys.slice_mut(..1)?)?;
    assert_eq!(algorithms.scratch_bytes(), bytes);
    algorithms.release_scratch();
    assert_eq!(algorithms.scratch_bytes(), 0);
    assert!(keys.download()?.is_sorted_by(|a, b| a >= b));
    Ok(())
}

#[test]
fn work_on_two_streams_keeps_its_order() -> Result<()> {
    let (first, second) = (
        ALGORITHMS.on(&GPU.new_stream()?),
        ALGORITHMS.on(&GPU.new_stream()?),
    );
    let mut numbers = GPU.filled(20_000, 1_u64)?;
    first.inclusive_sum_in_place(&mut numbers)?;
    assert_eq!(second.sum(&numbers)?, 20_000 * 20_001 / 2);
    Ok(())
}

#[test]
fn a_graph_replays_algorithms() -> Result<()> {
    let gpu = Gpu::best()?;
    let algorithms = Algorithms::new(&gpu);
    let (mut numbers, mut sum) = (gpu.zeroed::<u32>(9000)?, gpu.zeroed(1)?);
    let mut work = || {
        algorithms.inclusive_sum_in_place(&mut numbers)?;
        algorithms.sum_into(&numbers, &mut sum)
    };
    // The first call compiles and allocates, which a capture cannot.
    work()?;
    let graph = gpu.capture(|_| work())?;
    for value in 1..3 {
        numbers.fill(value)?;
        graph.replay()?;
        assert_eq!(sum.download()?, [value * 9000 * 9001 / 2]);
    }
    Ok(())
}
