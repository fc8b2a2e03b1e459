//! Loading PTX, and explaining why it did not load.

use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::{fmt, ptr};

use cust::CudaApiVersion;
use cust::sys::{self, CUjit_option};
use warpsmith_ptx::manifest::Manifest;

use crate::context::Context;
use crate::error::Outcome;
use crate::signature::read_manifest;
use crate::{Code, Error, Kernel, Result, Signature, outline};

/// PTX that has been compiled for a device, from [`Gpu::load`](crate::Gpu::load).
#[derive(Clone)]
pub struct Module {
    loaded: Arc<Loaded>,
}

pub(crate) struct Loaded {
    // Before `context`, so that it drops first.
    pub module: cust::module::Module,
    pub context: Arc<Context>,
    manifest: Option<Manifest>,
    entries: Vec<String>,
}

impl Module {
    pub(crate) fn load(context: &Arc<Context>, ptx: &str) -> Result<Self> {
        // NVRTC ends its PTX with a NUL.
        let ptx = &*crate::variants::choose(context, ptx.trim_end_matches('\0'))?;
        // The driver would take this for a cubin, and trust the sizes in its header.
        let text = CString::new(ptx)
            .ok()
            .filter(|_| !ptx.starts_with("\x7fELF"));
        let text = text.ok_or_else(|| Error::BadPtx {
            message: "the module is binary data, not PTX text".into(),
        })?;
        let manifest = read_manifest(ptx)?;
        context.enter()?;
        let module = cust::module::Module::from_ptx_cstr(&text, &[])
            .code()
            .map_err(|code| explain(context, ptx, code, jit_log(&text)))?;
        let loaded = Arc::new(Loaded {
            module,
            context: Arc::clone(context),
            manifest,
            entries: outline::entries(ptx),
        });
        Ok(Self { loaded })
    }

    /// Finds a kernel by name. It keeps the module loaded.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let Loaded {
            manifest, entries, ..
        } = &*self.loaded;
        let signature = match manifest {
            Some(manifest) => Some(Signature::from_manifest(manifest, name)?),
            None if entries.iter().any(|entry| entry == name) => None,
            None => {
                let (name, known) = (name.into(), entries.clone());
                return Err(Error::NoSuchKernel { name, known });
            }
        };
        Kernel::new(&self.loaded, name, signature)
    }

    /// cust's module, for its globals and its own launches.
    pub fn as_cust(&self) -> &cust::module::Module {
        &self.loaded.module
    }
}

/// Compiles `ptx` again to get the log, which cust has no way to ask for.
fn jit_log(ptx: &CStr) -> String {
    let mut log = vec![0u8; 64 * 1024];
    let mut options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let mut values = [
        log.as_mut_ptr().cast(),
        ptr::without_provenance_mut(log.len()),
    ];
    let mut module = ptr::null_mut();
    // SAFETY: each option has its value, and the log has the size given. Should the load succeed
    // this time, nothing else knows of the module.
    unsafe {
        let (image, options, values) = (ptx.as_ptr(), options.as_mut_ptr(), values.as_mut_ptr());
        let outcome = sys::cuModuleLoadDataEx(&mut module, image.cast(), 2, options, values);
        if outcome.code().is_ok() {
            sys::cuModuleUnload(module);
        }
    }
    let text = log.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim_end().into()
}

fn explain(context: &Context, ptx: &str, code: Code, log: String) -> Error {
    let is_about_the_ptx = matches!(
        code,
        Code::INVALID_PTX
            | Code::INVALID_IMAGE
            | Code::NO_BINARY_FOR_GPU
            | Code::UNSUPPORTED_PTX_VERSION
    );
    if !is_about_the_ptx && log.is_empty() {
        return Error::driver("load the PTX", code);
    }
    // The architecture comes first, since no new driver would mend that.
    let too_old = || driver_too_old(context, ptx, code);
    match wrong_architecture(context, ptx).or_else(too_old) {
        Some(message) => Error::UnsupportedPtx { message, code, log },
        None => Error::Jit { code, log },
    }
}

fn wrong_architecture(context: &Context, ptx: &str) -> Option<String> {
    let (major, minor) = context.compute_capability;
    let target = outline::target_beyond(ptx, (major, minor))?;
    let help = if major < 7 {
        "use a card of sm_70 or later".into()
    } else {
        format!("build with `.arch(NvvmArch::Compute{major}{minor})` or an earlier one")
    };
    Some(format!(
        "the PTX is for {target}, which {} (sm_{major}{minor}) cannot run\nhelp: {help}",
        context.limits.name
    ))
}

fn driver_too_old(context: &Context, ptx: &str, code: Code) -> Option<String> {
    if context.emulated {
        return None;
    }
    let isa = outline::version(ptx)?;
    let driver = CudaApiVersion::get().ok()?;
    let driver = (driver.major() as u32, driver.minor() as u32);
    let needed = outline::first_cuda_for(isa).filter(|&needed| needed > driver);
    let needed = match needed {
        Some((major, minor)) => format!("a driver for CUDA {major}.{minor} or later"),
        None if code == Code::UNSUPPORTED_PTX_VERSION => "a newer driver".into(),
        None => return None,
    };
    Some(format!(
        "the PTX is too new: its version, {}.{}, needs {needed}, and this one is for CUDA {}.{}\n\
         help: update the NVIDIA driver",
        isa.0, isa.1, driver.0, driver.1
    ))
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.context.wait_to_destroy();
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.loaded.entries).finish()
    }
}
