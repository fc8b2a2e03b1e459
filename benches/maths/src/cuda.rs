//! nvcc's functions of the same names, and the sweep that uses them as its reference.

use std::collections::HashMap;
use std::ffi::c_void;
use std::path::Path;
use std::process::Command;
use std::{fs, io, ptr};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use warpsmith_host::{Gpu, Module, cust};

use crate::{Cases, Function, speed};

/// Threads in a block.
const BLOCK: usize = 256;

/// The compiled CUDA C++ for some functions.
pub struct Cuda {
    gpu: Gpu,
    modules: Vec<cust::module::Module>,
    module_of: HashMap<&'static str, usize>,
}

impl Cuda {
    /// Compiles `functions` with `nvcc -O3`, in a unit for each core.
    pub fn compile(gpu: &Gpu, functions: &[Function]) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let count = rayon::current_num_threads().min(functions.len());
        let mut units = vec![include_str!("cuda.cu").to_owned(); count];
        let mut module_of = HashMap::new();
        for (function, unit) in functions.iter().zip((0..count).cycle()) {
            units[unit] += &source(function);
            module_of.insert(function.name, unit);
        }
        let images = (units.par_iter().enumerate())
            .map(|(i, unit)| nvcc(gpu, unit, &scratch.path().join(format!("{i}.cu"))))
            .collect::<Result<Vec<_>>>()?;
        gpu.make_current()?;
        let load = |image: Vec<u8>| match gpu.is_emulated() {
            true => cust::module::Module::from_ptx(String::from_utf8_lossy(&image), &[]),
            false => cust::module::Module::from_cubin(image, &[]),
        };
        let modules = images.into_iter().map(load).collect::<Result<_, _>>();
        let modules = modules.context("cannot load nvcc's output")?;
        Ok(Self {
            gpu: gpu.clone(),
            modules,
            module_of,
        })
    }

    /// Launches a kernel from the module of `function`. Each parameter is in a word's low bits.
    ///
    /// # Safety
    ///
    /// The words match the kernel's parameters, and it stays inside their buffers.
    pub(crate) unsafe fn launch(
        &self,
        function: &Function,
        kernel: &str,
        threads: usize,
        words: &[u64],
    ) -> Result<()> {
        self.gpu.make_current()?;
        let kernel = self.modules[self.module_of[function.name]].get_function(kernel)?;
        let pointer = |word| ptr::from_ref::<u64>(word).cast_mut().cast::<c_void>();
        let parameters: Vec<_> = words.iter().map(pointer).collect();
        let blocks = u32::try_from(threads.div_ceil(BLOCK))?;
        // SAFETY: the driver only reads the words. The rest is the caller's promise.
        Ok(unsafe {
            self.gpu
                .stream()
                .as_cust()
                .launch(&kernel, blocks, BLOCK as u32, 0, &parameters)
        }?)
    }

    /// Runs nvcc's function, and gives the words that it leaves.
    pub fn apply(&self, function: &Function, cases: &Cases) -> Result<Vec<u64>> {
        let words = self.gpu.upload(&cases.words)?;
        let (kernel, count) = (format!("apply_{}", function.name), cases.count);
        // SAFETY: there are `count` words for each parameter.
        unsafe { self.launch(function, &kernel, count, &[words.address(), count as u64]) }?;
        Ok(words.download()?)
    }

    /// Runs our `function` on every `f32` in these `runs` of 2^16 bit patterns, against nvcc's
    /// [wider](Function::wider) one. Gives the arguments of each run's worst errors.
    pub fn sweep(
        &self,
        module: &Module,
        function: &Function,
        runs: std::ops::Range<u64>,
    ) -> Result<Vec<u64>> {
        let batch = (runs.end - runs.start).min(512) as usize;
        let mut words = self.gpu.zeroed::<u64>(batch << 16)?;
        let worst = self.gpu.zeroed::<u64>(2 << 16)?;
        let (results, kernel) = (words.address(), format!("worst_{}", function.name));
        for run in runs.clone().step_by(batch) {
            ensure!(
                run + batch as u64 <= 1 << 16,
                "there are only 2^32 arguments"
            );
            // SAFETY: `words` has one for each thread.
            unsafe { self.launch(function, "count_from", batch << 16, &[results, run << 16]) }?;
            function.launch(module, &mut words)?;
            let arguments = [results, run << 16, worst.address()];
            // SAFETY: `words` has 2^16 for each block, and `worst` has two for each run.
            unsafe { self.launch(function, &kernel, batch * BLOCK, &arguments) }?;
        }
        let worst = &worst.download()?[2 * runs.start as usize..2 * runs.end as usize];
        Ok(worst.iter().map(|word| word & 0xffff_ffff).collect())
    }
}

/// The kernels of one function. They call it by its name in libdevice, which nvcc links.
fn source(function: &Function) -> String {
    let (name, result) = (function.name, function.group.result);
    let parameters = function.group.parameters;
    let argument = |(position, parameter): (usize, &&str)| match parameter.strip_suffix('*') {
        Some(pointee) => format!("PLACE({pointee}, {position})"),
        None => format!("*PLACE({parameter}, {position})"),
    };
    let arguments: Vec<_> = parameters.iter().enumerate().map(argument).collect();
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    let store = match result {
        "void" => String::new(),
        _ => format!("*PLACE({result}, 0) = "),
    };
    let mut source = format!(
        "extern \"C\" __device__ {result} __nv_{name}({parameters});\n\
         APPLY({name}, {store}__nv_{name}({arguments}))\n"
    );
    if let Some(wider) = function.wider() {
        source += &format!("SWEEP({name}, {wider})\n");
    }
    if let Some(timed) = speed::timed(function) {
        source += &format!(
            "TIME({}, {}, {name})\n",
            timed.form, function.group.parameters[0]
        );
    }
    source
}

fn nvcc(gpu: &Gpu, source: &str, path: &Path) -> Result<Vec<u8>> {
    let (major, minor) = gpu.compute_capability();
    let image = path.with_extension("out");
    fs::write(path, source).with_context(|| format!("cannot write {path:?}"))?;
    let output = Command::new("nvcc")
        .args(["-O3", &format!("-arch=sm_{major}{minor}")])
        .args([if gpu.is_emulated() { "-ptx" } else { "-cubin" }, "-o"])
        .args([&image, path])
        .output();
    let output = match output {
        Err(error) if error.kind() == io::ErrorKind::NotFound => bail!(
            "`nvcc` is not on the PATH, and the comparison needs it\n\
             help: install the CUDA toolkit, and add its `bin` folder to the PATH"
        ),
        output => output.context("cannot run `nvcc`")?,
    };
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "`nvcc` failed ({})\n{}",
        output.status,
        errors.trim_end()
    );
    fs::read(&image).with_context(|| format!("cannot read {image:?}"))
}
