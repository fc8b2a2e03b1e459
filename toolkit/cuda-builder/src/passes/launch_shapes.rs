//! Tells the optimiser what the host enforces of a kernel's launches: its `block`, and its axes.
//!
//! Views number threads through all three axes, and so are disjoint under any shape. This takes the
//! unused axes out, and lets loops over a block's threads unroll. A function that is not inlined may
//! serve several kernels, and keeps the general form.

use crate::backend::Kernel;
use crate::llvm::{Attribute, Module, Place, Type};

pub(crate) fn run(module: Module, kernels: &[Kernel]) {
    for kernel in kernels
        .iter()
        .filter(|one| one.block.is_some() || one.axes < 3)
    {
        let Some(entry) = module.find(&kernel.name) else {
            continue;
        };
        for call in entry.instructions() {
            let name = call
                .callee()
                .map(|callee| callee.name())
                .unwrap_or_default();
            let Some((size, is_index)) = known(kernel, &name) else {
                continue;
            };
            match (is_index, size) {
                (false, _) => call.replace(Type::int(32).constant(size.into())),
                (true, 1) => call.replace(Type::int(32).constant(0)),
                (true, _) => call.add_attribute(Place::RESULT, Attribute::below(32, size.into())),
            }
        }
    }
}

/// If `callee` reads a size that is known, or an index below one: that size, and whether the latter.
fn known(kernel: &Kernel, callee: &str) -> Option<(u32, bool)> {
    let register = callee.strip_prefix("llvm.nvvm.read.ptx.sreg.")?;
    let (register, axis) = register.split_once('.')?;
    let axis = ["x", "y", "z"].iter().position(|name| *name == axis)?;
    let unused = (axis as u32 >= kernel.axes).then_some(1);
    let size = match register {
        "tid" | "ntid" => kernel.block.map(|block| block[axis]).or(unused),
        "ctaid" | "nctaid" => unused,
        _ => None,
    };
    Some((size?, !register.starts_with('n')))
}
