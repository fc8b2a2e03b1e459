//! Reading and making the constants that panics refer to.

use crate::llvm::{Frame, Module, Opcode, Space, Value};

/// What the constant at `pointer` holds, if nothing can change it.
pub(super) fn contents(pointer: Value) -> Option<Value> {
    if pointer.is(Opcode::SPACE_CAST) {
        return contents(pointer.operand(0));
    }
    let is_fixed = pointer.is_variable() && pointer.is_read_only() && pointer.is_local();
    is_fixed.then(|| pointer.initializer()).flatten()
}

pub(super) fn bytes(pointer: Value) -> Option<Vec<u8>> {
    let contents = contents(pointer)?;
    match contents.operands().collect::<Vec<Value>>()[..] {
        [only] => only.as_bytes(),
        _ => contents.as_bytes(),
    }
}

pub(super) fn text(pointer: Value, length: u64) -> Option<String> {
    match length {
        0 => Some(String::new()),
        _ => String::from_utf8(bytes(pointer)?.get(..length as usize)?.to_vec()).ok(),
    }
}

/// Where a `core::panic::Location` has its file's length, its line and its column. The file's
/// address comes first.
pub(super) const LOCATION_FIELDS: [u64; 3] = [8, 16, 20];

pub(super) fn location(pointer: Value) -> Option<Frame> {
    let [file, numbers] = contents(pointer)?.operands().collect::<Vec<Value>>()[..] else {
        return None;
    };
    let numbers = numbers.as_bytes()?;
    let [length, line, column] = LOCATION_FIELDS.map(|offset| {
        let bytes = numbers.get(offset as usize - 8..)?.first_chunk()?;
        Some(u32::from_le_bytes(*bytes))
    });
    Some(Frame {
        directory: String::new(),
        file: text(file, length?.into())?,
        line: line?,
        column: column?,
    })
}

/// A new variable in global memory that holds `value`.
pub(super) fn variable(module: Module, value: Value) -> Value {
    let variable = module.add_variable(value.ty(), Space::GLOBAL);
    variable.set_initializer(Some(value));
    variable
}
