//! One compiler's build of the kernels, and how each language's kernels are launched.

use std::ffi::c_void;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use warpsmith_host::cust::function::{Function, FunctionAttribute};
use warpsmith_host::types::bytemuck;
use warpsmith_host::types::glam::{DVec2, IVec2, IVec3, Vec3};
use warpsmith_host::{Argument, Buffer, Gpu, Kernel, Module, Shape, SharedType, cust};

/// A loaded module with every twin in it.
pub struct Contender {
    pub name: String,
    module: Language,
}

/// One twin from one contender.
pub enum Entry<'a> {
    Rust(Kernel),
    /// It is launched through its module's typed launcher.
    Safe(Kernel, &'a Module),
    Cuda(Function<'a>),
}

enum Language {
    Rust(Module),
    Safe(Module),
    Cuda(cust::module::Module),
}

impl Contender {
    pub fn rust(gpu: &Gpu, name: &str, ptx: &str) -> Result<Self> {
        let module = gpu
            .load(ptx)
            .with_context(|| format!("cannot load the build `{name}`"))?;
        Ok(Self {
            name: name.into(),
            module: Language::Rust(module),
        })
    }

    /// The safe twins, which are in the same module as these.
    pub fn safe(&self) -> Option<Self> {
        let Language::Rust(module) = &self.module else {
            return None;
        };
        Some(Self {
            name: "Safe".into(),
            module: Language::Safe(module.clone()),
        })
    }

    pub fn cuda(gpu: &Gpu, cubin: &Path) -> Result<Self> {
        let image = fs::read(cubin).with_context(|| format!("cannot read {cubin:?}"))?;
        gpu.make_current()?;
        let module = if gpu.is_emulated() {
            cust::module::Module::from_ptx(String::from_utf8_lossy(&image), &[])
        } else {
            cust::module::Module::from_cubin(image, &[])
        };
        let module = module.context("cannot load nvcc's output")?;
        Ok(Self {
            name: "CUDA".into(),
            module: Language::Cuda(module),
        })
    }

    pub fn entry(&self, name: &str) -> Result<Entry<'_>> {
        Ok(match &self.module {
            Language::Rust(module) => Entry::Rust(module.kernel(name)?),
            Language::Safe(module) => Entry::Safe(module.kernel(&format!("safe_{name}"))?, module),
            Language::Cuda(module) => Entry::Cuda(module.get_function(name)?),
        })
    }
}

impl Entry<'_> {
    /// Registers per thread, and bytes of local memory per thread.
    pub fn resources(&self) -> Result<(u32, u32)> {
        let function = match self {
            Self::Rust(kernel) | Self::Safe(kernel, _) => kernel.as_cust(),
            Self::Cuda(function) => function,
        };
        let get = |which| function.get_attribute(which).map(i32::cast_unsigned);
        Ok((
            get(FunctionAttribute::NumRegisters)?,
            get(FunctionAttribute::LocalSizeBytes)?,
        ))
    }
}

/// A launch's blocks and threads, which both languages share.
#[derive(Clone, Copy)]
pub struct Grid {
    blocks: (u32, u32, u32),
    threads: (u32, u32, u32),
}

impl Grid {
    /// Enough blocks of `threads` for a thread per element of `extent`.
    pub fn covering<const N: usize>(extent: [usize; N], threads: [usize; N]) -> Self {
        Self::new(
            std::array::from_fn(|axis| extent[axis].div_ceil(threads[axis])),
            threads,
        )
    }

    pub fn new<const N: usize>(blocks: [usize; N], threads: [usize; N]) -> Self {
        let pad = |sizes: [usize; N]| {
            let axis = |axis: usize| sizes.get(axis).map_or(1, |&size| int(size).cast_unsigned());
            (axis(0), axis(1), axis(2))
        };
        Self {
            blocks: pad(blocks),
            threads: pad(threads),
        }
    }

    pub fn shape(self) -> Shape {
        Shape::new(self.blocks, self.threads)
    }

    /// # Safety
    ///
    /// The kernel's contract holds for this grid and these arguments.
    pub unsafe fn launch_rust(self, kernel: &Kernel, args: &[&dyn Argument]) -> Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe { kernel.launch(self.shape(), args) }?)
    }

    /// # Safety
    ///
    /// The arguments match the kernel's parameters, and it stays inside their buffers.
    pub unsafe fn launch_cuda(
        self,
        gpu: &Gpu,
        function: &Function,
        args: &[&dyn CudaArgument],
    ) -> Result<()> {
        let mut values: Vec<_> = args.iter().map(|arg| arg.bytes()).collect();
        let params: Vec<*mut c_void> = values
            .iter_mut()
            .map(|bytes| bytes.as_mut_ptr().cast())
            .collect();
        // SAFETY: the driver copies the values before it returns. The rest is the caller's promise.
        Ok(unsafe {
            gpu.stream()
                .as_cust()
                .launch(function, self.blocks, self.threads, 0, &params)
        }?)
    }
}

/// What the C++ twins take. Nothing checks their launches, so `usize` is left out on purpose: its
/// eight bytes would never match an `int`.
pub trait CudaArgument {
    fn bytes(&self) -> Vec<u8>;
}

impl<T: SharedType> CudaArgument for Buffer<T> {
    fn bytes(&self) -> Vec<u8> {
        self.address().to_ne_bytes().into()
    }
}

macro_rules! by_value {
    ($($ty:ty),*) => {$(
        impl CudaArgument for $ty {
            fn bytes(&self) -> Vec<u8> {
                bytemuck::bytes_of(self).into()
            }
        }
    )*};
}

by_value!(
    i32,
    f32,
    f64,
    IVec2,
    IVec3,
    Vec3,
    DVec2,
    crate::twins::Filter
);

/// A size as a C++ `int`.
pub fn int(size: usize) -> i32 {
    size.try_into().expect("every twin's sizes fit an `int`")
}
