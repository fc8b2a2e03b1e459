//! Hides every symbol that the host cannot ask for, so that the optimiser may drop or change it.

use super::entries::is_entry;
use crate::llvm::{Linkage, Module, Value};

/// The section that `#[externally_visible]` gives a function.
pub(super) const VISIBLE: &str = ".warpsmith.visible";

pub(crate) fn is_mangled(name: &str) -> bool {
    name.starts_with("_ZN") || name.starts_with("_R") && rustc_demangle::try_demangle(name).is_ok()
}

/// Whether `global` is a kernel, an `#[externally_visible]` function or an unmangled static.
pub(crate) fn is_exported(global: Value) -> bool {
    match global.is_function() {
        true => is_entry(global) || global.section() == VISIBLE,
        false => {
            !global.is_local()
                && !is_mangled(&global.name())
                && !global.name().starts_with("__rust")
        }
    }
}

pub(crate) fn run(module: Module) {
    // These lists keep the kernels' descriptors alive, and they have been read.
    for list in ["llvm.used", "llvm.compiler.used"]
        .into_iter()
        .filter_map(|name| module.find(name))
    {
        list.delete_variable();
    }
    for global in module
        .globals()
        .into_iter()
        .filter(|global| !global.is_declaration())
    {
        let exported = is_exported(global);
        global.reset_visibility();
        global.set_linkage(if exported {
            Linkage::EXTERNAL
        } else {
            Linkage::INTERNAL
        });
        if global.is_function() {
            global.set_section("");
        }
    }
}
