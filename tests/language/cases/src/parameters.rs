//! A parameter that holds an address. `tests/kernels/src/abi.rs` has the other kinds.

use cuda_std::kernel;

/// Some of a slice's elements.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Strided<'a> {
    step: u64,
    values: &'a [u32],
    extra: Option<&'a u32>,
}

/// One thread writes the sum of the chosen elements, and then the extra one or else 1.
#[kernel]
pub unsafe fn slice_in_a_struct(view: Strided<'_>, out: *mut [u64; 2]) {
    let chosen = view.values.iter().step_by(view.step as usize);
    let sum = chosen.map(|&value| u64::from(value)).sum();
    unsafe { *out = [sum, view.extra.map_or(1, |&extra| extra.into())] };
}
