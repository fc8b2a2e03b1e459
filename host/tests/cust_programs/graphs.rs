//! Stream capture, and the graphs that it makes.

use std::ptr::null_mut;

use cust::memory::LockedBuffer;
use cust::prelude::*;
use cust::sys::CUgraphExecUpdateResult::*;
use cust::sys::CUstreamCaptureMode::*;
use cust::sys::CUstreamCaptureStatus::*;
use cust::sys::*;

use crate::{non_blocking, with_module};

fn capture(stream: CUstream, body: impl FnOnce()) -> CUgraph {
    let mut graph = null_mut();
    expect! { SUCCESS: cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED); }
    body();
    expect! { SUCCESS: cuStreamEndCapture(stream, &mut graph); }
    graph
}

fn instantiate(graph: CUgraph) -> CUgraphExec {
    let mut executable = null_mut();
    expect! {
        SUCCESS: cuGraphInstantiateWithFlags(&mut executable, graph, 0);
        SUCCESS: cuGraphDestroy(graph);
    }
    executable
}

fn status(stream: CUstream) -> CUstreamCaptureStatus {
    let mut status = CU_STREAM_CAPTURE_STATUS_NONE;
    expect! { SUCCESS: cuStreamIsCapturing(stream, &mut status); }
    status
}

fn zeros(len: usize) -> (DeviceBuffer<u32>, u64) {
    let buffer = DeviceBuffer::from_slice(&vec![0; len]).unwrap();
    expect! { SUCCESS: cuCtxSynchronize(); }
    let address = buffer.as_device_ptr().as_raw();
    (buffer, address)
}

#[test]
fn captured_work_runs_at_each_replay_and_not_before() {
    with_module(|module, _| {
        let (stream, (buffer, at)) = (non_blocking(), zeros(8));
        let mut pinned = LockedBuffer::new(&0_u32, 10).unwrap();
        let host = pinned.as_mut_ptr();
        let executable = instantiate(capture(stream, || {
            same!(status(stream), CU_STREAM_CAPTURE_STATUS_ACTIVE);
            expect! {
                SUCCESS: cuMemcpyHtoDAsync_v2(at, host.cast(), 8, stream);
                SUCCESS: cuMemsetD2D8Async(at + 8, 8, 3, 1, 2, stream);
                SUCCESS: crate::add(module, stream, 10, at, 8);
                SUCCESS: cuMemcpyAsync(host as u64 + 8, at, 32, stream);
                // Relaxed, so this takes effect now.
                SUCCESS: cuMemAlloc_v2(&mut 0, 4);
            }
        }));
        same!(status(stream), CU_STREAM_CAPTURE_STATUS_NONE);
        same!(buffer.as_host_vec(), Ok(vec![0; 8]));
        for turn in 1..=3 {
            pinned[..2].copy_from_slice(&[turn, 100 * turn]);
            expect! {
                SUCCESS: cuGraphLaunch(executable, stream);
                SUCCESS: cuStreamSynchronize(stream);
            }
            let sum = 10 * turn;
            same!(
                &pinned[2..],
                &[turn + 10, 100 * turn + 10, 13, sum, 13, sum, sum, sum][..]
            );
        }
        expect! { SUCCESS: cuGraphExecDestroy(executable); }
    });
}

#[test]
fn an_update_changes_parameters_and_refuses_another_topology() {
    with_module(|module, _| {
        let (stream, (buffer, at)) = (non_blocking(), zeros(4));
        let adds = |steps: &[u8], threads| {
            capture(stream, || {
                for &step in steps {
                    expect! { SUCCESS: crate::add(module, stream, step, at, threads); }
                }
            })
        };
        let executable = instantiate(adds(&[1], 4));
        let fill = capture(stream, || {
            expect! { SUCCESS: cuMemsetD8Async(at, 0, 4, stream); }
        });
        let (mut node, mut why) = (null_mut(), [CU_GRAPH_EXEC_UPDATE_ERROR; 3]);
        expect! {
            SUCCESS: cuGraphLaunch(executable, stream);
            SUCCESS: cuGraphExecUpdate(executable, adds(&[20], 2), &mut node, &mut why[0]);
            GRAPH_EXEC_UPDATE_FAILURE:
                cuGraphExecUpdate(executable, adds(&[3, 4], 4), &mut node, &mut why[1]);
            GRAPH_EXEC_UPDATE_FAILURE: cuGraphExecUpdate(executable, fill, &mut node, &mut why[2]);
            SUCCESS: cuGraphLaunch(executable, stream);
            SUCCESS: cuStreamSynchronize(stream);
        }
        // Driver 580 gives this reason for a different number of nodes.
        if why[1] == CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED {
            why[1] = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        }
        let wanted = [
            CU_GRAPH_EXEC_UPDATE_SUCCESS,
            CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
            CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED,
        ];
        same!(why, wanted);
        same!(buffer.as_host_vec(), Ok(vec![21, 21, 1, 1]));
    });
}

