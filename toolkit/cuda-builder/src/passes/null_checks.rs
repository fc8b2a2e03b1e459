//! Folds comparisons with null of pointers into a kernel's slices, views and shared memory.
//!
//! An `Option` of a reference is tested by one. LLVM loses track at the cast to a generic address,
//! and the test then makes the address a dependency of the branch.

use crate::llvm::{Module, Opcode, Place, Predicate, Space, Type, Value};

/// LLVM's flag for an offset that stays within its allocation.
const IN_BOUNDS: u32 = 1;

pub(crate) fn run(module: Module) {
    let null = Type::pointer(Space::GENERIC).null();
    for function in module.definitions() {
        let promised: Vec<Value> = (function.params().enumerate())
            .filter(|(i, _)| function.attribute(Place::param(*i), "nonnull").is_some())
            .map(|(_, param)| param)
            .collect();
        let is_object = |base: Value| {
            let space = base.ty().space();
            promised.contains(&base) && space == Some(Space::GLOBAL)
                || base.is_variable() && space == Some(Space::SHARED)
        };
        for compare in function.instructions() {
            let is_test = compare.is(Opcode::ICMP)
                && [Predicate::EQ, Predicate::NE].contains(&compare.predicate())
                && compare.operand(1) == null;
            if is_test && is_object(object_of(compare.operand(0))) {
                let is_true = compare.predicate() == Predicate::NE;
                compare.replace(Type::int(1).constant(is_true.into()));
            }
        }
    }
}

/// As `Value::base`, but it stops at an offset that may wrap, and so reach null.
fn object_of(mut pointer: Value) -> Value {
    // Unreachable code may derive a pointer from itself.
    for _ in 0..100 {
        match pointer.opcode() {
            Some(Opcode::SPACE_CAST) => {}
            Some(Opcode::GEP) if pointer.gep_flags() & IN_BOUNDS != 0 => {}
            _ => break,
        }
        pointer = pointer.operand(0);
    }
    pointer
}
