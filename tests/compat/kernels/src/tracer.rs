//! A small ray tracer: a scene of slices behind a reference, enums, the heap and random numbers.

use alloc::vec::Vec;

use cuda_std::glam::{UVec2, Vec2, Vec3};
use cuda_std::*;
use gpu_rand::Random;

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Material {
    Matte(Vec3),
    Lamp { power: f32 },
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ball {
    pub centre: Vec3,
    pub radius: f32,
    pub material: Material,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scene<'a> {
    pub sky: Vec3,
    pub balls: &'a [Ball],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct View {
    pub zoom: f32,
    /// Aligned to 8 by glam's `cuda` feature.
    pub size: UVec2,
}

// cust 0.3.2 can derive this only for the fields of an older glam.
#[cfg(not(target_os = "cuda"))]
mod device_copy {
    use cust::memory::DeviceCopy;

    unsafe impl DeviceCopy for super::Ball {}
    unsafe impl DeviceCopy for super::Scene<'_> {}
    unsafe impl DeviceCopy for super::View {}
}

/// The colour of one pixel.
pub fn shade(scene: &Scene<'_>, view: View, pixel: UVec2, random: &mut Random) -> Vec3 {
    let jitter = Vec2::from(random.normal_pair()) * 0.1;
    let across = (pixel.as_vec2() + jitter) / view.size.as_vec2() - 0.5;
    let direction = across.extend(view.zoom).normalize();
    let hit = |ball: &Ball| {
        let along = direction.dot(ball.centre);
        let squared = ball.radius * ball.radius - ball.centre.length_squared() + along * along;
        (squared > 0.0).then(|| (along - squared.sqrt(), *ball))
    };
    let hits: Vec<_> = scene.balls.iter().filter_map(hit).collect();
    let Some((distance, ball)) = hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
        return scene.sky;
    };
    let facing = (ball.centre - direction * distance).dot(direction) / ball.radius;
    match ball.material {
        Material::Matte(colour) => colour * (0.5 + 0.5 * facing).powf(2.2),
        Material::Lamp { power } => Vec3::splat(power),
    }
}

#[kernel]
pub unsafe fn trace(image: *mut Vec3, view: View, scene: &Scene, states: *mut Random) {
    let pixel = thread::index_2d();
    if pixel.cmplt(view.size).all() {
        let i = (pixel.y * view.size.x + pixel.x) as usize;
        unsafe { *image.add(i) = shade(scene, view, pixel, &mut *states.add(i)) };
    }
}
