//! Strings, `core::fmt` and parsing.

use core::fmt::{self, Write};

use crate::Random;

/// Text on the stack.
struct Line([u8; 400], usize);

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.0[self.1..].get_mut(..text.len()).ok_or(fmt::Error)?;
        room.copy_from_slice(text.as_bytes());
        self.1 += text.len();
        Ok(())
    }
}

impl Line {
    fn of(arguments: fmt::Arguments<'_>) -> Self {
        let mut line = Self([0; 400], 0);
        let _ = line.write_fmt(arguments);
        line
    }

    fn text(&self) -> &str {
        core::str::from_utf8(&self.0[..self.1]).unwrap()
    }
}

macro_rules! line {
    ($($arguments:tt)*) => { Line::of(format_args!($($arguments)*)).text() };
}

#[derive(Debug)]
#[allow(dead_code)]
struct Entry<'a> {
    name: &'a str,
    values: [Option<i8>; 2],
    pair: (char, bool),
}

const WORDS: [&str; 8] = ["", "a", "ab", "Straße ", " 12", "日本", "\t\"q\"\n", "abab,🦀"];

cases! {
    fn strings([seed, ..] in Seeds(64), out) {
        let mut random = Random(seed);
        let [a, b, c] = [(); 3].map(|()| WORDS[random.below(8)]);
        let line = Line::of(format_args!("{a}{b}{c}"));
        let (text, cut) = (line.text(), random.below(9));
        see!(out:
            a == b, a.cmp(b), text > c, text.find(b), text.rfind('a'), text.contains("ba"), text.trim(),
            text.split_once(',').map(|halves| halves.1), text.chars().count(), text.chars().next_back(),
            text.get(cut..), core::str::from_utf8(&line.0[..cut]).is_ok(), text.strip_prefix("ab"),
            match a { "a" => 1u8, "ab" => 2, "日本" => 3, _ => 0 },
            text.chars().nth(cut).map(|c| (c.is_alphabetic(), c.to_uppercase().next())),
        );
    }

    fn formatting([a, b, c] in Seeds(24), out) {
        let (width, name) = (c as usize % 12, WORDS[a as usize % 8]);
        let entry = Entry { name, values: [Some(b as i8), None], pair: (c as u8 as char, a < b) };
        see!(out:
            line!("{} {:+} {:#x} {:#010b} {:>width$} {:e}", a, b as i64, c as u32, a as u8, b as i16, c as u16),
            line!("{name:*^9.3}|{entry:?}"), line!("{entry:#?}"),
        );
    }

    fn floats_as_text([a, b, c] in Seeds(24), out) {
        let (x, y) = (f64::from_bits(a as u64), b as i32 as f32 / 1024.0);
        let shortest = Line::of(format_args!("{x:e}"));
        see!(out:
            shortest.text(), line!("{y} {y:?} {y:10.*}", c as usize % 9),
            shortest.text().parse::<f64>().ok(), line!("{}.{b}e-{}", c as i8, a % 50).parse::<f32>().ok(),
        );
    }

    fn parsing([a, b, _] in Seeds(64), out) {
        const TEXTS: [&str; 12] = [
            "", "-", "+7", "-128", "256", "1e3", "ff", "true", "inf", "4.9e-324", "10.0.0.1",
            // Half way between two floats, which takes the parser's slowest path.
            "9007199254740993.00000000000000000000000001",
        ];
        let text = TEXTS[a as usize % 12];
        see!(out:
            text.parse::<i8>().ok(), text.parse::<u64>().ok(), text.parse::<f64>().ok(), text.parse::<bool>().ok(),
            i32::from_str_radix(text, 2 + b as u32 % 35).ok(), line!("{}", b as i128).parse::<i128>().ok(),
            text.parse::<core::net::Ipv4Addr>().ok().map(u32::from),
        );
    }
}
