//! Enums, structs and unions, as they pass through calls and memory.

use core::hint::black_box;
use core::num::{NonZeroI128, NonZeroU8};
use core::ptr::NonNull;

use crate::Random;

/// A real call, with `value` as its argument and its result.
#[inline(never)]
fn pass<T>(value: T) -> T {
    black_box(value)
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Nested {
    Flag(bool),
    Empty,
    Other,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mixed {
    Wide(u128, Nested),
    Letter(char),
    Floats(f32, f64),
    Bytes([u8; 3]),
}

#[derive(Clone, Copy)]
#[repr(i64)]
enum Sparse {
    Low = i64::MIN,
    Minus = -1,
    High = 1 << 40,
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Packed(u8, u64, i16, f32, u128, &'static u32, f64);

#[derive(Clone, Copy)]
#[repr(C, packed(2))]
struct HalfPacked(u8, u32, u64);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(u8, u64);

#[repr(C, align(16))]
struct Quad(u8, u64);

#[repr(align(1024))]
struct Page([u8; 3]);

#[derive(Clone, Copy)]
#[repr(C)]
union Word {
    whole: u64,
    halves: [f32; 2],
    bytes: [u8; 8],
}

#[inline(never)]
extern "C" fn with_c_abi(a: i8, b: HalfPacked, c: Quad, d: u128, e: bool) -> HalfPacked {
    HalfPacked(a as u8 ^ c.0, b.1 ^ u32::from(e), b.2 ^ c.1 ^ (d >> 60) as u64)
}

#[inline(never)]
fn misalignment_in_a_call(depth: u8) -> usize {
    let (byte, page) = (black_box([depth; 5]), Page([depth; 3]));
    let below = if depth > 0 { misalignment_in_a_call(depth - 1) } else { 0 };
    (black_box(&raw const page).addr() % 1024) + below + usize::from(byte[4] ^ page.0[2])
}

cases! {
    fn niches([a, b, c] in Integers(8), out) {
        let flag = [None, Some(None), Some(Some(false)), Some(Some(true))][a as usize % 4];
        let nested = [Nested::Flag(b & 1 != 0), Nested::Empty, Nested::Other][a as usize % 3];
        let mixed = |n: u128| match n % 5 {
            0 => Some(Mixed::Wide(c, nested)),
            1 => Some(Mixed::Letter(b as u8 as char)),
            2 => Some(Mixed::Floats(a as f32, b as f64)),
            3 => Some(Mixed::Bytes([a as u8, b as u8, c as u8])),
            _ => None,
        };
        let (local, sparse) = (b as u32, [Sparse::Low, Sparse::Minus, Sparse::High][b as usize % 3]);
        let result: Result<Option<char>, ()> = (a & 1 == 0).then(|| char::from_u32((b as u32) << 13)).ok_or(());
        see!(out:
            pass(flag), pass(Some(nested)) == Some(Nested::Empty), pass(nested) < Nested::Flag(true),
            pass(NonZeroU8::new(a as u8)).map(NonZeroU8::get), pass(result).ok(),
            pass(NonZeroI128::new((a << 100) as i128)).map(NonZeroI128::get),
            pass((a & 2 == 0).then_some(&local)), pass((a & 4 == 0).then_some("text")),
            pass(NonNull::new(a as usize as *mut u8)).is_some(), pass(a.partial_cmp(&b)),
            pass(mixed(a)).partial_cmp(&mixed(b)), pass(mixed(a)) == mixed(a), pass(sparse) as i64,
            pass((a & 1 == 0).then_some(sparse)).map(|sparse| sparse as i64),
            size_of::<Option<Mixed>>(), align_of::<Mixed>(), size_of::<Option<Option<Nested>>>(),
        );
    }

    fn packed([a, b, c] in Seeds(64), out) {
        let one = |n: u128| Packed(n as u8, (n >> 8) as u64, b as i16, c as f32, n ^ c, &7, a as f64);
        let mut all = black_box([one(a), one(b), one(c)]);
        all[a as usize % 3].1 ^= b as u64;
        all.swap(b as usize % 3, c as usize % 3);
        let Packed(p, q, r, s, t, u, v) = pass(all[(a >> 8) as usize % 3]);
        see!(out: p, q, r, s, t, u, v, size_of::<Packed>());

        let half = HalfPacked(a as u8, b as u32, c as u64);
        let HalfPacked(p, q, r) = with_c_abi(b as i8, pass(half), Quad(c as u8, a as u64), b, a < b);
        let word = pass(Word { whole: a as u64 & !(1 << 30) });
        see!(out: p, q, r, unsafe { word.halves[0] }, unsafe { word.bytes[b as usize % 8] });

        let mut bytes = Random(a).bytes::<40>();
        let at = bytes[b as usize % 20..].as_mut_ptr();
        unsafe {
            see!(out: at.cast::<u128>().read_unaligned(), at.cast::<i16>().read_unaligned());
            at.add(1).cast::<u64>().write_unaligned(c as u64);
            see!(out: at.cast::<[u8; 5]>().read_volatile(), at.cast::<[u32; 3]>().read_unaligned());
        }
    }

    fn odd_sizes([a, b, c] in Seeds(64), out) {
        /// Rust returns these in one integer of 24 to 128 bits, in two values, or through memory.
        #[inline(never)]
        fn turned<T: Copy, const N: usize>(mut values: [T; N], by: usize) -> [T; N] {
            values.swap(0, by % N);
            values
        }
        let (mut random, by) = (Random(a), b as usize);
        see!(out:
            turned(random.bytes::<3>(), by), turned(random.bytes::<5>(), by), turned(random.bytes::<6>(), by),
            turned(random.bytes::<7>(), by), turned(random.bytes::<9>(), by), turned(random.bytes::<13>(), by),
            turned(random.bytes::<17>(), by), turned([a as i16, b as i16, c as i16], by),
            turned([a as i32, b as i32, c as i32], by), turned([a < b, b < c, c < a], by),
            turned(random.floats::<3>(), by), pass((a as i8, b < c)), pass((a as u8, b)),
            pass((a as f32, (b as i16, c as u8))), pass(a as i8), pass(b as i16), pass(a < c),
            pass([0u64; 0]), random.bytes::<3>().map(|n| n & 1) == [0, 1, 0],
        );
    }

    fn aligned_locals([a, b, _] in Seeds(40), out) {
        let lines = [Line(a as u8, b as u64), pass(Line(b as u8, a as u64))];
        let line = black_box(&lines[a as usize % 2]);
        see!(out: line.0, line.1, (&raw const *line).addr() % 64, misalignment_in_a_call(b as u8 % 3));
    }
}
