//! The memory of the copy that a background save takes. A store keeps it for the next save, since
//! page faults would cost more than the copy.

use core::fmt;
use core::ops::Range;
use std::vec::Vec;

use crate::Buffer;
use crate::file::error::{Error, Result};

/// Long enough for huge pages and streaming stores. Pages that are never written take no memory.
const CHUNK_LEN: usize = 32 << 20;

/// An arena of bytes. It is made of chunks, so that it fits any later state without being moved.
#[derive(Default)]
pub struct SnapshotMemory {
    chunks: Vec<Vec<u8>>,
    /// The number of chunks in use, and the bytes in use in the last of them.
    used_count: usize,
    used_len: usize,
}

/// Bytes of a [`SnapshotMemory`].
#[derive(Clone, Debug)]
pub struct SnapshotSpan {
    chunk_index: usize,
    range: Range<usize>,
}

impl SnapshotSpan {
    /// Extends this span by `next` if that follows it directly. Returns whether it did.
    pub(super) fn try_merge(&mut self, next: &Self) -> bool {
        let is_adjacent =
            (self.chunk_index, self.range.end) == (next.chunk_index, next.range.start);
        if is_adjacent {
            self.range.end = next.range.end;
        }
        is_adjacent
    }
}

impl SnapshotMemory {
    /// Allocates up to `max_len` bytes, in one or more whole units of `unit_len`, which is positive.
    /// The caller must overwrite them all.
    ///
    /// # Errors
    ///
    /// If the memory cannot be allocated.
    pub fn allocate(
        &mut self,
        unit_len: usize,
        max_len: usize,
    ) -> Result<(SnapshotSpan, &mut [u8])> {
        let last_chunk = self.chunks[..self.used_count].last();
        if last_chunk.is_none_or(|chunk| chunk.len() - self.used_len < unit_len) {
            self.begin_chunk(unit_len.max(CHUNK_LEN))?;
        }
        let (chunk_index, start) = (self.used_count - 1, self.used_len);
        let chunk = &mut self.chunks[chunk_index];
        self.used_len += max_len.min(chunk.len() - start) / unit_len * unit_len;
        Ok((
            SnapshotSpan { chunk_index, range: start..self.used_len },
            &mut chunk[start..self.used_len],
        ))
    }

    fn begin_chunk(&mut self, len: usize) -> Result<()> {
        if self.chunks.get(self.used_count).is_none_or(|chunk| chunk.len() != len) {
            self.release_unused();
            let mut chunk = Buffer::try_with_zeroed_capacity(len).map_err(Error::out_of_memory)?;
            chunk.extend_with_image::<Error>(len, |_| Ok(()))?;
            self.chunks.push(chunk.into_vec());
        }
        (self.used_count, self.used_len) = (self.used_count + 1, 0);
        Ok(())
    }

    /// The bytes of `span`.
    pub fn get(&self, span: &SnapshotSpan) -> &[u8] {
        &self.chunks[span.chunk_index][span.range.clone()]
    }

    /// Ends all spans. Keeps for reuse only the chunks that they were in.
    pub fn reset(&mut self) {
        self.release_unused();
        self.used_count = 0;
    }

    fn release_unused(&mut self) {
        self.chunks.truncate(self.used_count);
    }
}

impl fmt::Debug for SnapshotMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnapshotMemory").field("chunk_count", &self.chunks.len()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_reused_and_shrinks_with_the_state() {
        let mut memory = SnapshotMemory::default();
        let first_address = memory.allocate(24, 48).unwrap().1.as_ptr();
        assert_eq!(memory.allocate(24, 24 << 30).unwrap().1.len(), CHUNK_LEN / 24 * 24 - 48);
        assert_eq!(memory.allocate(CHUNK_LEN + 1, CHUNK_LEN + 1).unwrap().1.len(), CHUNK_LEN + 1);
        memory.reset();
        assert_eq!(memory.chunks.len(), 2);
        assert_eq!(memory.allocate(1, 5).unwrap().1.as_ptr(), first_address);
        memory.reset();
        assert_eq!(memory.chunks.len(), 1);
    }
}
