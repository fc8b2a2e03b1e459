// A crate of an older edition, with strict lints and unusual kernels, which must all compile.
#![no_std]
#![forbid(unsafe_code)]
#![deny(warnings, unused, rust_2018_idioms, trivial_casts, trivial_numeric_casts)]

extern crate std as _;

use core::sync::atomic::AtomicU32;

use cuda_std::half::f16;
use cuda_std::kernel;

#[kernel]
fn patterns(_: u8, [_a, _b]: [u32; 2], &_c: &char, r#type: bool, argument_0: f16, shape: &[f16]) {
    let _ = (r#type, argument_0, shape);
}

#[kernel]
fn r#match() -> () {}

macro_rules! make {
    ($name:ident, $ty:ty) => {
        #[kernel(max_threads = 64)]
        fn $name(_from: &[$ty], _value: $ty, _to: &[AtomicU32]) {}
    };
}

make!(made, f32);

trait Widen {
    type Wide;
}

impl Widen for u8 {
    type Wide = u32;
}

#[kernel(instances(widen_u8 = <u8>))]
fn widen<'a, T>(_from: &'a [T], _by: &'a T::Wide)
where
    T: Widen + Copy,
{
}

fn main() {
    #[kernel]
    fn nested(_: u32) {}
}
