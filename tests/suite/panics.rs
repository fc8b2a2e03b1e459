//! A kernel's panic reaches the host.

use cust::prelude::{DeviceBuffer, Stream, StreamFlags, launch};
use warpsmith_host::{Code, Error, Gpu, Shape, args};
use warpsmith_test_kernels::panics::{CASES, EXACT, OVERRUN_LINE, fail};
use warpsmith_tests::{ASSERTIONS, gpu, output_of_child, ptx_of, random, upload, zeroed};

use crate::reports::{Reports, catch};

const FILE: &str = "tests/kernels/src/panics.rs";

#[test]
fn messages_and_places_are_the_hosts() {
    let numbers = random(5, 40 * CASES as usize, |rng| {
        rng.u64(..) >> (rng.u32(..9) * 7)
    });
    let (data, count) = ([3u32, 1, 4, 1, 5, 9, 2], numbers.len());
    let mut reports = Reports::new(ptx_of("fail_each"), count);
    let (input, slice, mut out) = (upload(&numbers), upload(&data), zeroed::<u32>(count));
    let (kernel, shape) = (reports.kernel("fail_each"), Shape::new(CASES, 40));
    // SAFETY: each thread has an element of `out`.
    unsafe { kernel.launch(shape, args![&input, &slice, &mut out]) }.unwrap();

    let mut panics = [0; CASES as usize];
    let mut wrong = vec![String::new(); CASES as usize];
    for ((i, n), found) in (0..).zip(numbers).zip(reports.take()) {
        let case = i % CASES;
        if let Some(found) = &found {
            assert_eq!(
                (found.block, found.thread),
                ([i / 40, 0, 0], [i % 40, 0, 0])
            );
            panics[case as usize] += 1;
        }
        if case < EXACT {
            match (catch(|| fail(case, n, &data)), found) {
                (Err(host), Some(found)) if host.is(&found) => {}
                (Ok(_), None) => {}
                (host, found) => wrong[case as usize] = format!("{host:?}\n{found:?}\n\n"),
            }
            continue;
        }
        let expected = match case - EXACT {
            0 => format!("at <Vec3>, step {}", n as i16),
            1 => "called `Result::unwrap()` on an `Err` value: <TryFromIntError>".into(),
            2 => format!("memory allocation of {} bytes failed", (1 << 50) + n % 16),
            _ => "RefCell already borrowed".into(),
        };
        let found = found.unwrap();
        if (&found.message, &*found.file) != (&expected, FILE) {
            wrong[case as usize] = format!("{expected}\n{found:?}\n\n");
        }
    }
    assert!(wrong.concat().is_empty(), "{}", wrong.concat());
    assert!(panics.iter().all(|count| *count >= 5), "{panics:?}");
}

/// Launches a million threads, of which all but the first 1000 index out of bounds.
fn overrun(gpu: &Gpu, ptx: &str) -> Error {
    let (data, mut out) = (upload(&[0u32; 1000]), zeroed::<u32>(1000));
    let kernel = gpu.load(ptx).unwrap().kernel("overrun").unwrap();
    // SAFETY: a thread that passes the check has an element of `out`.
    unsafe { kernel.launch(Shape::new(4096, 256), args![&data, &mut out]) }.unwrap();
    out.download().unwrap_err()
}

#[test]
fn a_million_panics_are_one_error_and_one_report() {
    let Some([_, stderr]) = output_of_child(|| {
        let gpu = gpu();
        let error = overrun(gpu, ptx_of("overrun"));
        let panic = error.panic().unwrap_or_else(|| panic!("{error}"));
        let index = panic.block[0] * 256 + panic.thread[0];
        let message = format!("index out of bounds: the len is 1000 but the index is {index}");
        assert_eq!((&panic.message, panic.line), (&message, OVERRUN_LINE));
        assert_eq!(
            (&*panic.file, panic.kernel.as_deref()),
            (FILE, Some("overrun"))
        );
        // The module and the buffers have been dropped.
        assert_eq!(gpu.synchronize().unwrap_err(), error);
        assert_eq!(gpu.zeroed::<u8>(1).unwrap_err(), error);
    }) else {
        return;
    };
    assert_eq!(stderr.matches("panicked at").count(), 1, "{stderr}");
    assert!(!stderr.contains("trapped"), "{stderr}");
}

