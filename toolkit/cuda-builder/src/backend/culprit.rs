//! Finds the source line at which the code generator fails. Its own errors name none.
//!
//! After a failure the backend runs again, and compiles each kind of instruction alone. That may
//! end the process in any way, so the message for each is written beforehand.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::{Failure, Fault, Sources, verify};
use crate::llvm::{Builder, Machine, Module, Opcode, Type, Value};

/// The file that holds the first run's error, and so asks for this search.
pub(crate) const QUESTION: &str = "failure";
/// The file that holds the error with its line, if the search ended the process.
pub(crate) const ANSWER: &str = "culprit";

pub(super) fn search(
    module: Module,
    machine: Machine,
    sources: &Sources,
    said: &str,
    dir: &Path,
) -> Result<(), Failure> {
    let message = format!("cannot generate GPU code for this operation: {said}");
    let help = "the GPU has no such operation, or it needs a newer `arch`";
    let mut seen = HashSet::new();
    for instruction in module.instructions().into_iter().filter(can_stand_alone) {
        let types: Vec<Type> = instruction.operands().map(Value::ty).collect();
        let (opcode, callee) = (instruction.opcode(), instruction.callee());
        // An intrinsic's constants are part of the instruction.
        let constants = callee.map(|_| instruction.operands().filter(|one| !is_input(*one)));
        let constants: Vec<Value> = constants.into_iter().flatten().collect();
        let scope = instruction.is_atomic().then(|| instruction.scope());
        if seen.insert((opcode, instruction.ty(), types, constants, scope)) {
            let at =
                (sources.line(instruction)).or_else(|| sources.first_use(instruction.function()));
            let fault = Fault::new(message.clone(), at, help);
            let _ = fs::write(dir.join(ANSWER), fault.to_string());
            verify::ptx(&machine.emit(alone(instruction, machine)?)?)?;
        }
    }
    let _ = fs::remove_file(dir.join(ANSWER));
    Ok(())
}

fn can_stand_alone(instruction: &Value) -> bool {
    match instruction.callee() {
        Some(callee) => callee.is_asm() || callee.is_function() && callee.is_intrinsic(),
        None => !instruction.is(Opcode::PHI) && instruction.next().is_some(),
    }
}

/// Whether `operand` belongs to its module, and so must be passed in.
fn is_input(operand: Value) -> bool {
    let is_intrinsic = operand.is_function() && operand.is_intrinsic();
    operand.is_instruction()
        || operand.is_argument()
        || operand.is_expression()
        || operand.is_global() && !is_intrinsic
}

/// A module with one function, which returns what `instruction` makes of its parameters.
fn alone(instruction: Value, machine: Machine) -> Result<Module, String> {
    let module = Module::from_ir("")?;
    machine.adopt(module);
    let inputs = instruction.operands().filter(|one| is_input(*one));
    let types: Vec<Type> = inputs.map(Value::ty).collect();
    let function = module.declare("alone", instruction.ty().function(&types));
    let builder = Builder::at_end(function.append_block());
    let (copy, mut params) = (builder.copy(instruction), function.params());
    copy.set_location(None);
    copy.map_operands(|operand| match is_input(operand) {
        true => params.next().unwrap_or(operand),
        false if operand.is_function() => module.declare(&operand.name(), operand.value_type()),
        false => operand,
    });
    match copy.ty() == Type::void() {
        true => builder.return_void(),
        false => builder.return_value(copy),
    }
    Ok(module)
}
