//! Formats a raw value as `core::fmt` would have on the device.

use std::fmt::{Debug, Display, LowerExp};

// The bits of `core::fmt`'s flags. Those below them hold the fill character.
const PLUS: u32 = 1 << 21;
const ALTERNATE: u32 = 1 << 23;
const ZERO_PAD: u32 = 1 << 24;
const DEBUG_LOWER_HEX: u32 = 1 << 25;
const DEBUG_UPPER_HEX: u32 = 1 << 26;
const ALIGN_SHIFT: u32 = 29;

/// The types whose values reach the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An unsigned integer of this many bits.
    Unsigned(u32),
    /// A signed integer of this many bits.
    Signed(u32),
    /// A float of 32 or 64 bits.
    Float(u32),
    /// `bool`.
    Bool,
    /// `char`.
    Char,
    /// `str`.
    Str,
    /// The start and the end of a bad range, and the length of the slice.
    Range,
}

/// A value as the device sends it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Raw {
    /// Its bits, low word first.
    Words(Vec<u64>),
    /// A string.
    Text(String),
}

/// A gap in a message, and how its value is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placeholder {
    /// The value's type.
    pub kind: Kind,
    /// What ends the format, as `?` does in `{:?}`; `d` for `Display`.
    pub style: char,
    /// The fill, the alignment and the rest, as `core::fmt` packs them.
    pub flags: u32,
    /// The least width.
    pub width: Option<u16>,
    /// The precision.
    pub precision: Option<u16>,
}

impl Kind {
    /// The kind of the Rust type of this name.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.split_at_checked(1)? {
            ("u", "size") => Self::Unsigned(64),
            ("i", "size") => Self::Signed(64),
            ("u", bits @ ("8" | "16" | "32" | "64" | "128")) => Self::Unsigned(bits.parse().ok()?),
            ("i", bits @ ("8" | "16" | "32" | "64" | "128")) => Self::Signed(bits.parse().ok()?),
            ("f", bits @ ("32" | "64")) => Self::Float(bits.parse().ok()?),
            _ => [Self::Bool, Self::Char, Self::Str, Self::Range]
                .into_iter()
                .find(|kind| kind.name() == name)?,
        })
    }

    pub(super) fn name(self) -> String {
        match self {
            Self::Unsigned(bits) => format!("u{bits}"),
            Self::Signed(bits) => format!("i{bits}"),
            Self::Float(bits) => format!("f{bits}"),
            Self::Bool => "bool".into(),
            Self::Char => "char".into(),
            Self::Str => "str".into(),
            Self::Range => "..".into(),
        }
    }

    /// The words that make a value on the device. A string's are its address and its length.
    pub fn words(self) -> usize {
        match self {
            Self::Range => 3,
            Self::Str | Self::Unsigned(128) | Self::Signed(128) => 2,
            _ => 1,
        }
    }
}

impl Placeholder {
    /// A placeholder with no options, such as `{}` or `{:?}`.
    pub fn plain(kind: Kind, style: char) -> Self {
        Self {
            kind,
            style,
            flags: u32::from(' ') | 3 << ALIGN_SHIFT,
            width: None,
            precision: None,
        }
    }

    /// The text that stands for `raw`.
    pub fn show(&self, raw: &Raw) -> String {
        let words = match raw {
            Raw::Text(text) if self.style == '?' => return format!("{text:?}"),
            Raw::Text(text) => return self.text(text),
            Raw::Words(words) => words,
        };
        let word = |at: usize| words.get(at).copied().unwrap_or(0);
        let wide = u128::from(word(1)) << 64 | u128::from(word(0));
        let character = char::from_u32(word(0) as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        match self.kind {
            Kind::Unsigned(bits) => self.integer(wide, bits, false),
            Kind::Signed(bits) => self.integer(wide, bits, true),
            Kind::Float(32) => self.float(f32::from_bits(word(0) as u32)),
            Kind::Float(_) => self.float(f64::from_bits(word(0))),
            Kind::Bool => self.text(if word(0) & 1 == 1 { "true" } else { "false" }),
            Kind::Char if self.style == '?' => format!("{character:?}"),
            Kind::Char | Kind::Str => self.text(&character.to_string()),
            Kind::Range => bad_range(word(0), word(1), word(2)),
        }
    }

    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn integer(&self, wide: u128, bits: u32, is_signed: bool) -> String {
        let spare = 128 - bits;
        let unsigned = wide << spare >> spare;
        let signed = (wide << spare).cast_signed() >> spare;
        let (prefix, digits) = match self.style {
            '?' if self.has(DEBUG_LOWER_HEX) => ("0x", format!("{unsigned:x}")),
            '?' if self.has(DEBUG_UPPER_HEX) => ("0x", format!("{unsigned:X}")),
            'x' => ("0x", format!("{unsigned:x}")),
            'X' => ("0x", format!("{unsigned:X}")),
            'o' => ("0o", format!("{unsigned:o}")),
            'b' => ("0b", format!("{unsigned:b}")),
            'e' | 'E' if is_signed => ("", self.exponential(signed)),
            'e' | 'E' => ("", self.exponential(unsigned)),
            _ if is_signed => ("", signed.to_string()),
            _ => ("", unsigned.to_string()),
        };
        self.number(if self.has(ALTERNATE) { prefix } else { "" }, &digits)
    }

    fn float(&self, value: impl Display + Debug + LowerExp) -> String {
        let digits = match (self.style, self.precision) {
            ('e' | 'E', _) => self.exponential(value),
            (_, Some(precision)) => format!("{value:.0$}", precision.into()),
            ('?', None) => format!("{value:?}"),
            (_, None) => value.to_string(),
        };
        self.number("", &digits)
    }

    fn exponential(&self, value: impl LowerExp) -> String {
        let digits = match self.precision {
            // `core` panics at the largest precision, and this may run where that would abort.
            Some(precision) => format!("{value:.0$e}", precision.min(u16::MAX - 1).into()),
            None => format!("{value:e}"),
        };
        digits.replace('e', &self.style.to_string())
    }

    fn number(&self, prefix: &str, digits: &str) -> String {
        let (sign, digits) = match digits.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None if self.has(PLUS) && digits != "NaN" => ("+", digits),
            None => ("", digits),
        };
        let width = self.width.filter(|_| self.has(ZERO_PAD)).unwrap_or(0);
        let width = usize::from(width).saturating_sub(sign.len() + prefix.len());
        self.pad(&format!("{sign}{prefix}{digits:0>width$}"), true)
    }

    fn text(&self, text: &str) -> String {
        let most = self.precision.map_or(usize::MAX, usize::from);
        self.pad(&text.chars().take(most).collect::<String>(), false)
    }

    fn pad(&self, text: &str, is_number: bool) -> String {
        let room = usize::from(self.width.unwrap_or(0)).saturating_sub(text.chars().count());
        let before = match (self.flags >> ALIGN_SHIFT & 3, is_number) {
            (0, _) | (3, false) => 0,
            (2, _) => room / 2,
            _ => room,
        };
        let fill = char::from_u32(self.flags % PLUS).unwrap_or(' ').to_string();
        fill.repeat(before) + text + &fill.repeat(room - before)
    }
}

/// What `core` says of `slice[start..end]`.
fn bad_range(start: u64, end: u64, length: u64) -> String {
    if start > length {
        format!("range start index {start} out of range for slice of length {length}")
    } else if end < start {
        format!("slice index starts at {start} but ends at {end}")
    } else {
        format!("range end index {end} out of range for slice of length {length}")
    }
}
