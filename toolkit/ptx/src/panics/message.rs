//! A panic's message, with gaps for the values that only the device knows.

use super::{Kind, Placeholder};

/// Sets each placeholder off from the text around it. An empty one stands for the mark itself.
const MARK: &str = "\0";

/// A message's parts, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(pub Vec<Piece>);

/// One part of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Text that is known at build time.
    Text(String),
    /// The record's next value.
    Value(Placeholder),
}

impl Message {
    /// The message as one of a [`Table`](super::Table)'s texts.
    pub fn encode(&self) -> String {
        let encode = |piece: &Piece| match piece {
            Piece::Text(text) => text.replace(MARK, &MARK.repeat(2)),
            Piece::Value(value) => {
                let number = |number: Option<u16>| number.map_or(String::new(), |n| n.to_string());
                let fields = [
                    value.kind.name(),
                    value.style.to_string(),
                    value.flags.to_string(),
                    number(value.width),
                    number(value.precision),
                ];
                [MARK, &fields.join(","), MARK].concat()
            }
        };
        self.0.iter().map(encode).collect()
    }

    /// Undoes [`encode`](Self::encode).
    pub fn decode(text: &str) -> Option<Self> {
        let decode = |(position, part): (usize, &str)| {
            if position % 2 == 0 {
                return Some(Piece::Text(part.to_owned()));
            } else if part.is_empty() {
                return Some(Piece::Text(MARK.to_owned()));
            }
            let [kind, style, flags, width, precision] = part.split(',').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(Piece::Value(Placeholder {
                kind: Kind::named(kind)?,
                style: style.parse().ok()?,
                flags: flags.parse().ok()?,
                width: width.parse().ok(),
                precision: precision.parse().ok(),
            }))
        };
        let pieces = text.split(MARK).enumerate().map(decode);
        pieces.collect::<Option<_>>().map(Self)
    }
}
