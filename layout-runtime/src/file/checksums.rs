//! Running checksums, which let a part of a member be verified without reading the rest.
#![cfg_attr(
    not(feature = "checkpoint"),
    allow(dead_code, unreachable_pub, reason = "a .npy has no checksums")
)]

use core::ops::Range;
use std::vec;
use std::vec::Vec;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

/// The shortest block. Every block length is a power of two, so a multiple of this.
pub(super) const MIN_BLOCK_LEN: u64 = 1 << 20;

/// Keeps the manifest small, however large the array.
const MAX_BLOCK_COUNT: u64 = 1024;

/// The block length of a member with `data_len` bytes of data.
pub(super) fn get_block_len(data_len: u64) -> u64 {
    data_len.div_ceil(MAX_BLOCK_COUNT).next_power_of_two().max(MIN_BLOCK_LEN)
}

/// The CRC-32 of `a` followed by `b`, from the CRC-32 of each and the length of `b`.
fn combine(crc_a: u32, crc_b: u32, len_b: u64) -> u32 {
    let mut hasher = Hasher::new_with_initial(crc_a);
    hasher.combine(&Hasher::new_with_initial_len(crc_b, len_b));
    hasher.finalize()
}

/// The CRC-32 of a member up to the end of its header, and up to the end of each block of its data.
/// The last is the one that the archive records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Checksums {
    #[serde(rename = "block")]
    block_len: u64,
    crc32: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deflate: Option<DeflateIndex>,
}

/// Where each block of a compressed member can be inflated from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct DeflateIndex {
    /// The inflated offset of the first block.
    pub header_len: u64,
    /// The offset of each block in the deflate stream, and then the length of that stream.
    pub offsets: Vec<u64>,
}

impl Checksums {
    /// For a member of which only the checksum of the whole is known.
    pub(super) fn of_whole(header: &[u8], whole: u32) -> Self {
        Self { block_len: u64::MAX, crc32: vec![crc32fast::hash(header), whole], deflate: None }
    }

    /// Chains the CRC-32s of consecutive pieces of the data. `piece_len` divides the block length.
    pub(super) fn from_pieces(header: &[u8], data_len: u64, piece_len: u64, crcs: &[u32]) -> Self {
        let block_len = get_block_len(data_len);
        let mut running = crc32fast::hash(header);
        let mut crc32 = vec![running];
        for (&crc, start) in crcs.iter().zip((0..).map(|index| index * piece_len)) {
            if start > 0 && start % block_len == 0 {
                crc32.push(running);
            }
            running = combine(running, crc, piece_len.min(data_len - start));
        }
        crc32.push(running);
        Self { block_len, crc32, deflate: None }
    }

    pub(super) fn block_count(&self) -> usize {
        self.crc32.len() - 1
    }

    /// The block that holds the data byte at `position`. The last block extends to the end.
    pub(super) fn find_block(&self, position: u64) -> usize {
        (position / self.block_len).min(self.block_count() as u64 - 1) as usize
    }

    /// The byte range of `block`, in data of `len` bytes.
    pub(super) fn get_range(&self, block: usize, len: u64) -> Range<u64> {
        let start_of = |index: usize| self.block_len.saturating_mul(index as u64).min(len);
        start_of(block)..if block + 1 == self.block_count() { len } else { start_of(block + 1) }
    }

    /// The CRC-32 of everything before `block`.
    pub(super) fn get_crc_before(&self, block: usize) -> u32 {
        self.crc32[block]
    }

    /// The CRC-32 of the whole member.
    pub(super) fn get_whole(&self) -> u32 {
        self.crc32[self.block_count()]
    }

    /// Whether these are well formed, and those of a member with the checksum `whole`.
    pub(super) fn belong_to(&self, whole: u32) -> bool {
        self.block_len > 0 && matches!(self.crc32[..], [_, .., last] if last == whole)
    }

    /// The index and the block length, if they describe a deflate stream of `stored_len` bytes.
    /// They do not once another program has compressed the member again.
    pub(super) fn get_deflate_blocks(&self, stored_len: u64) -> Option<(DeflateIndex, u64)> {
        let index = self.deflate.as_ref().filter(|DeflateIndex { offsets, .. }| {
            offsets.len() == self.crc32.len()
                && offsets.is_sorted()
                && offsets.last() == Some(&stored_len)
                && self.block_len >= MIN_BLOCK_LEN
        })?;
        Some((index.clone(), self.block_len))
    }

    /// The same checks, with all the data as one block.
    pub(super) fn merge_blocks(&self) -> Self {
        Self { block_len: u64::MAX, crc32: vec![self.crc32[0], self.get_whole()], deflate: None }
    }
}

/// Computes the [`Checksums`] of data that is written in order, and whose length may be unknown.
#[derive(Debug, Default)]
pub(super) struct ChecksumBuilder {
    /// One for each [`MIN_BLOCK_LEN`] bytes that have begun.
    piece_crcs: Vec<u32>,
    data_len: u64,
}

impl ChecksumBuilder {
    pub(super) fn update(&mut self, mut data: &[u8]) {
        while !data.is_empty() {
            let filled_len = self.data_len % MIN_BLOCK_LEN;
            let crc = if filled_len == 0 { None } else { self.piece_crcs.pop() };
            let piece;
            (piece, data) = data.split_at(data.len().min((MIN_BLOCK_LEN - filled_len) as usize));
            let mut hasher = Hasher::new_with_initial(crc.unwrap_or(0));
            hasher.update(piece);
            self.piece_crcs.push(hasher.finalize());
            self.data_len += piece.len() as u64;
        }
    }

    pub(super) fn finish(&self, header: &[u8]) -> Checksums {
        Checksums::from_pieces(header, self.data_len, MIN_BLOCK_LEN, &self.piece_crcs)
    }
}

/// The CRC-32 of each block of a member whose data several processes write, in any order.
///
/// CRC-32 is linear, so the exclusive or of all the processes' values is the checksum of a block
/// once each of its bytes has been given exactly once.
#[derive(Clone, Debug)]
pub struct BlockChecksums {
    data_len: u64,
    crcs: Vec<u32>,
}

impl BlockChecksums {
    /// No contribution yet, to a member with `data_len` bytes of data.
    pub fn new(data_len: u64) -> Self {
        Self { data_len, crcs: vec![0; data_len.div_ceil(get_block_len(data_len)) as usize] }
    }

    /// Adds the contribution of `bytes`, which start at `position` in the data.
    ///
    /// # Panics
    ///
    /// If they end after the data.
    pub fn update(&mut self, mut position: u64, mut bytes: &[u8]) {
        assert!(position + bytes.len() as u64 <= self.data_len, "the bytes end after the data");
        let block_len = get_block_len(self.data_len);
        while !bytes.is_empty() {
            let block = position / block_len;
            let block_end = self.data_len.min((block + 1) * block_len);
            let piece;
            (piece, bytes) =
                bytes.split_at((block_end - position).min(bytes.len() as u64) as usize);
            position += piece.len() as u64;
            self.crcs[block as usize] ^= combine(crc32fast::hash(piece), 0, block_end - position);
        }
    }

    /// One value per block, to be reduced over the processes with exclusive or.
    pub fn as_mut_slice(&mut self) -> &mut [u32] {
        &mut self.crcs
    }

    /// One value per block.
    pub fn into_vec(self) -> Vec<u32> {
        self.crcs
    }
}
