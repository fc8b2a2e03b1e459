//! Each kind of parameter, passed both by `warpsmith-host` and by cust's `launch!`.

use std::fmt::Debug;
use std::marker::PhantomData;

use cuda_std::f16;
use cust::memory::{CopyDestination, DeviceCopy};
use fastrand::Rng;
use warpsmith_host::types::glam::{Mat3, Quat, Vec2, Vec3, Vec4};
use warpsmith_host::{Shape, SharedType};
use warpsmith_test_kernels::abi::{Aligned, Body, Figure, Padded, Pair, Side};
use warpsmith_tests::{assert_holds, gpu, module_of, ptx_of, random, run, upload, words, zeroed};

/// Lets cust pass the bytes of a type that it has not heard of.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Bytes<T>(T);

// SAFETY: a `SharedType` holds no address.
unsafe impl<T: SharedType> DeviceCopy for Bytes<T> {}

/// Launches one thread with cust, which passes exactly the arguments that are written.
macro_rules! through_cust {
    ($name:expr $(, $arg:expr)*) => {{
        // SAFETY: no static is touched through it.
        let module = unsafe { module_of($name).as_cust() };
        let stream = gpu().stream().as_cust();
        gpu().make_current().unwrap();
        let function = module.get_function($name).unwrap();
        // SAFETY: each test passes the kernel's parameters, and buffers with the room it asks for.
        unsafe { cust::launch!(function<<<1, 1, 0, stream>>>($($arg),*)) }.unwrap();
        gpu().synchronize().unwrap();
    }};
}

/// Checks that two random values each arrive whole, by both routes.
fn echo<T: SharedType + PartialEq + Debug>(name: &str, draw: impl FnMut(&mut Rng) -> T) {
    let (name, values) = (&format!("echo_{name}"), random(name.len() as u64, 4, draw));
    for (&value, &other) in values.iter().zip(values.iter().rev()) {
        let (mut out, mut guards) = (upload(&[other]), zeroed::<[u8; 2]>(1));
        run!(
            name,
            Shape::new(1, 1),
            0xa5u8,
            value,
            0x3cu8,
            &mut out,
            &mut guards
        );
        assert_holds(&out, [value]);
        assert_holds(&guards, [[0xa5, 0x3c]]);

        through_cust!(
            name,
            7u8,
            Bytes(other),
            9u8,
            out.address(),
            guards.address()
        );
        assert_holds(&out, [other]);
        assert_holds(&guards, [[7, 9]]);
    }
}

fn padded(rng: &mut Rng) -> Padded {
    Padded(rng.u16(..), rng.u64(..), rng.u128(..))
}

fn aligned(rng: &mut Rng) -> Aligned {
    Aligned([(); 9].map(|()| rng.u32(..u32::MAX)))
}

#[test]
fn scalars_of_every_width_arrive() {
    macro_rules! integers {
        ($($ty:ident)*) => {$(echo(stringify!($ty), |rng| rng.$ty(..));)*};
    }
    integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize char);
    echo("f16", |rng| f16::from_f32(rng.f32()));
    echo("f32", Rng::f32);
    echo("f64", Rng::f64);
    let mut flag = false;
    echo("bool", |_| {
        flag = !flag;
        flag
    });
}

#[test]
fn small_integers_keep_their_signs() {
    let mut out = zeroed::<[i64; 6]>(1);
    run!(
        "widen",
        Shape::new(1, 1),
        -128i8,
        255u8,
        -2i16,
        65535u16,
        i32::MIN,
        true,
        &mut out
    );
    assert_holds(&out, [[-128, 255, -2, 65535, i32::MIN.into(), 1]]);
    through_cust!(
        "widen",
        -1i8,
        128u8,
        i16::MIN,
        32768u16,
        -7i32,
        false,
        out.address()
    );
    assert_holds(&out, [[-1, 128, -32768, 32768, -7, 0]]);
}

#[test]
fn arrays_and_structs_arrive() {
    echo("bytes", |rng| [(); 3].map(|()| rng.u8(..)));
    echo("matrix", |rng| {
        [[(); 3]; 5].map(|row| row.map(|()| rng.f64()))
    });
    echo("padded", padded);
    echo("pair", |rng| Pair(rng.u32(..), rng.f32()));
    echo("body", |rng| {
        let x = [(); 22].map(|()| rng.f32());
        Body(
            rng.u8(..),
            Vec2::from_slice(&x),
            Vec3::from_slice(&x[2..]),
            Vec4::from_slice(&x[5..]),
            Quat::from_slice(&x[9..]),
            Mat3::from_cols_slice(&x[13..]),
        )
    });
}

#[test]
fn a_struct_aligned_to_32_arrives_and_can_be_changed() {
    echo("aligned", aligned);
    let (value, mut out) = (random(1, 1, aligned)[0], zeroed::<[u32; 2]>(1));
    run!(
        "change_copy",
        Shape::new(1, 1),
        value,
        8usize,
        8usize,
        &mut out
    );
    assert_holds(&out, [[value.0[8] + 1, 0]]);
    through_cust!("change_copy", Bytes(value), 0usize, 5usize, out.address());
    assert_holds(&out, [[value.0[5], 0]]);
}

