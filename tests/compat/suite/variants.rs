//! One file with PTX for `sm_75`, `sm_100f` and `sm_90a`.

use cust::prelude::*;
use warpsmith_host::emulator::Options;
use warpsmith_host::{Code, Error, Gpu, Shape, args};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/variants.ptx"));

const PLAIN: [u32; 5] = [750, 0, 0, 0, 496];
const EXACT: [u32; 5] = [900, 1, 0, 1, 496];
const FAMILY: [u32; 5] = [1000, 0, 1, 1, 496];

fn what_runs(gpu: &Gpu) -> [u32; 5] {
    let kernel = gpu.load(PTX).unwrap().kernel("architecture").unwrap();
    let mut out = gpu.zeroed::<[u32; 5]>(1).unwrap();
    // SAFETY: one warp, and room for its answer.
    unsafe { kernel.launch(Shape::new(1, 32), args![&mut out]) }.unwrap();
    out.download().unwrap()[0]
}

fn emulated(major: u32, minor: u32) -> Gpu {
    Gpu::emulator(Options::default().arch(major, minor)).unwrap()
}

#[test]
fn each_architecture_gets_its_best() {
    for (major, minor, expected) in [
        (7, 5, PLAIN),
        (8, 9, PLAIN),
        (9, 0, EXACT),
        (10, 0, FAMILY),
        (10, 3, FAMILY),
        (12, 0, PLAIN),
    ] {
        let found = what_runs(&emulated(major, minor));
        assert_eq!(found, expected, "sm_{major}{minor}");
    }
}

#[test]
fn this_device_gets_its_best() {
    let gpu = Gpu::best().unwrap();
    let expected = match gpu.compute_capability() {
        (9, 0) => EXACT,
        (10, _) => FAMILY,
        _ => PLAIN,
    };
    assert_eq!(what_runs(&gpu), expected);
}

#[test]
fn plain_cust_gets_the_first() {
    let _context = cust::quick_init().unwrap();
    let module = Module::from_ptx(PTX, &[]).unwrap();
    let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    let out = [0u32; 5].as_slice().as_dbuf().unwrap();
    // SAFETY: one warp, and room for its answer.
    unsafe { launch!(module.architecture<<<1, 32, 0, stream>>>(out.as_device_ptr())) }.unwrap();
    stream.synchronize().unwrap();
    assert_eq!(out.as_host_vec().unwrap(), PLAIN);
}

#[test]
fn a_device_that_none_fits_is_told_what_there_is() {
    let error = emulated(7, 0).load(PTX).unwrap_err();
    assert_eq!(error.code(), Some(Code::NO_BINARY_FOR_GPU));
    for part in ["sm_75, sm_100f, sm_90a", "(sm_70)", "Compute70"] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    let error = emulated(7, 5).load(&PTX[..PTX.len() - 9]).unwrap_err();
    assert!(matches!(error, Error::BadPtx { .. }), "{error}");
}
