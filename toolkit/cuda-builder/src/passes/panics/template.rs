//! Reads the bytes that `format_args!` makes of a format string. `core::fmt` describes them.

use warpsmith_ptx::panics::{Kind, Placeholder};

pub(super) enum Part {
    Text(String),
    /// The argument's number, and its options. Their kind and style are yet to be filled in.
    Argument(u64, Placeholder),
}

pub(super) fn parse(mut bytes: &[u8]) -> Option<Vec<Part>> {
    let (mut parts, mut next) = (Vec::new(), 0);
    loop {
        let first = *bytes.split_off_first()?;
        let mut number = |size: usize| {
            let digits = bytes.split_off(..size)?.iter();
            Some(digits.rfold(0, |sum, &byte| sum << 8 | u32::from(byte)))
        };
        let length = match first {
            0 => return Some(parts),
            1..0x80 => first.into(),
            0x80 => number(2)?,
            0xC0.. => {
                let has = |bit: u8| first >> bit & 1 == 1;
                let mut field = |bit, size| match has(bit) {
                    true => number(size).map(Some),
                    false => Some(None),
                };
                let plain = Placeholder::plain(Kind::Str, 'd');
                // A width or a precision that is itself an argument is left out.
                let options = Placeholder {
                    flags: field(0, 4)?.unwrap_or(plain.flags),
                    width: field(1, 2)?.filter(|_| !has(4)).map(|n| n as u16),
                    precision: field(2, 2)?.filter(|_| !has(5)).map(|n| n as u16),
                    ..plain
                };
                let index = field(3, 2)?.map_or(next, u64::from);
                next = index + 1;
                parts.push(Part::Argument(index, with_zero_precision(options, has(5))));
                continue;
            }
            _ => return None,
        };
        let text = bytes.split_off(..length as usize)?;
        parts.push(Part::Text(String::from_utf8_lossy(text).into_owned()));
    }
}

/// A precision of zero has its flag, and no field.
fn with_zero_precision(options: Placeholder, is_argument: bool) -> Placeholder {
    const HAS_PRECISION: u32 = 1 << 28;
    let is_given = options.flags & HAS_PRECISION != 0 && !is_argument;
    Placeholder {
        precision: options.precision.or(is_given.then_some(0)),
        ..options
    }
}
