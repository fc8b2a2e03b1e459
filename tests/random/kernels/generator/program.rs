//! Fills in the grammar's templates.

use fastrand::Rng;

use crate::grammar::*;

const TYPES: [&str; 14] = [
    "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "i128", "usize", "isize", "f32",
    "f64",
];

/// What statements assign. Each program gives them types of its own.
const PLACES: [&str; 6] = ["v0", "v1", "v2", "record.0", "record.1", "record.2"];

/// Each thread runs the program on its own input. `out` has a row for each, and `room` fits in it.
const KERNEL: &str = "(x: &[u32], z: &[u8], inputs: *const i128, out: *mut u32, room: usize) {
let t = cuda_std::thread::thread_idx_x() as usize;
let (input, row) = (inputs.add(5 * t), out.add(ROW * t));
let small = [*input as _, *input.add(1) as _, *input.add(2) as _];
let y = core::slice::from_raw_parts_mut(row.add(2), room);
*row.cast() = program(x, z, y, small, [*input.add(3), *input.add(4)]);
}";

/// What a template may refer to.
#[derive(Clone, Copy)]
struct Scope {
    /// The current type, and for a statement, its place.
    ty: &'static str,
    place: &'static str,
    /// How much deeper expressions, and then statements, may nest.
    depth: u32,
    blocks: u32,
    /// The loops around it.
    loops: usize,
    returns: &'static str,
}

struct Writer {
    rng: Rng,
    types: [&'static str; PLACES.len()],
}

/// A module that holds the program of `seed`, and its kernel.
pub fn write(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let types = PLACES.map(|_| TYPES[rng.usize(..TYPES.len())]);
    let mut writer = Writer { rng, types };
    let [t0, t1, t2, t3, t4, t5] = types;
    let [element, payload] = [(); 2].map(|()| writer.pick(&TYPES));
    let length = writer.pick(&["3", "4", "9", "40"]);
    let repr = writer.pick(&["Rust", "Rust", "C", "C, packed", "align(16)"]);

    let mut parts = vec![writer.statements(1..4, "h"), writer.statements(0..2, "h")];
    // A loop costs several times as much to compile as anything else.
    if writer.rng.u32(..4) != 0 {
        let scope = writer.scope("h");
        parts.insert(1, writer.expand_one(LOOPS, scope));
    }
    let mut helper = String::new();
    if writer.rng.u32(..4) == 0 {
        parts.insert(1, CALL.to_owned());
        let inline = writer.pick(&["inline", "inline(never)", "inline(never)"]);
        let body = writer.statements(1..3, "(record, None)");
        helper = format!(
            "#[{inline}]
fn helper(x: &[u32], z: &[u8], y: &mut [u32], array: &mut [{element}; {length}], [a, b, c]: [usize; 3],
(mut v0, mut v1, mut v2): ({t0}, {t1}, {t2}), mut record: Record, mut choice: Choice) -> (Record, Option<{t0}>) {{
let mut h = 1u64;
{body}(record, (h % 5 != 0).then_some(v0))
}}\n"
        );
    }
    let body = parts.concat();
    format!(
        "pub mod p{seed} {{
use super::*;
#[derive(Clone, Copy)] #[repr({repr})] struct Record({t3}, {t4}, {t5});
#[derive(Clone, Copy)] enum Choice {{ None, One({payload}), Two({payload}, bool), Record(Record) }}
{helper}#[cfg_attr(target_os = \"cuda\", inline(always))]
pub fn program(x: &[u32], z: &[u8], y: &mut [u32], [a, b, c]: [usize; 3], [p, q]: [i128; 2]) -> u64 {{
let (mut v0, mut v1, mut v2) = (p as {t0}, q as {t1}, (p >> 64) as {t2});
let mut record = Record(q as _, (q >> 64) as _, p as _);
let mut choice = if a & 1 == 0 {{ Choice::None }} else {{ Choice::Two(q as _, a & 2 == 0) }};
let (mut array, mut h) = ([p as {element}; {length}], 0u64);
{body}h = mix(mix(mix(h, v0), v1), v2);
h = mix(mix(mix(h, record.0), record.1), record.2);
mix(h, array[c % {length}])
}}
#[cfg(target_os = \"cuda\")] #[cuda_std::kernel]
pub unsafe fn p{seed}{KERNEL}
}}\n"
    )
}

