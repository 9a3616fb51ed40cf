//! Splits operations into cache-sized blocks, prefetches their input and streams their output.
//!
//! ```text
//! for each block of records:
//!     prefetch the source, a fixed distance ahead
//!     run the kernel, writing to a staging buffer in L1
//!     copy the complete cache lines to the destination with streaming stores
//! ```
//!
//! Streaming stores save reading each destination line before it is overwritten.

use core::hint::black_box;
use core::mem::MaybeUninit;
use core::ops::Range;

use fearless_simd::SimdBase;

use super::dispatch::Kernel;
use super::isa::{Isa, Job};
use super::tuning::{
    BLOCK_PREFETCH_DISTANCE, CACHE_LINE, KERNEL_PREFETCH_DISTANCE, L1_BLOCK_BYTES, L2_BLOCK_BYTES,
    MAX_PREFETCHED_STRIDE, MIN_CACHED_BLOCK_RECORDS, MIN_UNCACHED_BLOCK_RECORDS,
    MULTI_PASS_BLOCK_BYTES, MULTI_PASS_PREFETCH_DISTANCE, STREAMING_BLOCK_BYTES, UNCACHED_BYTES,
};
use super::vector::{Vector, prefetch, stream_fence};

/// The capacity of the staging buffer. Larger blocks are written to the destination directly.
pub(crate) const STAGING_BYTES: usize = 16 << 10;

/// The block size of an operation that makes several passes over each block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockSize {
    /// At least 1.
    record_count: usize,
    /// Whether the operation is too large for the caches.
    pub is_uncached: bool,
}

impl BlockSize {
    /// The block size for `count` records of `size` bytes.
    #[inline]
    pub(crate) fn new(count: usize, size: usize) -> Self {
        Self::with_min_records(count, size, MIN_CACHED_BLOCK_RECORDS, MIN_UNCACHED_BLOCK_RECORDS)
    }

    /// Like [`new`](Self::new), with at least `min_cached` or `min_uncached` records per block, both
    /// positive, as long as a block fits L2.
    #[inline]
    pub(crate) fn with_min_records(
        count: usize,
        size: usize,
        min_cached: usize,
        min_uncached: usize,
    ) -> Self {
        let total_bytes = count.saturating_mul(size);
        let fit = |bytes: usize, min| (bytes / size).max((L2_BLOCK_BYTES / size).clamp(1, min));
        let record_count = match total_bytes {
            ..=L1_BLOCK_BYTES => usize::MAX,
            UNCACHED_BYTES.. => fit(MULTI_PASS_BLOCK_BYTES, min_uncached),
            _ => fit(L1_BLOCK_BYTES, min_cached),
        };
        Self { record_count, is_uncached: total_bytes >= UNCACHED_BYTES }
    }

    /// Splits a range of record indices into blocks.
    #[inline]
    pub(crate) fn split(self, mut records: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        core::iter::from_fn(move || {
            let block = records.start..records.start + self.record_count.min(records.len());
            records.start = block.end;
            (!block.is_empty()).then_some(block)
        })
    }

    /// If the operation is uncached, prefetches the records of a later block than `block`.
    #[inline]
    pub(crate) fn prefetch_records(self, block: &[u8]) {
        if self.is_uncached {
            prefetch_ahead(block);
        }
    }

    /// If the operation is uncached, prefetches the second block after `block` of one column. There
    /// are too many columns for the hardware to follow, or for L1 to hold more of each.
    #[inline]
    pub(crate) fn prefetch_column(self, block: *const [u8]) {
        if self.is_uncached {
            let len = block.len().min(MULTI_PASS_BLOCK_BYTES);
            prefetch_lines(block.cast::<u8>().wrapping_add(2 * len), len);
        }
    }
}

/// Prefetches as many bytes as `block` has, at the distance that suits several passes per block.
#[inline]
pub(crate) fn prefetch_ahead<T>(block: &[T]) {
    let start = block.as_ptr().cast::<u8>().wrapping_add(MULTI_PASS_PREFETCH_DISTANCE);
    prefetch_lines(start, size_of_val(block).min(MULTI_PASS_PREFETCH_DISTANCE));
}

/// Prefetches `len` bytes from `start`, which may be any address.
#[inline]
pub(crate) fn prefetch_lines(start: *const u8, len: usize) {
    for line in 0..len.div_ceil(CACHE_LINE) {
        // `black_box` prevents unrolling, which issues prefetches in bursts and is a third slower.
        prefetch(black_box(start.wrapping_add(line * CACHE_LINE)));
    }
}

/// Prefetches a constant `len` bytes ahead of `position`, from inside a vector loop.
#[inline(always)]
pub(super) fn prefetch_in_loop(position: *const u8, len: usize) {
    for line in 0..len.div_ceil(CACHE_LINE) {
        prefetch(position.wrapping_add(KERNEL_PREFETCH_DISTANCE + line * CACHE_LINE));
    }
}

