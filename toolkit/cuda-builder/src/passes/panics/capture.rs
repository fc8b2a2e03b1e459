//! Turns each call of one of `core`'s panic functions into a marker.
//!
//! The functions in [`KNOWN`] are replaced where they are called. Every other panic, such as
//! `panic_bounds_check`, ends in one of those, and is inlined once its body is a marker.

use std::collections::HashSet;

use warpsmith_ptx::panics::{Kind, MOST_VALUES, Message, Piece, Placeholder};

use super::template::{self, Part};
use super::{constants, marker};
use crate::llvm::{Attribute, Builder, Module, Opcode, Place, Predicate, Space, Type, Value};

/// Makes the message from a call's arguments, or gives up if they are not as expected.
type Rule = fn(&mut Draft, &[Value]) -> Option<()>;

/// Each function's path, how many parameters it has before its `Location`, and its message.
const KNOWN: &[(&str, usize, Rule)] = &[
    ("panicking::panic_fmt", 2, |to, it| to.format(it[0], it[1])),
    ("panicking::panic_nounwind_fmt", 3, |to, it| {
        to.format(it[0], it[1])
    }),
    ("panicking::panic", 2, |to, it| to.raw(Kind::Str, it)),
    ("panicking::panic_nounwind", 2, |to, it| {
        to.raw(Kind::Str, it)
    }),
    ("panicking::panic_nounwind_nobacktrace", 2, |to, it| {
        to.raw(Kind::Str, it)
    }),
    ("panicking::assert_failed", 5, Draft::assertion),
    ("result::unwrap_failed", 4, |to, it| {
        to.raw(Kind::Str, &it[..2]);
        to.text(": ");
        let formatter = constants::contents(it[3])?.operands().last()?;
        to.argument(it[2], formatter, Placeholder::plain(Kind::Str, '?'))
    }),
    ("slice::index::slice_index_fail", 3, |to, it| {
        to.raw(Kind::Range, it)
    }),
    ("str::slice_error_fail", 4, |to, it| {
        let texts = [
            "bytes ",
            "..",
            " are not whole characters of a string of length ",
        ];
        for (text, value) in texts.into_iter().zip([it[2], it[3], it[1]]) {
            to.text(text);
            to.raw(Kind::Unsigned(64), &[value]);
        }
        Some(())
    }),
    ("cell::panic_already_borrowed", 0, |to, _| {
        to.text("RefCell already borrowed")
    }),
    ("cell::panic_already_mutably_borrowed", 0, |to, _| {
        to.text("RefCell already mutably borrowed")
    }),
];

/// Each formatting trait, and its letter.
const STYLES: [(&str, char); 8] = [
    ("Display", 'd'),
    ("Debug", '?'),
    ("LowerHex", 'x'),
    ("UpperHex", 'X'),
    ("Octal", 'o'),
    ("Binary", 'b'),
    ("LowerExp", 'e'),
    ("UpperExp", 'E'),
];

/// The size of `core::fmt::rt::Argument`: a value's address, then the function that formats it.
const ARGUMENT_BYTES: u64 = 16;

pub(super) fn run(module: Module) -> Result<(), String> {
    inline_constructors(module)?;
    let marker = marker::declare(module)?;
    let mut calls = Vec::new();
    for function in module.definitions() {
        let path = function.has("noreturn").then(|| function.path());
        let name = path.as_deref().and_then(|path| path.strip_prefix("core::"));
        let name = name.and_then(|name| name.split("::<").next());
        if let Some(known) = KNOWN.iter().find(|known| Some(known.0) == name) {
            calls.extend(function.calls().into_iter().map(|call| (call, known)));
        }
    }

    // A message is put together in memory, from which `sroa` takes first the template and then, once
    // the panic no longer has their address, the arguments. Other passes would fold the loads of
    // statics that the host may yet set.
    let is_indirect = |call: &Value| call.arguments().iter().any(|one| is_in_memory(*one));
    let callers = calls.iter().map(|(call, _)| *call).filter(is_indirect);
    let callers: HashSet<Value> = callers.map(Value::function).collect();
    let promote = || {
        callers
            .iter()
            .try_for_each(|one| one.run("sroa<preserve-cfg>"))
    };
    promote()?;
    let spread = |(call, known): &(Value, &(&str, usize, Rule))| spread(marker, *call, known.0);
    let spread: Vec<Value> = calls.iter().map(spread).collect();
    let callees: Vec<Option<Value>> = calls.iter().map(|(call, _)| call.callee()).collect();
    let counts: Vec<usize> = calls.iter().map(|one| one.0.arguments().len()).collect();
    calls.iter().for_each(|(call, _)| call.erase());
    promote()?;

    for (at, call) in spread.into_iter().enumerate() {
        let (&(_, count, rule), operands) = (calls[at].1, call.arguments());
        let (arguments, slots) = operands.split_at(counts[at]);
        let null = Type::pointer(Space::GENERIC).null();
        let mut draft = Draft {
            builder: Builder::before(call),
            path: callees[at].map(Value::path).unwrap_or_default(),
            slots: slots.to_vec(),
            message: Message::default(),
            operands: vec![arguments.get(count).copied().unwrap_or(null)],
        };
        let given = arguments.get(..count);
        if given.and_then(|given| rule(&mut draft, given)).is_none() {
            draft.text("<a message that is made at run time>");
        }
        marker::build(&draft.builder, marker, &draft.message, &draft.operands);
        call.erase();
    }
    Ok(())
}

