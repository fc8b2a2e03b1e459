//! Makes a run of checks one branch, ahead of the loads that they guard.
//!
//! A load cannot start before its check. So with checks between them, loads wait for one another,
//! where the same code in CUDA C++ has them all in flight at once. The merged test may be stricter
//! than the checks. When it fails they are made one by one, so that the first to fail traps at its
//! own line, and if none does the kernel goes on.

use std::collections::{HashMap, HashSet};

use super::checks::{
    Check, inputs, is_quiet, is_repeatable, is_speculatable, opaque_zero, rejoining,
};
use super::gathers::{any_strays, is_independent};
use super::screening::screen;
use crate::llvm::{Block, Builder, Cfg, Module, Opcode, Value};

/// Each merged check's operands are live at once.
const MOST_MERGED: usize = 64;

pub(crate) fn run(module: Module) {
    for function in module.definitions() {
        for block in Cfg::of(function).blocks {
            if let Some(first) = Check::ending(block) {
                Run::starting(first).merge();
            }
        }
    }
}

/// Checks that all happen once the first has, with nothing between them that others can see.
struct Run {
    checks: Vec<Check>,
    /// The instructions between the first check and the last.
    between: HashSet<Value>,
    /// The blocks among them that only some threads enter.
    arms: HashSet<Block>,
}

impl Run {
    fn starting(first: Check) -> Self {
        let mut run = Self {
            checks: vec![first],
            between: HashSet::new(),
            arms: HashSet::new(),
        };
        let (mut block, mut edges) = (first.onward, 1);
        while run.checks.len() < MOST_MERGED
            && block.predecessors().len() == edges
            && block != first.block
            && run.cross(block)
        {
            (block, edges) = match (
                Check::ending(block),
                rejoining(block),
                &block.successors()[..],
            ) {
                (Some(check), ..) if run.can_take(&check) => {
                    run.checks.push(check);
                    (check.onward, 1)
                }
                (None, Some((join, arms)), _)
                    if arms
                        .iter()
                        .flatten()
                        .all(|arm| Check::ending(*arm).is_none() && run.cross(*arm)) =>
                {
                    run.arms.extend(arms.concat());
                    (join, 2)
                }
                (None, _, [next]) => (*next, 1),
                _ => break,
            };
        }
        run
    }

    /// Takes in `block`, unless it may wait, or tell other threads something.
    fn cross(&mut self, block: Block) -> bool {
        let instructions = block.instructions();
        self.between.extend(&instructions);
        instructions.into_iter().all(is_quiet)
    }

    fn inputs(&self, value: Value) -> Vec<Value> {
        inputs(value, &self.between)
    }

    fn can_take(&self, check: &Check) -> bool {
        let can_hoist = |value: Value| self.can_hoist(value);
        can_hoist(check.condition)
            && (check.reported()).is_some_and(|all| all.into_iter().all(can_hoist))
    }

    fn can_hoist(&self, condition: Value) -> bool {
        self.inputs(condition).into_iter().all(|input| {
            is_speculatable(input)
                || !self.arms.contains(&input.block())
                    && is_independent(input, &self.checks)
                    && self.inputs(input.operand(0)).into_iter().all(is_repeatable)
        })
    }

    /// Goes ahead of the checks only if the loads that will move up are in bounds. One that is not
    /// is one that the program never reaches, so a check before it fails.
    fn guard_loads(&mut self) {
        let conditions = self.checks.iter().map(|check| check.condition);
        let mut loads: Vec<Value> = conditions.flat_map(|one| self.inputs(one)).collect();
        loads.retain(|input| input.is(Opcode::LOAD));
        if loads.is_empty() {
            return;
        }
        let top = self.checks[0].block;
        let (rest, serial) = (top.split_off_terminator(), top.function().append_block());
        self.checks[0].block = rest;
        let builder = Builder::at_end(top);
        builder.take_line_of(rest.terminator());
        for load in &loads {
            for input in self.inputs(load.operand(0)) {
                self.between.remove(&input);
                builder.adopt(input);
            }
        }
        builder.branch(any_strays(&builder, &loads), serial, rest);
        Builder::at_end(self.repeat_in(serial, &HashSet::new())).unreachable();
    }

    fn merge(mut self) {
        self.guard_loads();
        let [first, _, ..] = self.checks[..] else {
            return;
        };
        let (branch, cold) = (
            first.block.terminator(),
            first.block.function().append_block(),
        );
        let builder = Builder::before(branch);
        let mut hoisted = HashSet::new();
        let mut hoist = |value: Value| {
            self.inputs(value)
                .into_iter()
                .filter(|input| hoisted.insert(*input))
                .for_each(|input| builder.adopt(input));
        };
        for check in &self.checks {
            self.inputs(check.condition)
                .into_iter()
                .filter(|input| !is_repeatable(*input))
                .for_each(&mut hoist);
        }
        let (suspect, is_exact) = screen(&builder, &self.checks, &mut hoist);
        builder.branch(suspect, cold, first.onward);
        branch.erase();

        let end = self.repeat_in(cold, &hoisted);
        if is_exact {
            Builder::at_end(end).unreachable();
        } else {
            Builder::at_end(end).jump(first.onward);
            first
                .onward
                .phis()
                .into_iter()
                .for_each(|phi| phi.add_incoming(phi.operand(0), end));
        }
        self.checks[1..]
            .iter()
            .for_each(|check| check.block.always_go_to(check.onward));
    }

    /// Makes the checks in their order, from `block` on. Returns where they have all passed.
    fn repeat_in(&self, mut block: Block, hoisted: &HashSet<Value>) -> Block {
        // Without it these would be the merged test's own comparisons, and each would hold one of
        // the seven predicate registers until the branch.
        let zero = opaque_zero(&Builder::at_end(block));

        let mut copies: HashMap<Value, Value> =
            hoisted.iter().map(|value| (*value, *value)).collect();
        for check in &self.checks {
            let builder = Builder::at_end(block);
            for input in self.inputs(check.condition) {
                if !copies.contains_key(&input) {
                    let copy = builder.copy(input);
                    copy.map_operands(|operand| copies.get(&operand).copied().unwrap_or(operand));
                    copies.insert(input, copy);
                }
            }
            let condition = veiled(
                &builder,
                copies
                    .get(&check.condition)
                    .copied()
                    .unwrap_or(check.condition),
                zero,
            );
            block = block.function().append_block();
            builder.branch(
                Check {
                    condition,
                    ..*check
                }
                .fails(&builder),
                check.early_trap(&self.between, &copies),
                block,
            );
        }
        block
    }
}

/// `condition` again, with `zero` mixed into the comparison that it ends in.
fn veiled(builder: &Builder, condition: Value, zero: Value) -> Value {
    let again = |index: u32, operand: Value| {
        let copy = builder.copy(condition);
        copy.set_operand(index, operand);
        copy
    };
    match condition.opcode().filter(|_| condition.is_instruction()) {
        Some(Opcode::FREEZE | Opcode::XOR) => again(0, veiled(builder, condition.operand(0), zero)),
        Some(Opcode::AND) => again(1, veiled(builder, condition.operand(1), zero)),
        Some(Opcode::ICMP) if condition.operand(0).ty().int_bits().is_some() => {
            // A parameter takes no register as long as it is left alone.
            let side = u32::from(
                condition.operand(0).is_argument() && condition.operand(1).is_instruction(),
            );
            let old = condition.operand(side);
            again(
                side,
                builder.binary(Opcode::XOR, old, builder.resize(zero, old.ty())),
            )
        }
        _ => condition,
    }
}
