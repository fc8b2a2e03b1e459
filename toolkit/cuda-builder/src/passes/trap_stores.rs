//! Makes each trap first write to a global variable.
//!
//! On sm_80 and later every global access takes a descriptor from a uniform register. The assembler
//! loads it just before the first access, and if a branch to a trap lies above that point, it loses
//! track and copies the descriptor anew for every access. A store on the trap's side makes it load
//! the descriptor above the branch.

use super::panics::is_panic;
use crate::llvm::{Builder, Linkage, Module, Space, Type};

pub(crate) fn run(module: Module) {
    let mut traps = module.instructions();
    traps.retain(|one| is_panic(*one));
    if traps.is_empty() {
        return;
    }
    let (word, flag) = (
        Type::int(32),
        module.add_variable(Type::int(32), Space::GLOBAL),
    );
    flag.set_initializer(Some(word.constant(0)));
    flag.set_linkage(Linkage::INTERNAL);
    flag.set_alignment(4);
    for trap in traps {
        Builder::before(trap)
            .store(word.constant(1), flag, 4)
            .make_volatile();
    }
}
