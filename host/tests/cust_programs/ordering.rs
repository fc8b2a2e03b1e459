//! Work on several streams. What is ordered passes on any device, and the emulator finds the rest.

use std::ptr::null_mut;

use cust::prelude::*;
use cust::sys::*;
use warpsmith_driver::emulator::{self, Fault, Finding, Options, PrivateDevice};

use crate::{PTX, non_blocking, with_module};

const WORDS: usize = 64;
const BYTES: usize = 4 * WORDS;

/// Two streams that nothing orders, an event, and zeroed memory of both kinds.
struct Bench<'a> {
    module: &'a Module,
    a: CUstream,
    b: CUstream,
    event: CUevent,
    data: u64,
    pinned: *mut u32,
}

/// Makes driver calls whose codes do not matter, since a finding shows in any later one.
macro_rules! calls {
    ($($call:expr);* $(;)?) => {{ $(unsafe { $call };)* }};
}

impl<'a> Bench<'a> {
    fn new(module: &'a Module) -> Self {
        let (mut event, mut data, mut pinned) = (null_mut(), 0, null_mut());
        expect! {
            SUCCESS: cuEventCreate(&mut event, 0);
            SUCCESS: cuMemAlloc_v2(&mut data, BYTES);
            SUCCESS: cuMemAllocHost_v2(&mut pinned, BYTES);
            SUCCESS: cuMemsetD8_v2(data, 0, BYTES);
            SUCCESS: cuMemsetD8_v2(pinned as u64, 0, BYTES);
            SUCCESS: cuCtxSynchronize();
        }
        let (a, b, pinned) = (non_blocking(), non_blocking(), pinned.cast());
        Self {
            module,
            a,
            b,
            event,
            data,
            pinned,
        }
    }

    /// Adds 1 to `len` words from `first`, and atomically to a global.
    fn add(&self, stream: CUstream, first: u64, len: u32) {
        calls!(crate::add(
            self.module,
            stream,
            1,
            self.data + 4 * first,
            len
        ));
    }

    fn download(&self, stream: CUstream, first: usize, len: usize) {
        let (to, from) = (
            self.pinned.wrapping_add(first),
            self.data + 4 * first as u64,
        );
        calls!(cuMemcpyDtoHAsync_v2(to.cast(), from, 4 * len, stream));
    }

    fn follow(&self, later: CUstream, earlier: CUstream) {
        calls!(cuEventRecord(self.event, earlier); cuStreamWaitEvent(later, self.event, 0));
    }

    fn graph(&self) -> CUgraphExec {
        let (mut graph, mut executable) = (null_mut(), null_mut());
        calls!(cuStreamBeginCapture_v2(
            self.b,
            CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED
        ));
        self.add(self.b, 0, 8);
        calls! {
            cuStreamEndCapture(self.b, &mut graph);
            cuGraphInstantiateWithFlags(&mut executable, graph, 0);
        }
        executable
    }

    fn pooled(&self, stream: CUstream) -> u64 {
        let mut address = 0;
        calls!(cuMemAllocAsync(&mut address, BYTES, stream));
        address
    }
}

fn blocking() -> CUstream {
    let mut stream = null_mut();
    calls!(cuStreamCreateWithPriority(&mut stream, 0, 0));
    stream
}

/// What `body` leads to on an emulated device of its own.
fn finding(options: Options, body: impl FnOnce(&Module)) -> Option<Finding> {
    let device = PrivateDevice::new(options).unwrap();
    let _context = Context::new(Device::get_device(device.ordinal()).unwrap()).unwrap();
    let module = Module::from_ptx(PTX, &[]).unwrap();
    body(&module);
    let found = emulator::finding();
    let code = unsafe { cuCtxSynchronize() };
    assert_eq!(code == CUresult::CUDA_ERROR_LAUNCH_FAILED, found.is_some());
    found
}

type Case = fn(&Bench);

#[test]
fn ordered_work_is_no_finding_and_gives_the_right_answer() {
    // Each orders what follows on `b` after what has been queued on `a`.
    let waits: [Case; 8] = [
        |on| on.follow(on.b, on.a),
        |on| calls!(cuStreamSynchronize(on.a)),
        |_| calls!(cuCtxSynchronize()),
        |on| calls!(cuEventRecord(on.event, on.a); cuEventSynchronize(on.event)),
        |on| while unsafe { cuStreamQuery(on.a) } == CUresult::CUDA_ERROR_NOT_READY {},
        |on| {
            calls!(cuMemcpyDtoHAsync_v2(
                [0_u32].as_mut_ptr().cast(),
                on.data,
                4,
                on.a
            ))
        },
        |on| {
            let between = non_blocking();
            on.follow(between, on.a);
            on.follow(on.b, between);
            calls!(cuStreamDestroy_v2(between));
        },
        |on| {
            let (first, second) = (blocking(), blocking());
            on.follow(first, on.a);
            on.add(first, 60, 1);
            calls!(cuStreamDestroy_v2(first));
            on.add(null_mut(), 60, 1);
            on.add(second, 60, 1);
            on.follow(on.b, second);
        },
    ];
    with_module(|module, _| {
        for wait in waits {
            let on = Bench::new(module);
            on.add(on.a, 0, 8);
            wait(&on);
            on.add(on.b, 4, 8);
            on.download(on.b, 0, WORDS);
            expect! { SUCCESS: cuStreamSynchronize(on.b); }
            let found = unsafe { on.pinned.cast::<[u32; 13]>().read() };
            same!(found, [1, 1, 1, 1, 2, 2, 2, 2, 1, 1, 1, 1, 0]);
            expect! { SUCCESS: cuMemFreeHost(on.pinned.cast()); }
        }
    });
}

