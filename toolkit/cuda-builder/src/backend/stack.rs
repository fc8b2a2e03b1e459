//! How much stack a kernel needs.

use std::collections::{HashMap, HashSet};

use super::call_graph::{callees, walk};
use super::resources::packed;
use crate::llvm::{Cfg, Module, Opcode, Value};
use crate::passes::formatting::is_kept_small;
use crate::passes::register_budget::most_live;

/// The least that a kernel with recursion gets. Small functions go far deeper on it than asked.
const LEAST_RECURSIVE: u64 = 8 << 10;
/// What a call may put on the stack whatever its function holds: the return address, the state of
/// its warp, and padding.
const CALL_BYTES: u64 = 64;
/// `core` recurses by itself only to indent `{:#?}`. Each level of that comes with this many calls
/// in the cycle of `Debug` above it.
const CALLS_PER_INDENT: u64 = 3;

pub(super) struct Stacks {
    module: Module,
    recursion_depth: u64,
    callees: HashMap<Value, Vec<Value>>,
    /// By function, and by whether its kernel recurses.
    needs: HashMap<(Value, bool), u64>,
}

impl Stacks {
    pub(super) fn new(module: Module, recursion_depth: u32) -> Self {
        let with_callees = |function: Value| (function, callees(module, function));
        Self {
            module,
            recursion_depth: recursion_depth.into(),
            callees: module.definitions().into_iter().map(with_callees).collect(),
            needs: HashMap::new(),
        }
    }

    /// The bytes for each thread of `kernel`, and whether it may recurse.
    pub(super) fn of(&mut self, kernel: Value) -> (u64, bool) {
        let mut below = self.below(kernel).into_iter();
        match below.any(|function| self.below(function).contains(&function)) {
            true => (self.need(kernel, true).max(LEAST_RECURSIVE), true),
            false => (self.need(kernel, false), false),
        }
    }

    /// All that may be called while `function` runs.
    fn below(&self, function: Value) -> Vec<Value> {
        let callees = |function: Value| self.callees[&function].clone();
        walk(callees(function), callees)
    }

    /// The bytes along the deepest chain of calls from `function`.
    fn need(&mut self, function: Value, with_registers: bool) -> u64 {
        if let Some(known) = self.needs.get(&(function, with_registers)) {
            return *known;
        }
        let mut cycle: HashSet<Value> = self.below(function).into_iter().collect();
        cycle.retain(|other| with_registers && self.below(*other).contains(&function));
        let levels = match cycle.iter().all(|one| is_kept_small(*one)) {
            _ if cycle.is_empty() => 1,
            true => self.recursion_depth.div_ceil(CALLS_PER_INDENT),
            false => self.recursion_depth,
        };
        cycle.insert(function);

        let frames = cycle.iter().map(|one| self.frame(*one, with_registers));
        let own = levels * frames.max().unwrap_or(0);
        let callees = cycle.iter().flat_map(|one| self.callees[one].clone());
        let exits: Vec<Value> = callees.filter(|callee| !cycle.contains(callee)).collect();
        let deepest = exits
            .into_iter()
            .map(|exit| self.need(exit, with_registers));
        let need = own + deepest.max().unwrap_or(0);
        (self.needs).extend(cycle.into_iter().map(|one| ((one, with_registers), need)));
        need
    }

    fn frame(&self, function: Value, with_registers: bool) -> u64 {
        let slots = function.instructions().into_iter();
        let variables = packed(slots.filter(|one| one.is(Opcode::ALLOCA)).map(|slot| {
            let size = self.module.size_of(slot.allocated_type());
            (size, slot.alignment().into())
        }));
        if !with_registers {
            return variables;
        }
        // Only the assembler knows how many registers it saves. This allows for twice the most
        // values that are live at once.
        let params = function
            .params()
            .map(|one| self.module.size_of(one.ty()).div_ceil(4));
        let registers = most_live(self.module, &Cfg::of(function)) + params.sum::<u64>();
        (variables + 2 * 4 * registers + CALL_BYTES).next_multiple_of(16)
    }
}
