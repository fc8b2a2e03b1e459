//! What no program can see on the emulator, whose work is done as soon as it is queued.

use cust::sys::CUresult;

use crate::emulator::Options;
use crate::{Gpu, Rect, Result, lock};

#[test]
fn a_long_lived_buffer_lets_go_of_dropped_streams() -> Result<()> {
    let gpu = Gpu::emulator(Options::default())?;
    let (table, mut out) = (gpu.upload(&[7u8])?, gpu.zeroed(1)?);
    for _ in 0..500 {
        // The host waits only for the `Gpu`'s stream, and never for this one.
        gpu.new_stream()?.copy(&table, &mut out)?;
        assert_eq!(out.download()?, [7]);
    }
    let streams = lock(&gpu.stream().lane.context.lanes).len();
    assert!(streams < 100, "{streams} streams are alive");
    Ok(())
}

#[test]
fn a_turn_is_shared_by_one_devices_gpus_only() -> Result<()> {
    let open = || Gpu::emulator(Options::default());
    let (first, far) = (open()?, open()?);
    let near = first.device().open()?;
    let _held = first.stream().lane.context.turn.share();
    assert!(!near.stream().lane.context.turn.is_free());
    assert!(far.stream().lane.context.turn.is_free());
    Ok(())
}

#[test]
fn a_download_has_waited_before_it_takes_its_turn() -> Result<()> {
    let gpu = Gpu::emulator(Options::default())?;
    let (mut buffer, other) = (gpu.zeroed::<u8>(1)?, gpu.new_stream()?);
    gpu.capture(|_| buffer.fill(1))?.replay_on(&other)?;
    let epochs = [gpu.stream(), &other].map(|stream| (&stream.lane, stream.lane.epoch()));
    buffer.span().transfer(false, "copy", |_| {
        assert!(epochs.iter().all(|(lane, epoch)| lane.has_finished(*epoch)));
        CUresult::CUDA_SUCCESS
    })
}

#[test]
fn an_allocation_waits_for_queued_frees_before_it_gives_up() -> Result<()> {
    let gpu = Gpu::emulator(Options::default().memory(1 << 20))?;
    let (_held, stream) = (gpu.zeroed::<u8>(600_000)?, gpu.new_stream()?);
    drop(stream.zeroed::<u8>(1000)?);
    let epoch = stream.lane.epoch();
    // No wait would make room for this one.
    assert!(gpu.zeroed::<u8>(2 << 20).is_err());
    assert!(!stream.lane.has_finished(epoch));
    assert!(gpu.zeroed::<u8>(600_000).is_err());
    assert!(stream.lane.has_finished(epoch));
    Ok(())
}

#[test]
fn a_copy_of_an_image_can_be_waited_for_alone() -> Result<()> {
    let gpu = Gpu::emulator(Options::default())?;
    let (image, mut rows) = (gpu.filled_image(1, 1, 5u8)?, gpu.pinned(&[0])?);
    let (stream, mut later) = (gpu.new_stream()?, gpu.zeroed::<u8>(1)?);
    image.copy_to(&stream, Rect::new(0, 0, 1, 1), &mut rows, 1)?;
    stream.fill(&mut later, 1)?;
    let epoch = stream.lane.epoch();
    assert_eq!(*rows.read()?, [5]);
    assert!(!stream.lane.has_finished(epoch));
    Ok(())
}
