//! A 2-D convolution from a tile of shared memory.

use cuda_std::shared::Matrix;
use cuda_std::view::{ImageRef, PerPixel};
use cuda_std::*;
use twins::convolution::{RADIUS, TAPS, TILE};

const SPAN: usize = TILE + 2 * RADIUS;

/// Filters an image, a thread per pixel. The edge pixels repeat outwards.
#[kernel(block = (TILE, TILE))]
pub fn safe_convolution(
    image: ImageRef<f32>,
    filter: [[f32; TAPS]; TAPS],
    output: Out<f32, PerPixel>,
    #[shared] mut patch: Shared<Matrix<f32, SPAN, SPAN>>,
) {
    let tx = thread::thread_idx_x() as usize;
    let ty = thread::thread_idx_y() as usize;
    let left = thread::block_idx_x() as usize * TILE;
    let top = thread::block_idx_y() as usize * TILE;

    let pixel = |px: usize, py: usize| {
        let x = (left + px).saturating_sub(RADIUS).min(image.width() - 1);
        let y = (top + py).saturating_sub(RADIUS).min(image.height() - 1);
        image[(x, y)]
    };
    let patch = patch.write(|mut slots| slots.fill(pixel)).sync();

    if let Some((_, out)) = output.own() {
        let mut sum = 0.0;
        for (dy, weights) in filter.iter().enumerate() {
            unroll!();
            for (dx, weight) in weights.iter().enumerate() {
                unroll!();
                sum += weight * patch[ty + dy][tx + dx];
            }
        }
        *out = sum;
    }
}
