//! The N-dimensional strided copy: lowers the dimensions of an array to a pattern, and copies
//! between that array and a dense slice with bounds checks.
//!
//! ```text
//! for item in 0..count:
//!     for (.., j, i) in dimensions:       # i varies fastest
//!         next block of dense <-> strided[item * item_stride + .. + j * stride_j + i * stride_i]
//! ```

use super::addressing::PointerPair;
use super::executor::Executor;
use crate::ir::Pattern;
use crate::layout::Primitive;

/// `count` indices that are `stride` bytes apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dimension {
    pub count: usize,
    pub stride: usize,
}

/// INVARIANT: an item is `size` bytes, all within `0..span` of its start, and neither is 0.
#[derive(Clone)]
pub(crate) struct StridedCopy {
    executor: Executor,
    size: usize,
    span: usize,
    item_stride: usize,
}

impl StridedCopy {
    /// For items that are `item_stride` apart. Each has a block of `block_len` bytes at every index
    /// of `dimensions`, which are given innermost first. `None` if an item is empty.
    ///
    /// # Panics
    ///
    /// If the size or the span of an item, or `item_stride`, exceeds `isize::MAX`.
    pub(crate) fn new(
        block_len: usize,
        dimensions: impl Iterator<Item = Dimension> + Clone,
        item_stride: usize,
    ) -> Option<Self> {
        if block_len == 0 || dimensions.clone().any(|dimension| dimension.count == 0) {
            return None;
        }
        let check = |bytes: usize| isize::try_from(bytes).expect("an item exceeds `isize::MAX`");
        let mut pattern = Pattern::from_run(Primitive::Byte, block_len);
        let (mut size, mut span) = (block_len, block_len);
        for Dimension { count, stride } in dimensions {
            size = size.saturating_mul(count);
            span = span.saturating_add(stride.saturating_mul(count - 1));
            check(size.max(span));
            pattern = pattern.repeated(count, stride as isize);
        }
        Some(Self { executor: Executor::new(pattern, check(item_stride)), size, span, item_stride })
    }

    /// The size of one item in the dense slice.
    #[cfg(feature = "npy")]
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    #[inline]
    fn assert_lengths(&self, strided_len: usize, dense_len: usize, count: usize) {
        let end = count
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(self.item_stride).saturating_add(self.span));
        assert!(end <= strided_len, "the strided slice is too short for {count} items");
        assert!(
            count.checked_mul(self.size) == Some(dense_len),
            "the dense slice has another length"
        );
    }

    /// Fills `dense` from the first `count` items of `strided`.
    ///
    /// # Panics
    ///
    /// If `strided` is too short, or `dense` is not as long as the items.
    #[inline]
    pub(crate) fn gather(&self, strided: &[u8], dense: &mut [u8], count: usize) {
        // SAFETY: a slice is readable and initialised for its length.
        unsafe { self.gather_raw(strided.as_ptr(), strided.len(), dense, count) }
    }

    /// [`gather`](Self::gather) from memory whose other bytes may be uninitialised.
    ///
    /// # Safety
    ///
    /// `strided` is borrowed for `strided_len` bytes, and those of the items are initialised.
    #[inline]
    pub(crate) unsafe fn gather_raw(
        &self,
        strided: *const u8,
        strided_len: usize,
        dense: &mut [u8],
        count: usize,
    ) {
        self.assert_lengths(strided_len, dense.len(), count);
        let pointers = PointerPair { memory: strided.cast_mut(), packed: dense.as_mut_ptr() };
        // SAFETY: the assertion shows that `count` items lie within `strided_len` bytes, which the
        // caller guarantees, and fill `dense`, which is borrowed exclusively.
        unsafe { self.executor.run_serial::<true>(pointers, count, dense.len()) }
    }

    /// The inverse of [`gather`](Self::gather). It writes no other byte of `strided`.
    #[inline]
    pub(crate) fn scatter(&self, dense: &[u8], strided: &mut [u8], count: usize) {
        self.assert_lengths(strided.len(), dense.len(), count);
        let pointers =
            PointerPair { memory: strided.as_mut_ptr(), packed: dense.as_ptr().cast_mut() };
        // SAFETY: the assertion shows that `count` items lie within `strided`, which is borrowed
        // exclusively, and are as long as `dense`, which is only read.
        unsafe { self.executor.run_serial::<false>(pointers, count, dense.len()) }
    }

    /// Scatters `piece`, which is the first item from dense byte `start`.
    ///
    /// # Panics
    ///
    /// If `strided` is too short for an item, or `piece` exceeds it.
    #[cfg(feature = "npy")]
    pub(crate) fn scatter_range(&self, start: usize, piece: &[u8], strided: &mut [u8]) {
        let end = start.saturating_add(piece.len());
        assert!(end <= self.size && self.span <= strided.len(), "the piece is out of bounds");
        let pointers =
            PointerPair { memory: strided.as_mut_ptr(), packed: piece.as_ptr().cast_mut() };
        // SAFETY: the assertion shows that `start..end` is within one item, and that item within
        // `strided`, which is borrowed exclusively. `piece` is only read.
        unsafe { self.executor.run_range::<false>(pointers, start..end) }
    }
}
