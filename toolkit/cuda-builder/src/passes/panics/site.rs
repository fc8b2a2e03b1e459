//! What is known of each panic at build time: its place, and as much of its message as is constant.

use warpsmith_ptx::panics::{Kind, Message, Piece, Raw};

use super::super::entries::is_entry;
use super::{constants, marker};
use crate::backend::Sources;
use crate::llvm::{Builder, Frame, Module, Opcode, Type, TypeKind, Value};

pub(super) struct Site {
    pub(super) marker: Value,
    /// Empty in a function that is not a kernel.
    pub(super) kernel: String,
    /// `None` if the caller of a `#[track_caller]` function gives it.
    pub(super) place: Option<Frame>,
    pub(super) message: Message,
    /// The words that only the device knows: a place's file, line and column if it is one of them,
    /// then the message's. Each is an `i32`, an `i64`, or the address of a string ahead of its length.
    pub(super) words: Vec<Value>,
}

pub(super) fn all(module: Module, sources: &Sources) -> Vec<Site> {
    let markers = marker::all(module).into_iter();
    markers.map(|marker| Site::of(marker, sources)).collect()
}

impl Site {
    fn of(marker: Value, sources: &Sources) -> Self {
        let (builder, function) = (Builder::before(marker), marker.function());
        let mut operands = marker.arguments().into_iter();
        let mut words = Vec::new();
        let place = match operands.next() {
            Some(location) if !location.is_constant() => {
                let types = [location.ty(), Type::int(64), Type::int(32), Type::int(32)];
                let offsets = [0].into_iter().chain(constants::LOCATION_FIELDS);
                for ((ty, offset), bytes) in types.into_iter().zip(offsets).zip([8, 8, 4, 4]) {
                    let field = builder.offset(location, Type::int(64).constant(offset));
                    words.push(builder.load(ty, field, bytes));
                }
                None
            }
            location => Some(sources.blame(marker, location.and_then(constants::location))),
        };

        let mut message = marker::message(marker);
        for piece in &mut message.0 {
            let Piece::Value(placeholder) = *piece else {
                continue;
            };
            let own = operands.by_ref().take(placeholder.kind.words());
            let own: Vec<Value> = own.map(|operand| word(&builder, operand)).collect();
            match constant(placeholder.kind, &own) {
                Some(raw) => *piece = Piece::Text(placeholder.show(&raw)),
                None => words.extend(own),
            }
        }
        Self {
            marker,
            kernel: Some(function.name())
                .filter(|_| is_entry(function))
                .unwrap_or_default(),
            place,
            message,
            words,
        }
    }
}

/// `value` as an address, or as an integer of a register's size.
fn word(builder: &Builder, value: Value) -> Value {
    let (short, long) = (Type::int(32), Type::int(64));
    match value.ty().kind() {
        _ if value.is_undefined() => word(builder, value.ty().null()),
        TypeKind::FLOAT => builder.cast(Opcode::BITCAST, value, short),
        TypeKind::DOUBLE => builder.cast(Opcode::BITCAST, value, long),
        TypeKind::INTEGER if value.ty() != long => builder.cast(Opcode::ZEXT, value, short),
        _ => value,
    }
}

fn constant(kind: Kind, words: &[Value]) -> Option<Raw> {
    match (kind, words) {
        (Kind::Str, [text, length]) => constants::text(*text, length.as_unsigned()?).map(Raw::Text),
        _ => {
            let words = words.iter().map(|word| word.as_unsigned());
            words.collect::<Option<_>>().map(Raw::Words)
        }
    }
}
