//! Shared, constant and global statics, and `ptr`, `mem` and `misc`.

use std::ffi::CStr;

use cust::memory::{CopyDestination, DeviceCopy};
use cust::module::Symbol;
use warpsmith_host::Shape;
use warpsmith_tests::{assert_holds, gpu, module_of, random, run, upload, words, zeroed};

/// A static of the module that holds `kernel`.
fn symbol<T: DeviceCopy>(kernel: &str, name: &CStr) -> Symbol<'static, T> {
    // SAFETY: each test names its static's own type, whose every value the kernels can take.
    let module = unsafe { module_of(kernel).as_cust() };
    gpu().make_current().unwrap();
    module.get_global(name).unwrap()
}

fn read<T: DeviceCopy + Default>(symbol: &Symbol<T>) -> T {
    let mut value = T::default();
    symbol.copy_to(&mut value).unwrap();
    value
}

#[test]
fn each_block_has_its_own_shared_tile() {
    let values = random(1, 7 * 45, |rng| rng.f64());
    let (input, mut out) = (upload(&values), zeroed::<f64>(values.len()));
    run!("transpose_tiles", Shape::new(7, (9, 5)), &input, &mut out);
    let mut expected = Vec::new();
    for tile in values.chunks(45) {
        for column in 0..9 {
            expected.extend(tile.chunks(9).map(|row| row[column]));
        }
    }
    assert_holds(&out, expected);
}

#[test]
fn shared_buffers_are_separate_and_aligned() {
    let values = words(2, 3 * 33);
    let (input, mut out) = (upload(&values), zeroed::<[u32; 4]>(values.len()));
    run!(
        "separate_buffers",
        Shape::new(3, 33).shared_bytes(4 * 33),
        &input,
        &mut out
    );
    let reversed = values.chunks(33).flat_map(|block| block.iter().rev());
    assert_holds(&out, reversed.map(|&x| [x & 0xff, !x, x, 0]));
}

#[test]
fn dynamic_shared_memory_goes_beyond_48_kib() {
    // Every supported card allows 64 KiB.
    for len in [1, 1001, 12 * 1024, 12 * 1024 + 1, 16 * 1024] {
        let values = words(3, len);
        let (input, mut out) = (upload(&values), zeroed::<u32>(len));
        run!(
            "reverse_in_dynamic",
            Shape::new(1, 100).shared_bytes(4 * len as u32),
            &input,
            &mut out
        );
        assert_holds(&out, values.into_iter().rev());
    }
}

#[test]
fn the_host_sets_a_constant_by_name() {
    let mut out = zeroed::<u32>(37);
    run!("polynomial", Shape::new(1, 37), &mut out);
    assert_holds(&out, [1; 37]);

    let coefficients: [u32; 5] = words(4, 5).try_into().unwrap();
    symbol("polynomial", c"COEFFICIENTS")
        .copy_from(&coefficients)
        .unwrap();
    run!("polynomial", Shape::new(1, 37), &mut out);
    let at = |x: u64| {
        (0..)
            .zip(coefficients)
            .map(|(power, c)| u64::from(c) * x.pow(power))
            .sum::<u64>()
    };
    assert_holds(&out, (0..37).map(|x| at(x) as u32));
}

#[test]
fn the_host_reads_and_sets_globals_by_name() {
    let (mut balance, visits) = (
        symbol::<i64>("deposit", c"BALANCE"),
        symbol::<u32>("deposit", c"VISITS"),
    );
    run!("deposit", Shape::new(3, 11), 12i64);
    assert_eq!((read(&balance), read(&visits)), (7, 33));
    balance.copy_from(&(1 << 40)).unwrap();
    run!("deposit", Shape::new(1, 2), -1i64);
    assert_eq!((read(&balance), read(&visits)), ((1 << 40) - 1, 35));
}

#[test]
fn immutable_statics_keep_their_values_and_pointers() {
    let mut out = zeroed::<[u16; 2]>(45);
    run!("read_tables", Shape::new(1, 45), &mut out);
    let (primes, letters) = ([2, 3, 5, 7, 11, 13, 17], b"dpr".map(u16::from));
    assert_holds(&out, (0..45).map(|i| [primes[i % 7], letters[i % 3]]));
}

#[test]
fn a_pointer_belongs_to_one_space_and_converts_to_it() {
    let (global, mut claims, mut values) =
        (upload(&[40u32]), zeroed::<[bool; 4]>(4), zeroed::<u32>(4));
    run!(
        "address_spaces",
        Shape::new(1, 1),
        &global,
        &mut claims,
        &mut values
    );
    assert_holds(&values, [40, 41, 77, 42]);
    assert_holds(
        &claims,
        (0..4).map(|word| [0, 1, 2, 3].map(|space| space == word)),
    );
}

#[test]
fn a_kernel_knows_the_size_of_its_shared_memory() {
    for bytes in [0, 5000] {
        let mut out = zeroed::<[u32; 2]>(1);
        run!(
            "shared_sizes",
            Shape::new(1, 1).shared_bytes(bytes),
            &mut out
        );
        let [dynamic, total] = out.download().unwrap()[0];
        assert_eq!(dynamic, bytes);
        // A card rounds the total up to its unit of allocation.
        assert!((1000..1000 + 512).contains(&(total - bytes)), "{total}");
    }
}

#[test]
fn the_clock_advances() {
    let mut out = zeroed::<[u64; 2]>(1);
    run!("clocks", Shape::new(1, 1), false, &mut out);
    let [before, after] = out.download().unwrap()[0];
    assert!(before < after, "{before}, then {after}");
}
