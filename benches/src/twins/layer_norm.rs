//! Layer normalisation.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (rows, width) = trial.size((11, 77), (81_920, 1024));
    let epsilon = 1e-5f32;
    let matrix = trial.inputs.floats(rows * width, -1.0..3.0);
    let gains = trial.inputs.floats(width, 0.5..1.5);
    let biases = trial.inputs.floats(width, -1.0..1.0);
    let (x, g, b) = (
        trial.upload(&matrix)?,
        trial.upload(&gains)?,
        trial.upload(&biases)?,
    );
    let normalise = |row: &[f32]| {
        let moment =
            |power| row.iter().map(|&x| f64::from(x).powi(power)).sum::<f64>() / width as f64;
        let mean = moment(1);
        let deviation = (moment(2) - mean * mean + f64::from(epsilon)).sqrt();
        let element = |i: usize| {
            let [x, gain, bias] = [row[i], gains[i], biases[i]].map(f64::from);
            ((x - mean) / deviation * gain + bias) as f32
        };
        (0..width).map(element).collect::<Vec<_>>()
    };
    let plan = Plan {
        grid: Grid::covering([rows * 32], [256]),
        output: Output::Written(matrix.len()),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&x, &g, &b, epsilon, out]),
        safe: &|kernels, shape, out| {
            kernels.safe_layer_norm(shape, &x, &g, &b, epsilon, &mut out.as_2d_mut(width, rows)?)
        },
        cuda: &|launch, out| launch(&[&x, &g, &b, &int(rows), &int(width), &epsilon, out]),
        reference: &|| matrix.chunks(width).flat_map(normalise).collect(),
    };
    // SAFETY: the blocks are whole warps, and the output has the input's size.
    unsafe { trial.run(plan) }
}
