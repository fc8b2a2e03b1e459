//! Panics of every kind.

use core::cell::RefCell;
use core::hint::black_box;

use cuda_std::glam::Vec3;
use cuda_std::prelude::*;

/// The cases of [`fail`] whose message is the host's. The rest leave something out.
pub const EXACT: u32 = 24;
/// All its cases.
pub const CASES: u32 = 28;

#[track_caller]
#[inline(never)]
fn demand(value: u64) {
    assert!(value == 1, "demanded {value}");
}

/// Panics in the way that `case` chooses, for most values of `n`.
#[allow(clippy::bool_assert_comparison, clippy::unnecessary_literal_unwrap)]
pub fn fail(case: u32, n: u64, data: &[u32]) -> u32 {
    let (i, short, small) = (n as usize, n as i16, (n % 16) as usize);
    let (x, y) = (f32::from_bits(n as u32), f64::from_bits(n));
    let word = ["", "naïve", "a\"b\n"][i % 3];
    let letter = char::from_u32(n as u32 % 0x3000).unwrap_or('?');
    match case {
        0 => return data[i],
        1 => return [1, 2, 3][small],
        2 => return data[small..(i >> 4) % 16].len() as u32,
        3 => return data[..=small].len() as u32,
        4 => return *data.get(i).unwrap(),
        5 => return *data.get(i).expect("a neighbour"),
        6 => return *data.get(i).expect(word),
        7 => return 100 / (n as u32 % 2),
        8 => return (n as u32).strict_mul(n as u32),
        9 => assert!(n < 5),
        10 => assert_eq!(short, -3),
        11 => assert_ne!(n.is_multiple_of(2), true, "for {n} and {word}"),
        12 => assert_eq!(word, "naïve"),
        13 => assert_eq!([n as u8, 2], [1, 2]),
        14 => panic!("{n} {n:#x} {short:#06X} {short:+} {short:>9b} {n:#o} {n:e} {short:x?} 100%"),
        15 => panic!("{x} {y:?} {x:+010.2} {y:e} {x:*^20.3E} {x:.0} {{}}\0"),
        16 => panic!(
            "{letter} {letter:?} {letter:>3} {word:-<8.3} {word:?} {:5}|",
            n > 9
        ),
        17 => panic!("{} {}", u128::from(n) << 60, -(i128::from(n) << 50)),
        18 => unreachable!("{1} {0} {1:3}", &&n, &short),
        19 => demand(n),
        20 => [0; 3].copy_from_slice(&data[..small % 7]),
        21 => return data.iter().step_by(i % 2).count() as u32,
        22 => return Err::<u32, u8>(n as u8).expect("a code"),
        23 => return black_box(Vec::<u64>::with_capacity(i | 1 << 62)).len() as u32,
        24 => panic!("at {:?}, step {short}", Vec3::splat(x)),
        25 => return u32::try_from(n | 1 << 40).unwrap(),
        26 => return black_box(Vec::<u8>::with_capacity(1 << 50 | small)).len() as u32,
        _ => {
            let cell = RefCell::new(0);
            let _held = black_box(&cell).borrow();
            *black_box(&cell).borrow_mut() = 1;
        }
    }
    0
}

/// Thread `i` tries case `i % CASES` with number `i`.
#[kernel]
pub unsafe fn fail_each(numbers: &[u64], data: &[u32], out: *mut u32) {
    let i = thread::index_1d();
    if let Some(&n) = numbers.get(i as usize) {
        unsafe { *out.add(i as usize) = fail(i % CASES, n, data) };
    }
}

/// The line of the index in [`overrun`].
pub const OVERRUN_LINE: u32 = line!() + 7;

/// Each thread reads the element of its index.
#[kernel]
pub unsafe fn overrun(data: &[u32], out: *mut u32) {
    let i = thread::index_1d() as usize;
    unsafe {
        *out.add(i) = data[i];
    }
}

/// One thread of a three-dimensional launch panics, while the others wait for it at a barrier.
#[kernel]
pub fn single_out(value: i32) {
    let (block, own) = (thread::block_idx(), thread::thread_idx());
    if [block.x, block.y, block.z, own.x, own.y, own.z] == [2, 1, 3, 4, 2, 1] {
        panic!("bad {value}, {}", ["even", "odd"][value as usize % 2]);
    }
    thread::sync_threads();
}
