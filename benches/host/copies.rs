//! The rate of copies between pinned and device memory.

use anyhow::{Result, ensure};
use warpsmith_host::Gpu;
use warpsmith_host::cust::sys::{self, CUresult};

use crate::medians;

pub fn run(gpu: &Gpu) -> Result<()> {
    let (sizes, rounds) = match gpu.is_emulated() {
        true => (&[1usize][..], 1),
        false => (&[1, 16, 256][..], 101),
    };
    println!("\n| Pinned copy | Driver, GB/s | Ours, GB/s | Ratio |\n|---|---|---|---|");
    for mebibytes in sizes {
        let mut values = vec![0u8; mebibytes << 20];
        fastrand::Rng::with_seed(1).fill(&mut values);
        // Both contenders use the same memory, since its place in the machine sets the rate.
        let (mut host, mut device) = (gpu.pinned(&values)?, gpu.zeroed::<u8>(values.len())?);
        let (at_host, at_device) = (host.write()?.as_mut_ptr().cast(), device.address());
        let (stream, bytes) = (gpu.stream(), values.len());
        for (way, up) in [("to the device", true), ("to the host", false)] {
            let copy = |which: usize| {
                let raw = stream.as_cust().as_inner();
                // SAFETY: both sides have this many bytes, and nothing uses them until the wait.
                let outcome = unsafe {
                    match (which, up) {
                        (0, true) => sys::cuMemcpyHtoDAsync_v2(at_device, at_host, bytes, raw),
                        (0, false) => sys::cuMemcpyDtoHAsync_v2(at_host, at_device, bytes, raw),
                        (_, true) => stream
                            .copy(&host, &mut device)
                            .map(|()| CUresult::CUDA_SUCCESS)?,
                        (_, false) => stream
                            .copy(&device, &mut host)
                            .map(|()| CUresult::CUDA_SUCCESS)?,
                    }
                };
                ensure!(
                    outcome == CUresult::CUDA_SUCCESS,
                    "the driver's copy gave {outcome:?}"
                );
                Ok(stream.as_cust().synchronize()?)
            };
            let [driver, ours] =
                medians(rounds, copy, || Ok(()))?.map(|time| bytes as f64 / time / 1e9);
            println!(
                "| {mebibytes} MiB {way} | {driver:.1} | {ours:.1} | {:.3} |",
                ours / driver
            );
        }
        ensure!(
            *host.read()? == values && device.download()? == values,
            "a copy changed the data"
        );
    }
    Ok(())
}
