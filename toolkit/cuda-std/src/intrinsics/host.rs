//! The directed roundings, off the GPU.
//!
//! Each takes the nearest result, finds exactly on which side of it the true one lies, and steps
//! to the neighbour if the mode asks for that.

use core::cmp::Ordering::{self, Equal, Greater, Less};
use core::ops::{Div, Mul, Neg};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Down,
    Nearest,
    Up,
    Zero,
}

/// `f32` or `f64`.
pub trait Float:
    Copy + Into<f64> + Neg<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const ONE: Self;
    fn nearest(x: i128) -> Self;
    fn fma(self, y: Self, z: Self) -> Self;
    fn root(self) -> Self;
    fn above(self) -> Self;
}

macro_rules! float {
    ($($float:ty)*) => {$(
        impl Float for $float {
            const ONE: Self = 1.0;
            fn nearest(x: i128) -> Self {
                x as Self
            }
            fn fma(self, y: Self, z: Self) -> Self {
                self.mul_add(y, z)
            }
            fn root(self) -> Self {
                self.sqrt()
            }
            fn above(self) -> Self {
                self.next_up()
            }
        }
    )*};
}

float!(f32 f64);

/// `truth` is how the true result compares with `nearest`.
fn direct<F: Float>(mode: Mode, nearest: F, truth: Ordering) -> F {
    let is_negative = nearest.into().is_sign_negative();
    match (mode, truth, is_negative) {
        (Mode::Up, Greater, _) | (Mode::Zero, Greater, true) => nearest.above(),
        (Mode::Down, Less, _) | (Mode::Zero, Less, false) => -(-nearest).above(),
        _ => nearest,
    }
}

/// As [`direct`], where the true result less `nearest` has the sign of a sum of `products`.
/// `nearest` is the only factor that is not an operand.
fn settle<F: Float>(mode: Mode, nearest: F, operands: &[F], products: &[[F; 2]]) -> F {
    let wide: f64 = nearest.into();
    let truth = if wide.is_nan() || operands.iter().any(|&x| !x.into().is_finite()) {
        Equal
    } else if wide.is_infinite() {
        0f64.total_cmp(&wide)
    } else {
        sign_of_sum(products)
    };
    direct(mode, nearest, truth)
}

/// The exact sign of a sum of products of finite numbers.
fn sign_of_sum<F: Float>(products: &[[F; 2]]) -> Ordering {
    const LIMB: u64 = 16;
    let mut limbs = [0i128; (4096 / LIMB) as usize];
    for factors in products {
        let [(x, x_place), (y, y_place)] = factors.map(|factor| {
            let bits = factor.into().to_bits();
            let field = bits >> 52 & 0x7ff;
            let size = i128::from(bits & ((1 << 52) - 1) | field.min(1) << 52);
            (if bits >> 63 == 0 { size } else { -size }, field.max(1))
        });
        let place = x_place + y_place;
        limbs[(place / LIMB) as usize] += (x * y) << (place % LIMB);
    }
    // What each carry leaves behind is not negative, so it matters only if the last carry is zero.
    let (carry, rest) = limbs.iter().fold((0, 0), |(carry, rest), limb| {
        ((carry + limb) >> LIMB, rest | (carry + limb) & 0xffff)
    });
    (carry, rest).cmp(&(0, 0))
}

pub fn fma<F: Float>(mode: Mode, x: F, y: F, z: F) -> F {
    // Terms that cancel exactly give -0 when rounding down, and +0 otherwise.
    let sum = match mode {
        Mode::Down => -(-x).fma(y, -z),
        _ => x.fma(y, z),
    };
    settle(
        mode,
        sum,
        &[x, y, z],
        &[[x, y], [z, F::ONE], [-sum, F::ONE]],
    )
}

pub fn add<F: Float>(mode: Mode, x: F, y: F) -> F {
    fma(mode, x, F::ONE, y)
}

pub fn sub<F: Float>(mode: Mode, x: F, y: F) -> F {
    add(mode, x, -y)
}

pub fn mul<F: Float>(mode: Mode, x: F, y: F) -> F {
    settle(mode, x * y, &[x, y], &[[x, y], [-(x * y), F::ONE]])
}

pub fn div<F: Float>(mode: Mode, x: F, y: F) -> F {
    let (x, y) = if y.into() < 0.0 { (-x, -y) } else { (x, y) };
    if y.into() == 0.0 {
        return x / y;
    }
    settle(mode, x / y, &[x, y], &[[x, F::ONE], [-(x / y), y]])
}

pub fn rcp<F: Float>(mode: Mode, x: F) -> F {
    div(mode, F::ONE, x)
}

pub fn sqrt<F: Float>(mode: Mode, x: F) -> F {
    settle(mode, x.root(), &[x], &[[x, F::ONE], [-x.root(), x.root()]])
}

#[inline]
pub fn narrow(mode: Mode, x: f64) -> f32 {
    let truth = x.partial_cmp(&f64::from(x as f32));
    direct(mode, x as f32, truth.unwrap_or(Equal))
}

pub fn from_signed<F: Float>(mode: Mode, x: impl Into<i128>) -> F {
    let x = x.into();
    direct(mode, F::nearest(x), x.cmp(&(F::nearest(x).into() as i128)))
}

pub fn from_unsigned<F: Float, I: Into<i128>>(mode: Mode, x: I) -> F {
    from_signed(mode, x.into() & ((1 << (8 * size_of::<I>())) - 1))
}

macro_rules! to_integer {
    ($($name:ident $range:ty => $result:ty),*) => {$(
        pub fn $name<F: Float>(mode: Mode, x: F) -> $result {
            let x: f64 = x.into();
            if x.is_nan() && size_of::<F>().max(size_of::<$result>()) == 8 {
                return <$result>::MIN;
            }
            let whole = match mode {
                Mode::Down => x.floor(),
                Mode::Nearest => x.round_ties_even(),
                Mode::Up => x.ceil(),
                Mode::Zero => x.trunc(),
            };
            whole as $range as $result
        }
    )*};
}

to_integer!(to_i32 i32 => i32, to_u32 u32 => i32, to_i64 i64 => i64, to_u64 u64 => i64);
