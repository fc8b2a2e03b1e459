//! Gravity between all pairs of bodies.

use cuda_std::glam::{Vec3, Vec4};
use cuda_std::*;
use twins::nbody::BLOCK;

/// Writes each body's acceleration. A body is a position, with its mass in `w`.
#[kernel(block = BLOCK)]
pub fn safe_nbody(
    bodies: &[Vec4],
    softening: f32,
    accelerations: Out<Vec4>,
    #[shared] mut tile: Shared<[Vec4; BLOCK]>,
) {
    // Bodies past the end have no mass.
    let body = |i: usize| bodies.get(i).copied().unwrap_or(Vec4::ZERO);
    let position = body(thread::global_index()).truncate();
    let mut acceleration = Vec3::ZERO;

    for start in (0..bodies.len()).step_by(BLOCK) {
        let written = tile.write(|mut slots| slots.fill(|t| body(start + t)));
        for other in written.sync() {
            unroll!(16);
            let offset = other.truncate() - position;
            let inverse = (offset.length_squared() + softening).rsqrt();
            acceleration += offset * (other.w * inverse * inverse * inverse);
        }
    }
    if let Some((_, out)) = accelerations.own() {
        *out = acceleration.extend(0.0);
    }
}
