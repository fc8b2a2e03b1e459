//! Runs one twin on every contender: small against the CPU, then large against each other.

use anyhow::{Context, Result, ensure};
use warpsmith_host::cust::sys;
use warpsmith_host::{Argument, Buffer, Gpu, Module, Shape, SharedType, Slice};

use crate::compare::{self, Element, POISON, Tolerance};
use crate::contender::{Contender, CudaArgument, Entry, Grid};
use crate::inputs::Inputs;
use crate::report::{Cell, Row};
use crate::timing;
use crate::twins::Twin;

/// Poisoned elements after each output, which no kernel may touch.
const GUARD: usize = 1024;

/// What a twin's set-up works with, at one size.
pub struct Trial<'a> {
    pub inputs: Inputs,
    size: Size,
    gpu: &'a Gpu,
    /// nvcc's comes first.
    runners: &'a [Runner<'a>],
    row: &'a mut Row,
}

#[derive(Clone, Copy, PartialEq)]
enum Size {
    /// Awkward, and small enough for a CPU to run every thread.
    Small,
    /// Large enough to fill the card for 0.2 to 5 ms.
    Full,
}

/// A contender that has the twin.
struct Runner<'a> {
    name: &'a str,
    /// Its place among all the contenders.
    column: usize,
    entry: Entry<'a>,
}

/// How to launch a twin, and what it must produce.
pub struct Plan<'a, T> {
    pub grid: Grid,
    pub output: Output<'a, T>,
    pub tolerance: Tolerance,
    /// Passes the Rust kernel's arguments, among them the output, to its first parameter.
    pub rust: &'a dyn Fn(RustLaunch, &mut Buffer<T>) -> Result<()>,
    /// Launches the safe kernel.
    pub safe: SafeLaunch<'a, T>,
    /// As `rust`, for the C++ kernel.
    pub cuda: &'a dyn Fn(CudaLaunch, &Buffer<T>) -> Result<()>,
    /// Works out the output on the CPU, in `f64`, and without the kernel's code.
    pub reference: &'a dyn Fn() -> Vec<T>,
}

pub type RustLaunch<'a> = &'a dyn Fn(&[&dyn Argument]) -> Result<()>;
pub type SafeLaunch<'a, T> =
    &'a dyn Fn(&Module, Shape, &mut Slice<T>) -> warpsmith_host::Result<()>;
pub type CudaLaunch<'a> = &'a dyn Fn(&[&dyn CudaArgument]) -> Result<()>;

/// What an output holds before a launch.
pub enum Output<'a, T> {
    /// This many elements of poison.
    Written(usize),
    /// These values.
    Updated(&'a [T]),
}

/// Checks `twin` and, if `timed`, times it. Whatever goes wrong is noted in the row.
pub fn run_twin(gpu: &Gpu, contenders: &[Contender], twin: &Twin, timed: bool) -> Row {
    let mut row = Row::new(twin.name);
    let mut runners = Vec::new();
    for (column, contender) in contenders.iter().enumerate() {
        let name = &contender.name;
        let found = contender
            .entry(twin.name)
            .and_then(|entry| Ok((entry.resources()?, entry)));
        row.cells.push(match found {
            Ok(((registers, local_bytes), entry)) => {
                runners.push(Runner {
                    name,
                    column,
                    entry,
                });
                Cell {
                    registers,
                    local_bytes,
                    ..Cell::default()
                }
            }
            Err(error) => {
                row.failures.push(format!("{name}: {error:#}"));
                Cell {
                    wrong: true,
                    ..Cell::default()
                }
            }
        });
    }
    if row.cells[0].wrong {
        return row;
    }

    let sizes = if timed {
        &[Size::Small, Size::Full][..]
    } else {
        &[Size::Small]
    };
    for &size in sizes {
        let inputs = Inputs::default();
        let mut trial = Trial {
            inputs,
            size,
            gpu,
            runners: &runners,
            row: &mut row,
        };
        if let Err(error) = (twin.set_up)(&mut trial) {
            row.failures.push(format!("{error:#}"));
            break;
        }
    }
    row
}

