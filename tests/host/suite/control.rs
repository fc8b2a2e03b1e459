//! Attributes, occupancy, shared memory, and cooperative launches.

use warpsmith_host::{CachePreference, Result, Shape};

use crate::kernels::*;
use crate::{assert_says, open, words};

#[test]
fn attributes_describe_the_compiled_kernel() -> Result<()> {
    let (gpu, kernels) = open()?;
    let kernel = kernels.kernel("bounded")?;
    let found = kernel.attributes()?;
    assert_eq!((found.shared_bytes, found.max_threads), (384, 96));
    assert_eq!(
        (found.ptx_version, found.binary_version),
        ((7, 5), gpu.compute_capability())
    );
    assert!((800..900).contains(&found.local_bytes), "{found:?}");
    assert!((1..=255).contains(&found.registers), "{found:?}");
    let constants = kernels.kernel("weigh")?.attributes()?.constant_bytes;
    assert_eq!(constants as usize, size_of::<[Body; 2]>());

    for percent in [Some(50), Some(0), None] {
        kernel.set_carveout(percent)?;
        assert_eq!(kernel.attributes()?.carveout, percent);
    }
    assert_says(kernel.set_carveout(Some(101)), &["100", "101"]);
    let mut out = gpu.zeroed(1)?;
    for (threads, preference) in [(7, CachePreference::L1), (8, CachePreference::Shared)] {
        kernel.prefer_cache(preference)?;
        unsafe { kernels.bounded(Shape::new(1, threads), 0, &mut out)? };
        assert_eq!(out.download()?, [threads]);
    }
    Ok(())
}

#[test]
fn occupancy_falls_as_shared_memory_grows() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (kernel, device) = (kernels.kernel("weigh")?, gpu.device());
    let full = kernel.occupancy(256, 0)?;
    assert_eq!(full.fraction, 1.0);
    assert_eq!(
        full.blocks,
        full.blocks_per_multiprocessor * device.multiprocessors()
    );
    let most = device.shared_memory_per_block();
    assert_eq!(kernel.occupancy(256, most)?.blocks_per_multiprocessor, 1);
    // With room for one block only, the largest is best.
    assert_eq!(
        (kernel.best_block(most)?, kernel.best_block(0)?),
        (1024, 256)
    );
    assert_says(
        kernel.occupancy(256, most + 1),
        &["shared memory", "allows"],
    );
    assert_says(kernel.occupancy((64, 32), 0), &["2048 threads", "1024"]);
    Ok(())
}

#[test]
fn dynamic_shared_memory_passes_48_kib_unasked() -> Result<()> {
    let (gpu, kernels) = open()?;
    let most = gpu.device().shared_memory_per_block();
    for bytes in [48 * 1024 + 4, most] {
        let values = words(5, bytes as usize / 4);
        let (input, mut out) = (gpu.upload(&values)?, gpu.zeroed(values.len())?);
        unsafe { kernels.reverse(Shape::new(1, 512).shared_bytes(bytes), &input, &mut out)? };
        assert!(out.download()?.iter().eq(values.iter().rev()));
    }
    Ok(())
}

#[test]
fn a_cooperative_grid_meets_at_its_barrier() -> Result<()> {
    let (gpu, kernels) = open()?;
    let most = kernels.kernel("rotate")?.occupancy(64, 0)?.blocks;
    let blocks = if gpu.is_emulated() { 9 } else { most };
    let mut values = words(6, blocks as usize * 64);
    let mut buffer = gpu.upload(&values)?;
    unsafe { kernels.rotate(Shape::new(blocks, 64).cooperative(), 5, &mut buffer)? };
    values.rotate_left(5 * 64);
    assert!(
        buffer
            .download()?
            .into_iter()
            .eq(values.iter().map(|word| word + 5))
    );

    let result = unsafe { kernels.rotate(Shape::new(most + 1, 64).cooperative(), 1, &mut buffer) };
    assert_says(
        result,
        &[&format!("{} blocks", most + 1), &format!("runs {most}")],
    );
    Ok(())
}
