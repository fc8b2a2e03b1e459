//! A tiled matrix product.

use warpsmith_bench_kernels::sgemm::{BLOCK, TILE};

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let [m, n, k]: [usize; 3] = trial.size([131, 141, 19], [3072, 3072, 3072]);
    let grid = Grid::new([n.div_ceil(TILE), m.div_ceil(TILE)], [BLOCK, 1]);
    // The same threads, arranged as they share the tile.
    let safe: super::matmul::SafeProduct =
        |kernels, shape, a, b, c| kernels.safe_sgemm(shape.block((16, 16)), a, b, c);
    // SAFETY: the blocks have the kernel's size.
    unsafe { super::matmul::product(trial, grid, [m, n, k], safe) }
}
