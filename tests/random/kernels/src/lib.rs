//! The programs that `generator/` wrote: functions for the host, and kernels that call them.

/// Its arguments are two slices to read, one to write, three small numbers and two of any size.
pub type Program = fn(&[u32], &[u8], &mut [u32], [usize; 3], [i128; 2]) -> u64;

/// The words of output for each thread: two for the result, then the slice that it writes.
pub const ROW: usize = 82;

/// A number's bits. All NaNs are one.
trait Bits {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($($ty:ty),* => |$x:ident| $bits:expr;)*) => {$($(
        impl Bits for $ty {
            #[inline]
            fn bits(self) -> u64 {
                let $x = self;
                ($bits) as u64
            }
        }
    )*)*};
}

bits! {
    u8, i8, u16, i16, u32, i32, u64, i64, usize, isize => |x| x;
    u128, i128 => |x| x ^ (x >> 64).wrapping_mul(3);
    f32, f64 => |x| if x.is_nan() { 1 } else { x.to_bits() };
}

fn mix(hash: u64, value: impl Bits) -> u64 {
    hash.rotate_left(5).wrapping_add(value.bits()) ^ 1
}

#[allow(
    warnings,
    unused,
    missing_docs,
    unconditional_panic,
    unsafe_op_in_unsafe_fn
)]
#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

#[cfg(not(target_os = "cuda"))]
pub use generated::PROGRAMS;