fn is_in_memory(argument: Value) -> bool {
    let is_pointer = argument.ty().space().is_some();
    is_pointer && argument.is_instruction()
}

/// Inlines the functions that make `fmt::Arguments`, and no other: until `convergence` has run,
/// inlining would keep promises about aliasing that a barrier breaks.
fn inline_constructors(module: Module) -> Result<(), String> {
    let is_constructor = |function: &Value| {
        let path = function
            .name()
            .contains("Argument")
            .then(|| function.path());
        let starts = [
            "<core::fmt::Arguments>::new",
            "<core::fmt::Arguments>::from_str",
            "<core::fmt::rt::Argument>::",
        ];
        path.is_some_and(|path| starts.iter().any(|start| path.starts_with(start)))
    };
    let (constructors, mut others): (Vec<Value>, Vec<Value>) =
        module.definitions().into_iter().partition(is_constructor);
    if constructors.is_empty() {
        return Ok(());
    }
    others.retain(|function| function.has("alwaysinline"));
    (others.iter()).for_each(|one| one.remove_attribute(Place::FUNCTION, "alwaysinline"));
    constructors.into_iter().for_each(Value::force_inline);
    module.run("always-inline", None)?;
    for function in others {
        function.add_attribute(Place::FUNCTION, Attribute::flag("alwaysinline"));
    }
    Ok(())
}

/// Puts a call in front of `call` that holds its arguments, and then the contents of its array of
/// `fmt` arguments in place of the array's address.
fn spread(marker: Value, call: Value, name: &str) -> Value {
    let (builder, mut operands) = (Builder::before(call), call.arguments());
    let at = match name {
        "panicking::assert_failed" => Some(3),
        _ => name.ends_with("_fmt").then_some(0),
    };
    if let Some(at) = at
        && let Some(&[template, array]) = operands.get(at..at + 2)
        && array.base().is(Opcode::ALLOCA)
        && let Some(parts) = constants::bytes(template).and_then(|bytes| template::parse(&bytes))
    {
        let counts = parts.iter().map(|part| match part {
            Part::Argument(index, _) => index + 1,
            Part::Text(_) => 0,
        });
        let pointer = Type::pointer(Space::GENERIC);
        operands[at + 1] = pointer.null();
        // A promise that the array is not null would keep it in memory.
        let is_promise = |user: &Value| {
            user.is(Opcode::ICMP)
                && user.predicate() == Predicate::NE
                && user.operand(1) == pointer.null()
        };
        for promise in array.users().into_iter().filter(is_promise) {
            promise.replace(Type::int(1).constant(1));
        }
        for offset in (0..counts.max().unwrap_or(0) * ARGUMENT_BYTES).step_by(8) {
            let slot = builder.offset(array, Type::int(64).constant(offset));
            operands.push(builder.load(pointer, slot, 8));
        }
    }
    builder.call(marker, &operands)
}

/// A marker that is being put together.
struct Draft {
    builder: Builder,
    /// That of the function that was called.
    path: String,
    /// The address and the formatter of each `fmt` argument.
    slots: Vec<Value>,
    message: Message,
    operands: Vec<Value>,
}

impl Draft {
    fn text(&mut self, text: &str) -> Option<()> {
        self.message.0.push(Piece::Text(text.to_owned()));
        Some(())
    }

    fn raw(&mut self, kind: Kind, words: &[Value]) -> Option<()> {
        self.message
            .0
            .push(Piece::Value(Placeholder::plain(kind, 'd')));
        self.operands.extend(words);
        Some(())
    }

    /// Adds a `fmt::Arguments`: a template and an array, or a string and twice its length plus one.
    fn format(&mut self, template: Value, array: Value) -> Option<()> {
        if array.is(Opcode::INT_TO_PTR) {
            let one = Type::int(64).constant(1);
            let length = self.builder.binary(Opcode::LSHR, array.operand(0), one);
            return self.raw(Kind::Str, &[template, length]);
        }
        for part in template::parse(&constants::bytes(template)?)? {
            match part {
                Part::Text(text) => self.text(&text),
                Part::Argument(index, options) => {
                    match self.slots.as_chunks().0.get(index as usize) {
                        Some(&[address, formatter]) => self.argument(address, formatter, options),
                        None => self.text("<_>"),
                    }
                }
            };
        }
        Some(())
    }

