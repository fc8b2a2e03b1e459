//! The softmax of each row of a matrix.

use warpsmith_bench_kernels::softmax::BLOCK;

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (rows, width) = trial.size((3, 601), (20_480, 4096));
    let matrix = trial.inputs.floats(rows * width, -4.0..4.0);
    let input = trial.upload(&matrix)?;
    let plan = Plan {
        grid: Grid::new([rows], [BLOCK]),
        output: Output::Written(matrix.len()),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&input, width, out]),
        safe: &|kernels, shape, out| {
            kernels.safe_softmax(shape, &input, &mut out.as_2d_mut(width, rows)?)
        },
        cuda: &|launch, out| launch(&[&input, &int(width), out]),
        reference: &|| matrix.chunks(width).flat_map(softmax).collect(),
    };
    // SAFETY: each row has a block of the kernel's size, and the output has the input's size.
    unsafe { trial.run(plan) }
}

fn softmax(row: &[f32]) -> impl Iterator<Item = f32> {
    let powers = row.iter().map(|&x| f64::from(x).exp());
    let sum: f64 = powers.clone().sum();
    powers.map(move |power| (power / sum) as f32)
}
