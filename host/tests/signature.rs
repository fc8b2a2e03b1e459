//! The check of arguments against the manifest. A second definition of a type stands for the
//! device's view of it.

mod common;

use common::{allocations, assert_says, kernel, param, ptx};
use warpsmith_host::types::glam::{Affine3A, Vec3};
use warpsmith_host::{ArgType, Error, Result, SharedType, Signature};
use warpsmith_ptx::manifest::Param;

macro_rules! side {
    ($side:ident: $($item:item)*) => {
        #[allow(dead_code)]
        mod $side {
            $(#[derive(Clone, Copy, warpsmith_host::SharedType)] $item)*
        }
    };
}

side! { host:
    #[repr(C)] pub struct Vec2(f32, f32);
    #[repr(C)] pub struct Body { mass: f32, position: Vec2 }
    #[repr(C)] pub struct World { bodies: [Body; 2] }
    #[repr(C)] pub struct Padded { position: Vec2, time: f64 }
    #[repr(C)] pub struct Traced { a: u64, b: u32, debug: u32 }
    #[repr(C)] pub struct Swapped { a: u32, b: u32 }
    #[repr(C)] pub struct Table { items: [u8; 3], end: u32 }
    #[repr(C)] pub struct Line { a: u32 }
    #[repr(u8)] pub enum Numbered { A, B }
    #[repr(u8)] pub enum Short { A }
    #[repr(u8)] pub enum Data { A, B { value: f32 } }
    #[repr(u8)] pub enum Tagged { A(u32) }
}

side! { device:
    #[repr(C, align(8))] pub struct Vec2(f32, f32);
    #[repr(C)] pub struct Body { mass: f32, position: Vec2 }
    #[repr(C)] pub struct World { bodies: [Body; 2] }
    #[repr(C)] pub struct Padded { position: Vec2, time: f64 }
    #[repr(C)] pub struct Traced { a: u64, b: u32 }
    #[repr(C)] pub struct Swapped { b: u32, a: u32 }
    #[repr(C)] pub struct Table { items: [u8; 4], end: u32 }
    #[repr(C, align(64))] pub struct Line { a: u32 }
    #[repr(u8)] pub enum Numbered { A, B = 5 }
    #[repr(u8)] pub enum Short { A, B }
    #[repr(u8)] pub enum Data { A, B { value: f64 } }
    #[repr(u16)] pub enum Tagged { A(u32) }
}

fn signature(params: impl Into<Vec<Param>>) -> Signature {
    Signature::from_ptx(&ptx([kernel("k", params)]), "k").unwrap()
}

fn pass<Host: SharedType, Device: SharedType>() -> Result<()> {
    signature([param::<Device>("x: &[T]")]).check(&[ArgType::buffer::<Host>()])
}

#[test]
fn a_layout_error_reads_in_full() {
    assert_eq!(
        pass::<host::World, device::World>()
            .unwrap_err()
            .to_string(),
        "`World` is laid out differently on the host and the device: field `bodies[].position` \
         (`Vec2`) has alignment 4 on the host and 8 on the device, and is at offset 4 on the host \
         and 8 on the device\n\
         note: it is passed to parameter `x: &[T]` of `k`, and has size 24 and alignment 4 on the \
         host, and size 32 and alignment 8 on the device\n\
         help: glam's `cuda` feature raises alignments, and must be on for both sides or neither; \
         kernels have it, so turn it on for the host"
    );
}

#[test]
fn each_difference_names_its_type_and_field() {
    macro_rules! case {
        ($ty:ident, $path:literal, $($part:literal),*) => {
            let result = pass::<host::$ty, device::$ty>();
            let Err(Error::Layout { type_name, field, .. }) = &result else {
                panic!("{}: {result:?}", stringify!($ty));
            };
            assert_eq!((&**type_name, &**field), (stringify!($ty), $path));
            assert_says(result, &[stringify!($ty), $path, $($part),*]);
            assert!(pass::<device::$ty, host::$ty>().is_err());
            pass::<host::$ty, host::$ty>().unwrap();
        };
    }
    case!(Vec2, "", "it has alignment 4 on the host and 8", "`cuda`");
    case!(Traced, "debug", "exists only on the host", "`cfg`");
    case!(Swapped, "a", "offset 0 on the host and 4", "repr(C)");
    case!(Table, "items", "`[u8; 3]` on the host and `[u8; 4]`");
    case!(Line, "", "alignment 4 on the host and 64", "`cfg`");
    case!(Numbered, "B", "discriminant 1 on the host and 5");
    case!(Short, "B", "variant `B` exists only on the device");
    case!(Data, "B.value", "`f32` on the host and `f64`");
    case!(Tagged, "A.<tag>", "`u8` on the host and `u16`");
}

#[test]
fn an_inner_alignment_that_moves_nothing_is_accepted() {
    pass::<host::Padded, device::Padded>().unwrap();
}

#[test]
fn a_wrong_type_of_the_same_size_is_refused() {
    let result = pass::<f32, u32>();
    assert_says(result, &["cannot take `&Buffer<f32>`", "buffer of `u32`"]);
    assert_says(pass::<[f32; 3], Vec3>(), &["[f32; 3]", "`Vec3`"]);
    assert_says(pass::<[f32; 2], [i32; 2]>(), &["[f32; 2]", "[i32; 2]"]);

    let scale = signature([param::<f32>("a: f32")]);
    scale.check(&[ArgType::value::<f32>()]).unwrap();
    // What passed before must not let another type through.
    let result = scale.check(&[ArgType::value::<f64>()]);
    assert_says(result, &["`a: f32` of `k` cannot take `f64`", "suffix"]);
}

#[test]
fn each_kind_of_parameter_takes_only_its_kinds_of_argument() {
    let args = [
        ArgType::value::<u32>(),
        ArgType::buffer::<u32>(),
        ArgType::buffer_mut::<u32>(),
    ];
    for (declaration, accepted, help) in [
        ("x: u32", [true, false, false], "the value itself"),
        ("x: &u32", [false, true, true], "`&buffer`"),
        ("x: &[u32]", [false, true, true], "`&buffer`"),
        ("x: *const u32", [false, true, true], "`&buffer`"),
        ("x: *mut u32", [false, false, true], "`&mut buffer`"),
        ("x: &[AtomicU32]", [false, false, true], "`&mut buffer`"),
    ] {
        let signature = signature([param::<u32>(declaration)]);
        for (arg, accepted) in args.into_iter().zip(accepted) {
            match accepted {
                true => signature.check(&[arg]).unwrap(),
                false => assert_says(signature.check(&[arg]), &[declaration, help]),
            }
        }
    }
}

#[test]
fn a_wrong_count_shows_the_parameters() {
    let signature = signature([param::<f32>("x: &[f32]")]);
    let text = "`k(x: &[f32])` takes 1 argument, and was given 0";
    assert_says(signature.check(&[]), &[text]);
    let with_length = [ArgType::buffer::<f32>(), ArgType::value::<usize>()];
    assert_says(signature.check(&with_length), &["given 2", "no length"]);
}

#[test]
fn without_a_layout_size_and_alignment_are_checked() {
    let signature = signature([Param {
        layout: None,
        ..param::<u64>("x: Opaque")
    }]);
    signature.check(&[ArgType::value::<f64>()]).unwrap();
    let result = signature.check(&[ArgType::value::<[u32; 2]>()]);
    assert_says(
        result,
        &["Opaque", "alignment 4 on the host", "alignment 8"],
    );
    let result = signature.check(&[ArgType::value::<[u64; 2]>()]);
    assert_says(result, &["size 16", "size 8"]);
}

#[test]
fn a_check_that_passes_allocates_nothing() {
    let signature = signature([param::<Affine3A>("a: A"), param::<host::Data>("b: *mut D")]);
    let args = [
        ArgType::value::<Affine3A>(),
        ArgType::buffer_mut::<host::Data>(),
    ];
    assert_eq!(allocations(|| signature.check(&args).unwrap()), 0);
    assert!(allocations(|| drop(signature.check(&[]))) > 0);
}

#[test]
fn a_missing_kernel_or_manifest_is_explained() {
    let two = ptx([kernel("a", []), kernel("b", [])]);
    assert_says(Signature::from_ptx(&two, "c"), &["`c`", "it has `a`, `b`"]);
    assert_says(Signature::from_ptx(&ptx([]), "c"), &["#[kernel]"]);
    assert_says(Signature::from_ptx(".entry a()", "b"), &["it has `a`"]);
    assert_says(Signature::from_ptx(&two[..40], "a"), &["damaged"]);
}
