//! Writes a range of a file whose gaps must keep their bytes.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::staging::Staging;

/// Below this mean distance between gaps, reading the range costs less than a write per segment.
const MIN_SEGMENT_PERIOD: usize = 16 << 10;

/// The most segments of a stripe that are listed. Sorting more would cost more than a mask.
const MAX_LISTED_COUNT: usize = 2048;

/// The bytes of a stripe that some rank writes.
pub(super) struct WrittenBytes {
    stripe_len: usize,
    /// Empty once there is a mask.
    segments: Vec<Range<usize>>,
    mask: Vec<u8>,
}

impl WrittenBytes {
    pub(super) fn new(stripe_len: usize) -> Self {
        Self { stripe_len, segments: Vec::new(), mask: Vec::new() }
    }

    #[inline]
    pub(super) fn insert(&mut self, segment: Range<usize>) {
        if !self.mask.is_empty() {
            return self.mask[segment].fill(1);
        }
        self.segments.push(segment);
        if self.segments.len() > MAX_LISTED_COUNT {
            self.convert_to_mask();
        }
    }

    fn convert_to_mask(&mut self) {
        self.mask.resize(self.stripe_len, 0);
        self.segments.drain(..).for_each(|segment| self.mask[segment].fill(1));
    }

    /// The mask for [`write_masked`] of the bytes from `start` on.
    pub(super) fn get_mask(&mut self, start: usize) -> &[u8] {
        self.segments.sort_unstable_by_key(|segment| segment.start);
        let extend = |end, next: &Range<usize>| (next.start <= end).then(|| next.end.max(end));
        if self.segments.iter().try_fold(start, extend) == Some(self.stripe_len) {
            return &[];
        }
        self.convert_to_mask();
        Some(&self.mask[start..]).filter(|mask| mask.contains(&0)).unwrap_or_default()
    }
}

/// Writes `bytes` at `offset`, except those for which `mask`, unless it is empty, is zero.
pub(crate) fn write_masked(file: &File, offset: u64, bytes: &[u8], mask: &[u8]) -> io::Result<()> {
    if mask.is_empty() {
        return file.write_all_at(bytes, offset);
    }
    let gap_count = mask.array_windows().filter(|[before, after]| before > after).count();
    // The lock excludes another read-modify-write, and makes an NFS client revalidate its cache.
    // Lustre may be mounted without locks.
    if gap_count > bytes.len() / MIN_SEGMENT_PERIOD && file.lock().is_ok() {
        let merged = fill_gaps(file, offset, bytes, mask);
        return merged.and_then(|merged| file.write_all_at(&merged, offset)).and(file.unlock());
    }
    let mut start = 0;
    for segment in mask.chunk_by(u8::eq) {
        if segment[0] != 0 {
            file.write_all_at(&bytes[start..][..segment.len()], offset + start as u64)?;
        }
        start += segment.len();
    }
    Ok(())
}

/// `bytes`, with the file's content in the gaps. That is zero past its end.
fn fill_gaps(file: &File, offset: u64, bytes: &[u8], mask: &[u8]) -> io::Result<Staging> {
    let stored_len = file.metadata()?.len().saturating_sub(offset).min(bytes.len() as u64);
    let mut merged = Staging::new(bytes.len());
    let (stored, beyond_end) = merged.split_at_mut(stored_len as usize);
    file.read_exact_at(stored, offset)?;
    beyond_end.fill(0);
    for ((byte, &new_byte), &is_written) in merged.iter_mut().zip(bytes).zip(mask) {
        *byte = if is_written != 0 { new_byte } else { *byte };
    }
    Ok(merged)
}
