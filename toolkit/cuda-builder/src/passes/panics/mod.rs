//! Takes `core::fmt` off the path of every panic.
//!
//! A call into `core`'s panic functions would keep their arguments in memory and all of `core::fmt`
//! alive, and cost every kernel with a bounds check a stack frame and registers.
//!
//! - [`run`] makes each such call a [`marker`] that holds the message and its raw values, by way of
//!   [`capture`] and [`template`]. The optimiser treats a marker as it does a trap.
//! - [`lower`] finds the [`site`] of each marker that is left, and makes it a [`report`] to the
//!   host, or a device [`assertion`].

mod assertion;
mod capture;
mod constants;
mod marker;
mod report;
mod site;
mod template;

use warpsmith_ptx::panics::Table;

pub(super) use self::marker::is_panic;
use crate::OnPanic;
use crate::backend::Sources;
use crate::llvm::{Attribute, Builder, Module, Place, Type, Value};

/// Run this before `internalize`, so that what [`lower`] calls stays in the module.
pub(crate) fn declare(module: Module, mode: OnPanic) {
    if mode == OnPanic::Assert {
        assertion::keep_helper(module);
    }
}

pub(crate) fn run(module: Module, mode: OnPanic) -> Result<(), String> {
    if mode != OnPanic::Trap {
        capture::run(module)?;
    }
    for function in module.definitions() {
        let is_library = is_library(function);
        match (function.has("noreturn"), function.has("cold")) {
            (true, true) if is_library && mode == OnPanic::Trap => {
                function
                    .calls()
                    .into_iter()
                    .for_each(|call| trap(module, call));
            }
            // An outlined panic, which is now no more than a marker or a trap.
            (true, is_cold) if is_cold || is_library => function.force_inline(),
            _ => {}
        }
    }
    module.run("globaldce", None)
}

/// Replaces the markers that the optimiser has left, and gives what the host needs to read a report.
pub(crate) fn lower(module: Module, mode: OnPanic, sources: &Sources) -> Option<Table> {
    let sites = site::all(module, sources);
    if mode == OnPanic::Assert {
        assertion::run(module, sites);
        return None;
    }
    (!sites.is_empty()).then(|| report::run(module, sites))
}

fn is_library(function: Value) -> bool {
    let path = function.path();
    ["core::", "alloc::", "__rustc::"]
        .iter()
        .any(|library| path.trim_start_matches('<').starts_with(library))
}

fn trap(module: Module, call: Value) {
    let trap = module.declare("llvm.trap", Type::void().function(&[]));
    // Each keeps its own source line.
    Builder::before(call)
        .call(trap, &[])
        .add_attribute(Place::FUNCTION, Attribute::flag("nomerge"));
    call.erase();
}