    /// `assert_failed::<Left, Right>(kind, left, right, Option<Arguments>)`.
    fn assertion(&mut self, arguments: &[Value]) -> Option<()> {
        let path = self.path.clone();
        let types = path
            .split_once("::<")
            .and_then(|(_, types)| split_pair(types));
        let (left, right) = types.unwrap_or(("_", "_"));
        self.text(match arguments[0].as_unsigned() {
            Some(0) => "assertion `left == right` failed",
            Some(1) => "assertion `left != right` failed",
            _ => "assertion failed",
        });
        // `None` is null, or is loaded from a constant.
        if arguments[3].is_variable() {
            self.text(": ");
            let message = self.format(arguments[3], arguments[4]);
            message.or_else(|| self.text("<_>"));
        }
        let options = Placeholder::plain(Kind::Str, '?');
        self.text("\n  left: ");
        self.value(arguments[1], left, options);
        self.text("\n right: ");
        self.value(arguments[2], right, options)
    }

    /// Adds what `formatter`, which is `<Type as Trait>::fmt`, would make of the value at `address`.
    fn argument(&mut self, address: Value, formatter: Value, options: Placeholder) -> Option<()> {
        let path = formatter.is_function().then(|| formatter.path());
        let parts = path.as_deref().and_then(|path| {
            let inner = path.strip_prefix('<')?.strip_suffix(">::fmt")?;
            inner.rsplit_once(" as core::fmt::")
        });
        let (ty, name) = parts.unwrap_or(("_", ""));
        match STYLES.iter().find(|style| style.0 == name) {
            Some(&(_, style)) => self.value(address, ty, Placeholder { style, ..options }),
            None => self.text(&format!("<{}>", without_paths(ty))),
        }
    }

    /// Adds the value of the Rust type `ty` at `address`, or failing that the type's name.
    fn value(&mut self, mut address: Value, ty: &str, options: Placeholder) -> Option<()> {
        let (mut target, mut references) = (ty, 0);
        while let Some(inner) = target.strip_prefix("&mut ").or(target.strip_prefix('&')) {
            (target, references) = (inner, references + 1);
        }
        let is_value = |piece: &&Piece| matches!(piece, Piece::Value(_));
        let room = MOST_VALUES - self.message.0.iter().filter(is_value).count();
        let (element, length) = match array_of(target) {
            Some((element, length)) if options.style == '?' => (element, Some(length)),
            _ => (target, None),
        };
        let kind = Kind::named(element)
            .filter(|kind| *kind != Kind::Str || references > 0 && length.is_none())
            .filter(|_| length.unwrap_or(1) <= room as u64);
        let Some(kind) = kind else {
            return self.text(&format!("<{}>", without_paths(target)));
        };
        // The last reference to a `str` is the value.
        for _ in 0..references - u32::from(kind == Kind::Str) {
            address = self.builder.load(address.ty(), address, 8);
        }
        let options = Placeholder { kind, ..options };
        let Some(length) = length else {
            return self.load(address, 0, options);
        };
        self.text("[");
        for index in 0..length {
            self.text(if index == 0 { "" } else { ", " });
            self.load(address, index, options);
        }
        self.text("]")
    }

    /// Adds element `index` of the array of values at `address`.
    fn load(&mut self, address: Value, index: u64, options: Placeholder) -> Option<()> {
        let (long, pointer) = (Type::int(64), address.ty());
        let (types, bytes) = match options.kind {
            Kind::Str => (vec![pointer, long], 8),
            Kind::Unsigned(128) | Kind::Signed(128) => (vec![long, long], 8),
            Kind::Unsigned(bits) | Kind::Signed(bits) => (vec![Type::int(bits)], bits / 8),
            Kind::Float(bits) => (vec![Type::float(bits)], bits / 8),
            Kind::Bool => (vec![Type::int(8)], 1),
            Kind::Char | Kind::Range => (vec![Type::int(32)], 4),
        };
        for (position, ty) in (index * types.len() as u64..).zip(types) {
            let offset = long.constant(position * u64::from(bytes));
            let word = self.builder.offset(address, offset);
            self.operands.push(self.builder.load(ty, word, bytes));
        }
        self.message.0.push(Piece::Value(options));
        Some(())
    }
}

/// The element and the length of `[T; N]`.
fn array_of(ty: &str) -> Option<(&str, u64)> {
    let (element, length) = ty.strip_prefix('[')?.strip_suffix(']')?.split_once("; ")?;
    Some((element, length.parse().ok()?))
}

/// The two types of `A, B>`.
fn split_pair(types: &str) -> Option<(&str, &str)> {
    let types = types.strip_suffix('>')?;
    let is_whole = |ty: &str| {
        let ty = ty.replace("->", "");
        ty.matches(['<', '(', '[']).count() == ty.matches(['>', ')', ']']).count()
    };
    let mut commas = types.match_indices(", ").map(|(at, _)| at);
    let at = commas.find(|at| is_whole(&types[..*at]))?;
    Some((&types[..at], &types[at + 2..]))
}

/// `Option<Vec3>` for `core::option::Option<glam::f32::vec3::Vec3>`.
fn without_paths(ty: &str) -> String {
    let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':');
    ty.split_inclusive(|c| !is_in_path(c))
        .filter_map(|path| path.rsplit("::").next())
        .collect()
}
