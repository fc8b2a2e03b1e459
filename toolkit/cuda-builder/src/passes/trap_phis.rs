//! Gives each way into a trap a block of its own, where the values that it reports differ.
//!
//! A check can then be moved with no phi to keep up to date.

use super::checks::{copy_block, only_traps};
use crate::llvm::{Builder, Module};

pub(crate) fn run(module: Module) {
    let blocks = module
        .definitions()
        .into_iter()
        .flat_map(|one| one.blocks());
    for block in blocks.filter(|block| only_traps(*block) && !block.phis().is_empty()) {
        let (phis, instructions) = (block.phis(), block.instructions());
        while let Some(&from) = block.predecessors().first() {
            let brought = phis.iter().filter_map(|phi| {
                let (value, _) = phi.incoming().into_iter().find(|one| one.1 == from)?;
                Some((*phi, value))
            });
            let own = copy_block(block, instructions.clone(), brought.collect());
            (from.terminator()).replace_operand(block.as_value(), own.as_value());
        }
        instructions[0].erase_to_end();
        Builder::at_end(block).unreachable();
    }
}
