//! Layer normalisation, with sums across a warp by shuffles.

use cuda_std::collective::{Group, Warp};
use cuda_std::view::RowPerWarp;
use cuda_std::*;

/// Normalises each row, then scales and shifts it, a warp per row.
#[kernel(block = 256)]
pub fn safe_layer_norm(
    input: &[f32],
    gains: &[f32],
    biases: &[f32],
    epsilon: f32,
    output: Out<f32, RowPerWarp>,
) {
    let (warp, (width, _)) = (Warp::current(), output.size());
    let Some((y, columns)) = output.own() else {
        return;
    };
    let (row, gains, biases) = (
        &input[y * width..][..width],
        &gains[..width],
        &biases[..width],
    );
    let mine = || row.iter().skip(warp.rank()).step_by(warp.size());
    let average = |part: f32| warp.reduce(part, |a, b| a + b) / width as f32;

    let mean = average(mine().sum());
    let variance = average(mine().map(|x| (x - mean) * (x - mean)).sum());
    let scale = (variance + epsilon).rsqrt();
    for (i, out) in columns {
        *out = (row[i] - mean) * scale * gains[i] + biases[i];
    }
}
