//! Allocations, copies and fills.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cust::memory::{AsyncCopyDestination, LockedBuffer, MemoryAdvise};
use cust::prelude::*;
use cust::sys::*;

use crate::with_module;

fn words(len: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..)).collect()
}

#[test]
fn bad_allocations_are_refused() {
    with_module(|_, stream| {
        let (mut a, mut pinned, stream) = (0, null_mut(), stream.as_inner());
        expect! {
            INVALID_VALUE: cuMemAlloc_v2(&mut a, 0);
            INVALID_VALUE: cuMemAlloc_v2(null_mut(), 4);
            OUT_OF_MEMORY: cuMemAlloc_v2(&mut a, 1 << 46);
            OUT_OF_MEMORY: cuMemAlloc_v2(&mut a, usize::MAX);
            INVALID_VALUE: cuMemAllocManaged(&mut a, 0, 1);
            INVALID_VALUE: cuMemAllocManaged(&mut a, 4, 0);
            INVALID_VALUE: cuMemAllocPitch_v2(&mut a, &mut 0, 100, 3, 3);
            SUCCESS: cuMemAllocAsync(&mut a, 0, stream);
            SUCCESS: cuMemAllocHost_v2(&mut pinned, 0);
            SUCCESS: cuMemFree_v2(0);
            SUCCESS: cuMemFreeHost(null_mut());
            SUCCESS: cuMemAlloc_v2(&mut a, 100);
            SUCCESS: cuMemAllocHost_v2(&mut pinned, 100);
            INVALID_VALUE: cuMemFree_v2(a + 4);
            INVALID_VALUE: cuMemFree_v2(pinned as u64);
            INVALID_VALUE: cuMemFreeHost(a as *mut c_void);
            INVALID_VALUE: cuMemPrefetchAsync(a, 100, 0, stream);
            SUCCESS: cuMemFree_v2(a);
            INVALID_VALUE: cuMemFree_v2(a);
            SUCCESS: cuMemFreeHost(pinned);
            INVALID_VALUE: cuMemFreeHost(pinned);
        }
        same!((a % 256, pinned as usize % 256), (0, 0));
    });
}

#[test]
fn copies_stay_inside_one_allocation() {
    with_module(|_, _| {
        let (mut a, mut b, mut bytes) = (0, 0, [0_u8; 200]);
        let host = bytes.as_mut_ptr().cast();
        expect! {
            SUCCESS: cuMemAlloc_v2(&mut a, 100);
            SUCCESS: cuMemAlloc_v2(&mut b, 200);
            SUCCESS: cuMemcpyHtoD_v2(a + 1, host, 99);
            INVALID_VALUE: cuMemcpyHtoD_v2(a + 1, host, 100);
            INVALID_VALUE: cuMemcpyHtoD_v2(a, null(), 4);
            INVALID_VALUE: cuMemcpyDtoH_v2(host, a, 101);
            INVALID_VALUE: cuMemcpyDtoH_v2(host, 0, 4);
            INVALID_VALUE: cuMemcpyDtoD_v2(b, a, 101);
            INVALID_VALUE: cuMemcpyDtoD_v2(a, b, 101);
            SUCCESS: cuMemcpyHtoD_v2(0, null(), 0);
            SUCCESS: cuMemsetD8_v2(0, 0, 0);
            INVALID_VALUE: cuMemsetD32_v2(a, 0, 26);
            INVALID_VALUE: cuMemsetD32_v2(a + 2, 0, 1);
            INVALID_VALUE: cuMemsetD16_v2(a + 1, 0, 1);
            SUCCESS: cuCtxSynchronize();
        }
    });
}

#[test]
fn copies_and_fills_move_the_right_bytes() {
    with_module(|_, stream| {
        let mut wanted = words(1001);
        let first = DeviceBuffer::from_slice(&wanted).unwrap();
        let mut second = unsafe { DeviceBuffer::uninitialized_async(1001, stream) }.unwrap();
        let mut pinned = LockedBuffer::new(&0, 1001).unwrap();
        let at = first.as_device_ptr().as_raw();
        expect! {
            SUCCESS: cuMemsetD8_v2(at + 4, 0xab, 4);
            SUCCESS: cuMemsetD16Async(at + 8, 0x1234, 2, stream.as_inner());
            SUCCESS: cuMemsetD32_v2(at + 4 * 999, 0x0102_0304, 2);
        }
        wanted[1..3].copy_from_slice(&[0xabab_abab, 0x1234_1234]);
        wanted[999..].fill(0x0102_0304);
        unsafe {
            second.async_copy_from(&*first, stream).unwrap();
            second.async_copy_to(&mut pinned, stream).unwrap();
        }
        second.drop_async(stream).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(*pinned, wanted);
    });
}

