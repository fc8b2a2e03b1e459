//! Runs one case at one size: checks it, and times both sides in turn.

use anyhow::Result;
use warpsmith::{Algorithms, Buffer, Gpu, Module, Slice};
use warpsmith_bench_algorithm_kernels::*;

use crate::cases::{Arrays, Case, Check, Group, typed};
use crate::cub::{Call, Cub};
use crate::report::Row;

const ROUNDS: usize = 15;
/// Reading this many words takes longer than the host does to queue a call.
const BALLAST_WORDS: usize = 1 << 27;

pub struct Bench {
    gpu: Gpu,
    algorithms: Algorithms,
    kernels: Module,
    arrays: Arrays,
    /// What our side left in the arrays.
    results: Arrays,
    ballast: Buffer<u64>,
    word: Buffer<u64>,
}

impl Bench {
    /// For up to `len` elements.
    pub fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        let arrays = || {
            anyhow::Ok([
                gpu.zeroed(len)?,
                gpu.zeroed(len)?,
                gpu.zeroed(len)?,
                gpu.zeroed(len)?,
            ])
        };
        Ok(Self {
            gpu: gpu.clone(),
            algorithms: Algorithms::new(gpu),
            kernels: gpu.load(include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx")))?,
            arrays: arrays()?,
            results: arrays()?,
            ballast: gpu.zeroed(BALLAST_WORDS)?,
            word: gpu.zeroed(1)?,
        })
    }

    pub fn run(&mut self, case: &Case, cub: &Cub, size: u32) -> Result<Row> {
        let len = (1 << size) / case.columns * case.columns;
        let mut call = Call {
            scratch: 0,
            scratch_bytes: 0,
            arrays: self.arrays.each_ref().map(|array| array.address()),
            len: len.try_into()?,
            stream: self.gpu.stream().as_cust().as_inner().cast(),
        };
        self.gpu.make_current()?;
        if let Some(name) = case.cub {
            // SAFETY: this only asks.
            unsafe { cub.call(name, &mut call) }?;
        }
        let scratch = self.gpu.zeroed::<u8>(call.scratch_bytes.max(1))?;
        call.scratch = scratch.address();
        let ours =
            |bench: &mut Self| (case.ours)(&bench.algorithms, &mut bench.arrays, len, case.columns);
        let rival = |bench: &mut Self| {
            let (mut call, [from, to, ..]) = (call, &mut bench.arrays);
            match case.cub {
                // SAFETY: the arrays have the room, and that is the scratch memory that it asked for.
                Some(name) => unsafe { cub.call(name, &mut call) }?,
                None => typed::<f32>(to, len)?.copy_from(&*typed(from, len)?)?,
            }
            anyhow::Ok(call.arrays)
        };

        self.generate(case, len, 0..4)?;
        ours(self)?;
        for (result, array) in self.results.iter_mut().zip(&self.arrays) {
            result.slice_mut(..len)?.copy_from(&*array.slice(..len)?)?;
        }
        self.generate(case, len, 0..4)?;
        let places = rival(self)?.map(|address| call.arrays.iter().position(|one| *one == address));
        let agrees = self.check(case, len, places.map(Option::unwrap_or_default))?;

        // The order reverses in every other round, so that a drifting clock favours nobody.
        let (stream, mut spans) = (self.gpu.stream().clone(), [Vec::new(), Vec::new()]);
        for side in [0, 1, 1, 0].into_iter().cycle().take(2 * ROUNDS) {
            if matches!(case.check, Check::Sorted) {
                self.generate(case, len, 0..1)?;
            }
            // This empties the cache, and lets the host get ahead of the card.
            self.algorithms.sum_into(&self.ballast, &mut self.word)?;
            let start = stream.record()?;
            match side {
                0 => ours(self)?,
                _ => drop(rival(self)?),
            }
            spans[side].push((start, stream.record()?));
        }
        let mut medians = [0.0; 2];
        for (median, spans) in medians.iter_mut().zip(spans) {
            let times = spans.iter().map(|(start, end)| end.since(start));
            let mut times = times.collect::<Result<Vec<_>, _>>()?;
            times.sort();
            *median = times[ROUNDS / 2].as_secs_f64() * 1e3;
        }
        let group = match case.group {
            Group::Cub => crate::report::AGAINST_CUB,
            Group::LittleEntropy => "Against CUB, with little entropy",
            Group::Copy => "Against a copy",
        };
        let (name, group, [ours_ms, rival_ms]) = (case.name.clone(), group.to_owned(), medians);
        Ok(Row {
            name,
            group,
            size,
            ours_ms,
            rival_ms,
            agrees,
        })
    }

