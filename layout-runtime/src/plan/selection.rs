//! Items of a committed type, located in a borrowed slice.

use core::ops::Range;

use super::engine::{Engine, Items};
use crate::exec::pattern::PointerPair;

/// INVARIANT: `items` lie within the slice that starts at `memory`, which is borrowed for `'a`. If
/// the type has a fixed map, they contain no padding and no byte of an enum with data. Otherwise
/// they are whole elements of the slice.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub engine: &'a Engine,
    pub memory: *mut u8,
    pub items: Items,
}

impl Selection<'_> {
    /// Pairs the first byte of the items with `packed`.
    #[inline(always)]
    pub(super) fn pair_with(&self, packed: *const u8) -> PointerPair {
        let memory = self.memory.wrapping_add(self.items.first);
        PointerPair { memory, packed: packed.cast_mut() }
    }

    /// The byte ranges of the slice that hold bytes `range` of the pattern.
    pub(super) fn segments(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let segments = self.engine.segments(self.items.first as isize, range);
        segments.map(|(offset, len)| offset as usize..offset as usize + len)
    }
}
