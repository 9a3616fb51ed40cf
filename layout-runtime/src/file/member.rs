//! One stored `.npy`, alone or in an archive, and reads of its data that verify what they cover.

use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::io::BufReader;
use std::sync::Arc;
use std::vec::Vec;

use crc32fast::Hasher;

use super::checksums::Checksums;
use super::error::{Result, ensure};
use super::extent::{Extent, Stream};
use super::header::Header;
use super::input::read_expected;

/// The most bytes that a reader buffers to complete a block. A longer block is read twice instead.
const MAX_LOOKAHEAD_LEN: u64 = 4 << 20;

const HEADER_BUFFER_LEN: usize = 1 << 10;

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub extent: Extent,
    pub header: Header,
    /// As stored, with the titles and the spelling that `header` does not keep.
    pub header_bytes: Arc<[u8]>,
    checksums: Option<Checksums>,
    /// For each block, whether a read has verified it.
    is_verified: Arc<[AtomicBool]>,
}

impl Member {
    /// Reads the header, and checks that the data is all there. `get_checksums` is given its bytes.
    pub(super) fn open(
        extent: Extent,
        get_checksums: impl FnOnce(&[u8]) -> Option<Checksums>,
    ) -> Result<Self> {
        // Most headers then take one system call. Inflating further could meet an error in the data.
        let capacity = if extent.is_compressed() { 0 } else { HEADER_BUFFER_LEN };
        let mut stream = BufReader::with_capacity(capacity, extent.stream(0)?);
        let header_bytes: Arc<[u8]> = Header::read_bytes(&mut stream)?.into();
        drop(stream);
        let checksums = get_checksums(&header_bytes);
        let is_intact = |sums: &Checksums| sums.get_crc_before(0) == crc32fast::hash(&header_bytes);
        ensure!(checksums.as_ref().is_none_or(is_intact), Corrupt, "the header fails its checksum");
        let header = Header::parse(&header_bytes)?;
        let block_count = checksums.as_ref().map_or(0, Checksums::block_count);
        let is_verified = (0..block_count).map(|_| AtomicBool::new(false)).collect();
        let member = Self { extent, header, header_bytes, checksums, is_verified };
        let (shape, expected_len) = (member.header.shape(), member.header.data_len());
        let present_len = member.len_after_header();
        ensure!(
            expected_len <= present_len,
            Corrupt,
            "the shape {shape:?} needs {expected_len} bytes of data, but there are only {present_len}"
        );
        if expected_len == 0 {
            // No later read would detect a damaged header.
            member.verify()?;
        }
        Ok(member)
    }

    pub(super) fn data_offset(&self) -> u64 {
        self.header_bytes.len() as u64
    }

    /// The length of the data, and of anything after it.
    pub(super) fn len_after_header(&self) -> u64 {
        self.extent.len - self.data_offset()
    }

    /// The number of bytes after the data, which NumPy ignores.
    pub(super) fn trailer_len(&self) -> u64 {
        self.len_after_header() - self.header.data_len()
    }

    pub(super) fn block_count(&self) -> usize {
        self.is_verified.len()
    }

    /// Reads the data from `position` on, as one of `reader_count` readers that share the memory.
    pub(super) fn open_reader(
        &self,
        position: u64,
        verifies: bool,
        reader_count: usize,
    ) -> Result<DataReader<'_>> {
        let mut reader = DataReader {
            member: self,
            checksums: self.checksums.as_ref().filter(|_| verifies),
            stream: None,
            stream_position: position,
            hasher: None,
            lookahead: Vec::new(),
            lookahead_start: 0,
            max_lookahead_len: MAX_LOOKAHEAD_LEN.min(4 * MAX_LOOKAHEAD_LEN / reader_count as u64),
        };
        reader.restart_at(position)?;
        Ok(reader)
    }

    /// Verifies every block that has not been verified yet.
    pub(super) fn verify(&self) -> Result<()> {
        self.verify_part(0, 1)
    }

    /// Verifies share `index` of `part_count` equal shares of the blocks.
    pub(super) fn verify_part(&self, index: usize, part_count: usize) -> Result<()> {
        let Some(checksums) = &self.checksums else { return Ok(()) };
        let block_count = checksums.block_count();
        let mut blocks = (0..block_count).filter(|block| block * part_count / block_count == index);
        blocks.try_for_each(|block| self.verify_block(checksums, block))
    }

    fn verify_block(&self, checksums: &Checksums, block: usize) -> Result<()> {
        if self.is_verified[block].load(Relaxed) {
            return Ok(());
        }
        let (range, offset) = (self.get_block_range(checksums, block), self.data_offset());
        let mut hasher = Hasher::new_with_initial(checksums.get_crc_before(block));
        self.extent.for_each_piece(offset + range.start..offset + range.end, |piece| {
            hasher.update(piece);
            Ok(())
        })?;
        self.compare_checksum(checksums, block, hasher)
    }

    fn compare_checksum(&self, checksums: &Checksums, block: usize, hasher: Hasher) -> Result<()> {
        let is_intact = hasher.finalize() == checksums.get_crc_before(block + 1);
        self.is_verified[block].store(is_intact, Relaxed);
        let range = self.get_block_range(checksums, block);
        ensure!(is_intact, Corrupt, "bytes {range:?} of the data fail their checksum");
        Ok(())
    }

    fn get_block_range(&self, checksums: &Checksums, block: usize) -> Range<u64> {
        checksums.get_range(block, self.len_after_header())
    }
}

