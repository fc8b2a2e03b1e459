//! The differential suite: each case gives on the device what it gives on the host.

use warpsmith_language_cases as cases;

mod compare;
mod gathers;
mod inputs;
mod messages;
mod parameters;

macro_rules! topics {
    ($($topic:ident),*) => {$(
        #[test]
        fn $topic() {
            compare::all(cases::$topic::CASES);
        }
    )*};
}

topics!(
    algebra,
    atomics,
    calls,
    cryptography,
    floats,
    heap,
    integers,
    layouts,
    slices,
    statics,
    text
);

#[test]
fn values_that_have_been_wrong_on_a_card() {
    let word =
        |float: f32, integer: i16| u128::from(float.to_bits()) << 32 | integer as u16 as u128;
    let input = [word(1e10, -1), word(3.0, i16::MIN), u128::MAX];
    // `u128::MAX` rounds to 2¹²⁸, which is too large for an `f32`.
    assert_eq!(
        compare::on_device("case_known", &[input], 3),
        [1f32.to_bits().into(), 32767, f32::INFINITY.to_bits().into()]
    );
}
