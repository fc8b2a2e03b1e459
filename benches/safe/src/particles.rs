//! Particles that fall, slow down and bounce.

use cuda_std::glam::Vec3;
use cuda_std::*;
use twins::particles::Particle;

/// Moves each particle on by `dt`, a thread per particle. The floor is at `y = 0`.
#[kernel]
pub fn safe_particles(before: &[Particle], gravity: Vec3, dt: f32, after: Out<Particle>) {
    let Some((i, after)) = after.own() else {
        return;
    };
    let mut particle = before[i];
    let (mut velocity, drag) = (particle.velocity.truncate(), particle.velocity.w);
    if particle.position.y < 0.0 {
        velocity.y = velocity.y.abs();
    }
    velocity += (gravity - velocity * (drag * velocity.length())) * dt;
    particle.position += velocity.extend(1.0) * dt;
    particle.velocity = velocity.extend(drag);
    *after = particle;
}
