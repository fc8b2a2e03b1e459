//! Statics that hold references and function pointers.

use core::hint::black_box;
use core::ptr;

static NUMBERS: [u32; 5] = [2, 3, 5, 7, 11];
static INSIDE: [&u32; 3] = [&NUMBERS[4], &NUMBERS[1], &13];
static ROWS: [&[u32]; 3] = [&NUMBERS, &[], NUMBERS.split_at(2).1];
static NAMES: [Option<&str>; 4] = [Some("one"), None, Some(""), Some("drei Äpfel")];
static WIDE: [(u8, i128, f64); 2] = [(1, i128::MIN + 5, -0.0), (2, -1 << 70, f64::MAX)];
static NOTHING: [u64; 0] = [];
static ZEROS: [u16; 5000] = [0; 5000];

type Operation = fn(u32, u32) -> u32;
static OPERATIONS: [Option<Operation>; 4] = [
    Some(u32::wrapping_add),
    None,
    Some(u32::rotate_left),
    Some(|a, b| a ^ b),
];
static OBJECTS: [&(dyn Fn(u32) -> u32 + Sync); 2] = [&|n| n / 3, &u32::swap_bytes];

/// Its addresses start at odd offsets.
#[repr(C, packed)]
struct Packed(u8, &'static u32, u16, &'static str);
static PACKED: [Packed; 2] = [Packed(1, &NUMBERS[2], 2, "three"), Packed(4, &5, 6, "seven")];

#[repr(align(256))]
struct Aligned(u8);
static ALIGNED: [Aligned; 2] = [Aligned(8), Aligned(9)];

/// A table of functions that use the table.
static STATES: [fn(u32) -> u32; 2] = [
    |n| if n < 2 { n } else { STATES[n as usize % 2](n / 2) + 1 },
    |n| if n < 2 { 7 } else { STATES[n as usize / 2 % 2](n / 3) * 2 },
];

cases! {
    fn references([a, b, _] in Seeds(64), out) {
        let (i, j) = (a as usize, b as usize);
        let (&Packed(p, q, r, s), aligned) = (&PACKED[i % 2], black_box(&ALIGNED[j % 2]));
        see!(out:
            INSIDE[i % 3], ROWS[j % 3], NAMES[i % 4], ptr::eq(INSIDE[i % 3], &NUMBERS[1]),
            WIDE[j % 2].0, WIDE[j % 2].1, WIDE[j % 2].2, black_box(&NOTHING[..]), black_box(&ZEROS)[i % 5000],
            p, q, r, s, aligned.0, ptr::from_ref(aligned).addr() % 256, c"text".to_bytes()[j % 4],
        );
    }

    fn function_pointers([a, b, c] in Seeds(64), out) {
        let (x, y) = (b as u32, c as u32);
        see!(out:
            black_box(&OPERATIONS)[a as usize % 4].map(|operation| operation(x, y)),
            OBJECTS[a as usize % 2](x), STATES[a as usize % 2](x % 5000),
        );
    }
}
