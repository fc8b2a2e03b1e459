//! A histogram of bytes.

use warpsmith_bench_kernels::histogram::BINS;

use super::prelude::*;

pub fn set_up(trial: &mut Trial) -> Result<()> {
    let (n, blocks) = trial.size((2503, 3), (192 << 20, 4096));
    let words = trial.inputs.array(n, |rng| rng.u32(..));
    let input = trial.upload(&words)?;
    let reference = || {
        let mut bins = vec![0u32; BINS];
        for byte in words.iter().flat_map(|word| word.to_ne_bytes()) {
            bins[usize::from(byte)] += 1;
        }
        bins
    };
    let plan = Plan {
        grid: Grid::new([blocks], [BINS]),
        output: Output::Updated(&[0; BINS]),
        tolerance: Tolerance::Exact,
        rust: &|launch, out| launch(args![&input, out]),
        safe: &|kernels, shape, out| kernels.safe_histogram(shape, &input, out),
        cuda: &|launch, out| launch(&[&input, &int(n), out]),
        reference: &reference,
    };
    // SAFETY: there is a thread in each block, and an output, for every bin.
    unsafe { trial.run(plan) }
}
