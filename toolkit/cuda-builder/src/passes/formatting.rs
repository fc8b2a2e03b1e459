//! Keeps `core::fmt` from setting a kernel's register count.
//!
//! Its loop over the arguments is inlined, so that `direct_calls` sees which formatters each use can
//! reach. Its conversions of floats are kept small: unrolled and inlined as a kernel's code is, they
//! take most of the registers that there are, and the driver seconds to compile.

use crate::llvm::{Attribute, Module, Place, Value};

const INLINED: [&str; 2] = ["core::fmt::write", "alloc::fmt::format::format_inner"];
const SMALL: [&str; 4] = ["core::fmt::", "::flt2dec::", "::dec2flt::", "::bignum::"];
const FORMATTER: &str = "formatter";

/// Whether `call` is of the function in a `fmt::rt::Argument`.
pub(super) fn is_formatter_call(call: Value) -> bool {
    !call.call_text(FORMATTER).is_empty()
}

/// Whether `function` is one of `core`'s that format or parse.
pub(crate) fn is_kept_small(function: Value) -> bool {
    function.has("minsize") && function.name().contains("4core")
}

pub(crate) fn run(module: Module) {
    for function in module.definitions() {
        let name = function.name();
        // Demangling every name would be slow.
        if !["3fmt", "2dec", "2flt", "bignum"]
            .iter()
            .any(|part| name.contains(part))
        {
            continue;
        }
        let path = function.path();
        let owner = path
            .trim_start_matches('<')
            .split(" as ")
            .next()
            .unwrap_or_default();
        if INLINED.contains(&path.as_str()) {
            function.force_inline();
            // Its other indirect calls are of `write_str`, which takes three.
            let is_indirect = |call: &Value| call.callee().is_some_and(Value::is_instruction);
            let calls = function.instructions().into_iter().filter(is_indirect);
            for call in calls.filter(|call| call.arguments().len() == 2) {
                call.add_attribute(Place::FUNCTION, Attribute::text(FORMATTER, "yes"));
            }
        } else if owner.starts_with("core::") && SMALL.iter().any(|part| owner.contains(part)) {
            for flag in ["optsize", "minsize"] {
                function.add_attribute(Place::FUNCTION, Attribute::flag(flag));
            }
            if !function.has("inlinehint") && !function.has("alwaysinline") {
                function.add_attribute(Place::FUNCTION, Attribute::flag("noinline"));
            }
        }
    }
}
