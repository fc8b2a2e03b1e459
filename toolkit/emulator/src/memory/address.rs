//! The map of addresses.
//!
//! Global addresses are generic ones. Each other space has 32-bit addresses and a window in the
//! generic space. Their high bits are a tag that names the variable or frame that the address was
//! made from, so that running out of one array is seen even where the next one lies.

use std::sync::atomic::{AtomicU64, Ordering};

/// Where an instruction's addresses point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Const,
    /// The kernel's parameters. A tagged address is a device function's, which are local.
    Param,
    /// Local addresses that were checked when the module was loaded: a call's arguments.
    Frame,
}

/// Above the addresses of any x86-64 process, so that a host pointer is a wild pointer.
const WINDOWS: u64 = 1 << 47;
const WINDOW_BITS: u32 = 36;
const WINDOWED: [Space; 4] = [Space::Shared, Space::Local, Space::Const, Space::Param];

/// The first function's address.
pub(crate) const FUNCTIONS: u64 = WINDOWS + (8 << WINDOW_BITS);
/// The distance between the addresses of functions.
pub(crate) const FUNCTION_STRIDE: u64 = 16;
/// The address of the kernel's first parameter, in its own space.
pub(crate) const PARAMETERS: u32 = 0x1000;

/// In a shared or local address, the bits below the tag are the offset in the block's or the
/// thread's memory. Matrix descriptors keep only the low 18 bits, and need them to be true.
pub(crate) const TAG_SHIFT: u32 = 20;
/// The largest shared or local tag. None is 0, so that null is in no variable.
pub(crate) const TAGS: u32 = u32::MAX >> TAG_SHIFT;
/// In a constant address, the bits below the tag are the offset in the variable.
pub(crate) const CONST_TAG_SHIFT: u32 = 17;

/// Allocations start at multiples of this, with at least as much unused between them.
pub(crate) const GAP: u64 = 1 << 28;

impl Space {
    /// The generic address of this space's address 0.
    #[inline(always)]
    pub(crate) fn window(self) -> u64 {
        let index = match self {
            Space::Generic | Space::Global => return 0,
            Space::Shared => 0,
            Space::Local | Space::Frame => 1,
            Space::Const => 2,
            Space::Param => 3,
        };
        WINDOWS + (index << WINDOW_BITS)
    }

    /// The space of a generic address. Whatever is in no window counts as global.
    #[inline(always)]
    pub(crate) fn of(address: u64) -> Space {
        let index = address.wrapping_sub(WINDOWS) >> WINDOW_BITS;
        match WINDOWED.get(index as usize) {
            Some(&space) if address - space.window() <= u64::from(u32::MAX) => space,
            _ => Space::Global,
        }
    }

    /// The word for it in a report.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Space::Generic => "generic",
            Space::Global => "global",
            Space::Shared => "shared",
            Space::Local | Space::Frame => "local",
            Space::Const => "constant",
            Space::Param => "parameter",
        }
    }
}

/// A shared or local address without its tag.
#[inline(always)]
pub(crate) fn untagged(address: u32) -> u32 {
    address & ((1 << TAG_SHIFT) - 1)
}

/// The first global address that the process has never used.
static NEXT: AtomicU64 = AtomicU64::new(WINDOWS + (16 << WINDOW_BITS));

pub(crate) fn is_reserved(address: u64) -> bool {
    (WINDOWS..NEXT.load(Ordering::Relaxed)).contains(&address)
}

/// Takes a range of global addresses that the process has never used.
pub(crate) fn reserve(bytes: u64) -> Option<u64> {
    let span = bytes.checked_next_multiple_of(GAP)?.checked_add(GAP)?;
    let advance = |next: u64| next.checked_add(span).filter(|&end| end < 1 << 62);
    NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance)
        .ok()
}
