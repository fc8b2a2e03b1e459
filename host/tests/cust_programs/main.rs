//! Plain cust programs, with the driver's exact codes. They pass on a card and on the emulator,
//! which is what holds the emulator to the real driver.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each block is driver calls with pointers to live locals, or to nothing"
)]

/// Notes each call of `cust::sys` that does not give its code. One run on a card shows them all.
macro_rules! expect {
    ($($code:ident: $call:expr;)*) => {$(
        #[allow(unused_unsafe)]
        let found = warpsmith_host::Code(unsafe { $call } as u32);
        $crate::compare(found, warpsmith_host::Code::$code, file!(), line!());
    )*};
}

/// As `assert_eq!`, but the program carries on.
macro_rules! same {
    ($found:expr, $wanted:expr) => {
        $crate::compare($found, $wanted, file!(), line!())
    };
}

mod contexts;
mod faults;
mod graphs;
mod launches;
mod memory;
mod modules;
mod ordering;
mod streams;

use std::fmt::Debug;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, thread};

use cust::prelude::*;
use cust::sys;

const PTX: &str = include_str!("kernels.ptx");

static DIFFERED: AtomicBool = AtomicBool::new(false);

fn compare<T: Debug + PartialEq>(found: T, wanted: T, file: &str, line: u32) {
    if found != wanted {
        eprintln!("{file}:{line}: found {found:?}, wanted {wanted:?}");
        DIFFERED.store(true, Ordering::Relaxed);
    }
}

/// Runs the calling test again as a process of its own, since a fault or a reset reaches every
/// thread. There it calls `body`; here it gives what that process wrote to stdout.
fn program(body: impl FnOnce()) -> String {
    const MARK: &str = "WARPSMITH_TEST_CHILD";
    const PASSED: i32 = 42;
    if env::var_os(MARK).is_some() {
        body();
        std::process::exit(if DIFFERED.load(Ordering::Relaxed) {
            1
        } else {
            PASSED
        });
    }
    // The harness names each thread after its test.
    let output = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env(MARK, "1")
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(PASSED),
        "{}\n{stderr}",
        output.status
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A [`program`] that starts with a context, [`PTX`] and a stream.
fn with_module(body: impl FnOnce(&Module, &Stream)) -> String {
    program(|| {
        let _context = cust::quick_init().unwrap();
        let module = Module::from_ptx(PTX, &[]).unwrap();
        body(&module, &Stream::new(StreamFlags::DEFAULT, None).unwrap());
    })
}

/// A stream that does not take turns with the default one. cust cannot make one.
fn non_blocking() -> sys::CUstream {
    let mut stream = null_mut();
    expect! { SUCCESS: sys::cuStreamCreateWithPriority(&mut stream, 1, 0); }
    stream
}

/// Queues [`PTX`]'s `add` on `len` words.
///
/// # Safety
///
/// `data` has that many.
unsafe fn add(
    module: &Module,
    stream: sys::CUstream,
    mut step: u8,
    mut data: u64,
    len: u32,
) -> sys::CUresult {
    let function = module.get_function("add").unwrap().to_raw();
    let mut params = [(&raw mut step).cast(), (&raw mut data).cast()];
    let params = params.as_mut_ptr();
    unsafe { sys::cuLaunchKernel(function, 1, 1, 1, len, 1, 1, 0, stream, params, null_mut()) }
}
