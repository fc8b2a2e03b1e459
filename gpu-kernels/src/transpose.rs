//! Transposition, through a square tile of shared memory so that reads and writes are coalesced.

use core::mem::MaybeUninit;

use cuda_std::collective::{Block, Group};
use cuda_std::{shared, thread, unroll};

/// The shared memory for a tile with this `side`, of elements of `size` bytes.
pub const fn shared_bytes(side: usize, size: usize) -> usize {
    side * pitch(side, size) * size
}

/// A row of the tile is an odd number of banks or elements long, so a column is in different banks.
const fn pitch(side: usize, size: usize) -> usize {
    side + 4_usize.div_ceil(size)
}

/// Writes the transpose of `input`, which has `rows` rows of `columns`.
///
/// # Safety
///
/// Both arrays have that many elements, the grid has a block for each tile, and the launch gave
/// [`shared_bytes`].
#[inline(always)]
pub unsafe fn transpose<T: Copy, const THREADS: usize, const SIDE: usize, const ITEMS: usize>(
    input: &[T],
    output: *mut T,
    rows: usize,
    columns: usize,
) {
    const { assert!(THREADS * ITEMS == SIDE * SIDE && THREADS.is_multiple_of(SIDE)) };
    let block = Block::<THREADS>::exactly();
    let tile = shared::dynamic_shared_mem::<MaybeUninit<T>>();
    let cell = |y: usize, x: usize| tile.wrapping_add(y * pitch(SIDE, size_of::<T>()) + x);
    // Neighbouring blocks write neighbouring parts of the output's rows.
    let (number, down) = (thread::block_idx_x(), rows.div_ceil(SIDE) as u32);
    let [top, left] = [number % down, number / down].map(|tiles| tiles as usize * SIDE);
    let [height, width] = [rows - top, columns - left].map(|rest| rest.min(SIDE) as u32);
    let x = block.rank() % SIDE;
    let y = |i: usize| block.rank() / SIDE + i * (THREADS / SIDE);

    let mut items = [MaybeUninit::uninit(); ITEMS];
    let source = input
        .as_ptr()
        .wrapping_add((top + y(0)) * columns + left + x);
    for (i, item) in items.iter_mut().enumerate() {
        unroll!();
        if (x as u32) < width && (y(i) as u32) < height {
            // SAFETY: the element is in the matrix.
            item.write(unsafe { source.add(i * (THREADS / SIDE) * columns).read() });
        }
    }
    for (i, item) in items.iter().enumerate() {
        unroll!();
        // SAFETY: each thread writes its own cells.
        unsafe { cell(y(i), x).write(*item) };
    }
    block.sync();
    let target = output.wrapping_add((left + y(0)) * rows + top + x);
    for i in 0..ITEMS {
        unroll!();
        if (x as u32) < height && (y(i) as u32) < width {
            // SAFETY: the element is in the matrix, so its cell was loaded.
            unsafe {
                target
                    .add(i * (THREADS / SIDE) * rows)
                    .write(cell(x, y(i)).read().assume_init())
            };
        }
    }
}

#[cfg(feature = "transpose")]
const _: () = {
    use crate::tuning::TRANSPOSE as TILE;
    const SIDE: usize = TILE.elements().isqrt();

    macro_rules! kernels {
        ($($name:ident: $ty:ty),*) => {$(
            /// # Safety
            ///
            /// As for [`transpose`].
            #[cuda_std::kernel(max_threads = TILE.threads, min_blocks = TILE.resident)]
            unsafe fn $name(input: &[$ty], output: *mut $ty, rows: usize, columns: usize) {
                // SAFETY: the host checks the sizes, and gives the grid and the shared memory.
                unsafe { transpose::<_, { TILE.threads }, SIDE, { TILE.items }>(input, output, rows, columns) }
            }
        )*};
    }

    kernels!(transpose_u8: u8, transpose_u16: u16, transpose_u32: u32, transpose_u64: u64);
};
