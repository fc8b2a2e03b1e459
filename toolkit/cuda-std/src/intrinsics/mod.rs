//! CUDA's device functions, under the names that libdevice gives them, less its `__nv_`.
//!
//! ```
//! use cuda_std::intrinsics::{fadd_rd, fadd_ru};
//!
//! // SAFETY: neither takes a pointer.
//! let (below, above) = unsafe { (fadd_rd(1.0, 1e-10), fadd_ru(1.0, 1e-10)) };
//! assert_eq!((below, above), (1.0, 1.0 + f32::EPSILON));
//! ```
//!
//! | Name | Means |
//! |---|---|
//! | `sin`, `sinf` | C's function, for `f64` and for `f32` |
//! | `fast_sinf` | The hardware's approximation: CUDA's `__sinf` |
//! | `fadd_rd`, `_rn`, `_ru`, `_rz` | Rounded down, to nearest, up, or towards zero. Never fused |
//! | `umin`, `ull2float_rn` | The bits are read as unsigned, though every integer is declared signed |
//!
//! All of them also work on the host. [`GpuFloat`](crate::GpuFloat) and
//! [`FloatExt`](crate::FloatExt) offer most of C's functions as safe methods.
//!
//! # Safety
//!
//! A pointer for a result must be aligned, and valid for a write. Nothing else is asked of a
//! caller: the other functions are `unsafe extern "C"` because Rust-CUDA's are.

#![allow(clippy::missing_safety_doc)]

/// Defines a function. Being `#[inline]`, it generates no code until a kernel calls it.
macro_rules! define {
    ($doc:expr, $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? = $body:expr) => {
        #[doc = $doc]
        #[inline]
        pub unsafe extern "C" fn $name($($arg: $type),*) $(-> $result)? {
            $body
        }
    };
}

/// Defines a function for each row.
macro_rules! functions {
    ($(#[doc = $doc:literal] $name:ident $parameters:tt $(-> $result:ty)? = $body:expr;)*) => {
        $(define!($doc, $name $parameters $(-> $result)? = $body);)*
    };
}

/// One instruction, from operands in registers of the first class to one of the second.
#[cfg(target_os = "cuda")]
macro_rules! ptx {
    ($text:expr, $from:ident($($arg:ident),*) -> $to:ident, host $host:expr) => {{
        let result;
        // SAFETY: the instruction is defined for every input and touches only its operands.
        unsafe {
            core::arch::asm!(
                concat!($text, " {}", $(", {", stringify!($arg), "}",)* ";"),
                out($to) result,
                $($arg = in($from) $arg,)*
                options(pure, nomem, nostack),
            );
        }
        result
    }};
}

#[cfg(not(target_os = "cuda"))]
macro_rules! ptx {
    ($text:expr, $from:ident $args:tt -> $to:ident, host $host:expr) => {
        $host
    };
}

mod bits;
mod fast;
#[cfg(not(target_os = "cuda"))]
mod host;
mod integer;
mod library;
mod rounded;

pub use self::{bits::*, fast::*, integer::*, library::*, rounded::*};