#[test]
fn disjoint_parts_reads_and_atomics_need_no_order() {
    with_module(|module, _| {
        let on = Bench::new(module);
        on.add(on.a, 0, 7);
        on.add(on.b, 7, 9);
        let (rest, pooled) = (on.data + 64, on.pooled(on.a));
        expect! {
            // Alternate columns of one rectangle.
            SUCCESS: cuMemsetD2D8Async(rest, 2, 1, 1, 32, on.a);
            SUCCESS: cuMemsetD2D8Async(rest + 1, 2, 2, 1, 32, on.b);
            SUCCESS: cuMemcpyDtoDAsync_v2(pooled, on.data + 128, 128, on.a);
            SUCCESS: cuMemFreeAsync(pooled, on.a);
        }
        on.download(on.b, 32, 32);
        on.follow(on.a, on.b);
        on.download(on.a, 0, 32);
        // A kernel sees what has been copied to pinned memory, though the host has not waited.
        expect! {
            SUCCESS: crate::add(module, on.a, 5, on.pinned as u64, 1);
            SUCCESS: cuStreamSynchronize(on.a);
        }
        let found = unsafe { on.pinned.cast::<[u32; WORDS]>().read() };
        same!(
            [0, 15, 16, 31, 32].map(|at| found[at]),
            [6, 1, 0x0201_0201, 0x0201_0201, 0]
        );
    });
}

#[test]
fn a_missing_wait_names_both_operations() {
    let cases: [(Case, u32, &str, &str); 11] = [
        (
            |on| {
                on.add(on.a, 0, 8);
                on.add(on.b, 7, 8);
            },
            28,
            "kernels.rs:11:5: kernel `add` on stream 2 writes it",
            "kernels.rs:11:5: kernel `add` on stream 1 writes it",
        ),
        (
            |on| {
                on.add(on.a, 3, 8);
                on.download(on.b, 0, WORDS);
            },
            12,
            "a copy on stream 2 reads it",
            "kernel `add` on stream 1 writes it",
        ),
        (
            |on| {
                on.download(on.a, 0, WORDS);
                calls!(cuMemsetD8Async(on.data + 255, 0, 1, on.b));
            },
            255,
            "a fill on stream 2 writes it",
            "a copy on stream 1 reads it",
        ),
        (
            // The event is recorded too early.
            |on| {
                on.add(on.a, 0, 8);
                on.follow(on.b, on.a);
                on.add(on.a, 2, 2);
                on.download(on.b, 0, 8);
            },
            8,
            "a copy on stream 2 reads it",
            "kernel `add` on stream 1 writes it",
        ),
        (
            // The default stream does not wait for a non-blocking one, even a destroyed one.
            |on| {
                on.add(on.a, 0, 8);
                calls!(cuStreamDestroy_v2(on.a); cuMemcpyDtoH_v2(on.pinned.cast(), on.data, 4));
            },
            0,
            "a copy on the default stream reads it",
            "kernel `add` on stream 1 writes it",
        ),
        (
            // Blocking streams wait for the default one, and not for each other.
            |on| {
                on.add(blocking(), 0, 1);
                on.add(blocking(), 0, 1);
            },
            0,
            "on stream 4 writes it",
            "on stream 3 writes it",
        ),
        (
            |on| {
                let graph = on.graph();
                calls!(cuGraphLaunch(graph, on.a));
                on.download(on.b, 1, 1);
            },
            4,
            "a copy on stream 2 reads it",
            "kernel `add` of a graph on stream 1 writes it",
        ),
        (
            |on| calls!(cuMemsetD8Async(on.pooled(on.a), 0, 4, on.b)),
            0,
            "a fill on stream 2 writes it",
            "an allocation on stream 1 allocates it",
        ),
        (
            |on| {
                let pooled = on.pooled(on.a);
                calls!(cuMemsetD8Async(pooled + 9, 0, 4, on.a); cuMemFreeAsync(pooled, on.b));
            },
            9,
            "a free on stream 2 frees it",
            "a fill on stream 1 writes it",
        ),
        (
            |on| {
                let pooled = on.pooled(on.a);
                calls!(cuMemsetD8Async(pooled, 0, 4, on.a); cuMemFree_v2(pooled));
            },
            0,
            "`cuMemFree` on the host frees it",
            "a fill on stream 1 writes it",
        ),
        (
            |on| {
                calls! {
                    cuMemcpyHtoDAsync_v2(on.data, on.pinned.cast(), BYTES, on.a);
                    cuMemFreeHost(on.pinned.cast());
                }
            },
            0,
            "`cuMemFreeHost` on the host frees it",
            "a copy on stream 1 reads it",
        ),
    ];
    for (case, offset, later, earlier) in cases {
        let run = |options| finding(options, |module| case(&Bench::new(module)));
        let found = run(Options::default()).unwrap_or_else(|| panic!("missed: {later}"));
        assert_eq!(found.fault, Fault::StreamRace);
        assert!(
            found.message.contains(&format!("offset {offset} of")),
            "{found}"
        );
        assert!(found.site.to_string().ends_with(later), "{found}");
        assert!(
            found.other.unwrap().to_string().ends_with(earlier),
            "{earlier}"
        );
        assert_eq!(run(Options::default().checks(false)), None);
    }
}