    /// Gives these arrays their starting values.
    fn generate(&mut self, case: &Case, len: usize, which: std::ops::Range<usize>) -> Result<()> {
        let [first, third, fourth] = case.inputs;
        for i in which {
            let (data, mut words) = (
                [first, Data::Equal, third, fourth][i],
                self.arrays[i].slice_mut(..len)?,
            );
            // SAFETY: the launch has one dimension.
            unsafe { self.kernels.generate(len, data, i as u64 + 1, &mut words) }?;
        }
        Ok(())
    }

    /// Whether our results are the rival's, which are in the arrays of these `places`.
    fn check(&mut self, case: &Case, len: usize, places: [usize; 4]) -> Result<bool> {
        let (ours, theirs) = (&mut self.results, &mut self.arrays);
        self.word.fill(0)?;
        let mut compare = |a: &Slice<u32>, b: &Slice<u32>, reversed, tolerance| {
            self.kernels
                .count_differences(a.len(), a, b, reversed, tolerance, &mut self.word)
        };
        let mut whole = |i: usize, j: usize, tolerance| {
            compare(
                &typed(&mut ours[i], 2 * len)?,
                &typed(&mut theirs[j], 2 * len)?,
                false,
                tolerance,
            )
        };
        match case.check {
            Check::Same { except } => (0..4)
                .filter(|i| Some(*i) != except)
                .try_for_each(|i| whole(i, i, 0.0))?,
            Check::Close => whole(1, 1, 1e-4)?,
            Check::Sorted => [0, 2]
                .into_iter()
                .try_for_each(|i| whole(i, places[i], 0.0))?,
            Check::Partition => {
                whole(2, 2, 0.0)?;
                let count = (ours[2].slice(..1)?.download()?[0] as usize).min(len);
                let both = typed::<u32>(&mut theirs[1], len)?;
                compare(
                    &typed(&mut ours[1], count)?,
                    &both.slice(..count)?,
                    false,
                    0.0,
                )?;
                compare(
                    &typed(&mut ours[3], len - count)?,
                    &both.slice(count..)?,
                    true,
                    0.0,
                )?;
            }
            Check::CloseDouble => {
                let [a, b] =
                    [ours, theirs].map(|arrays| typed::<f64>(&mut arrays[1], 1)?.download());
                return Ok((a?[0] / b?[0] - 1.0).abs() < 1e-12);
            }
            Check::Counts => {
                let narrow = typed::<u32>(&mut theirs[1], 256)?.download()?;
                return Ok(ours[1]
                    .slice(..256)?
                    .download()?
                    .into_iter()
                    .eq(narrow.into_iter().map(u64::from)));
            }
            Check::Softmax | Check::LayerNorm | Check::Transpose => {
                return check_last_row(case, len, ours);
            }
        }
        Ok(self.word.download()? == [0])
    }
}

/// Whether the results for the input's last row are the CPU's.
fn check_last_row(case: &Case, len: usize, arrays: &mut Arrays) -> Result<bool> {
    let (rows, columns) = (len / case.columns, case.columns);
    let mut read = |array: usize, start: usize, count: usize| {
        let floats = typed::<f32>(&mut arrays[array], len)?
            .slice(start..start + count)?
            .download()?;
        anyhow::Ok(Vec::from_iter(floats.into_iter().map(f64::from)))
    };
    let row = read(0, len - columns, columns)?;
    let total = |map: &dyn Fn(f64) -> f64| row.iter().map(|x| map(*x)).sum::<f64>();
    let (expected, floor): (Vec<f64>, _) = match case.check {
        Check::Softmax => {
            let sum = total(&f64::exp);
            (row.iter().map(|x| x.exp() / sum).collect(), 0.0)
        }
        Check::LayerNorm => {
            let mean = total(&|x| x) / columns as f64;
            let deviation = (total(&|x| (x - mean).powi(2)) / columns as f64 + 1e-5).sqrt();
            let weights = read(2, 0, columns)?.into_iter().zip(read(3, 0, columns)?);
            (
                row.iter()
                    .zip(weights)
                    .map(|(x, (a, b))| (x - mean) / deviation * a + b)
                    .collect(),
                1e-5,
            )
        }
        _ => {
            let mut agrees = true;
            for column in (0..columns).step_by(97) {
                agrees &= read(1, column * rows + rows - 1, 1)? == [row[column]];
            }
            return Ok(agrees);
        }
    };
    let found = read(1, len - columns, columns)?;
    Ok(found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= 1e-5 * b.abs() + floor))
}
