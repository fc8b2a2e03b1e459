//! A plain cust program against a mock driver that works, is broken, or has no card.

mod mock;

use cust::context::CurrentContext;
use cust::error::CudaError;
use cust::prelude::*;
use cust::{CudaApiVersion, sys};
use warpsmith_driver::{Code, Unavailable, last_failure, probe};

fn init() -> Result<(), CudaError> {
    cust::init(CudaFlags::empty())
}

#[test]
fn calls_reach_the_driver_with_their_arguments() {
    mock::run(&[], || {
        let _context = cust::quick_init().unwrap();
        assert_eq!(probe(), Ok(()));
        assert_eq!(Device::get_device(0).unwrap().name().unwrap(), "Mock 0");
        assert_eq!(Device::get_device(1), Err(CudaError::InvalidDevice));
        assert_eq!(CudaError::NotFound.to_string(), "\"mock text\"");

        let module = Module::from_ptx(".entry echo1(", &[]).unwrap();
        let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
        // SAFETY: the mock's device memory is the host's, and `echo1` fills eight words.
        let words = unsafe {
            let out = DeviceBuffer::<u64>::uninitialized(8).unwrap();
            let address = out.as_device_ptr();
            launch!(module.echo1<<<(1, 2, 3), (4, 5, 6), 7, stream>>>(address, u64::MAX)).unwrap();
            stream.synchronize().unwrap();
            address.as_ptr().cast::<[u64; 8]>().read()
        };
        assert_eq!(words, [1, 2, 3, 4, 5, 6, 7, u64::MAX]);
    });
}

#[test]
fn a_function_that_the_driver_lacks_fails_alone() {
    mock::run(&[], || {
        let _context = cust::quick_init().unwrap();
        assert!(CurrentContext::get_cache_config().is_err());
        assert_eq!(last_failure(), Code::CALL_REQUIRES_NEWER_DRIVER);
        assert_eq!(Device::num_devices(), Ok(1));
    });
}

#[test]
#[cfg(not(feature = "emulator"))]
fn no_card_or_no_driver_is_quietly_no_device() {
    for (var, reason) in [
        (("MOCK_INIT", "100"), Unavailable::NoCard),
        (("MOCK_CARDS", ""), Unavailable::NoCard),
        (("MOCK_INIT", "34"), Unavailable::NoDriver),
    ] {
        let stderr = mock::run(&[var], || {
            assert_eq!(init(), Err(CudaError::NoDevice));
            assert_eq!(probe(), Err(reason));
            assert_eq!(Device::num_devices(), Err(CudaError::NotInitialized));
            assert_eq!(CudaApiVersion::get().unwrap().major(), 12);
            assert!(CudaError::NoDevice.to_string().contains("no CUDA device"));
        });
        assert_eq!(stderr.unwrap_or_default(), "");
    }
}

#[test]
fn a_driver_that_does_not_start_is_broken() {
    // cust_raw's enum has the first code, and not the others.
    for (code, seen, text) in [
        (803, 803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"),
        (46, 999, "CUDA_ERROR_DEVICE_UNAVAILABLE"),
        (12345, 999, "CUDA error 12345"),
    ] {
        let stderr = mock::run(&[("MOCK_INIT", &code.to_string())], || {
            // SAFETY: zero is a valid flag.
            assert_eq!(unsafe { sys::cuInit(0) } as u32, seen);
            assert_eq!(init(), Err(CudaError::UnknownError));
            assert_eq!(last_failure(), Code(code));
            assert!(matches!(probe(), Err(Unavailable::BrokenDriver { .. })));
        });
        assert!(stderr.is_none_or(|stderr| stderr.matches(text).count() == 1));
    }
}

#[test]
fn a_damaged_library_is_broken() {
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/damaged-driver");
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(format!("{folder}/libcuda.so.1"), "not a library").unwrap();
    mock::run(&[("LD_LIBRARY_PATH", folder)], || {
        assert_eq!(init(), Err(CudaError::SharedObjectInitFailed));
        let message = probe().unwrap_err().to_string();
        assert!(message.contains("installed but does not work"), "{message}");
        assert!(message.contains("/libcuda.so.1"), "{message}");
        assert_eq!(CudaApiVersion::get().unwrap().major(), 0);
    });
}

#[test]
fn an_ordinal_shows_one_card() {
    for (value, names) in [
        ("auto", &["Mock 0", "Mock 1"][..]),
        ("gpu", &["Mock 0", "Mock 1"]),
        ("1", &["Mock 1"]),
    ] {
        mock::run(
            &[("WARPSMITH_DEVICE", value), ("MOCK_CARDS", "1,1")],
            || {
                init().unwrap();
                let devices = Device::devices().unwrap();
                let seen: Vec<_> = devices.map(|d| d.unwrap().name().unwrap()).collect();
                assert_eq!(seen, names);
                let beyond = Device::get_device(names.len() as u32);
                assert_eq!(beyond, Err(CudaError::InvalidDevice));
            },
        );
    }
}

#[test]
fn a_preference_that_cannot_be_met_names_the_variable() {
    for (value, cards, error, text) in [
        ("gpu", "", CudaError::NoDevice, "sees no card"),
        ("0", "", CudaError::NoDevice, "sees no card"),
        ("2", "1,1", CudaError::InvalidDevice, "the driver sees 2"),
        #[cfg(not(feature = "emulator"))]
        ("emulator", "1", CudaError::NoDevice, "this build has none"),
        ("-1", "1", CudaError::InvalidValue, "`auto`, `gpu`"),
    ] {
        let vars = [("WARPSMITH_DEVICE", value), ("MOCK_CARDS", cards)];
        if let Some(stderr) = mock::run(&vars, || assert_eq!(init(), Err(error))) {
            assert!(stderr.contains("WARPSMITH_DEVICE"), "{stderr}");
            assert!(stderr.contains(text), "{stderr}");
        }
    }
}
