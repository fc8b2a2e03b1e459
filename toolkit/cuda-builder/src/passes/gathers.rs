//! Lets a load of an index start before the checks of earlier indices.
//!
//! In `x[a[i]] + x[a[i + 1]]`, the check of `a[i]` is not what makes it safe to read `a[i + 1]`.
//! But that cannot be told from the code: after `x[a[i]]` LLVM knows that `x` is not empty, and
//! reads unchecked any slice that it knows to be as long. So the loads that move up are first
//! tested against the parameter that they read.

use std::collections::HashSet;
use std::iter::from_fn;

use super::checks::{Check, is_speculatable};
use super::entries::POINTEE_SIZE;
use super::frozen_loads::origins;
use super::screening::{Bound, is_slice_length};
use crate::llvm::{Builder, Opcode, Place, Predicate, Type, Value};

/// A parameter that nothing writes.
#[derive(Clone, Copy, PartialEq)]
struct Source {
    start: Value,
    /// Of a slice.
    length: Option<Value>,
    /// Of the value, or of an element.
    size: u64,
}

impl Source {
    fn of(load: Value) -> Option<Self> {
        (load.is(Opcode::LOAD) && load.metadata("invariant.load").is_some()).then_some(())?;
        let [start] = origins(load.operand(0))[..] else {
            return None;
        };
        let entry = start.is_argument().then(|| start.parameter_of())?;
        let index = entry.params().position(|param| param == start)?;
        Some(Self {
            start,
            length: entry
                .params()
                .nth(index + 1)
                .filter(|next| is_slice_length(*next)),
            size: entry.text_number(Place::param(index), POINTEE_SIZE)?,
        })
    }
}

/// Whether `load` reads a parameter that nothing writes, and each of `checks` is of a loaded index
/// that its address does not come from.
pub(super) fn is_independent(load: Value, checks: &[Check]) -> bool {
    let Some(address) = Source::of(load).and_then(|_| loads_behind(load.operand(0))) else {
        return false;
    };
    checks.iter().all(|check| {
        Bound::of(check.condition, check.passes_on)
            .and_then(|bound| loads_behind(bound.index))
            .is_some_and(|index| !index.is_empty() && index.is_disjoint(&address))
    })
}

/// Builds a value that is true if any of `loads` would leave its parameter. Those at fixed
/// distances from one another share a test.
pub(super) fn any_strays(builder: &Builder, loads: &[Value]) -> Value {
    let (word, mut spans) = (Type::int(64), Vec::<(Value, Source, i64, i64)>::new());
    for (load, source) in loads
        .iter()
        .filter_map(|load| Some((load, Source::of(*load)?)))
    {
        let (base, start) = split(load.operand(0));
        let end = start + load.function().module().size_of(load.ty()) as i64;
        match spans.iter_mut().find(|span| span.0 == base) {
            Some(span) => (span.2, span.3) = (span.2.min(start), span.3.max(end)),
            None => spans.push((base, source, start, end)),
        }
    }
    let strays = |(base, source, start, end): (Value, Source, i64, i64)| {
        let origin = builder.cast(Opcode::SPACE_CAST, source.start, base.ty());
        let [base, origin] = [base, origin].map(|one| builder.cast(Opcode::PTR_TO_INT, one, word));
        let offset = builder.binary(Opcode::SUB, base, origin);
        let offset = builder.binary(Opcode::ADD, offset, word.constant(start as u64));
        let count = source.length.unwrap_or(word.constant(1));
        let bytes = builder.binary(Opcode::MUL, count, word.constant(source.size));
        // The last offset at which the span fits is negative if there is none.
        let last = builder.binary(Opcode::SUB, bytes, word.constant((end - start) as u64));
        let is_short = builder.compare(Predicate::SLT, last, word.constant(0));
        builder.binary(
            Opcode::OR,
            is_short,
            builder.compare(Predicate::UGT, offset, last),
        )
    };
    let any = spans
        .into_iter()
        .map(strays)
        .reduce(|a, b| builder.binary(Opcode::OR, a, b));
    builder.freeze(any.unwrap_or(Type::int(1).constant(0)))
}

/// `pointer` as another, plus a constant number of bytes.
fn split(mut pointer: Value) -> (Value, i64) {
    let mut offset = 0;
    while pointer.is_instruction()
        && pointer.is(Opcode::GEP)
        && pointer.operands().count() == 2
        && let Some(index) = pointer.operand(1).as_signed()
        && let size = pointer.function().module().size_of(pointer.gep_type())
        && let Ok(bytes) = i32::try_from(i128::from(index) * i128::from(size))
    {
        (pointer, offset) = (pointer.operand(0), offset + i64::from(bytes));
    }
    (pointer, offset)
}

/// The loads that `value` is computed from, unless that takes many steps. In a hash, each index
/// comes from all that went before.
fn loads_behind(value: Value) -> Option<HashSet<Value>> {
    const MOST_STEPS: usize = 64;
    let mut steps = behind(vec![value]);
    let loads = steps
        .by_ref()
        .take(MOST_STEPS)
        .filter(|one| one.is(Opcode::LOAD))
        .collect();
    steps.next().is_none().then_some(loads)
}

/// `pending`, and what they are computed from without passing through a phi or a load.
fn behind(mut pending: Vec<Value>) -> impl Iterator<Item = Value> {
    let mut seen = HashSet::new();
    from_fn(move || {
        let value = from_fn(|| pending.pop()).find(|value| seen.insert(*value))?;
        if value.is_instruction() && is_speculatable(value) {
            pending.extend(value.operands());
        }
        Some(value)
    })
}