#[test]
fn events_fork_and_join_a_capture() {
    with_module(|module, _| {
        let (stream, side, (buffer, at)) = (non_blocking(), non_blocking(), zeros(4));
        let mut event = null_mut();
        expect! { SUCCESS: cuEventCreate(&mut event, 0); }
        let fork = || {
            expect! {
                SUCCESS: crate::add(module, stream, 1, at, 4);
                SUCCESS: cuEventRecord(event, stream);
                SUCCESS: cuStreamWaitEvent(side, event, 0);
                SUCCESS: crate::add(module, side, 10, at, 2);
                SUCCESS: crate::add(module, stream, 20, at + 8, 2);
            }
        };
        let executable = instantiate(capture(stream, || {
            fork();
            same!(status(side), CU_STREAM_CAPTURE_STATUS_ACTIVE);
            expect! {
                SUCCESS: cuEventRecord(event, side);
                SUCCESS: cuStreamWaitEvent(stream, event, 0);
            }
        }));
        same!(status(side), CU_STREAM_CAPTURE_STATUS_NONE);
        expect! {
            SUCCESS: cuGraphLaunch(executable, side);
            SUCCESS: cuStreamSynchronize(side);
            SUCCESS: cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
        }
        fork();
        expect! { STREAM_CAPTURE_UNJOINED: cuStreamEndCapture(stream, &mut null_mut()); }
        same!(buffer.as_host_vec(), Ok(vec![11, 11, 21, 21]));
    });
}

#[test]
fn a_forbidden_call_spoils_a_capture() {
    with_module(|_, blocking| {
        let (stream, blocking, (_buffer, at)) = (non_blocking(), blocking.as_inner(), zeros(1));
        let (relaxed, mut event) = (CU_STREAM_CAPTURE_MODE_RELAXED, null_mut());
        expect! {
            STREAM_CAPTURE_UNSUPPORTED: cuStreamBeginCapture_v2(null_mut(), relaxed);
            ILLEGAL_STATE: cuStreamEndCapture(stream, &mut null_mut());

            SUCCESS: cuStreamBeginCapture_v2(stream, relaxed);
            ILLEGAL_STATE: cuStreamBeginCapture_v2(stream, relaxed);
            STREAM_CAPTURE_UNSUPPORTED: cuStreamSynchronize(stream);
            STREAM_CAPTURE_INVALIDATED: cuMemsetD8Async(at, 0, 4, stream);
        }
        same!(status(stream), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
        expect! {
            STREAM_CAPTURE_INVALIDATED: cuStreamEndCapture(stream, &mut null_mut());

            SUCCESS: cuStreamBeginCapture_v2(stream, relaxed);
            STREAM_CAPTURE_UNSUPPORTED: cuCtxSynchronize();
            STREAM_CAPTURE_INVALIDATED: cuStreamEndCapture(stream, &mut null_mut());

            SUCCESS: cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
            STREAM_CAPTURE_UNSUPPORTED: cuMemAlloc_v2(&mut 0, 4);
            STREAM_CAPTURE_INVALIDATED: cuStreamEndCapture(stream, &mut null_mut());

            SUCCESS: cuStreamBeginCapture_v2(blocking, relaxed);
            STREAM_CAPTURE_IMPLICIT: cuMemsetD8_v2(at, 0, 4);
            STREAM_CAPTURE_INVALIDATED: cuStreamEndCapture(blocking, &mut null_mut());

            SUCCESS: cuEventCreate(&mut event, 0);
            SUCCESS: cuEventRecord(event, blocking);
            SUCCESS: cuStreamBeginCapture_v2(stream, relaxed);
            STREAM_CAPTURE_ISOLATION: cuStreamWaitEvent(stream, event, 0);
            STREAM_CAPTURE_INVALIDATED: cuStreamEndCapture(stream, &mut null_mut());

            SUCCESS: cuMemsetD8Async(at, 0, 4, stream);
            SUCCESS: cuStreamSynchronize(stream);
        }
    });
}
