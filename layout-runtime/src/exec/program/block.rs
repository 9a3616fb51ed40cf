//! Consecutive source records and the target records that they become.

use core::ops::Range;
use core::slice;

use super::interpreter::RawRecords;
use crate::ir::Offsets;

/// `count` consecutive records on each side.
///
/// INVARIANT: `source` is readable and initialised, and `target` writable, for `count` records of
/// `sizes`. The two are disjoint, unless they are equal and the program only zeroes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub source: *const u8,
    pub target: *mut u8,
    pub sizes: Offsets,
    pub count: usize,
}

impl Block {
    /// The records at these indices, which must be within the block.
    #[inline(always)]
    pub(super) fn slice(self, records: Range<usize>) -> Self {
        self.nest(Offsets::ZERO.advance(self.sizes, records.start), self.sizes, records.len())
    }

    /// `count` values at `start` that are `sizes` apart, and must be within the block.
    #[inline(always)]
    pub(super) fn nest(self, start: Offsets, sizes: Offsets, count: usize) -> Self {
        let (source, target) =
            (self.source.wrapping_add(start.source), self.target.wrapping_add(start.target));
        Self { source, target, sizes, count }
    }

    /// The source bytes.
    ///
    /// # Safety
    ///
    /// The block meets its invariant, and the borrow ends before any source byte is written.
    #[inline(always)]
    pub(super) unsafe fn source_bytes<'a>(self) -> &'a [u8] {
        // SAFETY: by the invariant, `source` is readable and initialised for this length.
        unsafe { slice::from_raw_parts(self.source, self.count * self.sizes.source) }
    }

    pub(super) fn to_raw_records(self) -> RawRecords {
        RawRecords {
            source: self.source,
            target: self.target,
            strides: self.sizes,
            count: self.count,
        }
    }
}
