//! Loading, globals, attributes and occupancy.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut, without_provenance_mut};

use cust::device::DeviceAttribute;
use cust::error::CudaError;
use cust::function::FunctionAttribute;
use cust::prelude::*;
use cust::sys::CUfunction_attribute::*;
use cust::sys::CUjit_option::*;
use cust::sys::*;

use crate::{PTX, with_module};

#[test]
fn a_bad_module_is_refused() {
    with_module(|module, _| {
        let load = |ptx: &str| {
            let ptx = CString::new(ptx).unwrap();
            unsafe { cuModuleLoadData(&mut null_mut(), ptx.as_ptr().cast()) }
        };
        let for_target = |target| load(&PTX.replace("7.0", "8.7").replace("sm_70", target));
        let mut raw = null_mut();
        let ptx = CString::new(PTX).unwrap();
        expect! {
            INVALID_IMAGE: load("");
            INVALID_IMAGE: load("not a module");
            INVALID_PTX: load(&PTX.replace("trap;", "trap"));
            INVALID_PTX: load(&PTX.replace("trap;", "jump;"));
            INVALID_PTX: load(&PTX.replace("vprintf", "absent"));
            INVALID_PTX: load(&PTX.replace("tile[1024]", "tile[1000000]"));
            UNSUPPORTED_PTX_VERSION: load(&PTX.replace("7.0", "99.0"));
            INVALID_PTX: for_target("sm_101a");
            INVALID_VALUE: cuModuleLoadData(&mut raw, null());
            FILE_NOT_FOUND: cuModuleLoad(&mut raw, c"/no/such/file.ptx".as_ptr());
            SUCCESS: cuModuleLoadData(&mut raw, ptx.as_ptr().cast());
            NOT_FOUND: cuModuleGetGlobal_v2(&mut 0, &mut 0, raw, c"absent".as_ptr());
            SUCCESS: cuModuleGetGlobal_v2(null_mut(), &mut 0, raw, c"total".as_ptr());
            INVALID_VALUE: cuModuleGetGlobal_v2(null_mut(), null_mut(), raw, c"total".as_ptr());
            INVALID_VALUE: cuModuleGetFunction(&mut null_mut(), raw, null());
            SUCCESS: cuModuleUnload(raw);
            INVALID_HANDLE: cuModuleUnload(null_mut());
        }
        same!(
            module.get_function("total").err(),
            Some(CudaError::NotFound)
        );
    });
}

#[test]
fn the_log_names_the_line() {
    with_module(|_, _| {
        let ptx = CString::new(PTX.replace("trap;", "jump;")).unwrap();
        let line = PTX.lines().position(|line| line.contains("trap;")).unwrap() + 1;
        let log_of = |room: usize| {
            let mut log = vec![b'#'; room + 1];
            let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
            let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(room)];
            let (keys, image) = (options.as_mut_ptr(), ptx.as_ptr().cast());
            expect! {
                INVALID_PTX: cuModuleLoadDataEx(&mut null_mut(), image, 2, keys, values.as_mut_ptr());
            }
            same!(log[room], b'#');
            CStr::from_bytes_until_nul(&log)
                .unwrap()
                .to_string_lossy()
                .into_owned()
        };
        let log = log_of(1000);
        assert!(
            log.contains(&format!("line {line}")) && log.contains("jump"),
            "{log}"
        );
        assert!(log_of(8).len() < 8);
    });
}

#[test]
fn globals_are_read_and_written() {
    with_module(|_, stream| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernels.ptx");
        std::fs::write(&path, PTX).unwrap();
        let module = Module::from_file(path).unwrap();
        let mut scale = module.get_global::<u32>(c"scale").unwrap();
        scale.copy_from(&10).unwrap();
        let data = DeviceBuffer::from_slice(&[1_u32, 2, 3]).unwrap();
        unsafe { launch!(module.add<<<1, 3, 0, stream>>>(4_u8, data.as_device_ptr())) }.unwrap();
        assert_eq!(data.as_host_vec().unwrap(), [14, 24, 34]);
        let mut total = 0_u32;
        module
            .get_global(c"total")
            .unwrap()
            .copy_to(&mut total)
            .unwrap();
        assert_eq!(total, 5 + 3);
    });
}