impl Trial<'_> {
    /// Picks the problem's size for this trial.
    pub fn size<S>(&self, small: S, full: S) -> S {
        if self.size == Size::Small {
            small
        } else {
            full
        }
    }

    pub fn upload<T: SharedType>(&self, values: &[T]) -> Result<Buffer<T>> {
        Ok(self.gpu.upload(values)?)
    }

    /// Checks every contender's output, and at the full size times them.
    ///
    /// # Safety
    ///
    /// The plan's grid, output and arguments meet both kernels' contracts.
    pub unsafe fn run<T: Element>(&mut self, plan: Plan<T>) -> Result<()> {
        let (gpu, runners) = (self.gpu, self.runners);
        let len = match plan.output {
            Output::Written(len) => len,
            Output::Updated(values) => values.len(),
        };
        // All contenders share it, so that none gains from where its memory lies.
        let mut output = gpu.zeroed::<T>(len + GUARD)?;
        let launch = |runner: &Runner, output: &mut Buffer<T>| match &runner.entry {
            Entry::Rust(kernel) => {
                // SAFETY: the caller's promise.
                (plan.rust)(
                    &|args| unsafe { plan.grid.launch_rust(kernel, args) },
                    output,
                )
            }
            Entry::Safe(_, module) => {
                let mut output = output.slice_mut(..len)?;
                Ok((plan.safe)(module, plan.grid.shape(), &mut output)?)
            }
            Entry::Cuda(function) => {
                // SAFETY: the caller's promise.
                (plan.cuda)(
                    &|args| unsafe { plan.grid.launch_cuda(gpu, function, args) },
                    output,
                )
            }
        };

        let (size, judge) = self.size(("small", "the CPU"), ("full", "CUDA"));
        let mut expected = (self.size == Size::Small).then(plan.reference);
        for runner in runners {
            let place = format!("{} at the {size} size", runner.name);
            reset(gpu, &mut output, &plan.output)?;
            launch(runner, &mut output).context(place.clone())?;
            let mut actual = output.download().context(place.clone())?;

            let guard = actual.split_off(len);
            let fault = if !guard.into_iter().flat_map(T::numbers).all(f64::is_nan) {
                Some(format!("{place} wrote past the end of its output"))
            } else {
                // nvcc's output, which comes first, is held against itself to look for poison.
                compare::difference(
                    &actual,
                    expected.as_ref().unwrap_or(&actual),
                    plan.tolerance,
                )
                .map(|difference| format!("{place}, against {judge}: {difference}"))
            };
            if let Some(fault) = fault {
                self.row.failures.push(fault);
                self.row.cells[runner.column].wrong = true;
            }
            expected.get_or_insert(actual);
        }

        if self.size == Size::Full {
            let timings =
                timing::interleaved(gpu, runners.len(), |i| launch(&runners[i], &mut output));
            for (runner, timing) in runners.iter().zip(timings.context("while timing")?) {
                self.row.cells[runner.column].timing = Some(timing);
            }
        }
        Ok(())
    }
}

/// Poisons all of `buffer`, then gives it any starting values.
fn reset<T: Element>(gpu: &Gpu, buffer: &mut Buffer<T>, output: &Output<T>) -> Result<()> {
    let check = |code| {
        ensure!(
            code == sys::CUresult::CUDA_SUCCESS,
            "cannot reset the output: {code:?}"
        );
        Ok(())
    };
    let (address, stream) = (buffer.address(), gpu.stream().as_cust().as_inner());
    let bytes = buffer.len() * size_of::<T>();
    // SAFETY: the range is the buffer's, and every element type is valid with any bytes.
    check(unsafe { sys::cuMemsetD8Async(address, POISON, bytes, stream) })?;
    if let Output::Updated(values) = *output {
        assert!(values.len() <= buffer.len());
        let (from, bytes) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the values fit, and stay borrowed until the wait below.
        check(unsafe { sys::cuMemcpyHtoDAsync_v2(address, from, bytes, stream) })?;
    }
    Ok(gpu.synchronize()?)
}
