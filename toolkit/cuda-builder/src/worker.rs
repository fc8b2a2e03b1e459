//! Runs the backend in a process of its own.
//!
//! LLVM ends the process on a fatal error, and keeps its options in globals. So the running
//! program starts itself again with [`JOB_VARIABLE`] set, and a constructor in the copy does the
//! job and exits before `main`.

use std::path::Path;
use std::process::{self, Command, Stdio};
use std::{env, fs, thread};

use miniserde::json;

use crate::CudaBuilderError;
use crate::backend::{self, Failure, Job, culprit};
use crate::error::{Doing, Result};

/// Names the folder that holds `job.json`, and gets the output.
const JOB_VARIABLE: &str = "__WARPSMITH_BACKEND_JOB";

/// Exit statuses with which standard error is a message for the user.
const REJECTED: i32 = 70;
const UNUSABLE: i32 = 71;
const LLVM_FAILED: i32 = 72;

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
static CONSTRUCTOR: extern "C" fn() = serve;

/// Does the job, and leaves the backend's files in `dir`.
pub(crate) fn run(job: &Job, dir: &Path) -> Result<()> {
    // Referring to the constructor keeps the linker from dropping its object file.
    std::hint::black_box(&CONSTRUCTOR);
    fs::write(dir.join("job.json"), json::to_string(job)).doing("write in", dir)?;
    let program = env::current_exe().doing("find", Path::new("the running program"))?;
    let start = || {
        let mut worker = Command::new(&program);
        let worker = worker.env(JOB_VARIABLE, dir).stdin(Stdio::null());
        worker.output().doing("run", &program)
    };
    let output = start()?;
    let said = String::from_utf8_lossy(&output.stderr)
        .trim_end()
        .to_owned();
    let said = match output.status.code() {
        Some(0) => return Ok(()),
        Some(REJECTED) => return Err(CudaBuilderError::Rejected(said)),
        Some(UNUSABLE) => return Err(CudaBuilderError::Environment(said)),
        Some(LLVM_FAILED) => said,
        _ => format!("the code generator failed ({})\n{said}", output.status),
    };
    fs::write(dir.join(culprit::QUESTION), &said).doing("write in", dir)?;
    start()?;
    let placed = fs::read_to_string(dir.join(culprit::ANSWER));
    Err(CudaBuilderError::Rejected(placed.unwrap_or_else(|_| {
        format!(
            "error: cannot generate GPU code: {said}\n\
             help: this is a fault in Warpsmith or LLVM; please report it with the kernel's source"
        )
    })))
}

extern "C" fn serve() {
    let Some(dir) = env::var_os(JOB_VARIABLE) else {
        return;
    };
    // LLVM recurses along chains of instructions, which unrolling makes long.
    let worker = thread::Builder::new().stack_size(256 << 20).spawn(move || {
        let text = fs::read_to_string(Path::new(&dir).join("job.json")).unwrap_or_default();
        let unreadable = |_| Failure::Unusable(format!("{JOB_VARIABLE} names no job: unset it"));
        json::from_str(&text)
            .map_err(unreadable)
            .and_then(|job| backend::run(&job, Path::new(&dir)))
    });
    match worker.map(thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => process::exit(0),
        Ok(Ok(Err(failure))) => fail(&failure),
        _ => process::exit(1),
    }
}

/// Ends the worker with a message for the user.
pub(crate) fn fail(failure: &Failure) -> ! {
    eprintln!("{failure}");
    process::exit(match failure {
        Failure::Rejected(_) => REJECTED,
        Failure::Llvm(_) => LLVM_FAILED,
        Failure::Unusable(_) => UNUSABLE,
    })
}
