//! Lets the assembler spend up to 64 registers on a small kernel whose loops load a lot.
//!
//! Left alone it aims at 32, for full occupancy, and gets there by spacing the loads out again.
//! Given a limit, it schedules for latency within that. A limit that is too low would spill, so it
//! is set only where far fewer values are live. With 64, a block of 1024 threads still fits.

use std::collections::{HashMap, HashSet};

use super::entries::is_entry;
use super::panics::is_panic;
use crate::llvm::{Attribute, Block, Cfg, Module, Opcode, Place, Value};

const BUDGET: &str = "64";
/// The rest is for the assembler's own expansions, such as division.
const MOST_LIVE: u64 = 44;
const FEWEST_LOADS: usize = 8;

/// Whether its author has rationed its registers already.
fn is_bounded(entry: Value) -> bool {
    entry.has_text("nvvm.maxntid") || entry.has_text("nvvm.minctasm")
}

pub(crate) fn run(module: Module) {
    for entry in module
        .definitions()
        .into_iter()
        .filter(|function| is_entry(*function) && !is_bounded(*function))
    {
        let cfg = Cfg::of(entry);
        let loads_a_lot = |block: &Block| {
            block
                .instructions()
                .iter()
                .filter(|one| one.is(Opcode::LOAD))
                .count()
                >= FEWEST_LOADS
        };
        let is_call = |one: &Value| {
            one.callee()
                .filter(|_| !is_panic(*one))
                .is_some_and(|callee| {
                    !(callee.is_asm() || callee.is_function() && callee.is_intrinsic())
                })
        };
        if cfg
            .loops()
            .iter()
            .any(|one| one.blocks.iter().any(loads_a_lot))
            && !entry.instructions().iter().any(is_call)
            && most_live(module, &cfg) <= MOST_LIVE
        {
            entry.add_attribute(Place::FUNCTION, Attribute::text("nvvm.maxnreg", BUDGET));
        }
    }
}

/// The most 32-bit registers that instructions' results fill at any one point.
pub(crate) fn most_live(module: Module, cfg: &Cfg) -> u64 {
    let registers = |value: Value| {
        if value.ty().int_bits() == Some(1) {
            0
        } else {
            module.size_of(value.ty()).div_ceil(4)
        }
    };
    let mut at_end = live_at_ends(cfg);
    let mut most = 0;
    for block in &cfg.blocks {
        let mut live = at_end.remove(block).unwrap_or_default();
        let mut total: u64 = live.iter().copied().map(registers).sum();
        for instruction in block
            .instructions()
            .into_iter()
            .rev()
            .filter(|one| !one.is(Opcode::PHI))
        {
            most = most.max(total);
            total -= if live.remove(&instruction) {
                registers(instruction)
            } else {
                0
            };
            total += instruction
                .operands()
                .filter(|operand| operand.is_instruction() && live.insert(*operand))
                .map(registers)
                .sum::<u64>();
        }
    }
    most
}

/// The results that are still needed when each block ends.
fn live_at_ends(cfg: &Cfg) -> HashMap<Block, HashSet<Value>> {
    let mut pending: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.blocks {
        let before = block.predecessors();
        for user in block.instructions() {
            if user.is(Opcode::PHI) {
                pending.extend(
                    user.incoming()
                        .into_iter()
                        .filter(|(value, _)| value.is_instruction()),
                );
            } else {
                let from_above = user
                    .operands()
                    .filter(|value| value.is_instruction() && value.block() != block);
                pending.extend(
                    from_above.flat_map(|value| before.iter().map(move |from| (value, *from))),
                );
            }
        }
    }
    let mut live: HashMap<Block, HashSet<Value>> = HashMap::new();
    while let Some((value, block)) = pending.pop() {
        if live.entry(block).or_default().insert(value) && value.block() != block {
            pending.extend(block.predecessors().into_iter().map(|from| (value, from)));
        }
    }
    live
}
