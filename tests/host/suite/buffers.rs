//! Buffers, their parts, and fills.

use std::fmt::Debug;

use warpsmith_host::emulator::Options;
use warpsmith_host::types::glam::{Mat4, Vec3};
use warpsmith_host::{Code, Element, Error, Gpu, Result, Shape};
use warpsmith_host_tests::PTX;

use crate::kernels::*;
use crate::typed::body;
use crate::{assert_says, open, words};

fn fills<T: Element + PartialEq + Debug>(gpu: &Gpu, old: T, new: T) -> Result<()> {
    for len in [0, 1, 2, 7, 1025] {
        let mut buffer = gpu.filled(len + 2, old)?;
        buffer.slice_mut(1..=len)?.fill(new)?;
        assert_eq!(
            buffer.download()?,
            [&[old], &*vec![new; len], &[old]].concat()
        );
    }
    Ok(())
}

#[test]
fn a_fill_takes_any_element_and_keeps_to_its_part() -> Result<()> {
    let gpu = Gpu::best()?;
    fills(&gpu, 1u8, 2)?;
    fills(&gpu, 0x0102u16, 0x0303)?;
    fills(&gpu, [1u8, 2, 3], [4, 4, 4])?;
    fills(&gpu, [9u8; 4], [1, 2, 1, 2])?;
    fills(&gpu, 1.5f32, -0.1)?;
    fills(&gpu, 0.1f64, 0.0)?;
    fills(&gpu, Pair(1, 2, 3), Pair(7, 7, 7))?;
    fills(&gpu, Vec3::ONE, Vec3::new(1.0, 2.0, 3.0))?;
    fills(&gpu, Mat4::IDENTITY, Mat4::from_rotation_x(1.0))?;
    fills(&gpu, body(1, 2.0), body(3, 4.0))?;
    fills(&gpu, (), ())
}

#[test]
fn parts_read_write_and_copy_their_own_elements() -> Result<()> {
    let gpu = Gpu::best()?;
    let (mut rng, mut model) = (fastrand::Rng::with_seed(7), words(7, 101));
    let mut buffer = gpu.upload(&model)?;
    for seed in 0..50 {
        let start = rng.usize(..=101);
        let end = rng.usize(start..=101);
        let values = words(seed, end - start);
        let mut tail = buffer.slice_mut(start..)?;
        let mut part = tail.slice_mut(..end - start)?;
        match seed % 3 {
            0 => part.write(&values)?,
            1 => part.copy_from(&gpu.upload(&values)?)?,
            _ => part.copy_from(&gpu.pinned(&values)?)?,
        }
        model[start..end].copy_from_slice(&values);
        let mut read = vec![0; end];
        buffer.slice(..end)?.read(&mut read)?;
        assert_eq!(read, model[..end]);
    }
    let chunks: Result<Vec<_>> = buffer.chunks(25)?.map(|chunk| chunk.download()).collect();
    assert!(chunks?.iter().eq(model.chunks(25)));

    assert_says(buffer.slice(100..102), &["100..102", "101 elements"]);
    assert_says(buffer.slice(..=usize::MAX), &["101 elements"]);
    assert_says(buffer.split_at_mut(102), &["0..102"]);
    assert_says(buffer.chunks(0).map(drop), &["at least one"]);
    assert_says(buffer.copy_from(&gpu.zeroed(3)?), &["101", "3"]);
    Ok(())
}

#[test]
fn a_cast_keeps_its_memory() -> Result<()> {
    let gpu = Gpu::best()?;
    let halves = gpu.upload(&[0x0001_0002u32, 3, 4])?.cast::<u16>().unwrap();
    let _other = gpu.filled(3, u32::MAX)?;
    let (halves, error) = halves.cast::<u64>().unwrap_err();
    assert_says::<()>(Err(*error), &["12 bytes", "size 8"]);
    assert_eq!(halves.download()?, [2, 1, 3, 0, 4, 0]);
    assert!(
        gpu.zeroed::<u8>(0)?
            .cast::<u64>()
            .unwrap()
            .address()
            .is_multiple_of(8)
    );
    Ok(())
}

#[test]
fn a_buffer_can_have_more_than_2_to_the_32_elements() -> Result<()> {
    let gpu = match Gpu::best()? {
        gpu if gpu.is_emulated() => Gpu::emulator(Options::default().memory(6 << 30))?,
        gpu => gpu,
    };
    const LEN: usize = (1 << 32) + 5;
    let (mut bytes, mut sum) = (gpu.zeroed::<u8>(LEN)?, gpu.zeroed(1)?);
    bytes.slice_mut(LEN - 7..)?.fill(9)?;
    bytes.slice_mut(LEN - 1..)?.write(&[200])?;
    assert_eq!(
        bytes.slice(LEN - 8..)?.download()?,
        [0, 9, 9, 9, 9, 9, 9, 200]
    );
    assert_eq!(bytes.slice(..5)?.download()?, [0; 5]);
    gpu.load(PTX)?.measure(Shape::new(1, 1), &bytes, &mut sum)?;
    assert_eq!(sum.download()?, [LEN as u64 + 200]);
    Ok(())
}

#[test]
fn running_out_gives_the_sizes_and_harms_nothing() -> Result<()> {
    let (gpu, _) = open()?;
    let total = gpu.device().total_memory();
    let len = total as usize + 1;
    for result in [
        gpu.zeroed::<u8>(len),
        gpu.stream().zeroed(len),
        gpu.filled(usize::MAX, 0),
    ] {
        let error = result.unwrap_err();
        assert!(
            matches!(error, Error::OutOfMemory { total: all, .. } if all == total),
            "{error}"
        );
        assert_eq!(error.code(), Some(Code::OUT_OF_MEMORY));
    }
    assert_says(
        gpu.filled_pinned(usize::MAX, 0u16),
        &["the host has no room"],
    );
    assert_says(
        gpu.filled_image(usize::MAX, usize::MAX, 0u8),
        &["does not fit"],
    );
    assert_eq!(gpu.stream().upload(&[5])?.download()?, [5]);
    Ok(())
}

#[test]
fn another_devices_handles_are_refused() -> Result<()> {
    let (gpu, kernels) = open()?;
    let other = Gpu::emulator(Options::default())?;
    let (mut ours, mut theirs) = (gpu.zeroed::<u32>(6)?, other.zeroed::<u32>(6)?);
    assert_says(
        kernels.shape_of(1, &mut theirs),
        &["argument 1", "another device"],
    );
    assert_says(
        kernels.on(other.stream()).shape_of(1, &mut ours),
        &["the stream belongs"],
    );
    assert_says(ours.copy_from(&theirs), &["the source belongs"]);
    assert_says(gpu.stream().fill(&mut theirs, 1), &["another device"]);

    // A second `Gpu` on the same device is no stranger.
    let mut near = gpu.device().open()?.zeroed::<u32>(6)?;
    kernels.shape_of(Shape::new(2, 3), &mut near)?;
    assert_eq!(near.download()?, [2, 1, 1, 3, 1, 1]);
    Ok(())
}
