//! Every partition gives each element to one thread, under any shape.

use fastrand::Rng;
use warpsmith_host::{Module, Result, Shape, Shaped, Slice};
use warpsmith_safe_tests::PTX;
use warpsmith_safe_tests::kernels::partitions::*;

use crate::{any_shape, assert_says, open};

const SHAPES: u64 = 40;

type Launch<Out> = fn(&Module, Shape, &mut Out) -> Result<()>;

macro_rules! launches {
    ($($name:ident),*) => {
        [$((stringify!($name), |k, shape, out| k.$name(shape, out))),*]
    };
}

fn marks([width, height, depth]: [usize; 3]) -> Vec<u32> {
    let at = |i: usize| mark(i % width, i / width % height, i / width / height);
    (0..width * height * depth).map(at).collect()
}

/// Runs `launch` on a part of a buffer, at any alignment, and checks the rest too.
fn check(
    name: &str,
    most: [usize; 3],
    launch: impl Fn(&Module, Shape, &mut Slice<u32>, [usize; 3]) -> Result<()>,
) -> Result<()> {
    let (gpu, kernels) = open()?;
    for seed in 0..SHAPES {
        let mut rng = Rng::with_seed(seed);
        let least = usize::from(seed % 8 != 0);
        let size = most.map(|most| {
            if most == 1 {
                1
            } else {
                rng.usize(least..=most)
            }
        });
        let size = if seed == 0 {
            [0, size[1], size[2]]
        } else {
            size
        };
        let (shape, before, expected) = (any_shape(&mut rng), rng.usize(..5), marks(size));
        let mut buffer = gpu.zeroed::<u32>(before + expected.len() + 8)?;
        let part = before..before + expected.len();
        launch(&kernels, shape, &mut buffer.slice_mut(part)?, size)?;
        let expected = [vec![0; before], expected, vec![0; 8]].concat();
        assert_eq!(buffer.download()?, expected, "{name}, {size:?}, {shape:?}");
    }
    Ok(())
}

#[test]
fn one_axis() -> Result<()> {
    let all: [(_, Launch<Slice<u32>>); _] = launches!(
        per_thread, per_warp, per_block, chunks, odd_chunks, blocked, striped
    );
    all.iter().try_for_each(|(name, launch)| {
        check(name, [700, 1, 1], |k, shape, out, _| launch(k, shape, out))
    })
}

#[test]
fn two_axes_of_buffers_and_images() -> Result<()> {
    let all: [(_, Launch<Shaped<u32, 2>>); _] = launches!(
        per_pixel,
        tiles,
        transposed_tiles,
        row_per_thread,
        row_per_warp,
        row_per_block,
        atomic_rows
    );
    let (gpu, kernels) = open()?;
    for (name, launch) in all {
        check(name, [75, 13, 1], |k, shape, out, [width, height, _]| {
            launch(k, shape, &mut out.as_2d_mut(width, height)?)
        })?;
        let mut image = gpu.filled_image(37, 11, 0)?;
        launch(&kernels, Shape::new((2, 3), (5, 2)), &mut image)?;
        assert_eq!(image.download()?, marks([37, 11, 1]), "{name}");
    }
    Ok(())
}

#[test]
fn three_axes() -> Result<()> {
    let all: [(_, Launch<Shaped<u32, 3>>); _] = launches!(per_voxel, bricks);
    all.iter().try_for_each(|(name, launch)| {
        check(name, [40, 7, 9], |k, shape, out, [x, y, z]| {
            launch(k, shape, &mut out.as_3d_mut(x, y, z)?)
        })
    })
}

#[test]
fn shapes_that_a_kernel_was_not_compiled_for_are_refused() -> Result<()> {
    let (gpu, k) = open()?;
    let (x, mut y) = (gpu.upload(&[1.0; 6])?, gpu.upload(&[2.0; 6])?);
    for shape in [
        Shape::new((1, 2), 6),
        Shape::new(1, (3, 2)),
        Shape::new(1, (3, 1, 2)),
    ] {
        assert_says(k.saxpy(shape, 3.0, &x, &mut y), "`saxpy` is a 1-D kernel");
    }
    k.saxpy(Shape::new(2, 2), 3.0, &x, &mut y)?;
    assert_eq!(y.download()?, [5.0; 6]);

    let (image, mut out) = (gpu.filled_image(2, 2, 0)?, gpu.filled_image(2, 2, 0)?);
    let mut launch = |shape| k.window_sums(shape, &image, &mut out);
    assert_says(launch(Shape::new(1, (4, 8))), "its `block` is [8, 4, 1]");
    assert_says(launch(Shape::new((1, 1, 2), (8, 4))), "is a 2-D kernel");
    Ok(())
}

