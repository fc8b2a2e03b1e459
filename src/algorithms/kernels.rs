//! The ready-made kernels, each compiled for the device at its first use.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use warpsmith_host::{Gpu, Kernel, Result};

/// Every kernel of the enabled features. One build makes them all, which is the quickest.
const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/algorithms.ptx"));

pub struct Kernels {
    pub gpu: Gpu,
    loaded: Mutex<HashMap<&'static str, Kernel>>,
}

impl Kernels {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            loaded: Mutex::default(),
        }
    }

    pub fn get(&self, name: &'static str) -> Result<Kernel> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = loaded.get(name) {
            return Ok(kernel.clone());
        }
        let kernel = self.gpu.load(&only(PTX, name))?.kernel(name)?;
        Ok(loaded.entry(name).or_insert(kernel).clone())
    }
}

/// `ptx` without the other kernels, since the driver compiles all of a module to use any of it.
fn only(ptx: &str, kernel: &str) -> String {
    const START: &str = ".visible .entry ";
    // Only a function's own closing brace is at the start of a line.
    const END: &str = "\n}\n";
    let mut pieces = ptx.split(START);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece
            .strip_prefix(kernel)
            .is_some_and(|rest| rest.starts_with('('))
        {
            true => kept.extend([START, piece]),
            false => kept.extend(piece.split_once(END).map(|(_, after)| after)),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_kernel_is_kept_with_all_that_is_no_kernel() {
        let ptx = "head\n.visible .entry a_b()\n{\n\t{ x }\n}\nbetween\n\
                   .visible .entry a()\n{\nbody\n}\n.visible .entry b()\n{\n}\ntail\n";
        let expected = "head\nbetween\n.visible .entry a()\n{\nbody\n}\ntail\n";
        assert_eq!(only(ptx, "a"), expected);
    }
}
