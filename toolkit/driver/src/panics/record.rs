//! The page of host memory in which a module's kernels report a panic.

use std::ffi::CString;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

use warpsmith_ptx::panics::{MAILBOX, RECORD_BYTES};

use crate::Code;
use crate::argument::{Address, Handle, Out};
use crate::table::Backend;

#[repr(align(4096))]
struct Page([AtomicU64; RECORD_BYTES / 8]);

/// The page is ours and not the driver's, which would free it with its context while a failed call
/// may still make us read it. It leaks unless the device has given it back.
pub(crate) struct Record(NonNull<Page>);

// SAFETY: it owns the page, which holds only atomics.
unsafe impl Send for Record {}

impl Record {
    /// Makes a record, and puts its address in the mailbox of `module`.
    pub(super) fn attach(backend: &dyn Backend, module: Handle) -> Option<Self> {
        let (mut mailbox, mut bytes, name) = (0, 0, CString::new(MAILBOX).ok()?);
        // SAFETY: the module is loaded, and the rest outlive the call.
        check(unsafe {
            let (mailbox, bytes) = (Out::new(&mut mailbox), Out::new(&mut bytes));
            backend.cuModuleGetGlobal_v2(mailbox, bytes, module, name.as_ptr())
        })?;
        (bytes == size_of::<[Address; 2]>()).then_some(())?;

        let page = Box::new(Page([const { AtomicU64::new(0) }; _]));
        let record = Self(NonNull::from(Box::leak(page)));
        #[cfg(feature = "emulator")]
        if backend.is_emulator() {
            // SAFETY: the page is freed only after `unmap`, and is read only between launches.
            let mapped = unsafe { crate::emulator::module::map(module, mailbox, record.0.cast()) };
            return mapped.ok().map(|()| record);
        }
        outside_captures(backend, || record.lend(backend, mailbox)).map(|()| record)
    }

    /// The copy has a stream of its own, so that it neither waits for other work nor joins a capture.
    fn lend(&self, card: &dyn Backend, mailbox: Address) -> Option<()> {
        const DEVICE_MAP: u32 = 2;
        const NON_BLOCKING: u32 = 1;
        let (page, mut address, mut stream) = (self.0.as_ptr().cast(), 0, Handle(0));
        // SAFETY: the page is freed only once it is unregistered, the mailbox has room for both
        // words, and the copy ends before they go.
        unsafe {
            check(card.cuMemHostRegister_v2(page, RECORD_BYTES, DEVICE_MAP))?;
            check(card.cuMemHostGetDevicePointer_v2(Out::new(&mut address), page, 0))?;
            check(card.cuStreamCreateWithPriority(Out::new(&mut stream), NON_BLOCKING, 0))?;
            let words = [address; 2];
            let (from, bytes) = (words.as_ptr().cast(), size_of_val(&words));
            let copied = check(card.cuMemcpyHtoDAsync_v2(mailbox, from, bytes, stream));
            let copied = copied.and(check(card.cuStreamSynchronize(stream)));
            let _ = card.cuStreamDestroy_v2(stream);
            copied
        }
    }

    /// The record's bytes, if a kernel has completed it.
    pub(super) fn read(&self) -> Option<Vec<u8>> {
        // SAFETY: the page lives as long as `self`.
        let words = unsafe { &self.0.as_ref().0 };
        let load = |word: &AtomicU64| word.load(Ordering::Acquire);
        let bytes = words.iter().flat_map(|word| load(word).to_le_bytes());
        (load(&words[0]) != 0).then(|| bytes.collect())
    }

    /// Takes the page back from the device, which has unloaded `module`, and frees it.
    #[cfg_attr(not(feature = "emulator"), expect(unused_variables))]
    pub(super) fn release(self, backend: &dyn Backend, module: Handle) {
        let returned = match backend.is_emulator() {
            #[cfg(feature = "emulator")]
            true => crate::emulator::module::unmap(module, self.0.cast()).ok(),
            // SAFETY: `lend` registered the page.
            _ => outside_captures(backend, || unsafe {
                check(backend.cuMemHostUnregister(self.0.as_ptr().cast()))
            }),
        };
        if returned.is_some() {
            // SAFETY: the page came from a box, and no device can reach it any more.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

/// Runs calls that the driver would take for a mistake while any thread captures a graph.
fn outside_captures<T>(card: &dyn Backend, calls: impl FnOnce() -> T) -> T {
    const RELAXED: u32 = 2;
    let mut mode = RELAXED;
    // SAFETY: `mode` outlives the call.
    let mut exchange = || check(unsafe { card.cuThreadExchangeStreamCaptureMode(&raw mut mode) });
    let exchanged = exchange();
    let result = calls();
    exchanged.and_then(|()| exchange());
    result
}

fn check(code: Code) -> Option<()> {
    (code == Code::SUCCESS).then_some(())
}
