//! Loops give the host's results, and panic exactly where the host does, with the same message.

use fastrand::Rng;
use warpsmith_host::{Kernel, Result, Shape, args};
use warpsmith_test_kernels::loops::{COPIES, Case, INDEXED, ITERATORS, ROOM, Routine};
use warpsmith_tests::{in_child_process, kernel, ptx_of, random, upload, words, zeroed};

use crate::reports::{Caught, Reports, catch};
use crate::runtime::assert_trapped;

type Row = [u32; ROOM];

fn row(seed: u64) -> Row {
    words(seed, ROOM).try_into().unwrap()
}

/// All small cases, which put a bad index in each iteration in turn, and then random ones near
/// the ends of the slices and of the integer types.
fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for len in [0, 1, 5] {
        let n = len + 2;
        cases.extend((0..n * n * n).map(|i| Case {
            lengths: [len; 2],
            numbers: [i % n, i / n % n, i / n / n],
        }));
    }
    let number = |rng: &mut Rng, len: usize| {
        let centre = match rng.u8(..10) {
            0..3 => return rng.usize(..4),
            3..5 => return rng.usize(..=len),
            5 | 6 => len,
            7 => 0,
            _ => 1 << [8, 31, 32, 61, 62, 63][rng.usize(..6)],
        };
        centre.wrapping_add_signed(rng.isize(-2..=2))
    };
    cases.extend(random(1, 1100, |rng| {
        let lengths = [(); 2].map(|()| [0, 1, 2, 7, 16, 33, ROOM][rng.usize(..7)]);
        let numbers = [(); 3].map(|()| number(rng, lengths[0]));
        Case { lengths, numbers }
    }));
    // Strides that wrap to zero, so that the last index is the first again.
    for (count, stride) in [(3, 1 << 63), (5, 1 << 62), (3, 1 << 31), (5, 1 << 30)] {
        let numbers = [1, count, stride];
        cases.push(Case {
            lengths: [7; 2],
            numbers,
        });
    }
    cases
}

fn on_host(routine: Routine, case: Case, input: &Row, row: &mut Row) -> Result<u32, Caught> {
    let (x, y) = (&input[..case.lengths[0]], &mut row[..case.lengths[1]]);
    catch(|| routine(x, y, case.numbers))
}

/// For each case, the hash if its thread returned, and what became of its row.
fn on_device(
    kernel: &Kernel,
    cases: &[Case],
    input: &Row,
    row: Row,
) -> Result<Vec<(Option<u32>, Row)>> {
    let n = cases.len();
    let (cases, input) = (upload(cases), upload(input));
    let (mut rows, mut out) = (upload(&vec![row; n]), zeroed::<u64>(n));
    let shape = Shape::new(n.div_ceil(64) as u32, 64);
    // SAFETY: each case has its row and its result, and no length is above `ROOM`.
    unsafe { kernel.launch(shape, args![&cases, &input, &mut rows, &mut out])? };
    let hashes = out
        .download()?
        .into_iter()
        .map(|word| (word != 0).then_some(word as u32));
    Ok(hashes.zip(rows.download()?).collect())
}

/// Describes the first case in which the device differs from the host.
fn difference(
    reports: &mut Reports,
    name: &str,
    routine: Routine,
    cases: &[Case],
) -> Option<String> {
    let (input, start) = (row(2), row(3));
    let found = on_device(&reports.kernel(name), cases, &input, start);
    let found = found.unwrap_or_else(|error| panic!("{name}: {error}"));
    let found = found.into_iter().zip(reports.take());
    cases
        .iter()
        .zip(found)
        .find_map(|(&case, ((hash, row), panic))| {
            let mut expected_row = start;
            let expected = on_host(routine, case, &input, &mut expected_row);
            // A trap may come before writes that the host made, but nothing is written out of bounds.
            let from = if expected.is_ok() { 0 } else { case.lengths[1] };
            let is_same = match &expected {
                Ok(expected) => hash == Some(*expected) && panic.is_none(),
                Err(caught) => {
                    hash.is_none() && panic.as_ref().is_some_and(|panic| caught.is(panic))
                }
            };
            let (found, expected) = (
                (hash, panic, &row[from..]),
                (expected, &expected_row[from..]),
            );
            (!is_same || found.2 != expected.1)
                .then(|| format!("{name}, {case:x?}:\n  device {found:x?}\n    host {expected:x?}"))
        })
}

fn assert_like_the_host(routines: &[(&str, Routine)]) {
    let cases = cases();
    let mut reports = Reports::new(ptx_of(INDEXED[0].0), cases.len());
    let differences = routines
        .iter()
        .filter_map(|&(name, routine)| difference(&mut reports, name, routine, &cases));
    let differences: Vec<String> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn indexed_loops_behave_as_on_the_host() {
    assert_like_the_host(INDEXED);
}

#[test]
fn iterators_behave_as_on_the_host() {
    assert_like_the_host(ITERATORS);
}

#[test]
fn copies_behave_as_on_the_host() {
    assert_like_the_host(COPIES);
}

#[test]
fn the_cases_make_every_routine_both_return_and_panic() {
    let (cases, input) = (cases(), row(2));
    for &(name, routine) in [INDEXED, ITERATORS, COPIES].concat().iter() {
        let returns = |case: &&Case| on_host(routine, **case, &input, &mut row(3)).is_ok();
        let returned = cases.iter().filter(returns).count();
        assert!(
            (20..cases.len() - 10).contains(&returned),
            "{name} returns {returned} times"
        );
    }
}

/// Runs `strided` over seven elements with real traps: within bounds, and then with `numbers`.
fn assert_strided_traps(numbers: [usize; 3]) {
    in_child_process(|| {
        let run = |numbers| {
            on_device(
                &kernel("strided"),
                &[Case {
                    lengths: [7, 0],
                    numbers,
                }],
                &row(2),
                row(3),
            )
        };
        assert!(run([0, 4, 2]).unwrap()[0].0.is_some());
        assert_trapped(run(numbers).map(drop));
    });
}

#[test]
fn a_bad_first_index_is_an_error() {
    assert_strided_traps([7, 4, usize::MAX]);
}

#[test]
fn a_bad_middle_index_is_an_error_though_the_last_wraps_into_range() {
    assert_strided_traps([1, 3, 1 << 63]);
}

#[test]
fn a_bad_last_index_is_an_error() {
    assert_strided_traps([1, 4, 2]);
}
