//! How much memory each kernel needs, and the manifest that says so.

use std::collections::HashMap;

use warpsmith_ptx::manifest::{self, Manifest, ParamKind, Static};

use super::call_graph::{callees, reachable_from};
use super::{Kernel, Param, Passing, Settings};
use crate::llvm::{Module, Opcode, Space, Value};

/// Those of `globals` that are variables in `space`.
pub(super) fn variables_in(space: Space, globals: Vec<Value>) -> Vec<Value> {
    globals
        .into_iter()
        .filter(|global| global.is_variable() && global.ty().space() == Some(space))
        .collect()
}

/// The bytes that `variables` take when laid out in order.
pub(super) fn bytes_of(module: Module, variables: &[Value]) -> u64 {
    packed(variables.iter().map(|variable| {
        (
            module.size_of(variable.value_type()),
            variable.alignment().into(),
        )
    }))
}

/// The bytes that items of these sizes and alignments take when laid out in order.
pub(super) fn packed(items: impl Iterator<Item = (u64, u64)>) -> u64 {
    items.fold(0, |end, (size, align)| {
        end.next_multiple_of(align.max(1)) + size
    })
}

/// The shared variables that the kernel can reach, in the module's order.
pub(super) fn shared_variables(module: Module, kernel: &Kernel) -> Vec<Value> {
    let reached = variables_in(
        Space::SHARED,
        module
            .find(&kernel.name)
            .map(reachable_from)
            .unwrap_or_default(),
    );
    module
        .variables()
        .into_iter()
        .filter(|variable| reached.contains(variable))
        .collect()
}

pub(super) fn manifest(
    module: Module,
    kernels: &[Kernel],
    statics: Vec<Static>,
    settings: &Settings,
) -> Manifest {
    let describe = |kernel: &Kernel| {
        let (dynamic, fixed): (Vec<Value>, Vec<Value>) = shared_variables(module, kernel)
            .into_iter()
            .partition(|variable| variable.is_declaration());
        let mut stack = Stack {
            module,
            depths: HashMap::new(),
            recursive: false,
        };
        manifest::Kernel {
            name: kernel.name.clone(),
            params: kernel.params.iter().map(param).collect(),
            max_threads: kernel.max_threads,
            min_blocks: kernel.min_blocks,
            shared_bytes: bytes_of(module, &fixed),
            dynamic_shared: !dynamic.is_empty(),
            stack_bytes: module
                .find(&kernel.name)
                .map_or(0, |entry| stack.depth(entry)),
            recursive: stack.recursive,
            safe: Some(kernel.safe),
            block: kernel.block,
            axes: (kernel.axes < 3).then_some(kernel.axes),
        }
    };
    Manifest {
        version: manifest::VERSION,
        arch: settings.target.clone(),
        kernels: kernels.iter().map(describe).collect(),
        constant_bytes: bytes_of(module, &variables_in(Space::CONSTANT, module.variables())),
        statics: Some(statics),
    }
}

fn param(param: &Param) -> manifest::Param {
    let writable = match param.passing.kind() {
        ParamKind::Value => false,
        ParamKind::Pointer => param.passing == Passing::MutPointer,
        _ => !param.frozen,
    };
    manifest::Param {
        name: param.name.clone(),
        rust_type: param.spelling.clone(),
        kind: param.passing.kind(),
        writable,
        size: param.size,
        align: param.align,
        layout: param.layout.clone(),
    }
}

struct Stack {
    module: Module,
    /// `None` while the function's callees are being measured.
    depths: HashMap<Value, Option<u64>>,
    recursive: bool,
}

impl Stack {
    /// The bytes of stack variables along the deepest chain of calls from `function`.
    fn depth(&mut self, function: Value) -> u64 {
        if let Some(known) = self.depths.get(&function) {
            self.recursive |= known.is_none();
            return known.unwrap_or(0);
        }
        self.depths.insert(function, None);
        let slots = function
            .instructions()
            .into_iter()
            .filter(|one| one.is(Opcode::ALLOCA));
        let own = packed(slots.map(|slot| {
            (
                self.module.size_of(slot.allocated_type()),
                slot.alignment().into(),
            )
        }));
        let deepest = callees(self.module, function)
            .into_iter()
            .map(|callee| self.depth(callee))
            .max();
        let depth = own + deepest.unwrap_or(0);
        self.depths.insert(function, Some(depth));
        depth
    }
}
