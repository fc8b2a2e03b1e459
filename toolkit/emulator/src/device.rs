//! A device: its memory, its modules and its launches.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::check::streams::{Pending, Run};
use crate::memory::{Kind, Memory, address};
use crate::module::Loaded;
use crate::{Card, Error, Kernel, Module, Operation, Options, Shape, Statistics, Use, load, run};

/// One emulated card. Addresses are unique across all the devices of a process.
pub struct Device {
    card: Card,
    /// The settings of the next launch.
    pub options: Options,
    memory: Memory,
    modules: Vec<Arc<Loaded>>,
    output: VecDeque<u8>,
    pending: Pending,
}

impl Device {
    /// A device with nothing allocated.
    pub fn new(card: Card, options: Options) -> Self {
        Self {
            memory: Memory::new(card.memory),
            card,
            options,
            modules: Vec::new(),
            output: VecDeque::new(),
            pending: Pending::default(),
        }
    }

    /// The card that it presents.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// Bytes that can still be allocated.
    pub fn free_memory(&self) -> u64 {
        self.memory.available()
    }

    /// Allocates never-written memory, aligned to 256 bytes.
    pub fn allocate(&mut self, bytes: u64) -> Result<u64, Error> {
        self.memory.allocate(bytes, Kind::Buffer)
    }

    /// Lets kernels reach host memory at its own address, as with pinned and managed memory. It
    /// counts as written, and must be aligned to four bytes. [`Device::free`] ends the loan.
    ///
    /// # Safety
    ///
    /// Until then, or until the device is dropped, the bytes (rounded up to a multiple of four) are
    /// initialised and valid for reads and writes. Nothing else writes them during a call on this
    /// device that reaches them, nor reads them during one that writes them.
    pub unsafe fn map(&mut self, start: NonNull<u8>, bytes: usize) -> Result<u64, Error> {
        // SAFETY: the caller's promise.
        unsafe { self.memory.map(start, bytes) }
    }

    /// Frees the allocation that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let bytes = self.allocation(address);
        (self.memory).free(address, |kind| matches!(kind, Kind::Buffer | Kind::Mapped))?;
        bytes.inspect(|bytes| self.pending.forget(bytes));
        Ok(())
    }

    /// Whether `address` is among those that devices have been given, live or not.
    pub fn is_address(address: u64) -> bool {
        address::is_reserved(address)
    }

    /// The live allocation or module variable that holds `address`.
    pub fn allocation(&self, address: u64) -> Option<Range<u64>> {
        self.memory.holding(address).map(|found| found.range())
    }

    /// Copies from the host.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.memory.write(address, bytes)
    }

    /// Copies to the host.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        // SAFETY: a launch borrows the device exclusively until it has ended.
        unsafe { self.memory.read(address, bytes) }
    }

    /// Writes `pattern`, `count` times over.
    pub fn fill(&mut self, address: u64, pattern: &[u8], count: u64) -> Result<(), Error> {
        self.memory.fill(address, pattern, count)
    }

    /// Copies within the device. Never-written bytes stay so in the copy.
    pub fn copy(&mut self, to: u64, from: u64, bytes: u64) -> Result<(), Error> {
        self.memory.copy(to, from, bytes)
    }

    /// Decodes every function of `module`, and allocates its variables.
    pub fn load(&mut self, module: &warpsmith_ptx::tree::Module) -> Result<Module, Error> {
        let module = load::load(module, &self.card, &mut self.memory)?;
        self.modules.push(Arc::clone(&module.loaded));
        Ok(module)
    }

    /// Frees a module's variables. Its kernels can no longer be launched.
    pub fn unload(&mut self, module: Module) {
        let own = |loaded| Arc::ptr_eq(loaded, &module.loaded);
        if let Some(index) = self.modules.iter().position(own) {
            for &address in &self.modules.swap_remove(index).allocations {
                self.allocation(address)
                    .inspect(|bytes| self.pending.forget(bytes));
                let freed = self.memory.free(address, |_| true);
                freed.expect("only this frees a module's variables");
            }
        }
    }

    /// Runs `kernel` to its end, or to its first finding. `parameters` is laid out as
    /// [`Kernel::parameters`] says.
    pub fn launch(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        parameters: &[u8],
    ) -> Result<Statistics, Error> {
        self.run(kernel, shape, parameters, None)
    }

    /// As [`Device::launch`], and then checks the memory that it used as [`Device::note_use`] does.
    pub fn launch_as(
        &mut self,
        operation: &Operation,
        kernel: &Kernel,
        shape: Shape,
        parameters: &[u8],
    ) -> Result<Statistics, Error> {
        let mut runs = Vec::new();
        let statistics = self.run(kernel, shape, parameters, Some(&mut runs))?;
        let checked = (self.pending).add(operation, Some(kernel), &runs, &self.memory);
        checked.map(|()| statistics).map_err(Error::Finding)
    }

    /// Notes that `operation` uses these bytes, and finds any conflict with unfinished work that it
    /// does not come after.
    pub fn note_use(
        &mut self,
        operation: &Operation,
        bytes: impl IntoIterator<Item = Range<u64>>,
        how: Use,
    ) -> Result<(), Error> {
        if !self.options.checks {
            return Ok(());
        }
        let (bytes, step) = (bytes.into_iter().filter(|bytes| !bytes.is_empty()), None);
        let runs = Vec::from_iter(bytes.map(|bytes| Run { bytes, how, step }));
        let checked = self.pending.add(operation, None, &runs, &self.memory);
        checked.map_err(Error::Finding)
    }

    fn run(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        parameters: &[u8],
        footprint: Option<&mut Vec<Run>>,
    ) -> Result<Statistics, Error> {
        self.check_launch(kernel, shape, parameters)?;
        let request = run::Request {
            card: &self.card,
            options: &self.options,
            kernel,
            shape,
            parameters,
        };
        request.run(&mut self.memory, &mut self.output, footprint)
    }

    /// Says why [`Device::launch`] would refuse this kernel, shape or parameters, and runs nothing.
    pub fn check_launch(
        &self,
        kernel: &Kernel,
        shape: Shape,
        parameters: &[u8],
    ) -> Result<(), Error> {
        let own = |loaded| Arc::ptr_eq(loaded, &kernel.module);
        if !self.modules.iter().any(own) {
            let name = kernel.name();
            return Err(Error::Launch(format!(
                "the module of `{name}` is not loaded on this device"
            )));
        }
        let request = run::Request {
            card: &self.card,
            options: &self.options,
            kernel,
            shape,
            parameters,
        };
        request.check().map_err(Error::Launch)
    }

    /// Takes the text that kernels have printed, even those that failed.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output).into()
    }
}
