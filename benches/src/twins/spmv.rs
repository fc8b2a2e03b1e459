//! A sparse matrix times a vector.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (rows, lengths) = trial.size((307, 0..12), (2 << 20, 8..41));
    let mut starts = vec![0u32];
    for length in trial.inputs.array(rows, |rng| rng.u32(lengths.clone())) {
        starts.push(starts[starts.len() - 1] + length);
    }
    let entries = starts[rows] as usize;
    let columns = trial.inputs.array(entries, |rng| rng.u32(..rows as u32));
    let values = trial.inputs.floats(entries, -1.0..1.0);
    let xs = trial.inputs.floats(rows, -1.0..1.0);
    let (s, c) = (trial.upload(&starts)?, trial.upload(&columns)?);
    let (v, x) = (trial.upload(&values)?, trial.upload(&xs)?);
    let term = |i: usize| f64::from(values[i]) * f64::from(xs[columns[i] as usize]);
    let dot = |ends: &[u32]| (ends[0] as usize..ends[1] as usize).map(term).sum::<f64>() as f32;
    let plan = Plan {
        grid: Grid::covering([rows], [256]),
        output: Output::Written(rows),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&s, &c, &v, &x, out]),
        safe: &|kernels, shape, out| kernels.safe_spmv(shape, &s, &c, &v, &x, out),
        cuda: &|launch, out| launch(&[&s, &int(rows), &c, &v, &x, out]),
        reference: &|| starts.windows(2).map(dot).collect(),
    };
    // SAFETY: the matrix is square and well formed, and each row has an output.
    unsafe { trial.run(plan) }
}
