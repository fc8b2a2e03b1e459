//! Functions that can only end in a trap.
//!
//! A kernel calls one to leave a report for the host, with an atomic and a fence. A launch that gets
//! there has failed. So those must not make every kernel with a bounds check go in rounds.

use warpsmith_ptx::tree::{FunctionKind, Instruction, Label, Module, Operand, Symbol};

use super::calls::{Calls, code};

/// Whether each of a module's functions is doomed.
pub(super) struct Doom(Vec<bool>);

impl Doom {
    pub(super) fn new(module: &Module, calls: &Calls) -> Self {
        let mut doom = Self(vec![false; module.functions.len()]);
        for id in calls.order() {
            let function = &module.functions[id as usize];
            let code = code(function);
            let is_dead = |at: usize| {
                let is_target = |label: &Label| match label {
                    Label::Code(target) => *target == at,
                    _ => false,
                };
                at > 0 && doom.ends_in_trap(&code[at - 1]) && !function.labels.iter().any(is_target)
            };
            let leaves = |one: &Instruction| matches!(one.opcode(), "ret" | "exit");
            let stops = |one: &Instruction| leaves(one) || matches!(one.opcode(), "bra" | "trap");
            doom.0[id as usize] = function.kind != FunctionKind::Kernel
                && code.iter().any(|one| doom.ends_in_trap(one))
                && code
                    .last()
                    .is_some_and(|one| one.guard.is_none() && stops(one))
                && (0..code.len()).all(|at| !leaves(&code[at]) || is_dead(at));
        }
        doom
    }

    pub(super) fn awaits(&self, function: u32) -> bool {
        self.0[function as usize]
    }

    /// Whether `instruction` always traps, itself or in the function that it calls.
    pub(super) fn ends_in_trap(&self, instruction: &Instruction) -> bool {
        let is_doomed = |operand: &Operand| match operand {
            Operand::Symbol(Symbol::Function(callee), _) => self.awaits(callee.0),
            _ => false,
        };
        instruction.guard.is_none()
            && match instruction.opcode() {
                "call" => instruction.operands.iter().any(is_doomed),
                opcode => opcode == "trap",
            }
    }
}
