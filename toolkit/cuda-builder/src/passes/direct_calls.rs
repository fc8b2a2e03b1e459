//! Makes every call through a pointer a choice among direct calls.
//!
//! The assembler cannot size the stack below an indirect call, and gives the caller the registers
//! of the hungriest function whose address is taken. Here the whole program is in view. So such a
//! function's address becomes a small number, and each call tests for those of its own type.

use super::entries::is_entry;
use super::formatting::is_formatter_call;
use super::frozen_loads::origins;
use crate::llvm::{Attribute, Builder, Module, Opcode, Place, Predicate, Type, Value};

/// The distance between the numbers. The optimiser may have relied on a function's alignment.
const SPACING: u64 = 16;

pub(crate) fn run(module: Module) -> Result<(), String> {
    let (functions, instructions) = (module.functions(), module.instructions());
    let is_indirect =
        |one: &&Value| (one.callee()).is_some_and(|to| !to.is_function() && !to.is_asm());
    let calls: Vec<Value> = instructions.iter().filter(is_indirect).copied().collect();
    let is_taken = |function: &&Value| {
        let is_call = |user: &Value| {
            user.callee() == Some(**function) && !user.arguments().contains(function)
        };
        !is_entry(**function) && !function.users().iter().all(is_call)
    };
    let taken: Vec<Value> = functions.iter().filter(is_taken).copied().collect();
    if calls.is_empty() || has_foreign_callers(&functions, &instructions) {
        return Ok(());
    }

    for call in calls {
        let known = (call.callee().filter(|_| is_formatter_call(call))).and_then(formatters);
        let fits = |target: &Value| {
            target.value_type() == call.call_type()
                && known.as_ref().is_none_or(|known| known.contains(target))
        };
        dispatch(module, call, taken.iter().copied().filter(fits));
    }
    for (function, number) in taken.into_iter().zip(1..) {
        let direct = function.calls();
        function.replace_uses(Type::int(64).constant(number * SPACING).to_pointer());
        for call in direct {
            call.set_operand(call.operands().count() as u32 - 1, function);
        }
    }
    module.run("globaldce,function(simplifycfg)", None)
}

/// Whether code that is not in view may make a pointer to a function, or call through one.
fn has_foreign_callers(functions: &[Value], instructions: &[Value]) -> bool {
    let takes_pointer = |function: &Value| function.params().any(|one| one.ty().space().is_some());
    let is_exported = |function: &Value| {
        !function.is_declaration()
            && !function.is_local()
            && !is_entry(*function)
            && !function.name().starts_with("__warpsmith")
    };
    let is_open_assembly = |call: &Value| {
        call.callee().filter(|to| to.is_asm()).is_some_and(|code| {
            let names_function = call.arguments().into_iter().any(Value::is_function);
            let text = code.asm_text();
            names_function || text.contains(".callprototype") || text.contains(".calltargets")
        })
    };
    functions
        .iter()
        .any(|one| is_exported(one) && takes_pointer(one))
        || instructions.iter().any(is_open_assembly)
}

/// If `pointer` is read from an array of `fmt::rt::Argument` that is in this frame: the functions in that.
/// Otherwise a kernel that prints an integer could reach every formatter in its module.
fn formatters(pointer: Value) -> Option<Vec<Value>> {
    const ARGUMENT_BYTES: u64 = 16;
    pointer.is(Opcode::LOAD).then_some(())?;
    let mut found = Vec::new();
    for array in origins(pointer.operand(0)) {
        array.is(Opcode::ALLOCA).then_some(())?;
        let (mut pending, mut seen) = (vec![(array, Some(0))], vec![array]);
        while let Some((address, offset)) = pending.pop() {
            for user in address.users() {
                let step = match user.opcode()? {
                    Opcode::LOAD | Opcode::ICMP | Opcode::PTR_TO_INT => continue,
                    Opcode::CALL if user.is_call_of("llvm.lifetime") => continue,
                    Opcode::STORE if user.operand(0) != address => {
                        let value = user.operand(0);
                        let is_first = offset? % ARGUMENT_BYTES == 0;
                        match (value.ty().space(), value.ty().int_bits()) {
                            // The address of a value, or a width.
                            (Some(_), _) if is_first => {}
                            (_, Some(16)) => {}
                            _ => found.push(value.is_function().then_some(value)?),
                        }
                        continue;
                    }
                    Opcode::GEP if user.gep_type() == Type::int(8) => user.operand(1).as_unsigned(),
                    Opcode::SPACE_CAST => Some(0),
                    Opcode::GEP | Opcode::PHI | Opcode::SELECT => None,
                    _ => return None,
                };
                if !seen.contains(&user) {
                    seen.push(user);
                    pending.push((user, offset.zip(step).map(|(a, b)| a.wrapping_add(b))));
                }
            }
        }
    }
    Some(found)
}

/// Replaces `call` by a test for each of `targets`, and a trap for a pointer that is none of them.
fn dispatch(module: Module, call: Value, targets: impl Iterator<Item = Value>) {
    let (mut block, last) = (call.block(), call.operands().count() as u32 - 1);
    let (pointer, function) = (call.operand(last), call.function());
    let rest = block.split_off_terminator();
    let after = Builder::before(rest.terminator());
    let result = (call.ty() != Type::void()).then(|| after.phi(call.ty()));
    while let Some(next) = call.next() {
        after.adopt(next);
    }
    for target in targets {
        let (matched, other) = (function.append_block(), function.append_block());
        let builder = Builder::at_end(block);
        builder.branch(
            builder.compare(Predicate::EQ, pointer, target),
            matched,
            other,
        );
        let builder = Builder::at_end(matched);
        let direct = builder.copy(call);
        direct.set_operand(last, target);
        // The optimiser would make the calls one again.
        direct.add_attribute(Place::FUNCTION, Attribute::flag("nomerge"));
        result.inspect(|phi| phi.add_incoming(direct, matched));
        builder.jump(rest);
        block = other;
    }
    let builder = Builder::at_end(block);
    builder.take_line_of(call);
    builder.call(module.declare("llvm.trap", Type::void().function(&[])), &[]);
    builder.unreachable();
    result.inspect(|phi| call.replace_uses(*phi));
    call.erase();
}
