//! The grid-wide barrier.

use cust::prelude::*;
use cust::sys::{self, CUresult::CUDA_SUCCESS};
use warpsmith_host::{Shape, args};
use warpsmith_tests::{gpu, in_child_process, kernel, ptx_of, words, zeroed};

use crate::runtime::assert_trapped;

#[test]
fn concurrent_grids_of_any_shape_meet_many_times() {
    const ROUNDS: u32 = 9;
    gpu().make_current().unwrap();
    let module = Module::from_ptx(ptx_of("rotate_grid"), &[]).unwrap();
    let function = module.get_function("rotate_grid").unwrap().to_raw();
    let shapes = [
        ([1, 1, 1], [1, 1, 1]),
        ([1, 1, 1], [70, 1, 1]),
        ([37, 1, 1], [1, 1, 1]),
        ([2, 3, 5], [7, 5, 2]),
        ([1, 1, 3], [16, 8, 8]),
    ];
    let queued = shapes.map(|([x, y, z], [i, j, k])| {
        let start = words(x.into(), (x * y * z * i * j * k) as usize);
        let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
        let buffer = DeviceBuffer::from_slice(&start).unwrap();
        ([x, y, z, i, j, k], start, buffer, stream)
    });
    for _ in 0..2 {
        for &([x, y, z, i, j, k], _, ref buffer, ref stream) in &queued {
            let (mut address, mut rounds) = (buffer.as_device_ptr().as_raw(), ROUNDS);
            let mut params = [(&raw mut address).cast(), (&raw mut rounds).cast()];
            let (stream, params) = (stream.as_inner(), params.as_mut_ptr());
            // SAFETY: these are the kernel's parameters, and each thread has a word.
            let code = unsafe {
                sys::cuLaunchCooperativeKernel(function, x, y, z, i, j, k, 0, stream, params)
            };
            assert_eq!(code, CUDA_SUCCESS);
        }
    }
    for (shape, mut wanted, buffer, stream) in queued {
        stream.synchronize().unwrap();
        let turns = 2 * ROUNDS as usize % wanted.len();
        wanted.rotate_left(turns);
        let wanted = wanted.iter().map(|word| word.wrapping_add(2 * ROUNDS));
        assert!(wanted.eq(buffer.as_host_vec().unwrap()), "{shape:?}");
    }
}

#[test]
fn the_barrier_panics_in_a_launch_that_is_not_cooperative() {
    in_child_process(|| {
        let (mut words, shape) = (zeroed::<u32>(64), Shape::new(2, 32));
        // SAFETY: each thread has a word.
        let launched = unsafe { kernel("rotate_grid").launch(shape, args![&mut words, 1u32]) };
        assert_trapped(launched.and_then(|()| gpu().synchronize()));
    });
}
