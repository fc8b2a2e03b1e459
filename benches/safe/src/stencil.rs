//! A seven-point stencil on a 3-D grid.

use cuda_std::view::{PerVoxel, VolumeRef};
use cuda_std::*;

/// Takes one explicit step of the heat equation, a thread per cell. The faces keep their values.
#[kernel(block = (32, 4, 2))]
pub fn safe_stencil(input: VolumeRef<f32>, rate: f32, output: Out<f32, PerVoxel>) {
    let size = output.size();
    let Some(((x, y, z), out)) = output.own() else {
        return;
    };
    assert!(input.size() == size);
    let mut value = input[(x, y, z)];
    if let Some(near) = input.around::<3, 3, 3>(x, y, z) {
        let around = (near[(0, 1, 1)] + near[(2, 1, 1)])
            + (near[(1, 0, 1)] + near[(1, 2, 1)])
            + (near[(1, 1, 0)] + near[(1, 1, 2)]);
        value += rate * (around - 6.0 * value);
    }
    *out = value;
}
