//! Seeded arguments: every combination of special values, and then random ones of every size.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG10_2};

use fastrand::Rng;

use crate::Function;
use crate::function::Kind;
use crate::reference::Domain;

const SPECIAL: [f64; 14] = [
    0.0,
    5e-324,
    f64::MIN_POSITIVE,
    1.4e-45,
    f32::MIN_POSITIVE as f64,
    0.5,
    1.0,
    2.0,
    2.5,
    3.0,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

/// The powers of two at which a format's range or precision ends.
const LIMITS: [i32; 18] = [
    11, 14, 15, 16, 23, 24, 25, 31, 32, 52, 53, 63, 64, 126, 128, 150, 1023, 1074,
];

/// The arguments of many calls of one function.
pub struct Cases {
    pub(crate) count: usize,
    /// `count` words for each parameter in turn.
    pub(crate) words: Vec<u64>,
}

impl Cases {
    /// The special cases, `random` others, and those whose first word is `chosen`.
    pub fn new(function: &Function, random: usize, chosen: &[u64]) -> Self {
        let (inputs, domain) = (&function.inputs, function.reference.domain);
        let edges: Vec<_> = inputs.iter().map(|&kind| edges(kind, domain)).collect();
        let grid: usize = edges.iter().take(2).map(Vec::len).product();
        // The references of these take a step for each order.
        let random = random / if domain == Domain::Order { 16 } else { 1 };
        let count = grid + random + chosen.len();
        let mut words = vec![0; count * function.group.parameters.len()];
        let mut rng = Rng::with_seed(function.name.bytes().map(u64::from).sum());
        for i in 0..grid + random {
            let (mut rest, mut earlier) = (i, [0.0; 2]);
            for (position, (&kind, edges)) in inputs.iter().zip(&edges).enumerate() {
                let word = if i < grid && position < 2 {
                    edges[rest % edges.len()]
                } else if i < grid || rng.u8(..32) == 0 {
                    edges[rng.usize(..edges.len())]
                } else if let Kind::Integer { .. } = kind {
                    integer(&mut rng, domain)
                } else {
                    float(&mut rng, kind, domain, &earlier[..position])
                };
                rest /= edges.len();
                words[position * count + i] = word;
                earlier[position % 2] = kind.float(word);
            }
        }
        words[grid + random..count].copy_from_slice(chosen);
        Self { count, words }
    }

    pub(crate) fn word(&self, words: &[u64], case: usize, position: usize) -> u64 {
        words[position * self.count + case]
    }
}

fn edges(kind: Kind, domain: Domain) -> Vec<u64> {
    match kind {
        Kind::Integer { .. } if domain == Domain::Order => vec![u64::MAX, 0, 1, 2, 3, 128],
        Kind::Integer { bits } => {
            let centres = [0, 1 << 23, 1 << 24, 1u64 << (bits - 1)].into_iter();
            centres
                .flat_map(|it| [it.wrapping_sub(1), it, it + 1])
                .collect()
        }
        _ => SPECIAL
            .iter()
            .flat_map(|&x| [kind.word(x), kind.word(-x)])
            .collect(),
    }
}

fn integer(rng: &mut Rng, domain: Domain) -> u64 {
    match (domain, rng.u8(..4)) {
        (Domain::Order, 0) => rng.u64(..=128),
        (Domain::Order, _) => rng.u64(..12),
        (Domain::Exponent, 0) => rng.i64(-2200..2200) as u64,
        (Domain::Exponent, 1) => rng.i64(-300..300) as u64,
        (Domain::Exponent, _) => rng.i64(-30..30) as u64,
        (_, 0) => rng.u64(..),
        (_, 1) => (rng.i64(..) >> rng.u32(..64)) as u64,
        // Few bits make ties, and long runs of zeros.
        _ => (0..3).fold(0, |bits, _| bits ^ u64::MAX << rng.u32(..64)),
    }
}

fn float(rng: &mut Rng, kind: Kind, domain: Domain, earlier: &[f64]) -> u64 {
    let two_to = |n: i32| f64::from(n).exp2();
    let unit = rng.i64(..) as f64 / i64::MAX as f64;
    let near = 1.0 + unit * two_to(rng.i32(-54..0));
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    let limit = LIMITS[rng.usize(..LIMITS.len())];
    let span = match domain {
        Domain::Span(single, _) if kind == Kind::Single => single,
        Domain::Span(_, double) => double,
        Domain::Bessel(_) => 9.0,
        _ => 100.0,
    };
    kind.word(match (rng.u8(..16), domain, earlier) {
        // An exponent that takes the base anywhere up to the ends of the range.
        (..12, Domain::Power, &[base]) => {
            let bits = if kind == Kind::Single { 155.0 } else { 1080.0 };
            let exponent = unit * bits / base.abs().log2();
            if rng.bool() {
                exponent
            } else {
                exponent.round()
            }
        }
        (..4, Domain::Bessel(zeros), _) => zeros[rng.usize(..zeros.len())] * near,
        (..4, _, &[x, y]) => -x * y * near,
        (..2, _, &[x]) => sign * x * near,
        (..4, _, &[x]) => x / (0.5 * f64::from(rng.i8(..))),
        (..7, _, _) => unit * span,
        (7 | 8, _, _) => unit * 2.0,
        (9, _, _) => return rng.u64(..),
        (10, _, _) => unit * two_to(rng.i32(-40..66)),
        (11, _, _) => sign * near,
        (12, _, _) => (2.0 * span * rng.f64()).round() * 0.5 * sign * near,
        (13, _, _) => (unit * two_to(rng.i32(1..33))).round() * FRAC_PI_2,
        (14, _, _) => sign * near * two_to(if rng.bool() { limit } else { -limit }),
        _ => sign * near * f64::from(limit) * [1.0, LN_2, LOG10_2][rng.usize(..3)],
    })
}
