//! Lifts checks out of short `if`s: `if g { check(c); x }` becomes `check(!g || c); if g { x }`.
//!
//! The assembler can then predicate `x` instead of branching round it, and the check can be merged
//! with its neighbours. This is the shape of every guarded load at the edge of a tile.

use std::collections::{HashMap, HashSet};

use super::checks::{Check, inputs, is_quiet, is_speculatable, rejoining};
use crate::llvm::{Block, Builder, Cfg, Module, Opcode, Value};

/// A longer arm is branched round anyway.
const LONGEST_ARM: usize = 32;

pub(crate) fn run(module: Module) {
    for function in module.definitions() {
        for block in Cfg::of(function).blocks {
            let mut fork = block;
            for (arm, taken_on) in rejoining(block)
                .into_iter()
                .flat_map(|(_, arms)| arms)
                .zip([true, false])
            {
                let mut within: HashSet<Value> =
                    arm.iter().flat_map(|block| block.instructions()).collect();
                let checks: Vec<Check> = arm.into_iter().filter_map(Check::ending).collect();
                let can_lift = |check: &Check| {
                    check.reported().is_some_and(|reported| {
                        let needed = reported.into_iter().chain([check.condition]);
                        needed
                            .flat_map(|one| inputs(one, &within))
                            .all(is_speculatable)
                    })
                };
                // One check left behind would keep the branch.
                if within.len() <= LONGEST_ARM
                    && within.iter().copied().all(is_quiet)
                    && checks.iter().all(can_lift)
                {
                    checks
                        .iter()
                        .for_each(|check| fork = lift(fork, taken_on, check, &mut within));
                }
            }
        }
    }
}

/// Moves `check` above the branch that ends `fork`, and returns the branch's new block.
fn lift(fork: Block, taken_on: bool, check: &Check, within: &mut HashSet<Value>) -> Block {
    let rest = fork.split_off_terminator();
    let builder = Builder::at_end(fork);
    builder.take_line_of(check.block.terminator());
    for input in inputs(check.condition, within) {
        within.remove(&input);
        builder.adopt(input);
    }
    let guard = rest
        .condition()
        .map_or(check.condition, |(guard, ..)| guard);
    let taken = if taken_on { guard } else { builder.not(guard) };
    builder.branch(
        builder.binary(Opcode::AND, taken, check.fails(&builder)),
        check.early_trap(within, &HashMap::new()),
        rest,
    );
    check.block.always_go_to(check.onward);
    rest
}
