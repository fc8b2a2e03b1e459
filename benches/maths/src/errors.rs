//! How far results lie from their references.
//!
//! An error is counted as CUDA counts it: in floats between the result and the correctly rounded one.

use std::f64::consts::PI;

use crate::function::Kind;
use crate::reference::{Arguments, Limit, Value};
use crate::{Cases, Function};

/// The worst errors of one function in many cases.
#[derive(Default)]
pub struct Errors {
    /// The worst error where the bound is in ulps, and the bound there. A wrong NaN, sign of zero
    /// or integer counts as `u64::MAX`.
    pub ulps: Option<(u64, u64)>,
    /// Likewise where the bound is absolute.
    pub absolute: Option<(f64, f64)>,
    /// How many results are beyond their bound.
    pub failures: usize,
    /// The first few of those.
    pub examples: Vec<String>,
}

impl Errors {
    /// Judges the `words` that `function` left.
    pub fn of(function: &Function, cases: &Cases, words: &[u64]) -> Self {
        let mut errors = Self::default();
        for case in 0..cases.count {
            let arguments = Arguments::new(function, cases, case);
            let limit = (function.reference.limit)(&arguments, function.bound());
            let expected = (function.reference.values)(&arguments);
            for (&(position, kind), expected) in function.outputs.iter().zip(expected) {
                let found = cases.word(words, case, position);
                if !errors.admit(kind, found, expected, limit, arguments.is_special()) {
                    errors.fail(function, cases, case, kind, found, expected);
                }
            }
        }
        errors
    }

    /// Counts the specified results in which `words` and `others` differ, but for a NaN's bits.
    pub fn between(function: &Function, cases: &Cases, words: &[u64], others: &[u64]) -> Self {
        let mut errors = Self::default();
        for case in 0..cases.count {
            for (output, &(position, kind)) in function.outputs.iter().enumerate() {
                let [found, other] = [words, others].map(|it| cases.word(it, case, position));
                if ulps(kind, found, other) == 0 {
                    continue;
                }
                let expected = (function.reference.values)(&Arguments::new(function, cases, case));
                if !matches!(expected[output], Value::Unspecified) {
                    let other = match kind {
                        Kind::Integer { .. } => Value::Bits(kind.integer(other)),
                        _ => Value::Float(kind.float(other)),
                    };
                    errors.fail(function, cases, case, kind, found, other);
                }
            }
        }
        errors
    }

    fn admit(&mut self, kind: Kind, found: u64, value: Value, limit: Limit, special: bool) -> bool {
        let expected = match value {
            Value::Unspecified => return true,
            Value::Bits(bits) => bits as u64,
            Value::Float(x) => kind.word(x),
        };
        let (ulps, size) = (ulps(kind, found, expected), kind.float(expected).abs());
        // C gives these values by name, and a bound would let them be a float off.
        let is_named = special && [0.0, 1.0, 2.0, PI, f64::INFINITY].contains(&size);
        match limit {
            Limit::None => true,
            _ if is_named || size.is_nan() => ulps == 0,
            Limit::Ulps(bound) => {
                self.ulps = self.ulps.max(Some((ulps, bound)));
                ulps <= bound
            }
            Limit::Absolute(_) if size.is_infinite() => ulps == 0,
            Limit::Absolute(bound) => {
                let error = (kind.float(found) - kind.float(expected)).abs();
                if self.absolute < Some((error, bound)) {
                    self.absolute = Some((error, bound));
                }
                error <= bound
            }
        }
    }

    fn fail(
        &mut self,
        function: &Function,
        cases: &Cases,
        case: usize,
        kind: Kind,
        found: u64,
        expected: Value,
    ) {
        self.failures += 1;
        if self.examples.len() < 3 {
            let inputs = function.inputs.iter().enumerate();
            let inputs = inputs.map(|(i, &kind)| show(kind, cases.word(&cases.words, case, i)));
            let expected = match expected {
                Value::Float(x) => show(kind, kind.word(x)),
                Value::Bits(bits) => show(kind, bits as u64),
                Value::Unspecified => "anything".into(),
            };
            let (inputs, found) = (inputs.collect::<Vec<_>>().join(", "), show(kind, found));
            let name = function.name;
            self.examples
                .push(format!("{name}({inputs}) gives {found}, not {expected}"));
        }
    }
}

fn show(kind: Kind, word: u64) -> String {
    match kind {
        Kind::Single => format!("{:?}", kind.float(word) as f32),
        Kind::Double => format!("{:?}", kind.float(word)),
        Kind::Integer { .. } => kind.integer(word).to_string(),
    }
}

fn ulps(kind: Kind, a: u64, b: u64) -> u64 {
    let (x, y) = (kind.float(a), kind.float(b));
    let distance = kind.integer(a).abs_diff(kind.integer(b));
    match kind {
        _ if distance == 0 || (x.is_nan() && y.is_nan()) => 0,
        Kind::Integer { .. } => u64::MAX,
        _ if x.is_nan() || y.is_nan() || x.is_sign_negative() != y.is_sign_negative() => u64::MAX,
        _ => distance,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spoilt_result_of_any_function_is_found() {
        for function in Function::all() {
            let cases = Cases::new(&function, 16, &[]);
            let spoilt: Vec<_> = function.on_host(&cases).iter().map(|it| !it).collect();
            let errors = Errors::of(&function, &cases, &spoilt);
            assert!(errors.failures > 0, "{}", function.name);
        }
    }

    #[test]
    fn errors_are_counted_in_floats() {
        let distance = |x: f32, y: f32| ulps(Kind::Single, x.to_bits().into(), y.to_bits().into());
        assert_eq!(distance(-1f32.next_up(), -1f32.next_down()), 2);
        assert_eq!(distance(f32::NAN, -f32::NAN), 0);
        assert_eq!(distance(0.0, -0.0), u64::MAX);
        assert_eq!(distance(f32::INFINITY, f32::NAN), u64::MAX);
    }
}
