//! Loads that have no check of their own, because an earlier one implies it.
//!
//! The builder starts loads of indices early. Here that is out of bounds if `second` is empty, when
//! the kernel must panic instead. One thread runs each, and `first` has an element.

use cuda_std::kernel;

/// LLVM works out that `second` is not empty if `x` is not.
#[kernel]
pub unsafe fn implied(x: &[u32], first: &[u32], second: &[u32], n: usize, out: *mut u32) {
    if x.len() <= n && n <= second.len() {
        unsafe { *out = x[first[0] as usize] + x[second[0] as usize] };
    }
}

/// The caller promises that `second` has `n` elements.
#[kernel]
pub unsafe fn promised(x: &[u32], first: &[u32], second: &[u32], n: usize, out: *mut u32) {
    let k = first[0] as usize;
    assert!(k < n);
    unsafe { *out = k as u32 + 10 + x[*second.get_unchecked(0) as usize] };
}