#[test]
fn kernels_reach_pinned_and_managed_memory() {
    with_module(|module, stream| {
        let start = words(33);
        let pinned = LockedBuffer::from_slice(&start).unwrap();
        let managed = UnifiedBuffer::from_slice(&start).unwrap();
        same!(managed.advise_read_mostly(false), Ok(()));
        same!(managed.preferred_location(None), Ok(()));
        same!(
            managed.prefetch_to_device(stream, &Device::get_device(0).unwrap()),
            Ok(())
        );
        for address in [pinned.as_ptr() as u64, managed.as_ptr() as u64] {
            unsafe { launch!(module.add<<<3, 11, 0, stream>>>(7_u8, address)) }.unwrap();
        }
        same!(managed.prefetch_to_host(stream), Ok(()));
        stream.synchronize().unwrap();
        let wanted: Vec<_> = start.iter().map(|word| word.wrapping_add(7)).collect();
        assert_eq!((&*pinned, &*managed), (&*wanted, &*wanted));

        let on_device = DeviceBuffer::<u32>::from_slice(&start).unwrap();
        let (to, from) = (on_device.as_device_ptr().as_raw(), managed.as_ptr() as u64);
        expect! { SUCCESS: cuMemcpyDtoD_v2(to, from, 4 * 33); }
        assert_eq!(on_device.as_host_vec().unwrap(), wanted);
    });
}

#[test]
fn memory_is_copied_between_contexts() {
    with_module(|_, _| {
        let wanted = words(300_001);
        let first = DeviceBuffer::from_slice(&wanted).unwrap();
        expect! { SUCCESS: cuCtxCreate_v2(&mut null_mut(), 0, 0); }
        let mut second = DeviceBuffer::from_slice(&vec![0; wanted.len()]).unwrap();
        second.copy_from(&*first).unwrap();
        assert!(second.as_host_vec().unwrap() == wanted);
        assert!(DeviceBuffer::drop(first).is_ok());
    });
}

#[test]
fn a_rectangle_is_copied_to_pitched_memory() {
    with_module(|_, _| {
        let (mut address, mut pitch) = (0, 0);
        expect! {
            SUCCESS: cuMemAllocPitch_v2(&mut address, &mut pitch, 100, 4, 4);
            SUCCESS: cuMemsetD8_v2(address, 0, 4 * pitch);
        }
        assert_eq!(pitch, 512);
        let picture: Vec<u8> = (1..=50).collect();
        let copy = CUDA_MEMCPY2D {
            srcXInBytes: 3,
            srcY: 2,
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_HOST,
            srcHost: picture.as_ptr().cast(),
            srcDevice: 0,
            srcArray: null_mut(),
            srcPitch: 10,
            dstXInBytes: 5,
            dstY: 1,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
            dstHost: null_mut(),
            dstDevice: address,
            dstArray: null_mut(),
            dstPitch: pitch,
            WidthInBytes: 2,
            Height: 3,
        };
        let (mut found, mut wanted) = (vec![9_u8; 4 * pitch], vec![0; 4 * pitch]);
        expect! {
            SUCCESS: cuMemcpy2D_v2(&copy);
            INVALID_VALUE: cuMemcpy2D_v2(&CUDA_MEMCPY2D { dstY: 2, ..copy });
            INVALID_VALUE: cuMemcpy2D_v2(&CUDA_MEMCPY2D { srcPitch: 1, ..copy });
            SUCCESS: cuMemcpyDtoH_v2(found.as_mut_ptr().cast(), address, found.len());
        }
        for (row, bytes) in [(1, [24, 25]), (2, [34, 35]), (3, [44, 45])] {
            wanted[row * pitch + 5..][..2].copy_from_slice(&bytes);
        }
        assert_eq!(found, wanted);
    });
}