#[test]
fn sizes_that_are_not_the_buffers_are_refused() -> Result<()> {
    let (gpu, _) = open()?;
    let (six, none) = (gpu.zeroed::<u32>(6)?, gpu.zeroed::<u32>(0)?);
    assert_says(six.as_2d(2, 2), "6 elements cannot be seen as 2 by 2");
    assert_says(six.as_2d((1 << 63) + 3, 2), "cannot be seen as");
    assert_says(none.as_2d(usize::MAX, 0), "cannot be seen as");
    assert_says(none.as_3d(1 << 32, 0, 1), "must fit in a `u32`");
    Ok(())
}

#[test]
fn chunks_are_right_at_every_alignment_and_length() -> Result<()> {
    let (gpu, k) = open()?;
    let mut rng = Rng::with_seed(1);
    macro_rules! check {
        ($($kernel:ident: $ty:ident),*) => {$(
            let values: Vec<$ty> = (0..120).map(|_| rng.$ty(..)).collect();
            let source = gpu.upload(&values)?;
            for round in 0..60 {
                let mut start = || if rng.bool() { 16 } else { rng.usize(..20) };
                let (from, to) = (start(), start());
                let (from, to) = (from..from + rng.usize(..100), to..to + round);
                let mut target = gpu.zeroed::<$ty>(120)?;
                let part = source.slice(from.clone())?;
                k.$kernel(Shape::new(2, 3), &part, 9, &mut target.slice_mut(to.clone())?)?;
                let mut expected = vec![0; 120];
                let items = values[from].iter().chain(std::iter::repeat(&9));
                expected[to].iter_mut().zip(items).for_each(|(to, item)| *to = *item);
                assert_eq!(target.download()?, expected);
            }
        )*};
    }
    check!(copy_bytes: u8, copy_words: u32, copy_pairs: u32);
    Ok(())
}

#[test]
fn whole_chunks_move_in_one_access() {
    let widths = [
        ("copy_bytes", [".v4.b32", ".v2.b64"]),
        ("copy_words", [".v4.b32", ".v2.b64"]),
        ("copy_pairs", [".v2.b32", ".b64"]),
    ];
    for (kernel, forms) in widths {
        let text = PTX.split(".entry ").find(|text| text.starts_with(kernel));
        let text = text.unwrap();
        for access in ["ld.global.nc", "st.global"] {
            let has = |form| text.contains(&format!("{access}{form}"));
            assert!(forms.into_iter().any(has), "{access} in {kernel}");
        }
        assert!(!text.contains(".local"), "{kernel}");
    }
}

#[test]
fn windows_exist_only_inside_their_image() -> Result<()> {
    let (gpu, k) = open()?;
    let mut rng = Rng::with_seed(2);
    for (width, height) in [(1, 1), (2, 5), (3, 2), (13, 6)] {
        let pixels: Vec<u32> = (0..width * height).map(|_| rng.u32(..1 << 20)).collect();
        let window = |x: usize, y: usize| match x < width && y < height {
            true if x + 3 <= width && y + 2 <= height => (0..6)
                .map(|i| pixels[(y + i / 3) * width + x + i % 3])
                .sum(),
            _ => 0,
        };
        // The output is larger, so that some positions are outside the input.
        let expected = (0..15 * 8).map(|i: usize| {
            let (x, y) = (i % 15, i / 15);
            let column = pixels.iter().skip(x).step_by(width).filter(|_| x < width);
            window(x.wrapping_sub(1), y.wrapping_sub(1)) + window(x, y) + column.sum::<u32>()
        });
        let (input, mut out) = (gpu.upload(&pixels)?, gpu.filled_image(15, 8, 0)?);
        k.window_sums((15, 8), &input.as_2d(width, height)?, &mut out)?;
        assert_eq!(out.download()?, expected.collect::<Vec<u32>>());
    }
    Ok(())
}

#[test]
fn threads_beyond_32_bits_have_their_own_elements() -> Result<()> {
    let (gpu, k) = open()?;
    // The emulator would take hours, and a small card has no room.
    let large = (!gpu.is_emulated()).then(|| gpu.zeroed::<u8>((1 << 32) + 70_001));
    let mut bytes = match large {
        Some(Ok(bytes)) => bytes,
        _ => gpu.zeroed(7001)?,
    };
    let len = bytes.len();
    println!("{len} threads");
    let rows = len.div_ceil(3 * 256) as u32;
    for shape in [Shape::from(len), Shape::new((rows, 3), (64, 4))] {
        bytes.fill(0)?;
        k.stamp(shape, &mut bytes)?;
        let mut wrong = gpu.zeroed::<u64>(1)?;
        k.count_unstamped(len.min(1 << 20), &bytes, &mut wrong)?;
        assert_eq!(wrong.download()?, [0]);
        let last = len - 7000..len;
        let expected: Vec<u8> = last.clone().map(stamp_of).collect();
        assert_eq!(bytes.slice(last)?.download()?, expected);
    }
    Ok(())
}
