//! A sum, to one figure per block.

use warpsmith_bench_kernels::reduction::BLOCK;

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (n, blocks) = trial.size((2503, 3), (240 << 20, 4096));
    let values = trial.inputs.floats(n, 0.0..1.0);
    let input = trial.upload(&values)?;
    let reference = || {
        let mut sums = vec![0.0; blocks];
        for (i, &value) in values.iter().enumerate() {
            sums[i / BLOCK % blocks] += f64::from(value);
        }
        sums.into_iter().map(|sum| sum as f32).collect()
    };
    let plan = Plan {
        grid: Grid::new([blocks], [BLOCK]),
        output: Output::Written(blocks),
        tolerance: Tolerance::Rounding,
        rust: &|launch, out| launch(args![&input, out]),
        safe: &|kernels, shape, out| kernels.safe_reduction(shape, &input, out),
        cuda: &|launch, out| launch(&[&input, &int(n), out]),
        reference: &reference,
    };
    // SAFETY: the blocks have the kernel's size, and an output each.
    unsafe { trial.run(plan) }
}
