//! The heap, printing and panics.

use alloc::collections::BTreeMap;
use core::hint::black_box;

use cuda_std::prelude::*;

#[derive(Clone, Copy)]
#[repr(align(256))]
struct Page(u32);

/// Thread `i` collects the first `i` values, and writes their weighted sum, the number of distinct
/// last digits, and how far its over-aligned allocations are off.
#[kernel]
pub unsafe fn collect(values: &[u32], out: *mut [u32; 3]) {
    let i = thread::index_1d() as usize;
    let (mut pages, mut digits, mut off) = (Vec::new(), BTreeMap::new(), 0);
    for &value in &values[..i] {
        let boxed = black_box(Box::new(Page(value)));
        pages.push(*boxed);
        digits.insert(value % 10, ());
        off |= black_box(&raw const *boxed).addr() | black_box(pages.as_ptr()).addr();
    }
    let zeros = Rc::new(black_box(alloc::vec![0u32; i]));
    let sum = (pages.iter().zip(zeros.iter())).fold(0u32, |sum, (page, zero)| {
        sum.wrapping_mul(31).wrapping_add(page.0 | zero)
    });
    unsafe { *out.add(i) = [sum, digits.len() as u32, off as u32 % 256] };
}

/// Each thread prints a line, and the first then prints another in parts.
#[kernel]
pub fn greet(value: u32) {
    let i = thread::index_1d();
    println!("thread {i:02} has {:#x}, 100%s of {:?}", value * i, Some(i));
    if i == 0 {
        print!("in ");
        print!("{}", "parts".to_owned() + &7.to_string());
        println!();
    }
}

/// Each thread prints `length` bytes, of which each `nuls`th is a NUL, in expression position.
#[kernel]
pub fn recite(length: u32, nuls: u32) {
    struct Letters(u32, u32);
    impl core::fmt::Display for Letters {
        fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
            let letter = |i: u32| {
                if i % self.1 == 1 {
                    "\0"
                } else {
                    ["%", "s", "n"][i as usize % 3]
                }
            };
            (0..self.0).try_for_each(|i| f.write_str(letter(i)))
        }
    }
    match thread::index_1d() {
        0 => println!("<{}>", Letters(length, nuls)),
        i => println!("<{i}{}>", Letters(length, nuls)),
    }
}

/// Panics in one thread unless `value` is that of the last element.
#[kernel]
pub fn insist(values: &[u32], value: u32) {
    if thread::index_1d() == 37 {
        assert_eq!(*values.last().unwrap(), value);
    }
}
