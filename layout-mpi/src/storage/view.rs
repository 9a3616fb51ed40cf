//! The bytes of a file that one rank accesses.

use std::ops::Range;

use layout_runtime::{Plan, Type};

use crate::error::{Result, ensure};

/// The data bytes of copies of `tile`, laid end to end from byte `start` of a file.
#[derive(Debug)]
pub(crate) struct View {
    start: u64,
    /// Its first byte and its lower bound are at 0.
    tile: Plan,
}

impl View {
    pub(crate) fn new(start: u64, tile: &Type) -> Result<Self> {
        ensure!(
            tile.is_ascending(2),
            "a file view must ascend without overlap, within an item and from one to the next"
        );
        let first = tile.true_lb();
        ensure!(first >= 0, "a file view cannot have the negative displacement {first}");
        let start = start.saturating_add(first as u64);
        ensure!(i64::try_from(start).is_ok(), "a file view cannot start at byte {start}");
        let shifted = Type::hindexed_block(1, &[-first], tile)?;
        Ok(Self { start, tile: Type::resized(0, tile.extent(), &shifted)?.commit()? })
    }

    /// Every byte of the file.
    pub(crate) fn whole() -> Self {
        Self::new(0, &Type::of::<u8>()).expect("bytes ascend")
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.tile.ty().size() > 0 && !self.tile.ty().is_contiguous()
    }

    /// The `size` bytes of the view from `offset` on.
    pub(crate) fn select(&self, offset: u64, size: usize) -> Result<Selection<'_>> {
        if size > 0 {
            ensure!(self.tile.ty().size() > 0, "the view is empty, so it cannot hold {size} bytes");
            let end = self.locate(u128::from(offset) + size as u128 - 1) + 1;
            ensure!(i64::try_from(end).is_ok(), "no file can have {end} bytes");
        }
        Ok(Selection { view: self, offset, size })
    }

    /// The file offset of the view's byte at `offset`.
    fn locate(&self, offset: u128) -> u128 {
        let ty = self.tile.ty();
        let (index, within) = (offset / ty.size() as u128, (offset % ty.size() as u128) as usize);
        let segment =
            self.tile.segments_in(1, within..within + 1).ok().and_then(|mut it| it.next());
        let (displacement, _) = segment.expect("the tile has this byte");
        u128::from(self.start) + index * ty.extent() as u128 + displacement as u128
    }
}

/// Consecutive bytes of a [`View`]. A *position* counts them, and an *offset* counts the file's.
///
/// INVARIANT: every offset fits an `i64`, and offsets ascend with positions.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    view: &'a View,
    offset: u64,
    size: usize,
}

impl Selection<'_> {
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// The part of this selection at `positions`.
    pub(crate) fn slice(&self, positions: Range<usize>) -> Self {
        Self { offset: self.offset + positions.start as u64, size: positions.len(), ..*self }
    }

    pub(super) fn get_offset(&self, position: usize) -> u64 {
        self.view.locate(u128::from(self.offset) + position as u128) as u64
    }

    /// The offsets from the first byte to just past the last, unless there is none.
    pub(crate) fn get_span(&self) -> Option<Range<u64>> {
        self.size.checked_sub(1).map(|last| self.get_offset(0)..self.get_offset(last) + 1)
    }

    /// The first of `positions` whose offset is at least `offset`, or else their end.
    pub(super) fn find_position(&self, mut positions: Range<usize>, offset: u64) -> usize {
        while !positions.is_empty() {
            let middle = positions.start.midpoint(positions.end);
            match self.get_offset(middle) < offset {
                true => positions.start = middle + 1,
                false => positions.end = middle,
            }
        }
        positions.start
    }

    /// The offset and the length of each contiguous segment.
    pub(crate) fn segments(self) -> impl Iterator<Item = (u64, usize)> {
        let (tile, ty) = (&self.view.tile, self.view.tile.ty());
        let (tile_size, offset) = (ty.size().max(1), if self.size > 0 { self.offset } else { 0 });
        let base = self.view.start + offset / tile_size as u64 * ty.extent() as u64;
        let start = (offset % tile_size as u64) as usize;
        let end = start + self.size;
        let segments = tile.segments_in(end.div_ceil(tile_size), start..end);
        (segments.expect("the tiles hold the selection"))
            .map(move |(displacement, len)| (base + displacement as u64, len))
    }
}
