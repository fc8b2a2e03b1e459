//! Rows that no block can hold. Each is cut into segments, which are read twice.
//!
//! A block summarises one segment and publishes that. It then writes the results of an earlier
//! segment, all of whose row has been summarised or soon will be. That is so little earlier that
//! the second reading mostly hits the cache, and a block waits only for blocks that started first.

use core::ops::Range;

use cuda_std::collective::{Block, Group};
use cuda_std::unroll;
use warpsmith_types::SharedType;

use super::{Lanes, RowOperation, Rows};
use crate::board::{Board, take_ticket};
use crate::tuning::{LONG_ROW, LONG_ROW_SLACK};

/// The greatest size of a [`RowOperation::Summary`].
pub const SUMMARY_BYTES: usize = 12;

/// How rows are cut.
#[derive(Clone, Copy, Debug, SharedType)]
#[repr(C)]
pub struct Cuts {
    /// The items in a segment.
    len: usize,
    /// The segments of a row. A block reads their summaries with a thread for each.
    pub per_row: u32,
    /// How many segments earlier the one that a block writes is. The grid has this many more blocks.
    pub lag: u32,
}

impl Cuts {
    /// For rows of `columns` floats, in items of `width`.
    pub fn new(columns: usize, width: usize) -> Self {
        let floats = columns
            .div_ceil(LONG_ROW.threads)
            .next_multiple_of(LONG_ROW.elements());
        let per_row = columns.div_ceil(floats) as u32;
        Self {
            len: floats / width,
            per_row,
            lag: per_row + LONG_ROW_SLACK,
        }
    }
}

impl<L: Lanes> Rows<'_, L> {
    /// Gives a segment to each block.
    ///
    /// # Safety
    ///
    /// `cuts` is for these rows, and `scratch` is as a [`Board`] needs it for all their segments.
    #[inline(always)]
    pub unsafe fn by_segments<const N: usize, O: RowOperation<L>>(
        self,
        cuts: Cuts,
        scratch: *mut u64,
        op: O,
    ) {
        const { assert!(size_of::<O::Summary>() <= SUMMARY_BYTES) };
        let block = Block::<{ LONG_ROW.threads }>::exactly();
        let step = block.size() * N;
        // SAFETY: the caller's promise.
        let (board, ticket) = unsafe { (Board::new(scratch), take_ticket(block, scratch)) };
        let ticket = block.broadcast(ticket, 0);

        if let Some((row, _)) = self.row((ticket / cuts.per_row) as usize) {
            let Range { mut start, end } = self.segment(cuts, ticket);
            let mut summary = O::NOTHING;
            while start < end {
                unroll!(1);
                summary = O::merge(
                    summary,
                    O::summarize::<N>(block, row, &row[start..end.min(start + step)]),
                );
                start += step;
            }
            let summary = block.reduce(summary, O::merge);
            if block.rank() == 0 {
                // SAFETY: the segment exists, and its ticket is this block's.
                unsafe { board.publish(ticket, summary) };
            }
        }

        let Some(earlier) = ticket.checked_sub(cuts.lag) else {
            return;
        };
        let Some((row, output)) = self.row((earlier / cuts.per_row) as usize) else {
            return;
        };
        let first = earlier - earlier % cuts.per_row;
        let Range { mut start, end } = self.segment(cuts, earlier);
        let mut items = O::load::<N>(block, &row[start..]);
        // SAFETY: these are the row's segments, whose tickets came before this block's.
        let [part] = unsafe {
            board.await_totals(
                first + block.rank() as u32,
                0,
                first + cuts.per_row,
                O::NOTHING,
            )
        };
        let summary = block.reduce(part, O::merge);
        loop {
            unroll!(1);
            op.write(block, items, start, row, output, summary);
            start += step;
            if start >= end {
                return;
            }
            items = O::load(block, &row[start..]);
        }
    }

    /// The columns of a segment.
    #[inline(always)]
    fn segment(&self, cuts: Cuts, number: u32) -> Range<usize> {
        let start = (number % cuts.per_row) as usize * cuts.len;
        start..self.columns.min(start + cuts.len)
    }
}