/// Verifies each block as its last byte passes, so that the data is read only once. It must not be
/// used after an error.
pub(super) struct DataReader<'m> {
    member: &'m Member,
    checksums: Option<&'m Checksums>,
    /// Opened by the first read at `stream_position`.
    stream: Option<Stream>,
    stream_position: u64,
    /// `None` in a block that was entered midway, which was verified then.
    hasher: Option<Hasher>,
    /// Verified data that ends at `stream_position`. The unread part starts at `lookahead_start`.
    lookahead: Vec<u8>,
    lookahead_start: usize,
    max_lookahead_len: u64,
}

impl DataReader<'_> {
    pub(super) fn verifies(&self) -> bool {
        self.checksums.is_some()
    }

    pub(super) fn get_step(&self) -> usize {
        self.member.extent.get_step()
    }

    fn get_position(&self) -> u64 {
        self.stream_position - (self.lookahead.len() - self.lookahead_start) as u64
    }

    /// The distance to the first block end that is at least `min_len` bytes ahead, if that block is
    /// short enough to buffer. A read that ends there leaves nothing to look ahead for.
    pub(super) fn get_distance_to_block_end(&self, min_len: usize) -> Option<usize> {
        let (checksums, position) = (self.checksums?, self.get_position());
        let block = checksums.find_block(position + min_len.saturating_sub(1) as u64);
        let distance = self.member.get_block_range(checksums, block).end - position;
        (distance <= self.max_lookahead_len).then_some(distance as usize)
    }

    /// Moves to `position` in the data.
    pub(super) fn seek(&mut self, position: u64) -> Result<()> {
        match self.stream_position.checked_sub(position) {
            Some(distance) if distance <= self.lookahead.len() as u64 => {
                self.lookahead_start = self.lookahead.len() - distance as usize;
                Ok(())
            }
            _ => self.restart_at(position),
        }
    }

    fn restart_at(&mut self, position: u64) -> Result<()> {
        (self.stream, self.stream_position, self.hasher) = (None, position, None);
        self.clear_lookahead();
        let Some(checksums) = self.checksums else { return Ok(()) };
        let block = checksums.find_block(position);
        let range = self.member.get_block_range(checksums, block);
        let hasher = Some(Hasher::new_with_initial(checksums.get_crc_before(block)));
        if range.start == position {
            self.hasher = hasher;
        } else if self.member.is_verified[block].load(Relaxed)
            || range.end - range.start > self.max_lookahead_len
        {
            self.member.verify_block(checksums, block)?;
        } else {
            (self.stream_position, self.hasher) = (range.start, hasher);
            self.fill_lookahead(range.end)?;
            self.lookahead_start = (position - range.start) as usize;
        }
        Ok(())
    }

    /// Fills `out`. Its end may be unverified until [`finish_block`](Self::finish_block).
    pub(super) fn read(&mut self, out: &mut [u8]) -> Result<()> {
        let buffered = &self.lookahead[self.lookahead_start..];
        let (from_buffer, from_stream) = out.split_at_mut(buffered.len().min(out.len()));
        from_buffer.copy_from_slice(&buffered[..from_buffer.len()]);
        self.lookahead_start += from_buffer.len();
        if from_stream.is_empty() {
            return Ok(());
        }
        self.clear_lookahead();
        self.read_stream(from_stream)
    }

    /// Verifies the block that the last read ended in. After this, all that was read is verified.
    pub(super) fn finish_block(&mut self) -> Result<()> {
        let Some(checksums) = self.checksums.filter(|_| self.stream.is_some()) else {
            return Ok(());
        };
        let block = checksums.find_block(self.stream_position.saturating_sub(1));
        let end = self.member.get_block_range(checksums, block).end;
        if end == self.stream_position || self.member.is_verified[block].load(Relaxed) {
            Ok(())
        } else if self.hasher.is_some() && end - self.stream_position <= self.max_lookahead_len {
            self.fill_lookahead(end)
        } else {
            self.member.verify_block(checksums, block)
        }
    }

    fn clear_lookahead(&mut self) {
        self.lookahead.clear();
        self.lookahead_start = 0;
    }

    fn fill_lookahead(&mut self, end: u64) -> Result<()> {
        let mut lookahead = core::mem::take(&mut self.lookahead);
        lookahead.resize((end - self.stream_position) as usize, 0);
        self.lookahead_start = 0;
        self.read_stream(&mut lookahead)?;
        self.lookahead = lookahead;
        Ok(())
    }

    fn read_stream(&mut self, out: &mut [u8]) -> Result<()> {
        let (member, mut position) = (self.member, self.stream_position);
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => self.stream.insert(member.extent.stream(member.data_offset() + position)?),
        };
        read_expected(stream, out)?;
        self.stream_position += out.len() as u64;
        let Some(checksums) = self.checksums else { return Ok(()) };
        let mut rest = &*out;
        while !rest.is_empty() {
            let block = checksums.find_block(position);
            let end = member.get_block_range(checksums, block).end;
            let piece;
            (piece, rest) = rest.split_at((end - position).min(rest.len() as u64) as usize);
            position += piece.len() as u64;
            if let Some(hasher) = &mut self.hasher {
                hasher.update(piece);
            }
            let next_hasher = || Hasher::new_with_initial(checksums.get_crc_before(block + 1));
            if position == end
                && let Some(hasher) = self.hasher.replace(next_hasher())
            {
                member.compare_checksum(checksums, block, hasher)?;
            }
        }
        Ok(())
    }
}
