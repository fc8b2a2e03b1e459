//! Who can call whom. The whole program is in view, so a call through a pointer can reach only
//! the functions whose addresses are taken.

use std::collections::HashSet;

use crate::llvm::{Module, Value};

/// The instructions that use `value`, directly or through constants and other globals.
pub(crate) fn users_of(value: Value) -> Vec<Value> {
    let mut found = Vec::new();
    walk([value], |used| {
        let (instructions, constants): (Vec<Value>, Vec<Value>) = used
            .users()
            .into_iter()
            .partition(|user| user.is_instruction());
        found.extend(instructions);
        constants
    });
    found
}

/// `functions`, and every function that calls or mentions one of them, however indirectly.
pub(crate) fn callers_of(functions: impl IntoIterator<Item = Value>) -> Vec<Value> {
    walk(functions, |function| {
        users_of(function)
            .into_iter()
            .map(Value::function)
            .collect()
    })
}

/// Every function and variable that `function` can reach, and itself.
pub(super) fn reachable_from(function: Value) -> Vec<Value> {
    let mut all = walk([function], |value| match value.is_function() {
        true => value
            .instructions()
            .into_iter()
            .flat_map(Value::operands)
            .filter(|operand| operand.is_constant())
            .collect(),
        false => value.operands().collect(),
    });
    all.retain(|value| value.is_global());
    all
}

/// The functions with bodies that `function` may call.
pub(super) fn callees(module: Module, function: Value) -> Vec<Value> {
    let mut found = Vec::new();
    for call in function.instructions() {
        match call.callee() {
            Some(callee) if callee.is_function() => found.push(callee),
            Some(callee) if !callee.is_asm() => {
                let fits = |other: &Value| {
                    other.value_type() == call.call_type()
                        && other.calls().len() < other.users().len()
                };
                found.extend(module.functions().into_iter().filter(fits));
            }
            _ => {}
        }
    }
    found.retain(|callee| !callee.is_declaration());
    found
}

/// All that `next` leads to from `start`, each once.
pub(super) fn walk(
    start: impl IntoIterator<Item = Value>,
    mut next: impl FnMut(Value) -> Vec<Value>,
) -> Vec<Value> {
    let mut seen = HashSet::new();
    let mut found: Vec<Value> = start
        .into_iter()
        .filter(|value| seen.insert(*value))
        .collect();
    let mut done = 0;
    while let Some(&value) = found.get(done) {
        found.extend(next(value).into_iter().filter(|value| seen.insert(*value)));
        done += 1;
    }
    found
}