#[test]
fn a_stream_made_later_is_checked_against_earlier_work() {
    let found = finding(Options::default(), |module| {
        let mut data = 0;
        calls!(cuMemAlloc_v2(&mut data, 32); cuMemsetD8_v2(data, 0, 32));
        calls!(crate::add(module, blocking(), 1, data, 8); crate::add(module, blocking(), 1, data, 8));
    });
    assert_eq!(found.unwrap().fault, Fault::StreamRace);
}

#[test]
fn a_copy_to_pinned_memory_arrives_when_it_is_waited_for() {
    let found = finding(Options::default(), |module| {
        let on = Bench::new(module);
        let seen = || unsafe { on.pinned.cast::<[u32; 2]>().read_volatile() };
        on.add(on.a, 0, 2);
        on.download(on.a, 0, 1);
        calls!(cuEventRecord(on.event, on.a));
        on.download(on.a, 1, 1);
        calls!(cuStreamSynchronize(on.b));
        assert_eq!(seen(), [0, 0]);
        calls!(cuEventSynchronize(on.event));
        assert_eq!(seen(), [1, 0]);
        calls!(cuStreamSynchronize(on.a));
        assert_eq!(seen(), [1, 1]);
    });
    assert_eq!(found, None);
}

/// Holds the check to a model that keeps, for each operation, the set of all that precede it.
#[test]
fn random_programs_agree_with_a_naive_model() {
    let mut races = 0;
    for seed in 0..300 {
        let (mut random, mut wanted) = (fastrand::Rng::with_seed(seed), false);
        let found = finding(Options::default(), |module| {
            let on = Bench::new(module);
            let streams = [null_mut(), blocking(), blocking(), on.a, on.b];
            let (mut before, mut finished, mut event) = ([0_u64; 5], 0, 0);
            calls!(cuEventRecord(on.event, on.a));
            let mut done: Vec<(u64, bool)> = Vec::new();
            for _ in 0..40 {
                let (own, first, len) = (random.usize(..5), random.u64(..56), random.u32(1..9));
                let choice = random.u8(..10);
                before[own] |= match own {
                    _ if choice == 8 => 0,
                    0 => before[1] | before[2],
                    1 | 2 => before[0],
                    _ => 0,
                };
                let (stream, at, bytes) = (streams[own], on.data + 4 * first, 4 * len as usize);
                match choice {
                    0 => on.add(stream, first, len),
                    1 => calls!(cuMemsetD8Async(at, 0, bytes, stream)),
                    2 | 3 => calls!(cuMemcpyDtoDAsync_v2(on.pooled(stream), at, bytes, stream)),
                    4 | 5 => {
                        calls!(cuEventRecord(on.event, stream));
                        event = before[own];
                    }
                    6 | 7 => {
                        calls!(cuStreamWaitEvent(stream, on.event, 0));
                        before[own] |= event;
                    }
                    8 => {
                        calls!(cuEventSynchronize(on.event));
                        finished |= event;
                    }
                    _ => {
                        calls!(cuStreamSynchronize(stream));
                        finished |= before[own];
                    }
                }
                if choice < 4 {
                    let (words, writes) = (((1 << len) - 1) << first, choice < 2);
                    wanted |= done.iter().enumerate().any(|(index, &(old, wrote))| {
                        let is_ordered = (before[own] | finished) >> index & 1 != 0;
                        old & words != 0 && (wrote || writes) && !is_ordered
                    });
                    before[own] |= 1 << done.len();
                    done.push((words, writes));
                }
                assert_eq!(emulator::finding().is_some(), wanted, "seed {seed}");
                if wanted {
                    return;
                }
            }
        });
        races += u32::from(found.is_some());
    }
    assert!((100..300).contains(&races), "{races}");
}
