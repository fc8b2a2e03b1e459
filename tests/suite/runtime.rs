//! The heap, printing and panics.

use std::collections::HashSet;

use warpsmith_host::{Code, Shape, args};
use warpsmith_ptx::manifest::Manifest;
use warpsmith_tests::{
    assert_holds, gpu, in_child_process, kernel, ptx_of, random, run, upload, words, zeroed,
};

#[test]
fn collections_work_and_keep_large_alignments() {
    let values = words(1, 35);
    let (input, mut out) = (upload(&values), zeroed::<[u32; 3]>(36));
    run!("collect", Shape::new(1, 36), &input, &mut out);
    let expected = (0..36).map(|i| {
        let sum = values[..i]
            .iter()
            .fold(0u32, |sum, &x| sum.wrapping_mul(31).wrapping_add(x));
        let digits: HashSet<u32> = values[..i].iter().map(|x| x % 10).collect();
        [sum, digits.len() as u32, 0]
    });
    assert_holds(&out, expected);
}

#[test]
fn a_float_survives_formatting_and_parsing() {
    let mut values = random(2, 30, |rng| {
        (rng.f64() - 0.5) * 10f64.powi(rng.i32(-300..300))
    });
    values.extend([1.0, 5e-324, f64::MAX, f64::INFINITY]);
    let (input, mut out) = (upload(&values), zeroed::<f64>(34));
    run!("format_and_parse", Shape::new(1, 34), &input, &mut out);
    assert_holds(&out, values);
}

#[test]
fn printed_lines_reach_standard_output_whole() {
    let Some(printed) = in_child_process(|| run!("greet", Shape::new(2, 17), 75u32)) else {
        return;
    };
    for i in 0..34 {
        let line = format!("thread {i:02} has {:#x}, 100%s of Some({i})\n", 75 * i);
        assert_eq!(printed.matches(&line).count(), 1, "{line} in:\n{printed}");
    }
    // Other threads' lines may come between the parts.
    let parts: String = printed
        .split("thread ")
        .map(|text| text.split_once(")\n").map_or(text, |(_, rest)| rest))
        .collect();
    assert!(parts.contains("in parts7\n"), "{printed}");
}

#[test]
fn long_lines_and_nuls_are_printed_as_they_are() {
    let cases = [(252u32, 1u32), (253, 1), (5000, 1), (700, 50), (100, 2)];
    let launch = |(length, nuls): (u32, u32)| {
        // Beyond 15 NULs, other threads' text may come between.
        run!(
            "recite",
            Shape::new(1, if nuls == 2 { 1 } else { 3 }),
            length,
            nuls
        );
    };
    let Some(printed) = in_child_process(|| cases.into_iter().for_each(launch)) else {
        return;
    };
    for (length, nuls) in cases {
        let letter = |i: u32| {
            if i % nuls == 1 {
                '\0'
            } else {
                ['%', 's', 'n'][i as usize % 3]
            }
        };
        let text: String = (0..length).map(letter).collect();
        for thread in ["", "1", "2"].iter().take(if nuls == 2 { 1 } else { 3 }) {
            let line = format!("<{thread}{text}>\n");
            assert!(printed.contains(&line), "{line:?} in:\n{printed:?}");
        }
    }
}

#[test]
fn formatting_leaves_no_call_through_a_pointer() {
    for kernel in ["greet", "format_and_parse"] {
        assert!(!ptx_of(kernel).contains(".callprototype"), "{kernel}");
    }
    let manifest = Manifest::from_ptx(ptx_of("format_and_parse"));
    assert!(!manifest.unwrap().unwrap().kernels[0].recursive);
}

/// Launches `insist` once so that it passes, and then with `values`, so that one thread panics.
fn assert_panics(values: &[u32]) {
    in_child_process(|| {
        let (good, bad, shape) = (upload(&[4u32, 5]), upload(values), Shape::new(2, 32));
        run!("insist", shape, &good, 5u32);
        // SAFETY: the kernel is safe.
        let launched = unsafe { kernel("insist").launch(shape, args![&bad, 5u32]) };
        assert_trapped(launched.and_then(|()| gpu().synchronize()));
    });
}

/// Fails unless a launch ended in a trap, as opposed to a bad access or success.
#[track_caller]
pub fn assert_trapped(result: warpsmith_host::Result<()>) {
    let error = result.expect_err("the kernel should have panicked");
    // Which of the two a trap gives depends on the card.
    let is_trap = matches!(
        error.code(),
        Some(Code::LAUNCH_FAILED | Code::ILLEGAL_INSTRUCTION)
    );
    assert!(is_trap && error.panic().is_some(), "{error}");
}

#[test]
fn a_failed_assertion_is_an_error() {
    assert_panics(&[5, 6]);
}

#[test]
fn unwrapping_nothing_is_an_error() {
    assert_panics(&[]);
}
