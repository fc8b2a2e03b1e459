//! Makes each panic a CUDA device assertion, which NVIDIA's driver prints under any loader.
//!
//! A function in `cuda_std`'s `runtime` fills in the message. It knows only the letters below, and
//! ignores widths and precisions.

use warpsmith_ptx::panics::{Kind, Piece};

use super::super::internalize::VISIBLE;
use super::constants;
use super::site::Site;
use crate::llvm::{Builder, Linkage, Module, Opcode, Type, Value};

const HELPER: &str = "__warpsmith_assert";
/// Precedes a value's letter.
const ESCAPE: char = '\x01';

pub(super) fn keep_helper(module: Module) {
    (module.find(HELPER)).inspect(|helper| helper.set_section(VISIBLE));
}

pub(super) fn run(module: Module, sites: Vec<Site>) {
    let Some(helper) = module.find(HELPER) else {
        return (sites.iter()).for_each(|site| super::trap(module, site.marker));
    };
    helper.set_linkage(Linkage::INTERNAL);
    let (short, long) = (Type::int(32), Type::int(64));
    let c_text = |text: &str| {
        let variable = constants::variable(module, Value::bytes(format!("{text}\0").as_bytes()));
        variable.set_linkage(Linkage::INTERNAL);
        variable.to_generic()
    };
    for group in sites.chunk_by(|a, b| a.marker.function() == b.marker.function()) {
        let most = group.iter().map(|site| site.words.len()).max().unwrap_or(0);
        let start = group[0].marker.function().blocks()[0].instructions()[0];
        let array = Builder::before(start).alloca(8 * most.max(1) as u64, 8);
        let kernel = c_text(&group[0].kernel);
        for site in group {
            let builder = Builder::before(site.marker);
            // A `Location`'s file ends in a NUL.
            let (file, line, words) = match &site.place {
                Some(place) => (c_text(&place.file), short.constant(place.line.into()), 0),
                None => (site.words[0], site.words[2], 4),
            };
            for (at, &word) in (0..).step_by(8).zip(&site.words[words..]) {
                let word = match word.ty() == short {
                    true => builder.cast(Opcode::ZEXT, word, long),
                    false => word,
                };
                builder.store(word, builder.offset(array, long.constant(at)), 8);
            }
            let template = c_text(&site.message.0.iter().map(spell).collect::<String>());
            builder.call(helper, &[template, array, file, line, kernel]);
            site.marker.erase();
        }
    }
}

fn spell(piece: &Piece) -> String {
    let placeholder = match piece {
        Piece::Text(text) => return text.replace(['\0', ESCAPE], " "),
        Piece::Value(placeholder) => placeholder,
    };
    let text = match (placeholder.kind, placeholder.style) {
        (Kind::Unsigned(128) | Kind::Signed(128), _) => "<a 128-bit integer>%_%_",
        (Kind::Unsigned(_) | Kind::Signed(_), 'x' | 'X') => "0x%x",
        (Kind::Unsigned(_), _) => "%u",
        (Kind::Signed(8), _) => "%1",
        (Kind::Signed(16), _) => "%2",
        (Kind::Signed(32), _) => "%4",
        (Kind::Signed(_), _) => "%8",
        (Kind::Float(32), _) => "f32::from_bits(0x%x)",
        (Kind::Float(_), _) => "f64::from_bits(0x%x)",
        (Kind::Bool, _) => "%b",
        (Kind::Char, _) => "%c",
        (Kind::Str, _) => "%s",
        (Kind::Range, _) => "range %u..%u is not within a slice of length %u",
    };
    text.replace('%', &ESCAPE.to_string())
}
