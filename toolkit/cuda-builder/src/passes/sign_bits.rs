//! Makes `-x` and `x.abs()` change the sign bit and no other, as Rust promises even of a NaN.
//!
//! PTX's `neg` and `abs` are arithmetic: they lose a NaN's sign or its payload. They are also free
//! as part of the next instruction, so they stay wherever nothing can tell.

use std::collections::HashSet;

use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};

pub(crate) fn run(module: Module) {
    let rewrites: Vec<(Value, String)> = (module.instructions().into_iter())
        .filter_map(|one| Some((one, replacement(one)?)))
        .collect();
    for (instruction, text) in rewrites {
        let ty = instruction.ty().function(&[instruction.ty()]);
        let is_single = instruction.ty().kind() == TypeKind::FLOAT;
        // The code generator would turn integer instructions back into these.
        let asm = Value::asm(ty, &text, if is_single { "=f,f" } else { "=d,d" }, false);
        instruction.replace(Builder::before(instruction).call_as(
            ty,
            asm,
            &[instruction.operand(0)],
        ));
    }
}

fn replacement(instruction: Value) -> Option<String> {
    let is_negation = instruction.is(Opcode::FNEG);
    // Unoptimised code has these, and the code generator makes `neg` and `abs` of them.
    let is_copy = instruction.is_call_of("llvm.copysign");
    let fixed_sign = is_copy.then(|| instruction.operand(1).as_float()).flatten();
    let bits = match instruction.ty().kind() {
        _ if !is_negation && fixed_sign.is_none() && !instruction.is_call_of("llvm.fabs") => {
            return None;
        }
        TypeKind::FLOAT => 32,
        TypeKind::DOUBLE => 64,
        _ => return None,
    };
    // Arithmetic may give any NaN, so only `abs` promises something then, and `abs.f32` keeps that.
    let is_open =
        !is_copy && (is_negation || bits == 32) && all_ends(instruction, sources, makes_any_nan);
    if is_open || all_ends(instruction, Value::users, is_arithmetic) {
        return None;
    }
    let sign = 1u64 << (bits - 1);
    let (operation, mask) = if is_negation {
        ("xor", sign)
    } else if fixed_sign.is_some_and(f64::is_sign_negative) {
        ("or", sign)
    } else {
        ("and", sign - 1)
    };
    Some(format!("{operation}.b{bits} $0, $1, {mask:#x};"))
}

/// Whether all that `next` leads to from `start` passes `test`, looking through choices and signs.
fn all_ends(start: Value, next: fn(Value) -> Vec<Value>, test: fn(Value) -> bool) -> bool {
    use Opcode as O;
    let (mut seen, mut pending) = (HashSet::new(), next(start));
    while let Some(value) = pending.pop() {
        let passes_on = matches!(
            value.opcode(),
            Some(O::PHI | O::SELECT | O::FREEZE | O::FNEG)
        ) || value.is_call_of("llvm.fabs");
        if !passes_on && !test(value) {
            return false;
        } else if passes_on && seen.insert(value) {
            pending.extend(next(value));
        }
    }
    true
}

fn sources(value: Value) -> Vec<Value> {
    value
        .operands()
        .filter(|one| one.ty() == value.ty())
        .collect()
}

fn makes_any_nan(value: Value) -> bool {
    is_arithmetic(value) || value.as_float().is_some_and(|constant| !constant.is_nan())
}

/// Whether `value` is an instruction that treats all NaNs alike.
fn is_arithmetic(value: Value) -> bool {
    use Opcode as O;
    match value.callee() {
        Some(callee) if callee.is_asm() => callee.asm_text().contains(".approx"),
        Some(callee) => {
            let keeps_bits = ["llvm.copysign", "llvm.nvvm.shfl"]
                .iter()
                .any(|name| value.is_call_of(name));
            callee.is_function() && callee.is_intrinsic() && !keeps_bits
        }
        None => matches!(
            value.opcode(),
            Some(O::FADD | O::FSUB | O::FMUL | O::FDIV | O::FCMP | O::FP_TRUNC | O::FP_EXT)
                | Some(O::FP_TO_UI | O::FP_TO_SI | O::UI_TO_FP | O::SI_TO_FP)
        ),
    }
}
