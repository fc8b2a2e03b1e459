//! Moves statics to shared and constant memory, as their sections ask.
//!
//! Rust has one kind of pointer, so each use gets a cast to a generic address. LLVM later removes
//! the casts where it can see which space is meant.

use crate::backend::{Failure, Fault, Sources};
use crate::llvm::{Linkage, Module, Space, TypeKind, Value};

/// The external variable by which `cuda_std` names the shared memory that is sized at launch.
pub(crate) const DYNAMIC_SHARED: &str = "__warpsmith_dynamic_shared";

pub(crate) const CONSTANT_LIMIT: u64 = 64 << 10;

/// With `all_constant`, every immutable static that fits goes to constant memory.
pub(crate) fn run(
    module: Module,
    all_constant: bool,
    sources: &Sources,
    warnings: &mut Vec<String>,
) -> Result<(), Failure> {
    let mut faults = Vec::new();
    for variable in module.variables() {
        let size = module.size_of(variable.value_type());
        let mut refuse = |why: &str, help: &str| {
            faults.push(Fault::new(
                format!("`{}` {why}", variable.path()),
                sources.first_use(variable),
                help,
            ));
        };
        let section = variable.section();
        variable.set_section("");
        match (section.strip_prefix(".warpsmith."), variable.initializer()) {
            (_, None) if variable.name() == DYNAMIC_SHARED => {
                relocate(module, variable, Space::SHARED).set_alignment(16)
            }
            (_, None) => {}
            (Some("shared"), Some(initial)) if size > 0 && !is_uninitialised(initial) => refuse(
                "is in shared memory, which cannot have an initial value",
                "make it `MaybeUninit`, and have the block's threads fill it before a barrier",
            ),
            (Some("shared"), _) => {
                let shared = relocate(module, variable, Space::SHARED);
                shared.set_initializer(Some(shared.value_type().undef()));
                shared.set_read_only(false);
                // Safe code may read what nothing wrote. That must be some bits, and not `undef`.
                shared.set_externally_initialized();
                shared.set_linkage(Linkage::INTERNAL);
                // Neighbouring elements can then be moved 16 bytes at a time.
                shared.set_alignment(shared.alignment().max(if size >= 16 { 16 } else { 1 }));
            }
            // Safe code could write it, through a pointer that `verify` cannot trace.
            (Some("fixed"), _) if !variable.is_read_only() => refuse(
                "is in constant memory, which cannot hold a cell or an atomic",
                "remove `#[address_space(constant)]`, or make it a `static mut` for the host to set",
            ),
            (Some("constant" | "fixed"), _) => expose(relocate(module, variable, Space::CONSTANT)),
            (Some("global"), _) => expose(variable),
            (Some("local"), _) if !variable.is_read_only() => refuse(
                "is a mutable static in local memory, which PTX does not have",
                "use a variable in the kernel: each thread has its own",
            ),
            _ if all_constant && variable.is_read_only() && size > CONSTANT_LIMIT => {
                warnings.push(format!(
                    "`{}` is too large for constant memory, and stays in global memory",
                    variable.path()
                ));
            }
            _ if all_constant && variable.is_read_only() => {
                relocate(module, variable, Space::CONSTANT);
            }
            _ if !variable.is_local() => expose(variable),
            _ => {}
        }
    }
    Failure::check(faults)
}

fn is_uninitialised(initial: Value) -> bool {
    let is_struct = initial.ty().kind() == TypeKind::STRUCT && initial.operands().next().is_some();
    initial.is_undefined() || is_struct && initial.operands().all(is_uninitialised)
}

/// Lets the host find a mutable variable, and set it before a launch or read it after.
fn expose(variable: Value) {
    if !variable.is_read_only() {
        variable.set_linkage(Linkage::EXTERNAL);
        variable.set_externally_initialized();
    }
}

/// A variable's space is part of its type, so moving it means replacing it.
fn relocate(module: Module, old: Value, space: Space) -> Value {
    let (new, name) = (module.add_variable(old.value_type(), space), old.name());
    new.set_initializer(old.initializer());
    new.set_linkage(old.linkage());
    new.set_read_only(old.is_read_only());
    new.set_alignment(old.alignment());
    old.replace_uses(new.to_generic());
    old.delete_variable();
    new.set_name(&name);
    new
}
