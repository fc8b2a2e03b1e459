//! Checks: branches that lead either onward or to a trap. Most are bounds checks.
//!
//! A trap ends the launch, and its memory cannot be read afterwards. So a check may be made
//! earlier than the source makes it, as long as it fails only when the source's would.

use std::collections::{HashMap, HashSet};

use super::panics::is_panic;
use crate::llvm::{Block, Builder, Opcode, Type, Value};

/// The check that ends a block.
#[derive(Clone, Copy)]
pub(super) struct Check {
    pub(super) block: Block,
    pub(super) condition: Value,
    /// The value of `condition` that goes onward.
    pub(super) passes_on: bool,
    pub(super) onward: Block,
    pub(super) trap: Block,
}

impl Check {
    pub(super) fn ending(block: Block) -> Option<Self> {
        let (condition, then, otherwise) = block.condition()?;
        let (passes_on, onward, trap) = if only_traps(otherwise) {
            (true, then, otherwise)
        } else {
            (false, otherwise, then)
        };
        (only_traps(trap) && !only_traps(onward)).then_some(Self {
            block,
            condition,
            passes_on,
            onward,
            trap,
        })
    }

    /// Whether the check fails. Out of its place, its condition may be poison, and so is frozen.
    pub(super) fn fails(&self, builder: &Builder) -> Value {
        builder.freeze(if self.passes_on {
            builder.not(self.condition)
        } else {
            self.condition
        })
    }

    /// The values that the trap reports, unless it reads memory that may change on the way to it.
    pub(super) fn reported(&self) -> Option<Vec<Value>> {
        let instructions = self.trap.instructions();
        let [steps @ .., panic, _] = &instructions[..] else {
            return None;
        };
        let is_fixed =
            |step: &Value| is_inert_call(*step) || step.metadata("invariant.load").is_some();
        let is_text = |one: Value| one.is_instruction() && one.ty().space().is_some();
        (steps.iter().all(is_fixed) && !panic.operands().any(is_text))
            .then(|| instructions.iter().flat_map(|one| one.operands()).collect())
    }

    /// The trap, for a branch that comes ahead of the instructions `skipped`. What it needs of those
    /// is in `known`, or is computed again.
    pub(super) fn early_trap(
        &self,
        skipped: &HashSet<Value>,
        known: &HashMap<Value, Value>,
    ) -> Block {
        let own = self.trap.instructions();
        let operands = own.iter().flat_map(|one| one.operands());
        let needed: Vec<Value> = operands.flat_map(|one| inputs(one, skipped)).collect();
        match needed.is_empty() {
            true => self.trap,
            false => copy_block(self.trap, needed.into_iter().chain(own), known.clone()),
        }
    }
}

/// A new block beside `block` with a copy of each of `instructions` that is not yet in `copies`.
pub(super) fn copy_block(
    block: Block,
    instructions: impl IntoIterator<Item = Value>,
    mut copies: HashMap<Value, Value>,
) -> Block {
    let new = block.function().append_block();
    let builder = Builder::at_end(new);
    for instruction in instructions {
        if !copies.contains_key(&instruction) {
            let copy = builder.copy(instruction);
            copy.map_operands(|operand| copies.get(&operand).copied().unwrap_or(operand));
            copies.insert(instruction, copy);
        }
    }
    new
}

/// A 32-bit zero that no optimiser sees through, the assembler included.
pub(super) fn opaque_zero(builder: &Builder) -> Value {
    let read = Type::int(32).function(&[]);
    let text = "{ mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31; }";
    builder.call_as(read, Value::asm(read, text, "=r", true), &[])
}

/// Whether `block` does nothing but trap, and work out what to report.
pub(super) fn only_traps(block: Block) -> bool {
    block.terminator().is(Opcode::UNREACHABLE)
        && matches!(block.instructions()[..], [ref steps @ .., call, _]
            if is_panic(call) && steps.iter().copied().all(is_quiet))
}

