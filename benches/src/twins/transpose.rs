//! A matrix transpose.

use warpsmith_bench_kernels::transpose::{BLOCK_ROWS, TILE};

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (width, height) = trial.size((67, 45), (10_240, 8192));
    let matrix = trial.inputs.floats(width * height, -1.0..1.0);
    let input = trial.upload(&matrix)?;
    let tiles = [width.div_ceil(TILE), height.div_ceil(TILE)];
    let plan = Plan {
        grid: Grid::new(tiles, [TILE, BLOCK_ROWS]),
        output: Output::Written(width * height),
        tolerance: Tolerance::Exact,
        rust: &|launch, out| launch(args![&input, width, height, out]),
        safe: &|kernels, shape, out| {
            kernels.safe_transpose(
                shape,
                &input.as_2d(width, height)?,
                &mut out.as_2d_mut(height, width)?,
            )
        },
        cuda: &|launch, out| launch(&[&input, &int(width), &int(height), out]),
        reference: &|| {
            cells(height, width)
                .map(|(y, x)| matrix[y * width + x])
                .collect()
        },
    };
    // SAFETY: the blocks have the kernel's shape, and the output has the input's size.
    unsafe { trial.run(plan) }
}
