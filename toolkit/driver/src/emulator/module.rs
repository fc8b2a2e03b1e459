//! Loading PTX, and finding its kernels and variables.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::ptr::{self, NonNull};
use std::time::Instant;

use warpsmith_emulator::Error;
use warpsmith_ptx::limits::TEXT_BYTES;
use warpsmith_ptx::panics::RECORD_BYTES;

use super::context::{self, with_current, with_owner};
use super::device::write_text;
use super::function::Function;
use super::memory::code_of;
use super::{Result, require, say};
use crate::Code;
use crate::argument::{Address, Handle, Out};

/// Later minor versions only add instructions, and one that is unknown is refused by name.
const NEWEST_PTX_MAJOR: u32 = 9;

// The `CU_JIT_` options that give something back. The rest tune a compiler, and there is none.
const WALL_TIME: u32 = 2;
const INFO_LOG: u32 = 3;
const INFO_LOG_BYTES: u32 = 4;
const ERROR_LOG: u32 = 5;
const ERROR_LOG_BYTES: u32 = 6;

pub(super) struct Module {
    loaded: warpsmith_emulator::Module,
    /// The `.target`'s number.
    target: u32,
    /// The kernels that have been asked for, so that each has one handle.
    functions: BTreeMap<String, Handle>,
}

/// The code, and the log: empty if the image is not to blame.
type Refusal = (Code, String);

fn compile(image: &[u8]) -> std::result::Result<Handle, Refusal> {
    let bare = |code| (code, String::new());
    context::check().map_err(bare)?;
    if image.starts_with(b"\x7fELF") || image.starts_with(&0xBA55_ED50_u32.to_le_bytes()) {
        let log = "the emulator runs PTX text, not a cubin or a fatbin";
        return Err((Code::NOT_SUPPORTED, log.into()));
    }
    let text = String::from_utf8_lossy(image);
    let tree = warpsmith_ptx::parse(&text).map_err(|error| {
        let is_ptx = text.contains(".version");
        let code = if is_ptx {
            Code::INVALID_PTX
        } else {
            Code::INVALID_IMAGE
        };
        (code, format!("PTX {error}"))
    })?;
    let (major, minor) = tree.version;
    if major > NEWEST_PTX_MAJOR {
        let log = format!("PTX {major}.{minor} is newer than the emulator's {NEWEST_PTX_MAJOR}.x");
        return Err((Code::UNSUPPORTED_PTX_VERSION, log));
    }
    let loaded = with_current(|state| {
        Ok(state.engine.load(&tree).map(|loaded| {
            let (handle, target, functions) = (state.new_handle(), tree.target.sm, BTreeMap::new());
            state.modules.insert(
                handle,
                Module {
                    loaded,
                    target,
                    functions,
                },
            );
            handle
        }))
    });
    loaded.map_err(bare)?.map_err(|error| match error {
        Error::OutOfMemory { .. } => (Code::OUT_OF_MEMORY, error.to_string()),
        Error::Architecture { .. } => {
            let help = "help: `WARPSMITH_EMULATOR_ARCH` chooses the emulator's architecture";
            (Code::INVALID_PTX, format!("{error}\n{help}"))
        }
        _ => (Code::INVALID_PTX, error.to_string()),
    })
}

/// cust cannot ask for a log, so one that nobody takes goes to stderr.
fn tell((code, log): Refusal) -> Code {
    if !log.is_empty() {
        say(format_args!("cannot load a module: {log}"));
    }
    code
}

