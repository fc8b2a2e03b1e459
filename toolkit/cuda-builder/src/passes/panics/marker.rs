//! A panic while the optimiser runs: a call that never returns, and reads nothing but its operands.
//!
//! Its first operand is the `Location`, or null. The words of the message's values follow, and the
//! message itself is an attribute of the call. Inlining makes most of the operands constants.

use warpsmith_ptx::panics::Message;

use crate::llvm::{Attribute, Builder, Module, Place, Value};

const NAME: &str = "warpsmith.panic";
const MESSAGE: &str = "message";

/// Whether `instruction` is a marker or a trap.
pub(crate) fn is_panic(instruction: Value) -> bool {
    instruction.is_call_of(NAME) || instruction.is_call_of("llvm.trap")
}

/// The function that markers call.
pub(super) fn declare(module: Module) -> Result<Value, String> {
    // The encoding of `memory` changes with LLVM's version, and its text does not.
    let text = format!("declare void @{NAME}(...) memory(argmem: read, inaccessiblemem: write)");
    let model = Module::from_ir(&text)?.functions()[0];
    let marker = module.declare(NAME, model.value_type());
    let flags = ["cold", "noreturn", "nounwind", "nomerge"].map(Attribute::flag);
    for attribute in flags
        .into_iter()
        .chain(model.attribute(Place::FUNCTION, "memory"))
    {
        marker.add_attribute(Place::FUNCTION, attribute);
    }
    Ok(marker)
}

pub(super) fn build(builder: &Builder, marker: Value, message: &Message, operands: &[Value]) {
    let call = builder.call(marker, operands);
    call.add_attribute(Place::FUNCTION, Attribute::text(MESSAGE, &message.encode()));
    call.add_attribute(Place::FUNCTION, Attribute::flag("nomerge"));
}

/// The markers in `module`, in its order.
pub(super) fn all(module: Module) -> Vec<Value> {
    let Some(marker) = module.find(NAME) else {
        return Vec::new();
    };
    let mut calls = module.instructions();
    calls.retain(|one| one.callee() == Some(marker));
    calls
}

pub(super) fn message(call: Value) -> Message {
    Message::decode(&call.call_text(MESSAGE)).unwrap_or_default()
}
