//! Checks that each byte of a record is within its own range: a `bool` in `0..=1`, a tag below its
//! number of variants, padding in `0..=0`.
//!
//! ```text
//! bytes    07 01 9c 02 07 03 ..
//! low      00 00 00 01 00 00
//! span     ff 01 ff 02 ff 01       ff accepts any byte
//! excess   00 00 00 00 00 02       saturating(wrapping(bytes - low) - span); valid if all zero
//! ```

use alloc::vec::Vec;

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::dispatch::Kernel;
use super::isa::{Isa, Job};
use super::tuning::L1_BLOCK_BYTES;
use super::vector::{MAX_WIDTH, Vector};

/// The valid values of one byte: `low..=low + span`, wrapping around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ByteRange {
    pub low: u8,
    pub span: u8,
}

impl ByteRange {
    pub(crate) const ANY: Self = Self { low: 0, span: u8::MAX };

    /// The range of byte `significance`, 0 being the least significant, of an integer of `width`
    /// bytes in `low..=low + span`. `None` if more than the lowest byte varies over that range.
    pub(crate) const fn of_integer(
        low: u128,
        span: u128,
        width: usize,
        significance: usize,
    ) -> Option<Self> {
        if span > 0xFF || width > 1 && (low & 0xFF) + span > 0xFF {
            return None;
        }
        let span = if significance == 0 { span as u8 } else { 0 };
        Some(Self { low: (low >> (8 * significance)) as u8, span })
    }

    #[inline(always)]
    const fn contains(self, byte: u8) -> bool {
        byte.wrapping_sub(self.low) <= self.span
    }
}

/// The range of each byte of one vector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorBounds {
    low: [u8; MAX_WIDTH],
    span: [u8; MAX_WIDTH],
}

impl VectorBounds {
    pub(crate) const ANY: Self = Self { low: [0; _], span: [u8::MAX; _] };

    pub(crate) const fn set_range(&mut self, lane: usize, range: ByteRange) {
        (self.low[lane], self.span[lane]) = (range.low, range.span);
    }

    /// A vector that is zero exactly in the lanes where `bytes` is in range.
    #[inline(always)]
    pub(crate) fn compute_excess<I: Isa>(&self, isa: I, bytes: I::Wide) -> I::Wide {
        let low = I::Wide::from_table(isa.simd(), &self.low);
        compute_excess(bytes, low, I::Wide::from_table(isa.simd(), &self.span))
    }
}

/// A vector that is zero exactly in the lanes where `bytes` is in `low..=low + span`.
#[inline(always)]
pub(super) fn compute_excess<S: Simd, V: Vector<S>>(bytes: V, low: V, span: V) -> V {
    (bytes - low).saturating_sub(span)
}

/// The byte ranges of a record whose layout is known only at run time.
#[derive(Clone, Debug)]
pub(crate) struct ByteBounds {
    kernel: Kernel,
    stride: usize,
    /// Each checked offset of a record, ascending.
    ranges: Vec<(usize, ByteRange)>,
    /// The size of the records that fit one vector, or of one longer record.
    group_bytes: usize,
    /// Vectors by ascending offset that cover the checked bytes of a group, and may extend past it.
    vectors: Vec<(usize, VectorBounds)>,
}

impl ByteBounds {
    /// Plans the check of records of `stride` bytes for the active kernel.
    ///
    /// # Panics
    ///
    /// If `stride` is zero, or the offsets in `ranges` are not distinct and less than `stride`.
    pub(crate) fn new(stride: usize, mut ranges: Vec<(usize, ByteRange)>) -> Self {
        ranges.sort_unstable_by_key(|&(offset, _)| offset);
        assert!(ranges.is_sorted_by(|a, b| a.0 < b.0), "two byte ranges have the same offset");
        assert!(ranges.last().is_none_or(|last| last.0 < stride), "an offset exceeds the stride");
        let kernel = Kernel::active();
        let width = kernel.run(GetWidth);
        let group_bytes = (width / stride).max(1) * stride;
        let mut vectors: Vec<(usize, VectorBounds)> = Vec::new();
        for record_start in (0..group_bytes).step_by(stride) {
            for &(offset, range) in &ranges {
                let offset = record_start + offset;
                let (start, bounds) = match vectors.last_mut() {
                    Some(last) if offset < last.0 + width => last,
                    _ => vectors.push_mut((offset, VectorBounds::ANY)),
                };
                bounds.set_range(offset - *start, range);
            }
        }
        Self { kernel, stride, ranges, group_bytes, vectors }
    }

    /// Whether every checked byte of the whole records in `records` is in range.
    #[inline]
    pub(crate) fn check(&self, records: &[u8]) -> bool {
        self.kernel.run(Check { bounds: self, records })
    }
}

struct GetWidth;

impl Job for GetWidth {
    type Output = usize;

    #[inline(always)]
    fn run<I: Isa>(self, _: I) -> usize {
        I::Wide::LEN
    }
}

struct Check<'a> {
    bounds: &'a ByteBounds,
    records: &'a [u8],
}

impl Job for Check<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        let (Self { bounds, records }, simd) = (self, isa.simd());
        let Some(&(last_offset, _)) = bounds.vectors.last() else { return true };
        // The vectors of a group that starts before `limit` end within `records`.
        let reach = (last_offset + I::Wide::LEN).max(bounds.group_bytes);
        let limit = records.len().saturating_sub(reach - 1);
        let (mut excess, mut start) = (I::Wide::splat(simd, 0), 0);
        while start < limit {
            // Each vector passes over a block, so that its bounds stay in registers.
            let (block_start, block_end) = (start, limit.min(start + L1_BLOCK_BYTES));
            for (offset, vector) in &bounds.vectors {
                let (zero, step) = (I::Wide::splat(simd, 0), bounds.group_bytes);
                let (mut maximum, minus_low) =
                    (zero, zero - I::Wide::from_table(simd, &vector.low));
                // SAFETY: called with `start < limit`. Since `offset <= last_offset`, the `LEN` bytes
                // at `start + offset` are within `records`.
                let above_low = |start: usize| unsafe {
                    I::Wide::load(simd, records.as_ptr().add(start + offset)) + minus_low
                };
                start = block_start;
                while start + 3 * step < block_end {
                    let first_pair = above_low(start).max(above_low(start + step));
                    let second_pair = above_low(start + 2 * step).max(above_low(start + 3 * step));
                    (maximum, start) = (maximum.max(first_pair.max(second_pair)), start + 4 * step);
                }
                while start < block_end {
                    (maximum, start) = (maximum.max(above_low(start)), start + step);
                }
                excess |= compute_excess(maximum, zero, I::Wide::from_table(simd, &vector.span));
            }
        }
        let (mut is_valid, mut remaining) = (excess.simd_eq(0).all_true(), &records[start..]);
        while let Some((record, rest)) = remaining.split_at_checked(bounds.stride) {
            is_valid &= bounds.ranges.iter().all(|&(offset, range)| range.contains(record[offset]));
            remaining = rest;
        }
        is_valid
    }
}
