//! `cuLaunchKernel`.

use std::ffi::c_void;
use std::ptr::{from_mut, null_mut, without_provenance_mut};

use cust::device::DeviceAttribute;
use cust::prelude::*;
use cust::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cust::sys::*;

use crate::with_module;

#[test]
fn a_bad_shape_is_refused_and_does_no_harm() {
    with_module(|module, stream| {
        let (swap, data) = (
            module.get_function("swap").unwrap(),
            DeviceBuffer::<u32>::zeroed(64),
        );
        let data = data.unwrap();
        let (mut address, mut wait) = (data.as_device_ptr().as_raw(), 1_u32);
        let mut params = [
            from_mut(&mut address).cast(),
            from_mut(&mut wait).cast::<c_void>(),
        ];
        let (swap, params, stream) = (swap.to_raw(), params.as_mut_ptr(), stream.as_inner());
        let launch = |f, [x, y]: [u32; 2], [i, k]: [u32; 2], shared| unsafe {
            cuLaunchKernel(f, x, y, 1, i, 1, k, shared, stream, params, null_mut())
        };
        let dynamic = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        expect! {
            INVALID_VALUE: launch(swap, [0, 1], [64, 1], 0);
            INVALID_VALUE: launch(swap, [1, 65536], [64, 1], 0);
            INVALID_VALUE: launch(swap, [1, 1], [0, 1], 0);
            INVALID_VALUE: launch(swap, [1, 1], [1, 65], 0);
            INVALID_VALUE: launch(swap, [1, 1], [257, 1], 0);
            INVALID_VALUE: launch(swap, [1, 1], [1025, 1], 0);
            INVALID_VALUE: launch(swap, [1, 1], [64, 1], 48 << 10);
            INVALID_HANDLE: launch(null_mut(), [1, 1], [64, 1], 0);
            SUCCESS: cuFuncSetAttribute(swap, dynamic, 48 << 10);
            SUCCESS: launch(swap, [1, 1], [64, 1], 48 << 10);
        }
        assert!(
            data.as_host_vec()
                .unwrap()
                .into_iter()
                .eq((0..64).map(|i| i ^ 32))
        );

        // A stream brings its own context; the default stream is the current context's.
        expect! {
            SUCCESS: cuCtxCreate_v2(&mut null_mut(), 0, 0);
            SUCCESS: launch(swap, [1, 1], [64, 1], 0);
            INVALID_HANDLE: cuLaunchKernel(swap, 1, 1, 1, 64, 1, 1, 0, null_mut(), params, null_mut());
            SUCCESS: cuStreamSynchronize(stream);
        }
    });
}

#[test]
fn parameters_come_in_one_buffer() {
    with_module(|module, _| {
        let add = module.get_function("add").unwrap().to_raw();
        let data = DeviceBuffer::from_slice(&[10_u32, 20]).unwrap();
        let mut buffer = [3, data.as_device_ptr().as_raw(), 0];
        let buffer = buffer.as_mut_ptr();
        let launch = |params, extra| unsafe {
            cuLaunchKernel(add, 1, 1, 1, 2, 1, 1, 0, null_mut(), params, extra)
        };
        let with_size = |params, mut size: usize| {
            let key = without_provenance_mut;
            let mut extra = [
                key(1),
                buffer.cast(),
                key(2),
                from_mut(&mut size).cast(),
                key(0),
            ];
            launch(params, extra.as_mut_ptr())
        };
        let mut params = [buffer.cast(), buffer.wrapping_add(1).cast()];
        expect! {
            SUCCESS: with_size(null_mut(), 16);
            INVALID_VALUE: with_size(params.as_mut_ptr(), 16);
            INVALID_VALUE: launch(null_mut(), null_mut());
        }
        assert_eq!(data.as_host_vec().unwrap(), [13, 23]);
        expect! {
            LAUNCH_OUT_OF_RESOURCES: with_size(null_mut(), 17);
            INVALID_VALUE: with_size(null_mut(), 0);
            SUCCESS: cuCtxSynchronize();
        }
    });
}

#[test]
fn printing_reaches_stdout() {
    let stdout = with_module(|module, stream| {
        unsafe { launch!(module.greet<<<1, 2, 0, stream>>>(-5)) }.unwrap();
        stream.synchronize().unwrap();
    });
    assert!(stdout.contains("got -5\ngot -5\n"), "{stdout}");
}

#[test]
fn a_cooperative_grid_fills_the_device_and_meets_at_nvccs_barrier() {
    with_module(|_, stream| {
        let module = Module::from_ptx(include_str!("grid_sync.ptx"), &[]).unwrap();
        let rotate = module.get_function("rotate").unwrap();
        let device = |which| Device::get_device(0).unwrap().get_attribute(which).unwrap();
        let each = rotate.max_active_blocks_per_multiprocessor(70.into(), 0);
        let most = each.unwrap() * device(DeviceAttribute::MultiprocessorCount) as u32;
        let len = 70 * most;
        let data = DeviceBuffer::from_slice(&Vec::from_iter((0..len).map(|at| 10 * at))).unwrap();
        let (mut address, mut rounds) = (data.as_device_ptr().as_raw(), 3_u32);
        let mut params = [from_mut(&mut address).cast(), from_mut(&mut rounds).cast()];
        let (rotate, params, stream) = (rotate.to_raw(), params.as_mut_ptr(), stream.as_inner());
        let launch = |blocks| unsafe {
            cuLaunchCooperativeKernel(rotate, blocks, 1, 1, 7, 5, 2, 0, stream, params)
        };
        expect! {
            COOPERATIVE_LAUNCH_TOO_LARGE: launch(most + 1);
            INVALID_VALUE: launch(0);
            SUCCESS: launch(most);
        }
        let wanted = (0..len).map(|at| 10 * ((at + 3) % len) + 3);
        assert!(data.as_host_vec().unwrap().into_iter().eq(wanted));
    });
}
