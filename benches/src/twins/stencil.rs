//! A seven-point stencil on a 3-D grid.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let [nx, ny, nz] = trial.size([35, 9, 5], [512, 512, 320]);
    let size = glam::ivec3(int(nx), int(ny), int(nz));
    let rate = 0.125f32;
    let field = trial.inputs.floats(nx * ny * nz, -1.0..1.0);
    let input = trial.upload(&field)?;
    let at = |x: usize, y: usize, z: usize| f64::from(field[(z * ny + y) * nx + x]);
    let step = |(x, row): (usize, usize)| {
        let (y, z) = (row % ny, row / ny);
        let centre = at(x, y, z);
        if [(x, nx), (y, ny), (z, nz)]
            .iter()
            .any(|&(i, n)| i == 0 || i == n - 1)
        {
            return centre as f32;
        }
        let before = at(x - 1, y, z) + at(x, y - 1, z) + at(x, y, z - 1);
        let after = at(x + 1, y, z) + at(x, y + 1, z) + at(x, y, z + 1);
        (centre + f64::from(rate) * (before + after - 6.0 * centre)) as f32
    };
    let plan = Plan {
        grid: Grid::covering([nx, ny, nz], [32, 4, 2]),
        output: Output::Written(field.len()),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&input, size.as_uvec3(), rate, out]),
        safe: &|kernels, shape, out| {
            kernels.safe_stencil(
                shape,
                &input.as_3d(nx, ny, nz)?,
                rate,
                &mut out.as_3d_mut(nx, ny, nz)?,
            )
        },
        cuda: &|launch, out| launch(&[&input, &size, &rate, out]),
        reference: &|| cells(nx, ny * nz).map(step).collect(),
    };
    // SAFETY: the input and the output both have `size` cells.
    unsafe { trial.run(plan) }
}
