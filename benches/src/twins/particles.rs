//! A step of a particle system.

use warpsmith_bench_kernels::particles::Particle;

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let n = trial.size(521, 14 << 20);
    let (gravity, dt) = (glam::vec3(0.5, -9.8, 0.25), 0.05f32);
    let particles = trial.inputs.array(n, |rng| {
        let mut vector = || glam::Vec3::from_array([(); 3].map(|()| rng.f32() * 4.0 - 2.0));
        let (position, velocity) = (vector(), vector());
        Particle {
            position: position.extend(rng.f32()),
            velocity: velocity.extend(rng.f32()),
        }
    });
    let before = trial.upload(&particles)?;
    let step = |particle: &Particle| {
        let (position, dt) = (particle.position.as_dvec4(), f64::from(dt));
        let [x, y, z, drag] = particle.velocity.as_dvec4().to_array();
        let bounced = glam::dvec3(x, if position.y < 0.0 { y.abs() } else { y }, z);
        let velocity = bounced * (1.0 - drag * bounced.length() * dt) + gravity.as_dvec3() * dt;
        Particle {
            position: (position + (velocity * dt).extend(dt)).as_vec4(),
            velocity: velocity.extend(drag).as_vec4(),
        }
    };
    let plan = Plan {
        grid: Grid::covering([n], [256]),
        output: Output::Written(n),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&before, gravity, dt, out]),
        safe: &|kernels, shape, out| kernels.safe_particles(shape, &before, gravity, dt, out),
        cuda: &|launch, out| launch(&[&before, &int(n), &gravity, &dt, out]),
        reference: &|| particles.iter().map(step).collect(),
    };
    // SAFETY: each particle has an output.
    unsafe { trial.run(plan) }
}