#[test]
fn a_graph_on_another_stream_reports_from_its_own_module() {
    output_of_child(|| {
        let gpu = gpu();
        let [_idle, used] = [(); 2].map(|()| gpu.load(ptx_of("single_out")).unwrap());
        let kernel = used.kernel("single_out").unwrap();
        let shape = Shape::new((3, 2, 4), (5, 3, 3));
        // SAFETY: the kernel is safe.
        let graph = gpu.capture(|_| unsafe { kernel.launch(shape, args![8i32]) });
        let (graph, stream) = (graph.unwrap(), gpu.new_stream().unwrap());
        drop((kernel, used));
        let replay = graph.replay_on(&stream);
        let error = replay.and_then(|()| stream.synchronize()).unwrap_err();
        let panic = error.panic().unwrap_or_else(|| panic!("{error}"));
        assert_eq!((&*panic.message, panic.block), ("bad 8, even", [2, 1, 3]));
    });
}

#[test]
fn a_cust_program_that_links_the_driver_gets_the_report_on_stderr() {
    let Some([_, stderr]) = output_of_child(|| {
        let _context = cust::quick_init().unwrap();
        let module = cust::module::Module::from_ptx(ptx_of("single_out"), &[]).unwrap();
        let stream = Stream::new(StreamFlags::NON_BLOCKING, None).unwrap();
        let _dropped_later = DeviceBuffer::from_slice(&[0u8]).unwrap();
        // SAFETY: the kernel is safe.
        unsafe { launch!(module.single_out<<<(3, 2, 4), (5, 3, 3), 0, stream>>>(-7i32)) }.unwrap();
        stream.synchronize().unwrap_err();
    }) else {
        return;
    };
    let report = ":9, in block (2, 1, 3), thread (4, 2, 1):\nbad -7, odd\n";
    let start = format!("warpsmith: kernel `single_out` panicked at {FILE}:");
    assert!(
        stderr.contains(&start) && stderr.contains(report),
        "{stderr}"
    );
}

#[test]
fn with_no_record_a_panic_only_traps() {
    output_of_child(|| {
        let ptx = ptx_of("overrun").replace("warpsmith-panics", "");
        let error = overrun(gpu(), &ptx);
        let codes = [Code::LAUNCH_FAILED, Code::ILLEGAL_INSTRUCTION].map(Some);
        assert!(
            error.panic().is_none() && codes.contains(&error.code()),
            "{error}"
        );
    });
}

#[test]
fn a_panic_can_be_one_device_assertion() {
    let Some([_, stderr]) = output_of_child(|| {
        assert_eq!(overrun(gpu(), ASSERTIONS).code(), Some(Code::ASSERT));
    }) else {
        return;
    };
    let message = "index out of bounds: the len is 1000 but the index is ";
    assert_eq!(stderr.matches(message).count(), 1, "{stderr}");
    assert!(
        stderr.contains(&format!("{FILE}:{OVERRUN_LINE}")),
        "{stderr}"
    );
}

#[test]
fn the_emulator_names_the_same_thread_every_time() {
    let run = || {
        let gpu = Gpu::emulator(Default::default()).unwrap();
        let (data, mut out) = (
            gpu.zeroed::<u32>(70).unwrap(),
            gpu.zeroed::<u32>(70).unwrap(),
        );
        let kernel = gpu
            .load(ptx_of("overrun"))
            .unwrap()
            .kernel("overrun")
            .unwrap();
        // SAFETY: a thread that passes the check has an element of `out`.
        unsafe { kernel.launch(Shape::new(50, 96), args![&data, &mut out]) }.unwrap();
        gpu.synchronize().unwrap_err().panic().unwrap().clone()
    };
    assert_eq!(run(), run());
}
