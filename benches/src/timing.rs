//! Times launches with device events.

use anyhow::Result;
use miniserde::{Deserialize, Serialize};
use warpsmith_host::Gpu;
use warpsmith_host::cust::event::{Event, EventFlags};

const WARM_UP_ROUNDS: usize = 8;
/// How many times each contender is timed.
pub const ROUNDS: usize = 33;

/// One kernel's time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median.
    pub ms: f64,
    /// The range of the middle half of the times, over the median.
    pub spread: f64,
}

/// Times `launch(0)` to `launch(count - 1)`, in turn.
///
/// Everything is queued before anything is awaited, so the card never waits for the host. The
/// order reverses in every other round, so that a drifting clock favours nobody.
pub fn interleaved(
    gpu: &Gpu,
    count: usize,
    mut launch: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<Timing>> {
    let turns = |rounds| {
        (0..rounds).flat_map(move |round: usize| {
            (0..count).map(move |i| {
                if round.is_multiple_of(2) {
                    i
                } else {
                    count - 1 - i
                }
            })
        })
    };
    gpu.make_current()?;
    let events = (0..=ROUNDS * count).map(|_| Event::new(EventFlags::DEFAULT));
    let events = events.collect::<Result<Vec<_>, _>>()?;

    turns(WARM_UP_ROUNDS).try_for_each(&mut launch)?;
    events[0].record(gpu.stream().as_cust())?;
    for (contender, end) in turns(ROUNDS).zip(&events[1..]) {
        launch(contender)?;
        end.record(gpu.stream().as_cust())?;
    }
    gpu.synchronize()?;

    let mut times = vec![Vec::new(); count];
    for (contender, pair) in turns(ROUNDS).zip(events.windows(2)) {
        times[contender].push(pair[1].elapsed_time_f32(&pair[0])?.into());
    }
    Ok(times.into_iter().map(summarise).collect())
}

fn summarise(mut times: Vec<f64>) -> Timing {
    times.sort_by(f64::total_cmp);
    let quartile = |which: usize| times[(times.len() - 1) * which / 4];
    Timing {
        ms: quartile(2),
        spread: (quartile(3) - quartile(1)) / quartile(2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_figure() {
        let timing = summarise(vec![90.0, 2.0, 1.0, 2.25, 1.75]);
        assert_eq!(
            timing,
            Timing {
                ms: 2.0,
                spread: 0.25
            }
        );
    }
}
