//! Attempts to race: each is harmless, or else the emulator reports it.

use warpsmith_host::emulator::Options;
use warpsmith_host::{Buffer, Gpu, Module, Result, Shape};
use warpsmith_safe_tests::PTX;
use warpsmith_safe_tests::kernels::attempts::*;

use crate::{assert_says, open};

#[test]
fn threads_may_choose_different_outputs() -> Result<()> {
    let (gpu, k) = open()?;
    let (mut a, mut b) = (gpu.zeroed(301)?, gpu.zeroed(77)?);
    k.choose_outputs(Shape::new(2, 45), &mut a, &mut b)?;
    assert_eq!([a.download()?, b.download()?].concat(), [1; 378]);

    let (mut a, mut b) = (gpu.zeroed(180)?, gpu.zeroed(180)?);
    k.choose_runs(Shape::new(2, 45), &mut a, &mut b)?;
    assert_eq!([a.download()?, b.download()?].concat(), [1; 360]);
    Ok(())
}

#[test]
fn a_block_of_whole_warps_cannot_shrink() -> Result<()> {
    let (gpu, k) = open()?;
    let mut out = gpu.zeroed(128)?;
    k.shrink_block(Shape::new(1, 64), &mut out)?;
    assert!(out.download()?.into_iter().eq((0..64).chain(0..64)));
    Ok(())
}

#[test]
fn a_called_kernel_assumes_nothing_of_the_launch() -> Result<()> {
    let (gpu, k) = open()?;
    let (mut out, mut other) = (gpu.zeroed(500)?, gpu.filled_image(1, 1, 0)?);
    k.call_narrow(Shape::new((2, 3), (5, 7)), &mut out, &mut other)?;
    assert_eq!(out.download()?, [1; 500]);
    Ok(())
}

#[test]
fn a_tiles_barrier_may_be_reached_anywhere() -> Result<()> {
    let (gpu, k) = open()?;
    let mut out = gpu.zeroed(128)?;
    k.different_places(128, &mut out)?;
    let expected = (0..128).map(|i| 600 + 3 * (63 - i % 64));
    assert_eq!(out.download()?, expected.collect::<Vec<u32>>());
    Ok(())
}

#[test]
fn what_a_thread_wrote_before_it_returned_is_seen() -> Result<()> {
    let (gpu, k) = open()?;
    let mut out = gpu.zeroed(32)?;
    k.write_and_leave(64, &mut out)?;
    assert_eq!(out.download()?, [1; 32]);
    Ok(())
}

#[test]
fn a_cfg_cannot_hide_a_type_from_the_launcher() -> Result<()> {
    let (gpu, k) = open()?;
    assert_says(
        k.two_faced_cell(2, &mut gpu.zeroed(1)?),
        "there it is unsafe",
    );
    assert_says(
        k.two_faced_byte(1, std::num::Wrapping(2)),
        "on both the host",
    );
    Ok(())
}

/// A panic would leave a card unusable, so these run only on the emulator.
#[test]
fn threads_that_disagree_panic_before_they_race() -> Result<()> {
    type Launch = fn(&Module, &mut Buffer<u32>) -> Result<()>;
    let cases: [(Launch, &str); _] = [
        (|k, out| k.shrink_block(Shape::new(1, 48), out), "partial"),
        (|k, out| k.swap_in_warp(64, out), "different `Shared`s"),
    ];
    for (launch, message) in cases {
        let gpu = Gpu::emulator(Options::default())?;
        let (kernels, mut out) = (gpu.load(PTX)?, gpu.zeroed(96)?);
        let outcome = launch(&kernels, &mut out).and_then(|()| out.download());
        assert_says(outcome, message);
    }
    Ok(())
}

/// These could hang a card, so they run only on the emulator.
#[test]
fn the_emulator_reports_what_types_cannot() -> Result<()> {
    type Launch = fn(&Module, &mut Buffer<u32>) -> Result<()>;
    let cases: [(Launch, &str); _] = [
        (|k, out| k.swap_tiles(64, out), "deadlock"),
        (|k, out| k.shuffle_a_box(64, out), "race"),
        (|k, out| k.other_barrier(64, out), "deadlock"),
        (|k, out| k.leave_early(64, out), "never"),
        (|k, out| k.different_collectives(64, out), "barrier"),
        (|k, out| k.nested_collectives(64, out), "race"),
    ];
    for (launch, finding) in cases {
        let gpu = Gpu::emulator(Options::default())?;
        let (kernels, mut out) = (gpu.load(PTX)?, gpu.zeroed(64)?);
        let outcome = launch(&kernels, &mut out).and_then(|()| out.download());
        assert_says(outcome, finding);
    }
    Ok(())
}
