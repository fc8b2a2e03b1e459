//! Bessel functions. Near their zeros `libm`'s have only an absolute accuracy, so below 8, where
//! CUDA's bound is relative, each is a polynomial times the distance to its nearest zero.

use super::bessel_fit::{ENDS, J0, J1, Piece, Y0, Y1};
use super::*;

fn in_pieces(x: F, pieces: &[Piece; ENDS.len() - 1]) -> Option<F> {
    let [first, inner @ .., last] = &ENDS;
    let index = inner.iter().filter(|&&end| x >= end).count();
    let Piece(centre, [zero, zero_tail], quotient) = pieces.get(index)?;
    (*first..*last)
        .contains(&x)
        .then(|| (x - zero - zero_tail) * poly(x - centre, quotient))
}

pub fn j0(x: F) -> F {
    in_pieces(x.abs(), &J0).unwrap_or_else(|| libm::j0(x))
}

pub fn j1(x: F) -> F {
    let a = x.abs();
    let size = in_pieces(a, &J1).unwrap_or_else(|| libm::j1(a));
    if x.is_sign_negative() { -size } else { size }
}

pub fn y0(x: F) -> F {
    in_pieces(x, &Y0).unwrap_or_else(|| libm::y0(x))
}

pub fn y1(x: F) -> F {
    in_pieces(x, &Y1).unwrap_or_else(|| libm::y1(x))
}

pub fn jn(order: i32, x: F) -> F {
    match order {
        ..0 => F::NAN,
        0 => j0(x),
        1 => j1(x),
        _ => libm::jn(order, x),
    }
}

pub fn yn(order: i32, x: F) -> F {
    match order {
        ..0 => F::NAN,
        0 => y0(x),
        1 => y1(x),
        // `libm` takes -0 for negative.
        _ => libm::yn(order, x + 0.0),
    }
}
