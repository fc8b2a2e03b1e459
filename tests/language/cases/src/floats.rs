//! Float arithmetic and casts, which match the host's bit for bit when nothing is fused.

use core::hint::black_box;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;
use pastey::paste;

macro_rules! widths {
    ($($ty:ident $bits:ident),*) => {paste! {cases! {$(
        fn [<arithmetic_ $ty>](input in Floats($bits::BITS), out) {
            let [a, b, c] = input.map(|word| $ty::from_bits(word as $bits));
            see!(out:
                a + b, a - b, a * b, a / b, a % b, -a, a * b + c, c - a * b, a * b - c * c, a.mul_add(b, c),
                a.sqrt(), 1.0 / a.sqrt(), a.recip(), a / 3.0, a / 4.0, a * 2.0, a + 0.0, 0.0 - a,
                a.floor(), a.ceil(), a.round(), a.trunc(), a.fract(), a.abs(), a.signum(),
                a.rem_euclid(b), a.div_euclid(b), a.midpoint(b), a.to_degrees(), a.clamp(-1.0, 2.5),
                a == b, a != b, a < b, a <= b, a > b, a >= b, a.total_cmp(&b), a.classify() as u8,
                a.is_nan(), a.is_finite(), a.is_normal(), a.is_subnormal(), a.next_up(), a.next_down(),
                if a < b { a } else { b }, if a >= b { a } else { b }, a.partial_cmp(&b),
            );
            // The sign of `min(0.0, -0.0)` is left open, and so is what a signalling NaN gives.
            let [a, b] = [a, b].map(|x| if x.is_nan() { $ty::NAN } else { x });
            see!(out: a.min(b) + 0.0, a.max(b) + 0.0, a.max(0.0).min(1.0) + 0.0);
        }

        #[allow(clippy::unnecessary_cast)]
        fn [<casts_ $ty>]([a, ..] in Floats($bits::BITS), out) {
            let a = $ty::from_bits(a as $bits);
            see!(out:
                a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64,
                a as u128, a as i128, a as usize, a as isize, a as f32, a as f64,
                a.floor() as i32, a.round() as u8, a as i32 as $ty, a as u64 as $ty,
            );
        }

        /// The low bytes of a result, each stored straight from the float's register.
        #[allow(clippy::unnecessary_cast)]
        fn [<low_bytes_ $ty>]([a, b, _] in Seeds(64), out) {
            let bits = (a as i32 as $ty / (b as u16 | 1) as $ty).to_bits();
            see!(out: black_box(bits as u8), black_box(bits as u16), black_box(bits as u32));
        }

        /// These change the sign bit and no other, even of a NaN.
        fn [<signs_ $ty>](input in Floats($bits::BITS), out) {
            let [a, b, _] = input.map(|word| $ty::from_bits(word as $bits));
            let stored = black_box([-a, a.abs(), -b.abs(), a.copysign(b), a]);
            let chosen = black_box(if input[2] & 1 == 0 { -a } else { b.abs() });
            see!(out:
                stored.map($ty::to_bits), chosen.to_bits(), (-b).to_bits(), b.abs().to_bits(),
                (-a).is_sign_negative(), (1.0 as $ty).copysign(-a), b.copysign(-1.0).to_bits(),
            );
        }

        /// With `override_libm(false)`, this is the crate's own code.
        fn [<libm_ $ty>]([a, b, _] in Floats($bits::BITS), out) {
            let [a, b] = [a, b].map(|word| $ty::from_bits(word as $bits));
            type Libm = libm::Libm<$ty>;
            see!(out:
                Libm::sin(a), Libm::exp(a), Libm::log(a), Libm::pow(a, b), Libm::atan2(a, b), Libm::cbrt(a),
                Libm::sqrt(a), Libm::hypot(a, b), Libm::remainder(a, b), Libm::erf(a), Libm::rint(a),
            );
        }
    )*}}};
}

widths!(f32 u32, f64 u64);