/// Equally spaced records to prefetch. The pointer is never dereferenced.
#[derive(Clone, Copy)]
pub(crate) struct PrefetchSource {
    pub start: *const u8,
    pub stride: usize,
}

/// Calls `step(first, len)` for blocks of `count` records, prefetching `sources` ahead of it.
///
/// Every block but the last is a multiple of `group` records. Returns `false` as soon as `step` does.
pub(crate) fn for_each_prefetched_block(
    sources: &[PrefetchSource],
    count: usize,
    group: usize,
    step: &mut dyn FnMut(usize, usize) -> bool,
) -> bool {
    let max_stride = sources.iter().map(|source| source.stride).fold(1, usize::max);
    let block_len = streaming_block_len(max_stride, group);
    let mut first = 0;
    while first < count {
        let len = block_len.min(count - first);
        for source in sources.iter().filter(|source| source.stride <= MAX_PREFETCHED_STRIDE) {
            let ahead = source.start.wrapping_add(first * source.stride + BLOCK_PREFETCH_DISTANCE);
            prefetch_lines(ahead, len * source.stride);
        }
        if !step(first, len) {
            return false;
        }
        first += len;
    }
    true
}

fn streaming_block_len(stride: usize, group: usize) -> usize {
    STREAMING_BLOCK_BYTES.div_ceil(stride * group) * group
}

/// Writes `count` records of `size` bytes to `to` with streaming stores.
///
/// `fill(first, len, block)` produces those records at `block` from `source`, or returns `false`
/// to stop.
///
/// # Safety
///
/// `to` is writable for `count * size` bytes. `fill` accesses them only through `block`, and has
/// initialised `len * size` bytes there when it returns `true`.
pub(crate) unsafe fn write_streaming(
    source: PrefetchSource,
    to: *mut u8,
    size: usize,
    count: usize,
    group: usize,
    fill: &mut dyn FnMut(usize, usize, *mut u8) -> bool,
) -> bool {
    let block_bytes = size.saturating_mul(streaming_block_len(source.stride.max(1), group));
    if source.stride > MAX_PREFETCHED_STRIDE || block_bytes > STAGING_BYTES {
        let step = &mut |first, len| fill(first, len, to.wrapping_add(first * size));
        return for_each_prefetched_block(&[source], count, group, step);
    }
    let mut storage = StagingStorage(MaybeUninit::uninit());
    let misalignment = to.addr() % CACHE_LINE;
    let lines = storage.0.as_mut_ptr().cast();
    let mut staging = StagingBuffer { lines, to, start: misalignment, end: misalignment };
    let kernel = Kernel::active();
    for_each_prefetched_block(&[source], count, group, &mut |first, len| {
        // `end` is less than a line, and a block is at most `STAGING_BYTES`, so the block fits.
        let is_filled = fill(first, len, staging.lines.wrapping_add(staging.end));
        if is_filled {
            staging.end += len * size;
            kernel.run(&mut staging);
        }
        is_filled
    })
}

#[repr(align(64))]
struct StagingStorage(MaybeUninit<[u8; STAGING_BYTES + 2 * CACHE_LINE]>);

/// Output that has not reached its destination yet.
///
/// INVARIANT: `lines` points to a [`StagingStorage`] whose bytes `start..end` are initialised. `to`
/// is writable for `end - start` bytes, and is `start` bytes past the start of a cache line.
struct StagingBuffer {
    lines: *mut u8,
    to: *mut u8,
    start: usize,
    end: usize,
}

/// Streams the complete lines, and keeps the remainder for the next block.
impl Job for &mut StagingBuffer {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let StagingBuffer { lines, to, start, end } = *self;
        let lines_end = end / CACHE_LINE * CACHE_LINE;
        if lines_end == 0 {
            return;
        }
        let mut offset = start.next_multiple_of(CACHE_LINE);
        // SAFETY: by the invariant, `lines` is initialised in `start..lines_end` and `to` is writable
        // for as many bytes. Streamed lines are aligned, and are not accessed again before `drop`
        // fences them. The line at `lines_end` is within the storage, and is copied untyped.
        unsafe {
            if start != 0 {
                to.copy_from_nonoverlapping(lines.add(start), offset - start);
            }
            while offset < lines_end {
                I::Wide::load(isa.simd(), lines.add(offset)).stream(to.add(offset - start));
                offset += I::Wide::LEN;
            }
            lines.copy_from_nonoverlapping(lines.add(lines_end), CACHE_LINE);
            (self.to, self.start, self.end) = (to.add(lines_end - start), 0, end - lines_end);
        }
    }
}

impl Drop for StagingBuffer {
    fn drop(&mut self) {
        let len = self.end - self.start;
        // SAFETY: by the invariant, `lines + start` is readable and `to` is writable for `len` bytes.
        unsafe { self.to.copy_from_nonoverlapping(self.lines.add(self.start), len) };
        stream_fence();
    }
}