/// Whether `instruction` is cheap and harmless to run where the program would not have.
pub(super) fn is_speculatable(instruction: Value) -> bool {
    use Opcode as O;
    match instruction.opcode() {
        Some(O::ADD | O::SUB | O::MUL | O::SHL | O::LSHR | O::ASHR | O::AND | O::OR | O::XOR) => {
            true
        }
        Some(O::ICMP | O::SELECT | O::FREEZE | O::GEP | O::EXTRACT) => true,
        Some(O::TRUNC | O::ZEXT | O::SEXT | O::PTR_TO_INT | O::BITCAST | O::SPACE_CAST) => true,
        Some(O::FADD | O::FSUB | O::FMUL | O::FNEG | O::FCMP | O::UI_TO_FP | O::SI_TO_FP) => true,
        Some(O::UDIV | O::UREM) => instruction
            .operand(1)
            .as_unsigned()
            .is_some_and(|divisor| divisor != 0),
        _ => instruction.callee().is_some_and(|callee| {
            callee.is_function() && callee.is_intrinsic() && callee.has("speculatable")
        }),
    }
}

/// Whether a speculated copy of `instruction` is sure to give the same result. Float arithmetic is
/// not: one copy may be fused and the other not, and the index checked would not be the one used.
pub(super) fn is_repeatable(instruction: Value) -> bool {
    use Opcode as O;
    is_speculatable(instruction)
        && !matches!(instruction.opcode(), Some(O::FADD | O::FSUB | O::FMUL))
}

/// Whether `instruction` is a call that is really only arithmetic, or a note to the optimiser.
pub(super) fn is_inert_call(instruction: Value) -> bool {
    const NOTES: [&str; 3] = ["llvm.assume", "llvm.lifetime", "llvm.experimental.noalias"];
    let is_pure_asm = instruction.callee().is_some_and(Value::is_asm)
        && instruction.has("willreturn")
        && !instruction.has("convergent");
    is_pure_asm
        || is_speculatable(instruction)
        || NOTES.iter().any(|note| instruction.is_call_of(note))
}

/// If `block` ends in an `if` whose arms run straight to one block: that block, and the arms'.
/// Checks within an arm do not count as branches.
pub(super) fn rejoining(block: Block) -> Option<(Block, [Vec<Block>; 2])> {
    // Following each of a long run of checks to its end would cost the square of their number.
    let (_, then, otherwise) = block
        .condition()
        .filter(|_| Check::ending(block).is_none())?;
    let follow = |mut next: Block| {
        let mut arm = Vec::new();
        while next.predecessors().len() == 1 && next != block {
            arm.push(next);
            next = match (Check::ending(next), &next.successors()[..]) {
                (Some(check), _) => check.onward,
                (None, [only]) => *only,
                _ => return None,
            };
        }
        Some((next, arm))
    };
    let ((join, first), (other_join, second)) = (follow(then)?, follow(otherwise)?);
    (join == other_join && join != block).then_some((join, [first, second]))
}

/// For a check that `lift_checks` made: the same check, as if its `if` were always entered.
pub(super) fn without_guard(check: &Check) -> Check {
    let operand_of = |value: Value, opcode: Opcode, index: u32| {
        (value.is_instruction() && value.is(opcode)).then(|| value.operand(index))
    };
    let failure = operand_of(check.condition, Opcode::AND, 1)
        .and_then(|frozen| operand_of(frozen, Opcode::FREEZE, 0));
    match failure.filter(|_| !check.passes_on) {
        Some(failure) => match operand_of(failure, Opcode::XOR, 1).and_then(Value::as_unsigned) {
            Some(1) => Check {
                condition: failure.operand(0),
                passes_on: true,
                ..*check
            },
            _ => without_guard(&Check {
                condition: failure,
                ..*check
            }),
        },
        None => *check,
    }
}

/// Whether `value` is an addition, in either of the forms that LLVM gives one.
pub(super) fn is_sum(value: Value) -> bool {
    value.is_instruction() && (value.is(Opcode::ADD) || value.is(Opcode::OR) && value.is_disjoint())
}

/// Whether a check may move above `instruction`: it neither waits nor tells other threads anything.
pub(super) fn is_quiet(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(Opcode::CALL) => is_inert_call(instruction),
        Some(Opcode::LOAD | Opcode::STORE) => {
            !instruction.is_volatile() && !instruction.is_atomic()
        }
        _ => !instruction.is_atomic(),
    }
}

/// Those of `within` that `value` is computed from, operands first. It stops at a phi.
pub(super) fn inputs(value: Value, within: &HashSet<Value>) -> Vec<Value> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(value, false)];
    while let Some((value, is_ready)) = pending.pop() {
        if is_ready {
            found.push(value);
        } else if within.contains(&value) && seen.insert(value) {
            pending.push((value, true));
            pending.extend(
                value
                    .operands()
                    .filter(|_| !value.is(Opcode::PHI))
                    .map(|operand| (operand, false)),
            );
        }
    }
    found
}