#[test]
fn enums_arrive() {
    let mut sides = [Side::Left, Side::Right].into_iter().cycle();
    echo("side", |_| sides.next().unwrap());

    let (width, height) = (300, 1 << 40);
    let figures = [
        Figure::Point,
        Figure::Square(200),
        Figure::Rectangle { width, height },
    ];
    let mut each = figures.into_iter().cycle();
    echo("figure", |_| each.next().unwrap());
    for (figure, area) in figures.into_iter().zip([0, 40_000, 300 << 40]) {
        let mut out = upload(&[1u64]);
        run!("area", Shape::new(1, 1), figure, &mut out);
        assert_holds(&out, [area]);
    }
}

#[test]
fn zero_sized_parameters_take_no_place() {
    let mut out = zeroed::<[u16; 2]>(1);
    run!(
        "zero_sized",
        Shape::new(1, 1),
        (),
        11u16,
        [0u64; 0],
        PhantomData::<u8>,
        12u16,
        &mut out
    );
    assert_holds(&out, [[11, 12]]);
    through_cust!("zero_sized", 13u16, 14u16, out.address());
    assert_holds(&out, [[13, 14]]);
}

#[test]
fn a_slice_is_an_address_and_a_length_under_any_name() {
    for (m, n) in [(0, 1), (37, 0), (5, 101)] {
        let (xs, ys) = (words(1, m), random(2, n, |rng| rng.u16(..)));
        let x_sum = xs.iter().copied().map(u64::from).sum();
        let y_sum = ys.iter().copied().map(u64::from).sum();
        let (x, y) = (upload(&xs), upload(&ys));
        let (mut first, second) = (zeroed::<[u64; 4]>(1), zeroed::<[u64; 4]>(1));
        run!("slices", Shape::new(1, 1), &x, &y, &mut first);
        through_cust!(
            "slices",
            x.as_device_ptr(),
            m,
            y.as_device_ptr(),
            n,
            second.address()
        );
        for out in [first, second] {
            assert_holds(&out, [[m as u64, x_sum, n as u64, y_sum]]);
        }
    }
}

#[test]
fn a_reference_is_one_address() {
    let values = random(3, 2, padded);
    let (a, b) = (upload(&values[..1]), upload(&values[1..]));
    let mut out = zeroed::<[Padded; 2]>(1);
    run!("references", Shape::new(1, 1), &a, &b, &mut out);
    assert_holds(&out, [[values[0], values[1]]]);
    through_cust!("references", b.address(), a.address(), out.address());
    assert_holds(&out, [[values[1], values[0]]]);
}

#[test]
fn slices_of_atomics_and_cells_can_be_written() {
    let (xs, ys) = (words(4, 13), words(5, 13));
    let sum =
        |a: &[u32], b: &[u32]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a.wrapping_add(*b)));
    let (mut counters, mut cells) = (upload(&xs), upload(&ys));
    run!("cells", Shape::new(1, 1), &mut counters, &mut cells);
    assert_holds(&cells, xs.clone());
    through_cust!(
        "cells",
        counters.address(),
        13usize,
        cells.address(),
        13usize
    );
    assert_holds(&cells, sum(&xs, &ys));
    assert_holds(&counters, sum(&sum(&xs, &ys), &xs));
}

#[test]
fn parameters_can_be_patterns() {
    let (pointee, mut out) = (upload(&[6u32]), zeroed::<[u32; 5]>(1));
    run!(
        "patterns",
        Shape::new(1, 1),
        Pair(1, 0.5),
        [2u32, 3, 4, 5],
        &pointee,
        7u32,
        &mut out
    );
    assert_holds(&out, [[1, 2, 5, 6, 7]]);
    through_cust!(
        "patterns",
        Bytes(Pair(9, 0.5)),
        [8u32, 0, 0, 7],
        pointee.address(),
        5u32,
        out.address()
    );
    assert_holds(&out, [[9, 8, 7, 6, 5]]);
}

#[test]
fn a_kernel_has_its_own_name_wherever_it_is_defined() {
    run!("nothing", Shape::new(1, 1));
    let kernels = [
        ("twin_a", 11u32),
        ("twin_b", 11),
        ("in_private_module", 12),
        ("in_dependency", 30),
    ];
    for (name, expected) in kernels {
        let (mut first, second) = (zeroed::<u32>(1), zeroed::<u32>(1));
        run!(name, Shape::new(1, 1), 10u32, &mut first);
        through_cust!(name, 10u32, second.address());
        assert_holds(&first, [expected]);
        assert_holds(&second, [expected]);
    }
}

#[test]
fn a_program_that_knows_only_cust_can_run_the_ptx() -> cust::error::CudaResult<()> {
    use cust::launch;
    use cust::prelude::{DeviceBuffer, Module, Stream, StreamFlags};

    let _context = cust::quick_init()?;
    let module = Module::from_ptx(ptx_of("slices"), &[])?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    let (x, y) = (
        DeviceBuffer::from_slice(&[1u32, 2, 3])?,
        DeviceBuffer::from_slice(&[10u16, 20])?,
    );
    let (out, mut found) = (DeviceBuffer::from_slice(&[0u64; 4])?, [0; 4]);
    // SAFETY: these are the kernel's parameters, and it writes four words.
    unsafe {
        launch!(module.slices<<<1, 1, 0, stream>>>(
            x.as_device_ptr(), x.len(), y.as_device_ptr(), y.len(), out.as_device_ptr()
        ))?;
    }
    stream.synchronize()?;
    out.copy_to(&mut found[..])?;
    assert_eq!(found, [3, 6, 2, 30]);
    Ok(())
}
