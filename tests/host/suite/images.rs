//! Pitched memory.

use warpsmith_host::{Gpu, Rect, Result};

use crate::kernels::*;
use crate::{assert_says, open, words};

fn pixels(seed: u64, len: usize) -> Vec<[u8; 3]> {
    let bytes = words(seed, len).into_iter().map(u32::to_le_bytes);
    bytes.map(|[r, g, b, _]| [r, g, b]).collect()
}

#[test]
fn a_kernel_sees_the_same_rows() -> Result<()> {
    let (gpu, kernels) = open()?;
    for (width, height) in [(0, 3), (1, 1), (171, 5), (33, 70)] {
        let values = pixels(8, width * height);
        let from = gpu.upload_image(width, height, &values)?;
        assert!(from.pitch() >= 3 * width && from.pitch().is_multiple_of(512));
        let mut to = gpu.filled_image(height, width, [1, 2, 3])?;
        assert_eq!(to.download()?, vec![[1, 2, 3]; values.len()]);
        unsafe { kernels.transpose((height, width), &from, &mut to)? };
        let wanted = (0..values.len()).map(|i| values[i % height * width + i / height]);
        assert_eq!(to.download()?, Vec::from_iter(wanted));
    }
    Ok(())
}

#[test]
fn rectangles_move_between_rows_of_any_stride() -> Result<()> {
    let gpu = Gpu::best()?;
    let (mut rng, stream) = (fastrand::Rng::with_seed(9), gpu.new_stream()?);
    let mut model = pixels(9, 200 * 9);
    let mut image = gpu.upload_image(200, 9, &model)?;
    for seed in 0..40 {
        let (x, y) = (rng.usize(..200), rng.usize(..9));
        let rect = Rect::new(x, y, rng.usize(1..=200 - x), rng.usize(1..=9 - y));
        let stride = rect.width + rng.usize(..4);
        // The last row needs no padding.
        let rows = pixels(seed, (rect.height - 1) * stride + rect.width);
        let mut back = vec![[0; 3]; rows.len()];
        match seed % 3 {
            0 => {
                image.write(rect, &rows, stride)?;
                image.read(rect, &mut back, stride)?;
            }
            1 => {
                let mut pinned = gpu.pinned(&back)?;
                image.copy_from(&stream, rect, &gpu.upload(&rows)?, stride)?;
                image.copy_to(gpu.stream(), rect, &mut pinned, stride)?;
                back.copy_from_slice(&pinned.read()?);
            }
            _ => {
                // One byte more than a whole number of pixels.
                let padded = rows
                    .chunks(stride)
                    .map(|row| [row.as_flattened(), &[0]].concat());
                image.write_bytes(rect, &padded.collect::<Vec<_>>().concat(), 3 * stride + 1)?;
                image.read_bytes(rect, back.as_flattened_mut(), 3 * stride)?;
            }
        }
        for (row, (given, read)) in rows.chunks(stride).zip(back.chunks(stride)).enumerate() {
            model[(y + row) * 200 + x..][..rect.width].copy_from_slice(&given[..rect.width]);
            assert_eq!(read[..rect.width], given[..rect.width]);
            assert!(read[rect.width..].iter().all(|pixel| *pixel == [0; 3]));
        }
        assert_eq!(image.download()?, model);
    }
    Ok(())
}

#[test]
fn bad_rectangles_and_rows_are_refused() -> Result<()> {
    let gpu = Gpu::best()?;
    let mut image = gpu.filled_image(4, 3, 7u32)?;
    assert_says(
        image.write(Rect::new(3, 0, 2, 1), &[0; 2], 2),
        &["2 by 1 at (3, 0)", "4 by 3"],
    );
    assert_says(
        image.write(Rect::new(0, usize::MAX, 1, 2), &[0; 2], 1),
        &["not within"],
    );
    assert_says(
        image.write(image.rect(), &[0; 12], 3),
        &["length 4", "only 3 apart"],
    );
    assert_says(
        image.read(image.rect(), &mut [0; 13], 5),
        &["length of 14", "is 13"],
    );
    assert_says(
        image.read(image.rect(), &mut [0; 13], usize::MAX),
        &["is 13"],
    );
    assert_says(gpu.upload_image(4, 3, &[0; 11]), &["4 by 3", "11 elements"]);
    image.write(Rect::new(4, 3, 0, 0), &[], 0)?;
    image.write(Rect::new(3, 2, 1, 1), &[8], usize::MAX)?;
    assert_eq!(image.download()?, [&[7; 11][..], &[8]].concat());
    Ok(())
}
