//! Streams and events, and the order that is kept between streams.

use std::time::Duration;
use std::{mem, thread};

use warpsmith_host::cust::sys;
use warpsmith_host::{Buffer, Result, Stream};

use crate::kernels::*;
use crate::{churned, open, slow, words};

#[test]
fn no_stream_overtakes_a_use_that_it_conflicts_with() -> Result<()> {
    let (gpu, kernels) = open()?;
    let streams = [
        gpu.stream().clone(),
        gpu.new_stream()?,
        gpu.new_stream_with_priority(-1)?,
    ];
    let (mut rng, rounds) = (fastrand::Rng::with_seed(10), slow(&gpu) / 20 + 1);
    let mut models = [words(1, 40), words(2, 40), words(3, 40)];
    let mut buffers = [
        gpu.upload(&models[0])?,
        streams[1].upload(&models[1])?,
        gpu.upload(&models[2])?,
    ];
    let (mut staged, mut pinned) = (vec![0; 40], gpu.filled_pinned(40, 0u32)?);
    for step in 0..600 {
        let (stream, len) = (
            &streams[rng.usize(..3)],
            [rng.usize(..=12), 40][rng.usize(..2)],
        );
        let [read, write] = [(); 2]
            .map(|()| rng.usize(..=40 - len))
            .map(|at| at..at + len);
        let from = rng.usize(..3);
        let to = (from + rng.usize(1..3)) % 3;
        let [source, target] = buffers.get_disjoint_mut([from, to]).unwrap();
        let (source, mut target) = (
            source.slice(read.clone())?,
            target.slice_mut(write.clone())?,
        );
        let given = models[from][read.clone()].to_vec();
        let written = match rng.u8(..12) {
            0..5 => {
                unsafe {
                    kernels
                        .on(stream)
                        .churn(len, rounds, &source, &mut target)?
                };
                churned(rounds, &given)
            }
            5 => stream.copy(&source, &mut target).map(|()| given)?,
            6 => stream.fill(&mut target, step).map(|()| vec![step; len])?,
            7 => stream
                .copy(&pinned.slice(read.clone())?, &mut target)
                .map(|()| staged[read].to_vec())?,
            other => {
                let mut part = pinned.slice_mut(write.clone())?;
                match other {
                    8 => stream.copy(&source, &mut part)?,
                    9 => assert_eq!(source.download()?, given),
                    10 => assert_eq!(*part.read()?, staged[write.clone()]),
                    _ => part.write()?.copy_from_slice(&given),
                }
                if let 8 | 11 = other {
                    staged[write].copy_from_slice(&given);
                }
                continue;
            }
        };
        models[to][write].copy_from_slice(&written);
    }
    for (buffer, model) in buffers.iter().zip(models) {
        assert_eq!(buffer.download()?, model);
    }
    Ok(())
}

#[test]
fn many_unfinished_uses_of_one_buffer_stay_in_order() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (streams, values) = ([gpu.new_stream()?, gpu.new_stream()?], words(4, 300));
    let (from, mut to) = (gpu.upload(&values)?, gpu.zeroed(300)?);
    let rounds = slow(&gpu) / 100 + 1;
    for (i, (from, mut to)) in from.chunks(1)?.zip(to.chunks_mut(1)?).enumerate() {
        unsafe {
            kernels
                .on(&streams[i % 2])
                .churn(1, rounds, &from, &mut to)?
        };
    }
    assert_eq!(to.download()?, churned(rounds, &values));
    Ok(())
}

