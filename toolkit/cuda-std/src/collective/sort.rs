//! A block's merge sort. Each thread sorts its own items, and then runs are merged in pairs, with
//! every thread making its own `N` items of the longer run.

use super::{Block, Element, Group};
use crate::{shared, unroll};

/// The key of this file's shared memory.
struct Runs;

#[inline(always)]
pub(super) fn sort<T: Element, const N: usize, const MAX: usize>(
    block: Block<MAX>,
    mut items: [T; N],
    less: impl Fn(&T, &T) -> bool,
) -> [T; N] {
    sort_own(&mut items, &less);
    let runs = shared::variable::<Runs, [[T; N]; MAX]>().cast::<[T; N]>();
    let (rank, size) = (block.rank(), block.size());
    let mut threads = 1;
    while threads < size {
        unroll!(1);
        // SAFETY: each thread has its own element, and the last readers have passed a barrier.
        unsafe { runs.add(rank).write(items) };
        block.sync_all();
        let first = rank & !(2 * threads - 1);
        let [middle, end] = [first + threads, first + 2 * threads].map(|end| end.min(size));
        // SAFETY: every thread has written its element, and none writes before the next barrier.
        let run = |from, to| unsafe { core::slice::from_raw_parts(runs.add(from), to - from) };
        let (left, right) = (run(first, middle), run(middle, end));
        let skip = (rank - first) * N;
        merge(
            left.as_flattened(),
            right.as_flattened(),
            skip,
            &mut items,
            &less,
        );
        block.sync();
        threads *= 2;
    }
    items
}

/// Odd-even transposition: it is stable, and its indices are constants, as registers need.
#[inline(always)]
fn sort_own<T: Copy, const N: usize>(items: &mut [T; N], less: impl Fn(&T, &T) -> bool) {
    for round in 0..N {
        unroll!();
        for i in 1..N {
            unroll!();
            if (i + round) % 2 == 1 {
                let (a, b) = (items[i - 1], items[i]);
                (items[i - 1], items[i]) = if less(&b, &a) { (b, a) } else { (a, b) };
            }
        }
    }
}

/// Fills `items` with what follows the first `skip` elements of the two runs, merged.
#[inline(always)]
fn merge<T: Copy, const N: usize>(
    left: &[T],
    right: &[T],
    skip: usize,
    items: &mut [T; N],
    less: impl Fn(&T, &T) -> bool,
) {
    // Bisects for how many of the skipped elements are from the left.
    let (mut low, mut high) = (skip.saturating_sub(right.len()), skip.min(left.len()));
    while low < high {
        let middle = (low + high) / 2;
        match less(&right[skip - 1 - middle], &left[middle]) {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    let (mut i, mut j) = (low, skip - low);
    for item in items {
        unroll!();
        let from_right = j < right.len() && (i >= left.len() || less(&right[j], &left[i]));
        *item = if from_right { right[j] } else { left[i] };
        i += usize::from(!from_right);
        j += usize::from(from_right);
    }
}
