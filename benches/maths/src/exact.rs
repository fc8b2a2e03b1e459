//! References for the directed roundings, from LLVM's software floats.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::function::Kind;
use crate::reference::{Arguments, Value};

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rcp,
    Fma,
}

pub fn arithmetic(a: &Arguments, operation: Operation) -> Value {
    fn apply<F: Float>(a: &Arguments, operation: Operation) -> Value {
        let [x, y, z] = [a.i, a.j, a.k].map(|word| F::from_bits(word as u128 & mask::<F>()));
        let result = match operation {
            Operation::Add => x.add_r(y, a.round),
            Operation::Sub => x.sub_r(y, a.round),
            Operation::Mul => x.mul_r(y, a.round),
            Operation::Div => x.div_r(y, a.round),
            Operation::Rcp => F::from_u128(1).value.div_r(x, a.round),
            Operation::Fma => x.mul_add_r(y, z, a.round),
        };
        bits(result.value)
    }
    match a.single {
        true => apply::<Single>(a, operation),
        false => apply::<Double>(a, operation),
    }
}

fn mask<F: Float>() -> u128 {
    (1 << F::BITS) - 1
}

fn bits(x: impl Float) -> Value {
    Value::Bits(x.to_bits() as i64)
}

/// The crate has no square root, so this steps from the nearest one by the sign of its residual.
pub fn sqrt(a: &Arguments) -> Value {
    let nearest = a.result.word(a.x.sqrt());
    let root = a.result.float(nearest);
    // The scale keeps the residual from underflowing.
    let scale = if root < 1.0 { 2f64.powi(200) } else { 1.0 };
    let residual = (root * scale).mul_add(-root * scale, a.x * scale * scale);
    Value::Bits(
        nearest as i64
            + match a.round {
                Round::TowardPositive if residual > 0.0 => 1,
                Round::TowardNegative | Round::TowardZero if residual < 0.0 => -1,
                _ => 0,
            },
    )
}

pub fn narrow<F: Float>(a: &Arguments) -> Value
where
    Double: FloatConvert<F>,
{
    bits(
        Double::from_bits(a.x.to_bits().into())
            .convert_r(a.round, &mut false)
            .value,
    )
}

/// A NaN's bits are not specified, and as an `i16` they could not be told from a number's.
pub fn to_half(a: &Arguments) -> Value {
    if a.x.is_nan() {
        Value::Unspecified
    } else {
        narrow::<Half>(a)
    }
}

pub fn from_half(a: &Arguments) -> Value {
    let single: Single = Half::from_bits((a.i as u16).into())
        .convert(&mut false)
        .value;
    bits(single)
}

pub fn from_integer(a: &Arguments, x: i128) -> Value {
    match a.result {
        Kind::Single => bits(Single::from_i128_r(x, a.round).value),
        _ => bits(Double::from_i128_r(x, a.round).value),
    }
}

/// As the PTX ISA defines `cvt`: it saturates, and NaN gives 0 only between 32-bit types.
pub fn to_integer(a: &Arguments, round: Round, low: i128, high: i128) -> Value {
    let is_wide = high > u32::MAX.into();
    let x = Double::from_bits(a.x.to_bits().into());
    Value::Bits(match (a.x.is_nan(), is_wide) {
        (true, true) => i64::MIN,
        (true, false) if !a.single => i32::MIN.into(),
        _ => x.to_i128_r(100, round, &mut false).value.clamp(low, high) as i64,
    })
}