/// # Safety
///
/// `text` is null or ends with a NUL, and outlives the result.
unsafe fn c_text<'a>(text: *const c_char) -> Result<&'a [u8]> {
    require(!text.is_null())?;
    // SAFETY: the caller's promise.
    Ok(unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// # Safety
///
/// `path` is null or a C string.
pub(crate) unsafe fn load_file(module: Out<Handle>, path: *const c_char) -> Result {
    // SAFETY: the caller's promise.
    let path = OsStr::from_bytes(unsafe { c_text(path) }?);
    let mut image = Vec::new();
    // One byte over the limit is enough for the parser to refuse it.
    let read = File::open(path).and_then(|f| f.take(TEXT_BYTES as u64 + 1).read_to_end(&mut image));
    read.map_err(|_| Code::FILE_NOT_FOUND)?;
    module.set_with(|| compile(&image).map_err(tell))
}

/// # Safety
///
/// As for [`load_with`].
pub(crate) unsafe fn load(module: Out<Handle>, image: *const c_void) -> Result {
    // SAFETY: the caller's promise.
    unsafe { load_with(module, image, 0, ptr::null_mut(), ptr::null_mut()) }
}

/// # Safety
///
/// 1. `image` is null or has a NUL, as PTX does at its end and a binary in its header.
/// 2. `options` and `values` have `count` elements, and a log has the size given for it.
pub(crate) unsafe fn load_with(
    module: Out<Handle>,
    image: *const c_void,
    count: u32,
    options: *mut u32,
    values: *mut *mut c_void,
) -> Result {
    require(count == 0 || !(options.is_null() || values.is_null()))?;
    // SAFETY: the caller's first promise.
    let image = unsafe { c_text(image.cast()) }?;
    // SAFETY: the caller's second promise, here and below.
    let value_of = |option| unsafe {
        let index = (0..count as usize).find(|&index| *options.add(index) == option)?;
        Some(values.add(index))
    };
    // SAFETY: as above. The size is an `unsigned int` in a pointer's place.
    let write_log = |log, size, text: &str| unsafe {
        let (log, size) = (*value_of(log)?, value_of(size)?);
        let room = (*size).addr() as u32 as usize;
        (!log.is_null() && room > 0)
            .then(|| *size = ptr::without_provenance_mut(write_text(log.cast(), room, text)))
    };
    module.set_with(|| {
        let start = Instant::now();
        let compiled = compile(image);
        if let Some(time) = value_of(WALL_TIME) {
            // SAFETY: as above. The milliseconds are a `float` in a pointer's place.
            unsafe {
                time.cast::<f32>()
                    .write(1000.0 * start.elapsed().as_secs_f32())
            };
        }
        write_log(INFO_LOG, INFO_LOG_BYTES, "");
        let log = compiled.as_ref().err().map_or("", |(_, log)| log);
        match write_log(ERROR_LOG, ERROR_LOG_BYTES, log) {
            Some(()) => compiled.map_err(|(code, _)| code),
            None => compiled.map_err(tell),
        }
    })
}

/// Lets the kernels of `module` reach a panic's record, by the address in their `mailbox`.
///
/// # Safety
///
/// `record` stays valid until [`unmap`] succeeds, and the host does not write to it.
pub(crate) unsafe fn map(module: Handle, mailbox: Address, record: NonNull<u8>) -> Result {
    with_owner(module, |state| {
        // SAFETY: the caller's promise.
        let address = unsafe { state.engine.map(record, RECORD_BYTES) }.map_err(code_of)?;
        let words = [address.to_le_bytes(); 2];
        state
            .engine
            .write(mailbox, words.as_flattened())
            .map_err(code_of)
    })
}

/// Undoes [`map`], in the context that `module` was in.
pub(crate) fn unmap(module: Handle, record: NonNull<u8>) -> Result {
    let address = record.addr().get() as Address;
    with_owner(module, |state| state.engine.free(address).map_err(code_of))
}

pub(crate) fn unload(module: Handle) -> Result {
    with_owner(module, |state| {
        let module = state.modules.remove(&module).ok_or(Code::INVALID_HANDLE)?;
        for function in module.functions.values() {
            state.functions.remove(function);
        }
        state.engine.unload(module.loaded);
        Ok(())
    })
}

/// # Safety
///
/// `name` is null or a C string.
pub(crate) unsafe fn function(
    function: Out<Handle>,
    module: Handle,
    name: *const c_char,
) -> Result {
    // SAFETY: the caller's promise.
    let name = String::from_utf8_lossy(unsafe { c_text(name) }?);
    with_owner(module, |state| {
        let fresh = state.new_handle();
        let module = state.modules.get_mut(&module).ok_or(Code::INVALID_HANDLE)?;
        let kernel = module.loaded.kernel(&name).ok_or(Code::NOT_FOUND)?;
        let handle = *module.functions.entry(name.into_owned()).or_insert(fresh);
        let new = || Function::new(kernel.clone(), module.target);
        state.functions.entry(handle).or_insert_with(new);
        function.set(handle)
    })
}

/// # Safety
///
/// `name` is null or a C string.
pub(crate) unsafe fn global(
    address: Out<Address>,
    bytes: Out<usize>,
    module: Handle,
    name: *const c_char,
) -> Result {
    // SAFETY: the caller's promise.
    let name = String::from_utf8_lossy(unsafe { c_text(name) }?);
    with_owner(module, |state| {
        let module = state.modules.get(&module).ok_or(Code::INVALID_HANDLE)?;
        let range = module.loaded.variable(&name).ok_or(Code::NOT_FOUND)?;
        // The caller must want one of the two.
        address
            .set(range.start)
            .or(bytes.set((range.end - range.start) as usize))
    })
}
