//! The assignment step of k-means.

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    // With an even number of dimensions, bank conflicts would hide all else.
    let (n, k, dimensions) = trial.size((307, 7, 5), (4 << 20, 32, 15));
    let points = trial.inputs.floats(n * dimensions, -1.0..1.0);
    let centroids = trial.inputs.floats(k * dimensions, -1.0..1.0);
    let (p, c) = (trial.upload(&points)?, trial.upload(&centroids)?);
    let label = |point: &[f32]| {
        let distance = |label: usize| {
            let gap = |d: usize| f64::from(point[d]) - f64::from(centroids[label * dimensions + d]);
            (0..dimensions).map(|d| gap(d).powi(2)).sum::<f64>()
        };
        let nearest = (0..k).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        nearest.expect("there are centroids") as u32
    };
    let plan = Plan {
        grid: Grid::covering([n], [256]),
        output: Output::Written(n),
        tolerance: Tolerance::Ties,
        rust: &|launch, out| launch(args![&p, &c, dimensions, out]),
        safe: &|kernels, shape, out| kernels.safe_kmeans(shape, &p, &c, dimensions, out),
        cuda: &|launch, out| launch(&[&p, &int(n), &c, &int(k), &int(dimensions), out]),
        reference: &|| points.chunks(dimensions).map(label).collect(),
    };
    // SAFETY: the arrays have the sizes given, and each point has an output.
    unsafe { trial.run(plan) }
}
