//! Unmodified crates that compute with floats, which may be fused and use the GPU's functions.

use glam::{DMat3, DVec3, EulerRot, IVec3, Mat4, Quat, Vec3, Vec3A, Vec4};
use half::{bf16, f16};
use nalgebra::{Isometry3, Matrix3, Matrix4, Point3, Vector3, Vector4};
use num_complex::{Complex, Complex32, Complex64};

use crate::{Near, Random};

const SINGLE: f64 = 2e-5;
const DOUBLE: f64 = 1e-12;

cases! {
    fn nalgebra([seed, ..] in Seeds(40), out) {
        let mut random = Random(seed);
        // Heavy diagonals keep them well conditioned.
        let a = Matrix4::from_column_slice(&random.floats::<16>()) + Matrix4::identity() * 5.0;
        let b = (Matrix3::from_column_slice(&random.floats::<9>()) + Matrix3::identity() * 4.0).cast::<f64>();
        let (v, [p, q]) = (Vector4::from(random.floats()), [(); 2].map(|()| Vector3::from(random.floats())));
        let mut roots: [f64; 3] = (b * b.transpose()).symmetric_eigenvalues().into();
        roots.sort_unstable_by(f64::total_cmp);
        see!(out:
            Near((a * a.transpose() * v).data.0[0], SINGLE), Near([a.determinant(), v.norm()], SINGLE),
            Near((a.try_inverse().unwrap() * v).data.0[0], SINGLE), Near(a.lu().solve(&v).unwrap().data.0[0], SINGLE),
            Near((Isometry3::new(p, q) * Point3::from(p.cross(&q))).coords.data.0[0], SINGLE),
            Near((b * b.transpose()).cholesky().unwrap().solve(&p.cast()).data.0[0], DOUBLE), Near(roots, DOUBLE),
        );
    }

    fn num_complex([a, b, c] in Seeds(64), out) {
        let [x, y, u, v] = Random(a).floats();
        let (z, w) = (Complex32::new(x, y), Complex32::new(u + 2.0, v));
        let wide = Complex64::new(x.into(), y.into());
        let whole = Complex::new(b as i16 as i64, c as i16 as i64).powu(3) / Complex::new(3, -4);
        for z in [z * w, z / w, z.exp(), w.ln(), w.sqrt(), w.powc(z), z.sin(), z.powi(5)] {
            see!(out: Near([z.re, z.im], SINGLE));
        }
        see!(out: Near(wide.to_polar().into(), DOUBLE), Near([wide.tanh().re], DOUBLE), whole.re, whole.im);
    }

    fn glam([a, b, _] in Seeds(64), out) {
        let mut random = Random(a);
        let ([p, q], v) = ([(); 2].map(|()| Vec3::from(random.floats())), Vec4::from(random.floats()));
        let turn = Quat::from_euler(EulerRot::YXZ, p.x, p.y, p.z);
        let matrix = Mat4::from_scale_rotation_translation(q + 2.0, turn, p);
        let cell = IVec3::new(b as i16 as i32, 7, -9);
        see!(out:
            Near((matrix.inverse() * v).to_array(), SINGLE), Near((turn * Vec3A::from(q)).to_array(), SINGLE),
            Near(turn.slerp(Quat::from_rotation_x(2.5), 0.3).to_array(), SINGLE),
            Near(p.cross(q).reflect(q.normalize()).to_array(), SINGLE),
            Near((DMat3::from_rotation_z(v.x.into()) * DVec3::from(p)).to_array(), DOUBLE),
            p.cmplt(q).bitmask(), (v * 64.0).floor().as_ivec4().to_array(), cell.rem_euclid(IVec3::splat(5)).to_array(),
        );
    }

    fn half([a, b, c] in Floats(32), out) {
        let x = f32::from_bits(a as u32);
        let ([p, q], r) = ([b >> 16, c].map(|bits| f16::from_bits(bits as u16)), bf16::from_bits((b >> 16) as u16));
        see!(out:
            f16::from_f32(x).to_f32(), bf16::from_f32(x).to_f64(), f16::from_f64(x.into()).to_f64(),
            (p + q).to_f32(), (p * q).to_f32(), (p / q).to_f32(), (r - bf16::ONE).to_f32(), p.partial_cmp(&q),
        );
    }

    /// Some of these are replaced by the GPU's versions, and some are not.
    fn libm([seed, ..] in Seeds(64), out) {
        let [x, y] = Random(seed).floats().map(|x| x * 8.0);
        let (u, v) = (f64::from(x), f64::from(y));
        see!(out:
            Near([libm::sinf(x), libm::expf(x), libm::powf(x.abs(), y), libm::atan2f(x, y), libm::erff(x)], 2e-6),
            Near([libm::cos(u), libm::log1p(u.abs()), libm::tanh(u), libm::j0(u), libm::tgamma(v.abs())], DOUBLE),
            libm::fmodf(x, y), libm::sqrt(u), libm::frexp(u), libm::ldexpf(x, y as i32), libm::fma(u, v, 0.1),
        );
    }
}
