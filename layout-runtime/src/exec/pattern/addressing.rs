//! The two sides of a copy, and the offsets of repeated copies of one pattern.

use core::ops::Range;

use crate::kernel::strided::{Axis, BlockCopy};

/// The memory side and the packed side of a copy.
///
/// A pair is *valid* for some packed bytes of a pattern if:
///
/// - `memory` points to the pattern's first byte, and `packed` to the first of those packed bytes;
/// - those bytes are initialised on the source side and writable on the destination side;
/// - the memory between the lowest and the highest of them is borrowed;
/// - the two sides do not overlap.
#[derive(Clone, Copy)]
pub(crate) struct PointerPair {
    pub memory: *mut u8,
    pub packed: *mut u8,
}

impl PointerPair {
    /// The source and the destination.
    #[inline(always)]
    pub(super) fn orient<const PACK: bool>(self) -> (*const u8, *mut u8) {
        if PACK { (self.memory, self.packed) } else { (self.packed, self.memory) }
    }

    #[inline(always)]
    pub(super) fn advance(self, memory_offset: isize, packed_offset: usize) -> Self {
        let memory = self.memory.wrapping_offset(memory_offset);
        Self { memory, packed: self.packed.wrapping_add(packed_offset) }
    }
}

/// The offsets of copies of a pattern from the memory pointer.
#[derive(Clone, Copy)]
pub(super) enum Addressing<'a> {
    Strided { count: usize, stride: isize },
    Indexed(&'a [isize]),
}

impl Addressing<'_> {
    #[inline(always)]
    pub(super) fn count(self) -> usize {
        match self {
            Self::Strided { count, .. } => count,
            Self::Indexed(offsets) => offsets.len(),
        }
    }

    /// The addressing of the copies in `indices`, and the offset that it is relative to.
    #[inline(always)]
    pub(super) fn slice(self, indices: Range<usize>) -> (isize, Self) {
        match self {
            Self::Strided { stride, .. } => {
                (indices.start as isize * stride, Self::Strided { count: indices.len(), stride })
            }
            Self::Indexed(offsets) => (0, Self::Indexed(&offsets[indices])),
        }
    }

    /// The pointers to each copy, given those to the first and the packed `size` of one.
    #[inline(always)]
    pub(super) fn pointers(
        self,
        base: PointerPair,
        size: usize,
    ) -> impl Iterator<Item = PointerPair> {
        (0..self.count()).map(move |index| {
            let offset = match self {
                Self::Strided { stride, .. } => index as isize * stride,
                Self::Indexed(offsets) => offsets[index],
            };
            base.advance(offset, index * size)
        })
    }
}

/// An axis of `count` indices that are `stride` apart in memory and `size` apart when packed.
#[inline(always)]
pub(super) fn orient_axis<const PACK: bool>(count: usize, stride: isize, size: usize) -> Axis {
    let (from, to) = if PACK { (stride, size as isize) } else { (size as isize, stride) };
    Axis { count, from, to }
}

/// Copies one block at each offset of `addressing`.
///
/// # Safety
///
/// `pointers` is valid for those blocks, which are `packed_stride` apart on the packed side.
#[inline(always)]
pub(super) unsafe fn copy_blocks<const PACK: bool>(
    copy: &BlockCopy,
    pointers: PointerPair,
    addressing: Addressing<'_>,
    packed_stride: usize,
) {
    let (from, to) = pointers.orient::<PACK>();
    // SAFETY: the caller guarantees that `from` is readable and `to` writable for every block of
    // `addressing`, and each arm passes exactly those offsets.
    unsafe {
        match addressing {
            Addressing::Strided { count, stride } => {
                let axis = orient_axis::<PACK>(count, stride, packed_stride);
                copy.strided(from, axis.from, to, axis.to, count);
            }
            Addressing::Indexed(offsets) if PACK => {
                copy.gather(from, offsets, to, packed_stride as isize)
            }
            Addressing::Indexed(offsets) => copy.scatter(from, packed_stride as isize, to, offsets),
        }
    }
}