#[test]
fn rectangles_and_runs_are_copied_between_any_two_kinds_of_memory() {
    with_module(|_, stream| {
        use CUmemorytype::*;
        const BYTES: usize = 400;
        let stream = stream.as_inner();
        let source: Vec<u8> = words(BYTES).iter().map(|&word| word as u8).collect();
        let make = |kind| {
            let (mut address, mut host) = (0, null_mut());
            match kind {
                0 => address = vec![0_u8; BYTES].leak().as_mut_ptr() as u64,
                1 => {
                    expect! { SUCCESS: cuMemHostAlloc(&mut host, BYTES, 1); }
                    address = host as u64;
                }
                2 => {
                    expect! { SUCCESS: cuMemAllocManaged(&mut address, BYTES, 1); }
                }
                _ => {
                    expect! { SUCCESS: cuMemAllocAsync(&mut address, BYTES, stream); }
                }
            }
            (
                address,
                [CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE][kind / 2],
            )
        };
        for case in 0..32 {
            let ((from, from_kind), (to, to_kind)) = (make(case % 4), make(case / 4 % 4));
            let kind = |own| {
                if case < 16 {
                    own
                } else {
                    CU_MEMORYTYPE_UNIFIED
                }
            };
            let copy = CUDA_MEMCPY2D {
                srcXInBytes: 3,
                srcY: 2,
                srcMemoryType: kind(from_kind),
                srcHost: from as _,
                srcDevice: from,
                srcArray: null_mut(),
                srcPitch: 17,
                dstXInBytes: 5,
                dstY: 1,
                dstMemoryType: kind(to_kind),
                dstHost: to as _,
                dstDevice: to,
                dstArray: null_mut(),
                dstPitch: 31,
                WidthInBytes: 7,
                Height: 9,
            };
            let (mut found, mut wanted) = (vec![9_u8; BYTES], vec![0_u8; BYTES]);
            expect! {
                SUCCESS: cuMemcpyAsync(from, source.as_ptr() as u64, BYTES, stream);
                SUCCESS: cuMemcpyAsync(to, wanted.as_ptr() as u64, BYTES, stream);
                SUCCESS: cuStreamSynchronize(stream);
                SUCCESS: cuMemcpy2DAsync_v2(&copy, stream);
                SUCCESS: cuStreamSynchronize(stream);
                SUCCESS: cuMemcpyAsync(found.as_mut_ptr() as u64, to, BYTES, stream);
                SUCCESS: cuStreamSynchronize(stream);
            }
            for row in 0..9 {
                wanted[(1 + row) * 31 + 5..][..7]
                    .copy_from_slice(&source[(2 + row) * 17 + 3..][..7]);
            }
            same!((case, found), (case, wanted));
        }
        expect! { INVALID_VALUE: cuMemHostAlloc(&mut null_mut(), 4, 0x100); }
    });
}

#[test]
fn a_rectangle_is_filled() {
    with_module(|_, stream| {
        let buffer = DeviceBuffer::from_slice(&[1_u8; 100]).unwrap();
        let (at, stream) = (buffer.as_device_ptr().as_raw(), stream.as_inner());
        expect! {
            SUCCESS: cuMemsetD2D8Async(at + 27, 10, 7, 3, 8, stream);
            SUCCESS: cuMemsetD2D8Async(at, 10, 8, 0, 8, stream);
            INVALID_VALUE: cuMemsetD2D8Async(at + 27, 10, 8, 3, 9, stream);
            INVALID_VALUE: cuMemsetD2D8Async(at, 2, 8, 3, 8, stream);
        }
        let wanted = (0..100).map(|at| if at >= 20 && at % 10 >= 7 { 7 } else { 1 });
        assert_eq!(buffer.as_host_vec().unwrap(), wanted.collect::<Vec<u8>>());
    });
}

#[test]
fn memory_beyond_four_gibibytes_costs_the_host_only_what_is_touched() {
    with_module(|module, stream| {
        const FAR: u64 = (1 << 32) + 12;
        let resident = || {
            let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
            4096 * sizes.split(' ').nth(1).unwrap().parse::<u64>().unwrap()
        };
        let (before, mut at, mut found, given) = (resident(), 0, [9_u32; 6], [5_u32, 6]);
        expect! {
            SUCCESS: cuMemAlloc_v2(&mut at, 5 << 30);
            SUCCESS: cuMemsetD8_v2(at + 1, 0, (5 << 30) - 6);
            SUCCESS: cuMemsetD32_v2(at + FAR + 4, 3, 1);
            SUCCESS: cuMemcpyHtoD_v2(at + 12, given.as_ptr().cast(), 8);
            SUCCESS: cuMemcpyDtoD_v2(at + FAR + 8, at + 12, 8);
        }
        unsafe { launch!(module.add<<<1, 5, 0, stream>>>(10_u8, at + FAR)) }.unwrap();
        expect! { SUCCESS: cuMemcpyDtoH_v2(found.as_mut_ptr().cast(), at + FAR, 24); }
        same!(found, [10, 13, 15, 16, 10, 0]);
        assert!(resident() < before + (256 << 20));
    });
}
