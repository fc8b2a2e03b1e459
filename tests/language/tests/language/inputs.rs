//! Edge values, and seeded random ones.

use fastrand::Rng;
use warpsmith_language_cases::{Input, Inputs};

pub fn draw(inputs: Inputs) -> Vec<Input> {
    let mut rng = Rng::with_seed(5);
    match inputs {
        Inputs::Seeds(count) => (0..count).map(|_| [(); 3].map(|()| rng.u128(..))).collect(),
        Inputs::Integers(bits) => mixed(&mut rng, &integer_edges(bits), |rng| {
            (rng.i128(..) >> (127 - rng.u32(..bits))) as u128
        }),
        Inputs::Floats(bits) => mixed(&mut rng, &float_edges(bits), |rng| match rng.bool() {
            true => rng.u128(..) >> (128 - bits),
            // Of like size, so that sums round.
            false => float((rng.f64() - 0.5) * 2f64.powi(rng.i32(-4..12)), bits),
        }),
    }
}

/// Every pair of `edges` with some third, and then random values.
fn mixed(rng: &mut Rng, edges: &[u128], random: impl Fn(&mut Rng) -> u128) -> Vec<Input> {
    let pairs = edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let mut all: Vec<Input> = pairs
        .map(|(a, b)| [a, b, edges[rng.usize(..edges.len())]])
        .collect();
    all.extend((0..600).map(|_| [(); 3].map(|()| random(rng))));
    all
}

fn integer_edges(bits: u32) -> Vec<u128> {
    // Shift counts, the ends of the half and whole widths, and where floats start to round.
    let around = [
        0,
        bits.into(),
        1 << (bits / 2),
        1 << (bits - 1),
        1 << (bits / 2 - 1),
    ];
    let mut edges: Vec<u128> = around
        .iter()
        .flat_map(|&n: &u128| [n.wrapping_sub(1), n, n + 1])
        .collect();
    edges.extend([2, 3, 10, !1, !0 << (bits / 2)]);
    for digits in [24, 53].into_iter().filter(|&digits| digits + 2 < bits) {
        let tie = 1 << (bits - 2) | 1 << (bits - 2 - digits);
        edges.extend([tie, tie + 1]);
    }
    edges
}

fn float(value: f64, bits: u32) -> u128 {
    match bits {
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits().into(),
    }
}

fn float_edges(bits: u32) -> Vec<u128> {
    let (sign, infinity) = (1 << (bits - 1), float(f64::INFINITY, bits));
    let smallest_normal = infinity & infinity.wrapping_neg();
    let mut edges = vec![0, 1, smallest_normal, infinity - 1, infinity];
    // A signalling NaN, and a quiet one with a payload.
    edges.extend([infinity + 1, infinity + smallest_normal / 2 + 5]);
    edges.extend([0.5, 1.0, 2.5, 3.0, 255.5, 1e10].map(|value| float(value, bits)));
    // The ends of the integer types, and the floats just inside them.
    let ends = [15, 31, 32, 63, 64, 127].map(|power| float(2f64.powi(power), bits));
    edges.extend(
        ends.into_iter()
            .chain([ends[1] - 1, ends[3] - 1, float(0.5, bits) - 1]),
    );
    edges.iter().flat_map(|&edge| [edge, edge | sign]).collect()
}
