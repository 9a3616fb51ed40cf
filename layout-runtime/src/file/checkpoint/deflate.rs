//! Writes a member as one deflate stream (RFC 1951) of independent parts.
//!
//! ```text
//! [.npy header, in stored blocks] [1 MiB of data, flushed] [1 MiB of data, flushed] ... [end]
//! ```
//!
//! No part refers to an earlier one, and each ends on a byte boundary. The header's stored length
//! depends only on its length, so it is written last, when the shape is certain.

use std::vec::Vec;

use super::compressor::compress_part;
use crate::file::checksums::{DeflateIndex, MIN_BLOCK_LEN, get_block_len};
use crate::file::error::Result;
use crate::file::output::Output;
use crate::kernel::parallel::{count_threads, for_each_task};

const PART_LEN: usize = MIN_BLOCK_LEN as usize;

/// Bounds the memory for parts that are compressed at the same time.
const MAX_PARALLEL_PARTS: usize = 16;

const MAX_STORED_BLOCK_LEN: usize = u16::MAX as usize;

/// An empty block with fixed codes and the final bit.
const FINAL_BLOCK: [u8; 2] = [0x03, 0x00];

#[derive(Debug)]
pub(super) struct Deflater {
    /// The offset of the stream in the output.
    start: u64,
    /// The offset in the stream of each part, and then of its end.
    offsets: Vec<u64>,
}

impl Deflater {
    pub(super) fn new(start: u64, header: &[u8]) -> Self {
        Self { start, offsets: std::vec![encode_stored(header).len() as u64] }
    }

    /// The number of bytes that [`write`](Self::write) should be given at a time.
    pub(super) fn get_batch_len() -> usize {
        PART_LEN * count_threads().min(MAX_PARALLEL_PARTS)
    }

    /// Compresses the next `data`, which is a whole number of parts unless it is the last.
    pub(super) fn write(&mut self, data: &[u8], output: &mut Output) -> Result<()> {
        let mut parts: Vec<_> = data.chunks(PART_LEN).map(|part| (part, Vec::new())).collect();
        for_each_task(&mut parts, |(part, compressed)| {
            compress_part(part).map(|bytes| *compressed = bytes)
        })?;
        parts.iter().try_for_each(|(_, compressed)| {
            let offset = self.get_end();
            self.offsets.push(offset + compressed.len() as u64);
            output.write_at(self.start + offset, compressed)
        })
    }

    /// Writes the header and the end. Returns the index, whose last offset is the stored length.
    pub(super) fn finish(
        self,
        header: &[u8],
        data_len: u64,
        output: &mut Output,
    ) -> Result<DeflateIndex> {
        output.write_at(self.start, &encode_stored(header))?;
        output.write_at(self.start + self.get_end(), &FINAL_BLOCK)?;
        let block_len = get_block_len(data_len);
        let block_starts = self.offsets.iter().copied().step_by(block_len as usize / PART_LEN);
        let block_starts = block_starts.take(data_len.div_ceil(block_len).max(1) as usize);
        let offsets = block_starts.chain([self.get_end() + FINAL_BLOCK.len() as u64]).collect();
        Ok(DeflateIndex { header_len: header.len() as u64, offsets })
    }

    fn get_end(&self) -> u64 {
        self.offsets[self.offsets.len() - 1]
    }
}

fn encode_stored(bytes: &[u8]) -> Vec<u8> {
    let encode_block = |block: &[u8]| {
        let len = block.len() as u16;
        [&[0][..], &len.to_le_bytes(), &(!len).to_le_bytes(), block].concat()
    };
    bytes.chunks(MAX_STORED_BLOCK_LEN).flat_map(encode_block).collect()
}
