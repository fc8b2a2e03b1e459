//! Launches that are built at run time, of nvcc's PTX and of ours.

use warpsmith_host::{Plain, Result, Shape, SharedType, args};
use warpsmith_host_tests::NVCC;

use crate::kernels::Pair;
use crate::{assert_says, open};

#[derive(Clone, Copy, SharedType)]
#[shared_type(crate = warpsmith_host::types)]
#[repr(C)]
struct Mixed(i16, f64);

#[test]
fn a_block_is_filled_changed_cloned_and_launched_again() -> Result<()> {
    let (gpu, _) = open()?;
    let module = gpu.load(NVCC)?;
    assert_says(
        module.kernel("ech"),
        &["`ech`", "it has `add_bias`, `echo`"],
    );
    let (mut out, mut same) = (gpu.zeroed::<u64>(9)?, gpu.zeroed::<f64>(1)?);
    let mut params = module.kernel("echo")?.params();
    params
        .push(-1i8)?
        .push(2u16)?
        .push(-3i32)?
        .push(u64::MAX - 4)?
        .push(5.5f32)?
        .push(0.0f64)?;
    // The block alone keeps its input alive.
    params
        .push(Mixed(-7, 0.1))?
        .push(&gpu.upload(&[8u32, 9])?.slice(1..)?)?
        .push(&mut out)?;
    assert_says(
        unsafe { params.launch(1) },
        &["echo_param_9", "not been given"],
    );
    params.push(&mut same)?;

    let first = params.clone();
    let one = Shape::new(1, 1);
    // A signalling NaN, a subnormal, and more digits than an `f32` holds.
    for bits in [
        0x7FF0_0000_0000_0001,
        1,
        (-0.0f64).to_bits(),
        0x3FF0_0000_0000_0001,
    ] {
        params.set(5, f64::from_bits(bits))?;
        unsafe { params.launch(one)? };
        let floats = [
            5.5f32.to_bits().into(),
            bits,
            -7i64 as u64,
            0.1f64.to_bits(),
            9,
        ];
        let wanted = [&[u64::MAX, 2, -3i64 as u64, u64::MAX - 4], &floats[..]].concat();
        assert_eq!(out.download()?, wanted);
        assert_eq!(same.download()?[0].to_bits(), bits);
    }
    unsafe { first.launch_on(&gpu.new_stream()?, one)? };
    assert_eq!(out.download()?[5], 0);

    assert_eq!((params.range_of(2)?, params.range_of(6)?), (4..8, 32..48));
    params
        .set_bytes(4, &11i32.to_le_bytes())?
        .set_bytes(40, &2.0f64.to_le_bytes())?;
    unsafe { params.launch(one)? };
    let found = out.download()?;
    assert_eq!(
        (found[2], found[6], found[7]),
        (11, -7i64 as u64, 2f64.to_bits())
    );
    Ok(())
}

#[test]
fn what_does_not_fit_the_signature_is_refused() -> Result<()> {
    let (gpu, _) = open()?;
    let kernel = gpu.load(NVCC)?.kernel("echo")?;
    let (mut params, buffer) = (kernel.params(), gpu.zeroed::<u8>(1)?);
    assert_says(
        params.set(4, 1.0f64),
        &["`echo_param_4: .f32`", "4 bytes", "argument 8"],
    );
    assert_says(params.set(4, 1u32), &["pass a float"]);
    assert_says(params.set(3, 1.0f64), &["pass an integer"]);
    assert_says(params.set(5, &buffer), &["pass a float"]);
    assert_says(params.set(2, &buffer), &["4 bytes"]);
    assert_says(params.set(6, [0u8; 15]), &["`echo_param_6: .b8[16]`"]);
    assert_says(params.set(10, 0u8), &["has 10 parameters", "index 10"]);
    assert_says(
        params.set_bytes(70, &[0; 3]),
        &["72 bytes", "3 at offset 70"],
    );
    assert_says(params.set_bytes(usize::MAX, &[0]), &["72 bytes"]);
    params.set(9, &buffer)?;
    assert_says(params.push(0u8), &["takes 10 arguments", "given 11"]);
    params.set_bytes(0, &[0])?.set_bytes(2, &[0])?;
    assert_says(
        unsafe { params.launch(1) },
        &["echo_param_1", "not been given"],
    );
    assert_says(
        unsafe { kernel.launch(1, args![1u8]) },
        &["takes 10 arguments"],
    );
    Ok(())
}

#[test]
fn a_block_can_be_given_as_bytes_alone() -> Result<()> {
    let (gpu, _) = open()?;
    let (module, x) = (gpu.load(NVCC)?, gpu.upload(&[1.0f32])?);
    let mut params = module.kernel("add_bias")?.params();
    params.set_bytes(0, &x.address().to_le_bytes())?;
    unsafe {
        assert_says(
            module.set_static("bias", &1.0f32),
            &["8 bytes", "the value 4"],
        );
        module.set_static("bias", &[0.0f32, 0.5])?;
        params.launch(Shape::new(1, 1))?;
    }
    assert_eq!(x.download()?, [1.5]);
    Ok(())
}

#[test]
fn with_a_manifest_the_block_follows_the_rust_parameters() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (pairs, mut counts) = (gpu.upload(&[Pair(1, 0, 0); 5])?, gpu.zeroed::<u32>(2)?);
    let mut params = kernels.kernel("tally")?.params();
    assert_says(params.push(&counts), &["`pairs: &[Pair]`"]);
    params.push(Plain(&pairs))?;
    assert_says(params.push(&counts), &["`&mut buffer`"]);
    params.push(&mut counts)?;
    unsafe { params.launch(5)? };
    params.set(0, Plain(&pairs.slice(3..)?))?;
    unsafe { params.launch(5)? };
    assert_eq!(counts.download()?, [0, 7]);
    Ok(())
}

#[test]
fn a_launch_keeps_to_the_bounds_in_any_compilers_ptx() -> Result<()> {
    let entry = |name: &str, directives: &str| {
        format!(
            ".visible .entry {name}(.param .u64 .ptr .global .align 1 out)\n{directives}\n{{
                .reg .b32 %x, %y; .reg .b64 %at;
                ld.param.u64 %at, [out]; mov.u32 %x, %ntid.x; mov.u32 %y, %ntid.y;
                mad.lo.u32 %x, %y, 1000, %x; red.global.max.u32 [%at], %x; ret;
            }}\n"
        )
    };
    let cases = [
        ("as_triton", ".reqntid 128", 1128),
        ("tile", ".reqntid 16, 4, 1\n.minnctapersm 2", 4016),
        ("_Z7boundedPj", ".maxntid 384, 1, 1", 1384),
        ("free", "", 1256),
    ];
    let entries = cases.map(|(name, directives, _)| entry(name, directives));
    let header = ".version 7.0\n.target sm_70\n.address_size 64\n";
    let (gpu, _) = open()?;
    let module = gpu.load(&format!("{header}{}\0", entries.concat()))?;
    let mut out = gpu.zeroed::<u32>(1)?;
    for (name, _, wanted) in cases {
        out.fill(0)?;
        unsafe { module.kernel(name)?.launch(200, args![&mut out])? };
        assert_eq!(out.download()?, [wanted], "{name}");
    }
    for (name, threads, limit) in [("as_triton", 64, "128"), ("_Z7boundedPj", 385, "384")] {
        let (kernel, shape) = (module.kernel(name)?, Shape::new(1, threads));
        let result = unsafe { kernel.launch(shape, args![&mut out]) };
        assert_says(result, &[&threads.to_string(), limit]);
    }
    Ok(())
}
