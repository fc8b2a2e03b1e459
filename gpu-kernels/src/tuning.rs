//! The numbers that make the algorithms fast, as measured on an H200. None affects what is right.

/// The work of one block.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Threads in the block.
    pub threads: usize,
    /// Elements that each holds at once.
    pub items: usize,
    /// Blocks that are to fit a multiprocessor together, which limits each thread's registers.
    pub resident: usize,
}

impl Tile {
    const fn new(threads: usize, items: usize, resident: usize) -> Self {
        Self {
            threads,
            items,
            resident,
        }
    }

    /// Elements in the tile.
    pub const fn elements(self) -> usize {
        self.threads * self.items
    }
}

/// As many elements of `size` bytes as fit in `bytes`, from 1 to `most`.
const fn fitting(bytes: usize, size: usize, most: usize) -> usize {
    match bytes.checked_div(size) {
        Some(0) => 1,
        Some(count) if count < most => count,
        _ => most,
    }
}

/// The pause between two looks at what another block has yet to publish.
pub const POLL_NANOSECONDS: u32 = 100;

/// A reduction in any order. Its items are 16-byte packets.
pub const REDUCE: Tile = Tile::new(256, 4, 4);
/// The most blocks of a reduction. It is the same on every device, and so are the results.
pub const REDUCE_BLOCKS: usize = 1024;

/// A reduction that keeps the order of elements of `size` bytes.
pub const fn ordered_reduce(size: usize) -> Tile {
    Tile::new(256, fitting(80, size, 20), 1)
}

/// A scan of elements of `size` bytes. Seven 16-byte accesses for each thread are free of bank
/// conflicts, where eight are not.
pub const fn scan(size: usize) -> Tile {
    Tile::new(256, fitting(112, size, 28), if size <= 8 { 3 } else { 1 })
}

/// A selection among elements of `size` bytes.
pub const fn select(size: usize) -> Tile {
    Tile::new(256, fitting(120, size, 30), if size <= 8 { 3 } else { 1 })
}

/// The resident blocks of a selection by flags, which take registers too.
pub const FLAGGED_RESIDENT: usize = 2;

/// The tiles that a block of a scan or a selection keeps in shared memory. With one, blocks wait for
/// one another for a quarter of the time.
pub const PARKED_TILES: usize = 2;

/// A histogram, and the count of a sort's digits. Its items are 16-byte packets.
pub const HISTOGRAM: Tile = Tile::new(512, 4, 2);
/// The counters that a block of either has in shared memory.
pub const HISTOGRAM_COUNTERS: usize = 8192;

/// One pass of a sort, by the bytes of a key and of a value. A larger tile writes longer runs, so
/// each is about the most that fits in the 64 KiB of shared memory of an sm_75.
pub const fn sort(key: usize, value: usize) -> Tile {
    match (key, value) {
        (4, 0) => Tile::new(256, 44, 3),
        (4, 4) => Tile::new(384, 32, 2),
        (_, 0) => Tile::new(256, 26, 3),
        _ => Tile::new(256, 26, 2),
    }
}
/// The earlier tiles whose counts a sort's block reads at once.
pub const SORT_WINDOW: usize = 4;
/// How far beyond its own keys it prefetches, in bytes.
pub const SORT_PREFETCH: usize = 2 << 20;

/// A transposition, whose tile is a square.
pub const TRANSPOSE: Tile = Tile::new(256, 16, 4);

/// The floats that each thread holds of a row that a block can hold.
pub const ROW_ITEMS: usize = 32;
/// How far beyond that row the block prefetches, in bytes.
pub const ROW_PREFETCH: usize = 3 << 20;
/// The floats that each thread holds of a row that a warp can hold.
pub const SHORT_ROW_ITEMS: usize = 16;
/// The threads in a block of short rows, each of which is for some lanes of a warp.
pub const SHORT_ROW_THREADS: usize = 128;
/// What a block holds at once of a row that is too long for it.
pub const LONG_ROW: Tile = Tile::new(256, 32, 3);
/// The segments between the end of such a row and the block that starts to write it.
pub const LONG_ROW_SLACK: u32 = 64;
