//! Capture, replay and update.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use warpsmith_host::cust::sys;
use warpsmith_host::{Gpu, Result};

use crate::kernels::*;
use crate::typed::body;
use crate::{assert_says, churned, open, slow, words};

#[test]
fn a_replay_runs_the_recorded_work_on_the_data_of_the_moment() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (other, rounds) = (gpu.new_stream()?, slow(&gpu));
    let (mut input, mut output) = (gpu.filled_pinned(50, 0)?, gpu.filled_pinned(50, 1)?);
    let (mut from, mut to, mut bodies) = (gpu.zeroed(50)?, gpu.zeroed(50)?, gpu.zeroed(5)?);
    let graph = gpu.capture(|_| {
        from.copy_from(&input)?;
        bodies.fill(body(1, 2.0))?;
        unsafe { kernels.on(&other).churn(50, rounds, &from, &mut to)? };
        output.copy_from(&to)
    })?;
    assert_eq!(*output.read()?, [1; 50]);
    drop((kernels, from));
    for seed in 0..4 {
        input.write()?.copy_from_slice(&words(seed, 50));
        bodies.fill(body(0, 0.0))?;
        if seed % 2 == 0 {
            graph.replay()?
        } else {
            graph.replay_on(&other)?
        }
        let wanted = churned(rounds, &words(seed, 50));
        assert_eq!(*output.read()?, wanted);
        assert_eq!(
            (to.download()?, bodies.download()?),
            (wanted, vec![body(1, 2.0); 5])
        );
    }
    Ok(())
}

#[test]
fn an_update_changes_arguments_or_the_whole_sequence() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (x, mut y, mut z) = (gpu.filled(700, 1.0)?, gpu.zeroed(700)?, gpu.zeroed(700)?);
    let mut graph = gpu.capture(|_| unsafe { kernels.saxpy(700, 2.0, &x, &mut y) })?;
    let executable = graph.as_raw();
    graph.replay()?;
    graph.update(|_| unsafe { kernels.saxpy(300, 5.0, &x.slice(..300)?, &mut z) })?;
    assert_eq!(graph.as_raw(), executable);
    graph.replay()?;
    graph.replay()?;
    assert_eq!(y.download()?, [2.0; 700]);
    assert_eq!(z.download()?, [&[10.0; 300][..], &[0.0; 400]].concat());

    assert_says(graph.update(|_| y.download().map(drop)), &["while a graph"]);
    graph.replay()?;
    graph.update(|_| unsafe {
        y.fill(3.0)
            .and_then(|()| kernels.saxpy(700, 1.0, &z, &mut y))
    })?;
    graph.replay()?;
    drop(graph);
    assert_eq!(y.download()?[299..301], [18.0, 3.0]);
    Ok(())
}

#[test]
fn what_cannot_be_replayed_is_refused_and_ends_the_capture() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (mut buffer, pinned) = (gpu.upload(&[1u32])?, gpu.pinned(&[1u32])?);
    let empty = gpu.capture(|_| Ok(()))?;
    let refused = |work: &mut dyn FnMut() -> Result<()>, what| {
        assert_says(gpu.capture(|_| work()), &[what, "captured"])
    };
    refused(&mut || gpu.zeroed::<u8>(1).map(drop), "allocate");
    refused(&mut || buffer.write(&[2]), "copy to the device");
    refused(&mut || gpu.synchronize(), "finish");
    refused(&mut || gpu.stream().record().map(drop), "event");
    refused(&mut || pinned.read().map(drop), "pinned");
    refused(&mut || kernels.set_weights([body(0, 0.0); 2]), "WEIGHTS");
    refused(&mut || empty.replay(), "replay");
    refused(&mut || gpu.capture(|_| Ok(())).map(drop), "another");
    let panics = || gpu.capture(|_| buffer.fill(3).map(|()| panic!("on purpose")));
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    empty.replay()?;
    assert_eq!(buffer.download()?, [1]);
    Ok(())
}

#[test]
fn a_capture_leaves_other_threads_and_drops_alone() -> Result<()> {
    let gpu = Gpu::best()?;
    let (mut kept, mut dropped) = (gpu.zeroed::<u32>(1)?, gpu.upload(&[4u32])?);
    let unused = (gpu.zeroed::<u8>(1)?, gpu.stream().zeroed::<u8>(1)?);
    let graph = gpu.capture(|_| {
        let elsewhere = || dropped.fill(5).and_then(|()| gpu.upload(&[6])?.download());
        assert_eq!(
            thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?,
            [6]
        );
        kept.copy_from(&dropped)?;
        drop((dropped, unused));
        Ok(())
    })?;
    graph.replay()?;
    assert_eq!(kept.download()?, [5]);
    Ok(())
}

#[test]
fn a_replay_cannot_change_what_the_host_is_looking_at() -> Result<()> {
    let gpu = Gpu::best()?;
    let (mut source, mut target) = (gpu.pinned(&[1u8])?, gpu.pinned(&[0u8])?);
    let mut middle = gpu.zeroed(1)?;
    let graph = gpu.capture(|_| {
        middle
            .copy_from(&source)
            .and_then(|()| target.copy_from(&middle))
    })?;
    let seen = target.read()?;
    assert_says(graph.replay(), &["using its pinned memory"]);
    assert_eq!(*seen, [0]);
    drop(seen);
    let reading = source.read()?;
    graph.replay()?;
    assert_eq!(*target.read()?, *reading);
    drop(reading);
    std::mem::forget(source.write()?);
    assert_says(graph.replay(), &["using its pinned memory"]);
    Ok(())
}

#[test]
fn raw_work_joins_a_capture_in_order() -> Result<()> {
    let gpu = Gpu::best()?;
    let mut buffer = gpu.zeroed::<u32>(2)?;
    let address = buffer.address();
    let graph = gpu.capture(|capture| {
        buffer.fill(1)?;
        let outcome = unsafe { sys::cuMemsetD32Async(address, 2, 1, capture.as_cust().as_inner()) };
        assert_eq!(outcome, sys::CUresult::CUDA_SUCCESS);
        Ok(())
    })?;
    assert_eq!(buffer.download()?, [0, 0]);
    graph.replay()?;
    assert_eq!(buffer.download()?, [2, 1]);
    Ok(())
}

#[test]
fn no_replay_falls_within_a_pause() -> Result<()> {
    let gpu = Gpu::best()?;
    let mut buffer = gpu.zeroed::<u32>(1)?;
    let (graph, started) = (gpu.capture(|_| buffer.fill(9))?, AtomicBool::new(false));
    thread::scope(|scope| {
        let (outer, inner) = (gpu.stream().pause_replays(), gpu.stream().pause_replays());
        assert_says(graph.replay(), &["this thread has paused"]);
        let replay = scope.spawn(|| {
            started.store(true, SeqCst);
            graph.replay()
        });
        drop(inner);
        while !started.load(SeqCst) {
            thread::yield_now();
        }
        for value in 10..60 {
            buffer.fill(value)?;
            thread::yield_now();
            assert_eq!(buffer.download()?, [value]);
        }
        assert!(!replay.is_finished());
        drop(outer);
        replay.join().unwrap()
    })?;
    assert_eq!(buffer.download()?, [9]);
    Ok(())
}
