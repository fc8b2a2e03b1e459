//! Host programs that know only cust, and share types with their kernel crate.

use std::error::Error;

use cuda_std::glam::{UVec2, Vec3};
use cust::memory::DeviceBox;
use cust::prelude::*;
use gpu_rand::Random;
use kernels::rarities::{Lane, Word};
use kernels::tracer::{Ball, Material, Scene, View, shade};
use kernels::{Element, TILE};

pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

type Outcome = Result<(), Box<dyn Error>>;

fn start() -> cust::error::CudaResult<(Context, Module, Stream)> {
    let context = cust::quick_init()?;
    let module = Module::from_ptx(PTX, &[])?;
    Ok((
        context,
        module,
        Stream::new(StreamFlags::NON_BLOCKING, None)?,
    ))
}

/// Small whole numbers, whose sums and products are exact.
fn numbers(seed: u64, len: usize) -> Vec<Element> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.i8(..).into()).collect()
}

/// A copy from pageable memory may still be under way, and a non-blocking stream would not wait.
fn uploaded() -> cust::error::CudaResult<()> {
    cust::context::CurrentContext::synchronize()
}

#[test]
fn vectors_are_added() -> Outcome {
    let (_context, module, stream) = start()?;
    let (a, b) = (numbers(1, 2049), numbers(2, 2049));
    let (on_a, on_b) = (a.as_slice().as_dbuf()?, b.as_slice().as_dbuf()?);
    let sum = DeviceBuffer::<Element>::zeroed(a.len())?;
    uploaded()?;
    let add = module.get_function("add")?;
    let (_, block) = add.suggested_launch_configuration(0, 0.into())?;
    let grid = (a.len() as u32).div_ceil(block);
    // SAFETY: the three have one length.
    unsafe {
        launch!(add<<<grid, block, 0, stream>>>(
            on_a.as_device_ptr(), on_a.len(), on_b.as_device_ptr(), on_b.len(), sum.as_device_ptr()
        ))?;
    }
    stream.synchronize()?;
    let expected = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a + b));
    assert_eq!(sum.as_host_vec()?, expected);
    Ok(())
}

#[test]
fn matrices_are_multiplied() -> Outcome {
    let (_context, module, stream) = start()?;
    let (rows, columns, inner) = (13usize, 19usize, 21usize);
    let (a, b) = (numbers(3, rows * inner), numbers(4, inner * columns));
    let c = numbers(5, rows * columns);
    let [on_a, on_b, on_c] = [&a, &b, &c].map(|values| values.as_slice().as_dbuf().unwrap());
    uploaded()?;
    let grid = (columns.div_ceil(TILE) as u32, rows.div_ceil(TILE) as u32);
    // SAFETY: the sizes are the matrices'.
    unsafe {
        launch!(module.multiply<<<grid, (TILE as u32, TILE as u32), 0, stream>>>(
            on_a.as_device_ptr(), on_a.len(), on_b.as_device_ptr(), on_b.len(),
            on_c.as_device_ptr(), rows, columns, inner, 2.0f32
        ))?;
    }
    stream.synchronize()?;
    let element = |i: usize| {
        let products =
            (0..inner).map(|k| a[i / columns * inner + k] * b[k * columns + i % columns]);
        products.sum::<f32>() + 2.0 * c[i]
    };
    assert_eq!(
        on_c.as_host_vec()?,
        Vec::from_iter((0..c.len()).map(element))
    );
    Ok(())
}

#[test]
fn a_scene_is_traced_as_on_the_host() -> Outcome {
    let (_context, module, stream) = start()?;
    let ball = |x, z, material| Ball {
        centre: Vec3::new(x, 0.0, z),
        radius: 1.0,
        material,
    };
    let balls = [
        ball(-0.5, 4.0, Material::Matte(Vec3::new(0.9, 0.5, 0.1))),
        ball(0.7, 5.0, Material::Lamp { power: 3.0 }),
    ];
    let (sky, size) = (Vec3::new(0.1, 0.2, 0.4), UVec2::new(13, 9));
    let view = View { zoom: 1.0, size };
    let seeds = Vec::from_iter((1..=13 * 9u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15)));

    let on_balls = UnifiedBuffer::from_slice(&balls)?;
    let scene = DeviceBox::new(&Scene {
        sky,
        balls: &on_balls,
    })?;
    let states = seeds.as_slice().as_dbuf()?;
    let image = DeviceBuffer::<[f32; 3]>::zeroed(seeds.len())?;
    uploaded()?;
    // SAFETY: there is a state and a colour for each pixel.
    unsafe {
        launch!(module.trace<<<(2, 2), (8, 8), 0, stream>>>(
            image.as_device_ptr(), view, scene.as_device_ptr(), states.as_device_ptr()
        ))?;
    }
    stream.synchronize()?;

    let (image, states) = (image.as_host_vec()?, states.as_host_vec()?);
    assert!(image.contains(&[3.0; 3]) && image.contains(&sky.to_array()));
    for (i, seed) in seeds.into_iter().enumerate() {
        let (pixel, mut random) = (UVec2::new(i as u32 % 13, i as u32 / 13), Random(seed));
        let expected = shade(&Scene { sky, balls: &balls }, view, pixel, &mut random);
        assert!(expected.abs_diff_eq(image[i].into(), 1e-3), "at {pixel}");
        assert_eq!(states[i], random.0);
    }
    Ok(())
}

#[test]
fn the_rarely_used_items_work() -> Outcome {
    let (_context, module, stream) = start()?;
    let out = DeviceBuffer::<[u32; 6]>::zeroed(64)?;
    uploaded()?;
    let word = Word {
        bytes: [1, 1, 0, 0, 0, 9],
    };
    // SAFETY: there is an element for each thread.
    unsafe { launch!(module.rarities<<<2, 32, 0, stream>>>(0u8, word, out.as_device_ptr()))? };
    stream.synchronize()?;
    let facts = |i: u32| {
        let t = i % 32;
        [
            (31 - t).pow(2) + i / 32 * 1000,
            266,
            t,
            [2, 3, 5, 7][t as usize % 4],
            t,
            1,
        ]
    };
    assert_eq!(out.as_host_vec()?, Vec::from_iter((0..64).map(facts)));
    assert!(PTX.contains(".visible .func compat_visible("));
    Ok(())
}

#[test]
#[should_panic(expected = "`by_hand` can only be called on the GPU")]
fn a_method_for_the_gpu_panics_on_the_host() {
    Lane.by_hand();
}
