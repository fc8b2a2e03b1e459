//! Shared memory, atomics and random numbers.

use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::{Atomic, Number, Scope, scope};
use cuda_std::collective::{Block, Group};
use cuda_std::random::Philox;
use cuda_std::shared::{Dynamic, Matrix};
use cuda_std::view::RowPerBlock;
use cuda_std::{Out, Shared, kernel, thread};

/// The width of the rows that [`shuffle_rows`] takes.
pub const WIDTH: usize = 35;

/// Reverses each row, transposes it as 7 by 5, and then rotates it left by `turns`.
///
/// The dynamic shared memory holds one element more than a row.
#[kernel(axes = 3)]
pub fn shuffle_rows(
    rows: &[[u32; WIDTH]],
    turns: u32,
    out: Out<u32, RowPerBlock>,
    #[shared] mut first: Shared<(Dynamic<u32>, Matrix<u32, 7, 5, 8>)>,
    #[shared] mut second: Shared<[u32; WIDTH], 2>,
) {
    for (y, columns) in out.grid_stride() {
        let written = first.write(|(mut line, _)| line.fill(|i| rows[y][WIDTH - 1 - i % WIDTH]));
        let line: [u32; WIDTH + 1] = written.sync().0.try_into().unwrap();
        let written = first.write(|(_, mut matrix)| matrix.fill(|x, y| line[y * 7 + x]));
        let (_, matrix) = written.sync();
        let mut row = second
            .write(|mut row| row.fill(|i| matrix[i % 5][i / 5]))
            .sync();
        for _ in 0..turns {
            let turned = second.update(|last, mut next| next.fill(|i| last[(i + 1) % WIDTH]));
            row = turned.sync();
        }
        columns.for_each(|(x, out)| *out = row[x]);
    }
}

/// Leaves the sum, the least, the greatest and the negated sum of the values in `results`.
fn gather<T: Number, S: Scope>(values: &[T], results: &[Atomic<T, S>]) {
    for i in (thread::global_index()..values.len()).step_by(thread::global_count()) {
        results[0].fetch_add(values[i], Relaxed);
        results[1].fetch_min(values[i], Relaxed);
        results[2].fetch_max(values[i], Relaxed);
        results[3].fetch_sub(values[i], Relaxed);
    }
}

/// As `gather`, through shared memory first.
#[kernel(instances(
    totals_f32 = <f32, scope::Device>,
    totals_f64 = <f64, scope::System>,
    totals_i32 = <i32, scope::System>,
    totals_u64 = <u64, scope::Device>,
))]
pub fn totals<T: Number, S: Scope>(
    values: &[T],
    start: [T; 4],
    direct: &[Atomic<T, S>],
    by_block: &[Atomic<T, S>],
    #[shared] mut partial: Shared<[Atomic<T, scope::Block>; 4]>,
) {
    gather(values, direct);
    let written = partial.write(|mut slots| slots.fill(|i| Atomic::new(start[i])));
    gather(values, written.sync());
    let _ = partial.write(|mut slots| {
        slots.for_each(|i, slot| {
            match i {
                1 => by_block[i].fetch_min(*slot.get_mut(), Relaxed),
                2 => by_block[i].fetch_max(*slot.get_mut(), Relaxed),
                _ => by_block[i].fetch_add(*slot.get_mut(), Relaxed),
            };
        });
    });
}

/// Each thread ors, ands and xors its bit into a word, tries to claim another, and swaps a last.
#[kernel]
pub fn bits(words: &[Atomic<u32>], seen: Out<[u32; 2]>) {
    if let Some((i, seen)) = seen.own() {
        words[0].fetch_or(1 << i, Relaxed);
        words[1].fetch_and(!(1 << i), Relaxed);
        words[2].fetch_xor(3 << i, Relaxed);
        let claimed = words[3].compare_exchange(0, 7, Relaxed).is_ok();
        *seen = [claimed.into(), words[4].swap(i as u32 + 1, Relaxed)];
    }
}

/// Writes words 6 and 7 of each element's stream.
#[kernel]
pub fn random(seed: u64, out: Out<u64>) {
    for (i, out) in out.grid_stride() {
        let mut generator = Philox::new(seed, i as u64);
        generator.seek(6);
        *out = generator.next_u64();
    }
}

/// Writes each value's running sum within its block.
#[kernel]
pub fn running_sums(values: &[u32], sums: Out<u32>) {
    let value = values.get(thread::global_index()).copied().unwrap_or(0);
    let sum = Block::current().inclusive_scan(value, u32::wrapping_add);
    if let Some((_, out)) = sums.own() {
        *out = sum;
    }
}