impl Writer {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.rng.usize(..options.len())]
    }

    fn scope(&mut self, returns: &'static str) -> Scope {
        let place = self.rng.usize(..PLACES.len());
        Scope {
            ty: self.types[place],
            place: PLACES[place],
            depth: 2,
            blocks: 2,
            loops: 0,
            returns,
        }
    }

    fn statements(&mut self, count: std::ops::Range<u32>, returns: &'static str) -> String {
        let scope = self.scope(returns);
        (0..self.rng.u32(count))
            .map(|_| self.statement(scope))
            .collect()
    }

    fn statement(&mut self, outer: Scope) -> String {
        let scope = Scope {
            blocks: outer.blocks.saturating_sub(1),
            loops: outer.loops,
            ..self.scope(outer.returns)
        };
        let templates = match self.rng.u32(..16) {
            _ if outer.blocks == 0 => &STATEMENTS[..8],
            0 | 1 if scope.loops > 0 => JUMPS,
            2 if scope.loops < 2 => LOOPS,
            _ => STATEMENTS,
        };
        self.expand_one(templates, scope)
    }

    fn expression(&mut self, scope: Scope) -> String {
        let ty = scope.ty;
        let templates = match self.rng.u32(..12) {
            0 => ELEMENTS,
            1 if scope.depth < 2 => return self.literal(ty),
            roll if scope.depth == 0 || roll == 2 => {
                return format!("({} as {ty})", self.pick(&PLACES));
            }
            _ if ty.starts_with('f') => FLOATS,
            3 if ty.starts_with('i') => SIGNED,
            _ => INTEGERS,
        };
        self.expand_one(templates, scope.deeper())
    }

    fn literal(&mut self, ty: &str) -> String {
        let template = match ty.starts_with('f') {
            true => {
                "«0.0$t¦(-0.0$t)¦1.0$t¦0.1$t¦(-3.0$t)¦1e10$t¦1e-40$t¦$t::MAX¦$t::INFINITY¦$t::NAN»"
            }
            false => {
                "«0$t¦1$t¦2$t¦5$t¦127$t¦(!0$t)¦$t::MIN¦$t::MAX¦($t::MAX / 3)¦($t::MAX / 2 + 1)»"
            }
        };
        self.choose(template).replace("$t", ty)
    }

    fn index(&mut self, scope: Scope) -> String {
        if scope.depth > 0 && self.rng.u32(..3) != 0 {
            return self.expand_one(INDICES, scope.deeper());
        }
        let names: [&[&str]; 3] = [&["a", "c"], &["i", "i", "i", "a"], &["i", "j", "j"]];
        self.pick(names[scope.loops]).to_owned()
    }

    fn expand_one(&mut self, templates: &[&str], scope: Scope) -> String {
        let template = self.pick(templates);
        let template = self.choose(template);
        let through = self.pick(&["u32", "i32", "u32", "i32", "u8", "i16", "u128"]);
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            text += &match letter {
                "w" => through.to_owned(),
                _ => self.fill(letter, scope),
            };
            text += rest;
        }
        text
    }

    fn fill(&mut self, letter: &str, scope: Scope) -> String {
        let any_type = Scope {
            ty: self.pick(&TYPES),
            ..scope
        };
        match letter {
            "e" => self.expression(scope),
            "t" => scope.ty.to_owned(),
            "l" => self.literal(scope.ty),
            "v" => scope.place.to_owned(),
            "n" => self.expression(any_type),
            "i" => self.index(scope),
            "j" => ["i", "j"][scope.loops].to_owned(),
            "b" if scope.depth == 0 => self.expand_one(&CONDITIONS[..6], any_type),
            "b" => self.expand_one(CONDITIONS, any_type.deeper()),
            "r" => scope.returns.to_owned(),
            "s" => self.statement(scope),
            "L" => {
                let loops = scope.loops + 1;
                (0..self.rng.u32(1..3))
                    .map(|_| self.statement(Scope { loops, ..scope }))
                    .collect()
            }
            _ => panic!("the grammar has no `${letter}`"),
        }
    }

    /// Settles each `«a¦b»`, innermost first.
    fn choose(&mut self, template: &str) -> String {
        let mut text = template.to_owned();
        while let Some((start, after)) = text.split_once('»')
            && let Some((before, options)) = start.rsplit_once('«')
        {
            let options: Vec<&str> = options.split('¦').collect();
            text = format!("{before}{}{after}", self.pick(&options));
        }
        text
    }
}

impl Scope {
    fn deeper(self) -> Self {
        Self {
            depth: self.depth.saturating_sub(1),
            ..self
        }
    }
}
