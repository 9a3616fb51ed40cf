//! Collects the images of records into writes of the size that the page cache takes fastest.

use std::vec::Vec;

use super::buffering::count_records_in;
use super::error::Result;
use crate::kernel::blocking::{PrefetchSource, for_each_prefetched_block};
use crate::{Datatype, image_into};

/// The granule of data that is written alone. It fills large folios of the page cache, and stays in
/// the processor's cache until it is written: twice as much is a sixth slower on Zen 1.
pub(super) const GRANULE: usize = 1 << 20;

/// Takes the offset and the bytes of each write.
pub(super) type Sink<'a> = dyn FnMut(u64, &[u8]) -> Result<()> + 'a;

/// A buffer whose writes end at multiples of a granule. Writes that cross them are a quarter slower.
#[derive(Debug)]
pub(super) struct Staging {
    /// The offset of the first staged byte.
    offset: u64,
    granule: u64,
    /// Never shortened, so that it is zeroed only once.
    buffer: Vec<u8>,
    staged_len: usize,
}

impl Staging {
    pub(super) fn new(offset: u64, granule: usize) -> Self {
        Self { offset, granule: granule as u64, buffer: Vec::new(), staged_len: 0 }
    }

    /// Appends the zero-padded images of `records`.
    pub(super) fn append_records<T: Datatype>(
        &mut self,
        mut records: &[T],
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        while size_of_val(records) > 0 {
            let count = self.get_distance_to_boundary().div_ceil(size_of::<T>());
            let batch;
            (batch, records) = records.split_at(count.min(records.len()));
            write_images(batch, self.extend(size_of_val(batch)));
            self.drain(sink)?;
        }
        Ok(())
    }

    /// Appends `bytes`. Whole granules are not copied.
    #[cfg(feature = "checkpoint")]
    pub(super) fn append_bytes(&mut self, mut bytes: &[u8], sink: &mut Sink<'_>) -> Result<()> {
        while !bytes.is_empty() {
            let (distance, piece);
            distance = self.get_distance_to_boundary();
            (piece, bytes) = bytes.split_at(distance.min(bytes.len()));
            if self.staged_len == 0 && piece.len() == distance {
                sink(self.offset, piece)?;
                self.offset += distance as u64;
            } else {
                self.extend(piece.len()).copy_from_slice(piece);
                self.drain(sink)?;
            }
        }
        Ok(())
    }

    /// Appends `len` bytes, all of which the caller must overwrite.
    pub(super) fn extend(&mut self, len: usize) -> &mut [u8] {
        let start = self.staged_len;
        self.staged_len += len;
        self.buffer.resize(self.buffer.len().max(self.staged_len), 0);
        &mut self.buffer[start..self.staged_len]
    }

    /// Writes the staged bytes up to the last granule boundary.
    pub(super) fn drain(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        let boundary = (self.offset + self.staged_len as u64) / self.granule * self.granule;
        match boundary.checked_sub(self.offset) {
            None | Some(0) => Ok(()),
            Some(len) => self.write_prefix(len as usize, sink),
        }
    }

    /// Writes all the staged bytes.
    pub(super) fn flush(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        self.write_prefix(self.staged_len, sink)
    }

    fn get_distance_to_boundary(&self) -> usize {
        (self.granule - (self.offset + self.staged_len as u64) % self.granule) as usize
    }

    fn write_prefix(&mut self, len: usize, sink: &mut Sink<'_>) -> Result<()> {
        sink(self.offset, &self.buffer[..len])?;
        self.buffer.copy_within(len..self.staged_len, 0);
        self.staged_len -= len;
        self.offset += len as u64;
        Ok(())
    }
}

/// Fills `images`, which stay in cache, from `records`, which are probably not in it.
fn write_images<T: Datatype>(records: &[T], images: &mut [u8]) {
    let size = size_of::<T>();
    let source = PrefetchSource { start: records.as_ptr().cast(), stride: size };
    // Enough records per call to fill whole vectors, and to amortise the choice of a kernel.
    let block_len = count_records_in(2048, size.max(1));
    let is_complete =
        for_each_prefetched_block(&[source], records.len(), block_len, &mut |first, len| {
            image_into(&records[first..][..len], &mut images[first * size..]).is_ok()
        });
    assert!(is_complete, "`images` has the size of `records`");
}
