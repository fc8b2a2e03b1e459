//! Every integer operation and cast, at every width.

use core::num::NonZero;

use pastey::paste;

/// What signed and unsigned types share. `$other` is the type of the other kind.
macro_rules! common {
    ($out:ident, $ty:ident, $other:ident, $a:ident, $b:ident, $c:ident) => {
        let (n, power) = ($b as u32, $b as u32 % 9);
        see!($out:
            $a & $b, $a | $b, $a ^ $b, !$a, $a == $b, $a < $b, $a <= $b, $a.cmp(&$b),
            $a.min($b), $a.max($b), $c.clamp($a.min($b), $a.max($b)), $a.abs_diff($b), $a.midpoint($b),
            $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_neg(),
            $a.overflowing_add($b), $a.overflowing_sub($b), $a.overflowing_mul($b), $a.overflowing_neg(),
            $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b),
            $a.wrapping_mul($b).wrapping_add($c), $a.wrapping_sub($b) < $c, $a.wrapping_neg() < $b,
            $a.wrapping_shl(n), $a.wrapping_shr(n), $a.overflowing_shl(n), $a.overflowing_shr(n),
            $a.unbounded_shl(n), $a.unbounded_shr(n), $a.rotate_left(n), $a.rotate_right(n),
            $a << 1, $a >> 1, $a >> ($ty::BITS - 1), $a.rotate_left(3), $a >> 2 & 7, $a << 3 >> 5,
            $a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.trailing_zeros(),
            $a.leading_ones(), $a.trailing_ones(), $a.swap_bytes(), $a.reverse_bits(),
            $a.to_be_bytes()[1 % size_of::<$ty>()], $ty::from_be_bytes($a.to_le_bytes()),
            // Division by a constant becomes multiplication.
            $a / 7, $a % 10, $a / 16, $a % 16, $a.wrapping_mul(100),
        );
        see!($out:
            $a as u8, $a as i8, $a as u16, $a as i16, $a as u32, $a as i32, $a as u64, $a as i64,
            $a as u128, $a as i128, $a as usize, $a as isize, $a as f32, $a as f64,
            $a as $other as i128, ($a as u8) as char, $a as i8 as f32, $a as u16 as f64,
            u8::try_from($a).ok(), i16::try_from($a).ok(), u32::try_from($a).ok(), i64::try_from($a).ok(),
        );
        // These branch, so they come last.
        see!($out:
            $a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b), $a.checked_neg(),
            $a.checked_div($b), $a.checked_rem($b), $a.checked_div_euclid($b), $a.checked_rem_euclid($b),
            $a.checked_shl(n), $a.checked_shr(n), $a.wrapping_pow(power), $a.checked_pow(power),
            $a.saturating_pow(power), $a.checked_ilog2(), $a.checked_ilog10(),
            NonZero::new($a).map(|a| a.trailing_zeros()),
            NonZero::new($b).map(|b| ($a.overflowing_div(b.get()), $a.saturating_div(b.get()))),
        );
    };
}

macro_rules! widths {
    ($($unsigned:ident $signed:ident),*) => {paste! {cases! {$(
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion, clippy::modulo_one)]
        #[allow(clippy::unnecessary_fallible_conversions)]
        fn [<all_of_ $unsigned>](input in Integers($unsigned::BITS), out) {
            let [a, b, c] = input.map(|word| word as $unsigned);
            common!(out, $unsigned, $signed, a, b, c);
            let (signed, carry) = (b as $signed, c & 1 != 0);
            see!(out:
                a.overflowing_add_signed(signed), a.saturating_add_signed(signed), a.checked_signed_diff(b),
                a.carrying_add(b, carry), a.borrowing_sub(b, carry), a.carrying_mul(b, c),
                a.is_power_of_two(), a.checked_next_power_of_two(), a.checked_next_multiple_of(b),
                a.div_ceil(b.max(1)), a.isqrt(), a.checked_ilog(b),
            );
        }

        #[allow(clippy::unnecessary_cast, clippy::useless_conversion, clippy::modulo_one)]
        #[allow(clippy::unnecessary_fallible_conversions)]
        fn [<all_of_ $signed>](input in Integers($signed::BITS), out) {
            let [a, b, c] = input.map(|word| word as $signed);
            common!(out, $signed, $unsigned, a, b, c);
            let unsigned = b as $unsigned;
            see!(out:
                a.wrapping_abs(), a.saturating_abs(), a.unsigned_abs(), a.saturating_neg(), a.signum(),
                a.wrapping_abs() < b, a.wrapping_abs().cmp(&0), a.wrapping_abs() as f32, a.wrapping_neg() as f32,
                a.wrapping_neg() >> 1, a.wrapping_mul(-2), a / -3, a.is_negative(),
                a.overflowing_add_unsigned(unsigned), a.saturating_sub_unsigned(unsigned),
                a.checked_abs(), a.checked_isqrt(),
            );
        }
    )*

        /// Values that have been wrong on a card. The test gives their inputs, and knows the answers.
        fn known([a, b, c] in Integers(16), out) {
            let [x, y] = [a, b].map(|bits| f32::from_bits((bits >> 32) as u32));
            see!(out: x % y, (a as i16).saturating_sub(b as i16), c as f32);
        }
    }}};
}

widths!(u8 i8, u16 i16, u32 i32, u64 i64, u128 i128, usize isize);
