//! Faulty kernels that the emulator must find, and mended twins that it must pass.
//!
//! The kernels are in `kernels/`, and [`cases()`] has the launch and the right answer of each.
//! `tests/suite.rs` runs them, and the program `sanitize` puts them to NVIDIA's compute-sanitizer.

mod cases;

use anyhow::Result;
pub use cases::cases;
use warpsmith_emulator::Fault;
use warpsmith_host::cust::memory::{CopyDestination, DeviceBuffer};
use warpsmith_host::{Gpu, Module, cust};

/// Every kernel, as `build.rs` compiled them.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/faults.ptx"));
/// The size of the scratch buffer.
pub const SCRATCH_WORDS: usize = 1024;
/// The dynamic shared memory of every launch.
pub const DYNAMIC_SHARED_BYTES: u32 = 512;

/// One of a case's two kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Twin {
    /// The one with the mistake.
    Faulty,
    /// The one without.
    Mended,
}

/// The state of the scratch buffer at the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scratch {
    /// Filled with zeros.
    Zeroed,
    /// Allocated, and no more.
    Unwritten,
    /// Filled with zeros, then freed.
    Freed,
}

/// A faulty kernel and its twin.
#[derive(Clone, Copy)]
pub struct Case {
    /// The function that both kernels are made of.
    pub name: &'static str,
    /// The module that holds it.
    pub module: &'static str,
    /// What the emulator must report.
    pub fault: Fault,
    /// Blocks in the grid.
    pub blocks: u32,
    /// Threads in a block.
    pub threads: u32,
    /// Whether the faulty kernel might never end on a card.
    pub may_hang: bool,
    inputs: usize,
    scratch: [Scratch; 2],
    answer: fn(&[u32]) -> Vec<u32>,
}

impl Case {
    /// The name of one of its kernels.
    pub fn kernel(&self, twin: Twin) -> String {
        format!("{}_{}", self.name, ["faulty", "mended"][twin as usize])
    }

    /// The input of both.
    pub fn input(&self) -> Vec<u32> {
        let mut rng = fastrand::Rng::with_seed(7);
        (0..self.inputs).map(|_| rng.u32(..1000)).collect()
    }

    /// What the mended kernel writes. The output buffer is exactly as long.
    pub fn answer(&self) -> Vec<u32> {
        (self.answer)(&self.input())
    }

    /// The scratch buffer that a kernel is given.
    pub fn scratch(&self, twin: Twin) -> Scratch {
        self.scratch[twin as usize]
    }

    /// Runs a kernel of `module`, which is [`PTX`] loaded on `gpu`, and gives its output.
    ///
    /// # Safety
    ///
    /// A faulty kernel may ruin any of the process's device memory.
    pub unsafe fn run(&self, twin: Twin, gpu: &Gpu, module: &Module) -> Result<Vec<u32>> {
        let kernel = module.kernel(&self.kernel(twin))?;
        let input = gpu.upload(&self.input())?;
        let output = gpu.upload(&vec![0u32; self.answer().len()])?;
        // `Gpu` has no way to leave a buffer unwritten, or to keep the address of a freed one.
        // SAFETY: the host never reads it.
        let mut scratch = unsafe { DeviceBuffer::<u32>::uninitialized(SCRATCH_WORDS) }?;
        if self.scratch(twin) != Scratch::Unwritten {
            scratch.copy_from(&[0; SCRATCH_WORDS])?;
        }
        cust::context::CurrentContext::synchronize()?;
        let address = scratch.as_device_ptr().as_raw();
        let _kept = (self.scratch(twin) != Scratch::Freed).then_some(scratch);

        let (function, stream) = (kernel.as_cust(), gpu.stream().as_cust());
        let (blocks, threads, len) = (self.blocks, self.threads, input.len());
        // SAFETY: these are every kernel's parameters. The rest is the caller's promise.
        unsafe {
            cust::launch!(function<<<blocks, threads, DYNAMIC_SHARED_BYTES, stream>>>(
                input.address(), len, output.address(), address
            ))
        }?;
        Ok(output.download()?)
    }
}
