//! Prefix sums within each block.

use warpsmith_bench_kernels::scan::BLOCK;

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let n = trial.size(601, 80 << 20);
    // Small enough that no sum looks like poison.
    let values = trial.inputs.array(n, |rng| rng.u32(..1 << 20));
    let input = trial.upload(&values)?;
    let prefix = |i: usize| values[i - i % BLOCK..=i].iter().sum::<u32>();
    let plan = Plan {
        grid: Grid::covering([n], [BLOCK]),
        output: Output::Written(n),
        tolerance: Tolerance::Exact,
        rust: &|launch, out| launch(args![&input, out]),
        safe: &|kernels, shape, out| kernels.safe_scan(shape, &input, out),
        cuda: &|launch, out| launch(&[&input, &int(n), out]),
        reference: &|| (0..n).map(prefix).collect(),
    };
    // SAFETY: the blocks have the kernel's size, and each value has an output.
    unsafe { trial.run(plan) }
}
