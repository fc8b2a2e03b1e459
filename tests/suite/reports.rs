//! A thousand panics in one launch, and the host's own to compare them with.
//!
//! A trap ends the launch and spoils its process. So here the PTX is changed: each `trap` becomes an
//! `exit`, which ends only its thread, and each thread of a one-dimensional launch has a record.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use cust::memory::CopyDestination;
use warpsmith_host::{Buffer, Kernel, Module, Panic};
use warpsmith_ptx::panics::{MAILBOX, Table};
use warpsmith_tests::{gpu, zeroed};

/// Enough of a record for these tests' messages.
const BYTES: usize = 1024;

pub struct Reports {
    module: Module,
    table: Table,
    records: Buffer<u8>,
}

impl Reports {
    pub fn new(ptx: &str, threads: usize) -> Self {
        let own_record = |line: &str| {
            let Some(to) = line
                .split([' ', ','])
                .nth(1)
                .filter(|_| line.contains(&format!("[{MAILBOX}")))
            else {
                return line.replace("trap;", "exit;");
            };
            format!(
                "{{ .reg .b32 %a, %b, %c; mov.u32 %a, %ctaid.x; mov.u32 %b, %ntid.x; \
                 mov.u32 %c, %tid.x; mad.lo.u32 %a, %a, %b, %c; ld.global.b64 {to}, [{MAILBOX}]; \
                 mad.wide.u32 {to}, %a, {BYTES}, {to}; }}"
            )
        };
        let changed: Vec<String> = ptx.lines().map(own_record).collect();
        Self {
            module: gpu().load(&changed.join("\n")).unwrap(),
            table: Table::from_ptx(ptx).unwrap(),
            records: zeroed(threads * BYTES),
        }
    }

    /// A kernel that is ready to write its threads' records.
    pub fn kernel(&self, name: &str) -> Kernel {
        gpu().synchronize().unwrap();
        let mailbox = std::ffi::CString::new(MAILBOX).unwrap();
        // SAFETY: no kernel is running, and the mailbox is given memory that outlives the next.
        let module = unsafe { self.module.as_cust() };
        let mut mailbox = module.get_global(&mailbox).unwrap();
        mailbox.copy_from(&[self.records.address(); 2]).unwrap();
        cust::context::CurrentContext::synchronize().unwrap();
        self.module.kernel(name).unwrap()
    }

    /// Each thread's panic in the last launch.
    pub fn take(&mut self) -> Vec<Option<Panic>> {
        let bytes = self.records.download().unwrap();
        self.records = zeroed(bytes.len());
        let records = bytes.chunks(BYTES);
        records.map(|record| self.table.read(record)).collect()
    }
}

/// A panic on the host.
#[derive(Debug)]
pub struct Caught {
    pub message: String,
    file: String,
    place: (u32, u32),
}

impl Caught {
    /// Whether `panic` says the same.
    pub fn is(&self, panic: &Panic) -> bool {
        self.message == panic.message && self.is_where(panic)
    }

    /// Where the host names a line of `core`, the device names the user's line that led there.
    pub fn is_where(&self, panic: &Panic) -> bool {
        match self.file.starts_with("tests/") {
            true => (&self.file, self.place) == (&panic.file, (panic.line, panic.column)),
            false => panic.file.starts_with("tests/kernels/src/") || panic.kernel.is_none(),
        }
    }
}

/// Calls `body`, and keeps its panic off stderr.
pub fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Caught> {
    thread_local! {
        static QUIET: Cell<bool> = const { Cell::new(false) };
        static LAST: RefCell<Option<Caught>> = const { RefCell::new(None) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(at) if QUIET.get() => LAST.set(Some(Caught {
                message: info.payload_as_str().unwrap_or_default().into(),
                file: at.file().into(),
                place: (at.line(), at.column()),
            })),
            _ => report(info),
        }));
    });
    QUIET.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    QUIET.set(false);
    result.map_err(|_| LAST.take().unwrap())
}