#[test]
fn memory_that_is_dropped_or_forgotten_outlasts_its_work() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (values, rounds) = (words(5, 64), slow(&gpu));
    type Make = fn(&warpsmith_host::Gpu, &[u32]) -> Result<Buffer<u32>>;
    for make in [(|gpu, v| gpu.upload(v)) as Make, |gpu, v| {
        gpu.stream().upload(v)
    }] {
        let (stream, mut middle, mut out) = (gpu.new_stream()?, gpu.zeroed(64)?, gpu.zeroed(64)?);
        let (input, mut pinned) = (make(&gpu, &[0; 64])?, gpu.pinned(&values)?);
        let (mut input, there) = (input, kernels.on(&stream));
        // The copy and the second launch queue up behind the first.
        unsafe { there.churn(64, rounds, &out, &mut middle)? };
        stream.copy(&pinned, &mut input)?;
        let part = input.slice(..)?;
        unsafe { there.churn(64, 1, &part, &mut out)? };
        drop(part);
        mem::forget(out.slice_mut(..)?);
        mem::forget((there, stream));
        drop(input);
        let _reuse = make(&gpu, &[u32::MAX; 64])?;
        pinned.write()?.fill(0);
        drop(pinned);
        assert_eq!(out.download()?, churned(1, &values));
    }
    Ok(())
}

#[test]
fn a_module_outlasts_its_launches() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (values, rounds, stream) = (words(6, 9), slow(&gpu), gpu.new_stream()?);
    let (from, mut to) = (gpu.upload(&values)?, gpu.zeroed(9)?);
    unsafe { kernels.on(&stream).churn(9, rounds, &from, &mut to)? };
    thread::spawn(|| drop((kernels, stream, gpu, from)))
        .join()
        .unwrap();
    assert_eq!(to.download()?, churned(rounds, &values));
    Ok(())
}

#[test]
fn events_order_and_time_work() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (first, second) = (gpu.new_stream()?, gpu.new_stream()?);
    let (from, mut to) = (gpu.upload(&words(7, 64))?, gpu.zeroed(64)?);
    let mut churn =
        |stream: &Stream, rounds| unsafe { kernels.on(stream).churn(64, rounds, &from, &mut to) };
    let start = first.record()?;
    churn(&first, slow(&gpu))?;
    let middle = first.record()?;
    second.wait(&middle)?;
    let end = second.record()?;
    end.synchronize()?;
    assert!(middle.is_done()? && first.is_idle()?);
    assert!(end.since(&start)? >= middle.since(&start)?);
    assert!(middle.since(&start)? > Duration::ZERO);
    assert_eq!(start.since(&end)?, Duration::ZERO);
    assert!(second.time(|| churn(&second, 1))? > Duration::ZERO);

    churn(&second, slow(&gpu))?;
    gpu.synchronize()?;
    assert!(second.is_idle()?);
    Ok(())
}

#[test]
fn threads_share_inputs_and_a_module() -> Result<()> {
    let (gpu, kernels) = open()?;
    let values = words(8, 33);
    let (seed, mut shared) = (gpu.upload(&values)?, gpu.zeroed(33)?);
    let rounds = slow(&gpu);
    unsafe { kernels.churn(33, rounds, &seed, &mut shared)? };
    let middle = churned(rounds, &values);
    let work = |id: u32| -> Result<()> {
        let stream = if id.is_multiple_of(2) {
            gpu.new_stream()?
        } else {
            gpu.stream().clone()
        };
        for round in 0..20 {
            let mut out = stream.zeroed(33)?;
            unsafe {
                kernels
                    .on(&stream)
                    .churn(33, id + round, &shared, &mut out)?
            };
            assert_eq!(out.download()?, churned(id + round, &middle));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..8).map(|id| scope.spawn(move || work(id))));
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn raw_work_on_a_buffers_stream_is_in_order_with_other_streams() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (values, rounds, other) = (words(9, 64), slow(&gpu), gpu.new_stream()?);
    let (from, mut middle, mut out) = (gpu.upload(&values)?, gpu.zeroed(64)?, other.zeroed(64)?);
    unsafe { kernels.on(&other).churn(64, rounds, &from, &mut middle)? };
    let (address, stream) = (middle.address(), gpu.stream().as_cust().as_inner());
    let outcome = unsafe { sys::cuMemsetD32Async(address, 5, 32, stream) };
    assert_eq!(outcome, sys::CUresult::CUDA_SUCCESS);
    other.copy(&middle, &mut out)?;
    let wanted = [&[5; 32], &churned(rounds, &values)[32..]].concat();
    assert_eq!(out.download()?, wanted);
    Ok(())
}
