//! A seven-point stencil on a 3-D grid.

use cuda_std::view::{PerVoxel, VolumeRef};
use cuda_std::*;

/// Takes one explicit step of the heat equation, a thread per cell. The faces keep their values.
#[kernel]
pub fn safe_stencil(input: VolumeRef<f32>, rate: f32, output: Out<f32, PerVoxel>) {
    let Some(((x, y, z), out)) = output.own() else {
        return;
    };
    let before = |i: usize| i.wrapping_sub(1);
    *out = match input.window::<3, 3, 3>(before(x), before(y), before(z)) {
        Some(near) => {
            let around = (near[(0, 1, 1)] + near[(2, 1, 1)])
                + (near[(1, 0, 1)] + near[(1, 2, 1)])
                + (near[(1, 1, 0)] + near[(1, 1, 2)]);
            near[(1, 1, 1)] + rate * (around - 6.0 * near[(1, 1, 1)])
        }
        None => input[(x, y, z)],
    };
}