#[test]
fn a_kernel_has_attributes_and_occupancy() {
    with_module(|module, _| {
        let swap = module.get_function("swap").unwrap();
        let device = |which| Device::get_device(0).unwrap().get_attribute(which).unwrap();
        let major = device(DeviceAttribute::ComputeCapabilityMajor);
        let raw = swap.to_raw();
        same!(module.get_function("swap").unwrap().to_raw(), raw);
        same!(
            swap.get_attribute(FunctionAttribute::MaxThreadsPerBlock),
            Ok(256)
        );
        same!(
            swap.get_attribute(FunctionAttribute::SharedMemorySizeBytes),
            Ok(1024)
        );
        same!(swap.get_attribute(FunctionAttribute::LocalSizeBytes), Ok(0));
        same!(swap.get_attribute(FunctionAttribute::PtxVersion), Ok(70));
        same!(
            swap.get_attribute(FunctionAttribute::BinaryVersion)
                .unwrap()
                / 10,
            major
        );

        let dynamic = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let carveout = CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
        let (mut bytes, mut share, mut blocks) = (0, 0, 0);
        expect! {
            SUCCESS: cuFuncGetAttribute(&mut bytes, dynamic, raw);
            SUCCESS: cuFuncGetAttribute(&mut share, carveout, raw);
            INVALID_VALUE: cuFuncSetAttribute(raw, dynamic, 1 << 20);
            INVALID_VALUE: cuFuncSetAttribute(raw, carveout, 101);
            INVALID_VALUE: cuFuncSetAttribute(raw, CU_FUNC_ATTRIBUTE_NUM_REGS, 32);
            INVALID_HANDLE: cuFuncGetAttribute(&mut 0, dynamic, null_mut());
            INVALID_VALUE: cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, raw, 0, 0);
        }
        same!((bytes, share), (47 << 10, -1));
        let add = module.get_function("add").unwrap();
        expect! {
            SUCCESS: cuFuncSetCacheConfig(add.to_raw(), CUfunc_cache::CU_FUNC_CACHE_PREFER_L1);
            SUCCESS: cuFuncSetAttribute(add.to_raw(), carveout, 25);
            SUCCESS: cuFuncGetAttribute(&mut share, carveout, add.to_raw());
        }
        same!(share, 25);
        same!(add.get_attribute(FunctionAttribute::ConstSizeBytes), Ok(4));
        let registers = add.get_attribute(FunctionAttribute::NumRegisters).unwrap();
        assert!((1..=32).contains(&registers), "{registers}");
        let greet = module.get_function("greet").unwrap();
        same!(
            greet.get_attribute(FunctionAttribute::LocalSizeBytes),
            Ok(8)
        );

        let resident = device(DeviceAttribute::MaxThreadsPerMultiprocessor) as u32;
        let filling = resident / 256 * device(DeviceAttribute::MultiprocessorCount) as u32;
        let active =
            |threads: u32, bytes| swap.max_active_blocks_per_multiprocessor(threads.into(), bytes);
        same!(active(256, 0), Ok(resident / 256));
        same!(active(256, 48 << 10), Ok(0));
        same!(active(512, 0), Ok(resident / 512));
        same!(active(2048, 0), Ok(0));
        same!(
            swap.suggested_launch_configuration(0, 0.into()),
            Ok((filling, 256))
        );
        same!(
            swap.suggested_launch_configuration(0, 128.into()),
            Ok((2 * filling, 128))
        );
        let spare =
            |blocks: u32| swap.available_dynamic_shared_memory_per_block(blocks.into(), 256.into());
        same!(spare(1), Ok(47 << 10));
        same!(spare(100), Err(CudaError::InvalidValue));
    });
}
