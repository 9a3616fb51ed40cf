//! Arrow buffers for the leaf columns of records.

use arrow_buffer::{BooleanBuffer, Buffer};
use layout_runtime::Layout;
use layout_runtime::convert::Columns;
use layout_runtime::layout::{Field, Fields, Kind, Scalar};

use crate::error::{Error, Result};

/// Zeroed bytes that are aligned for every Arrow number, and become a [`Buffer`] with no copy.
pub(crate) struct AlignedBytes {
    words: Vec<u64>,
    len: usize,
}

impl AlignedBytes {
    pub(crate) fn zeroed(len: usize) -> Result<Self> {
        // The runtime's allocation uses huge pages where it can, which spares most page faults.
        let word_count = len.div_ceil(8);
        let mut words = layout_runtime::Buffer::try_with_zeroed_capacity(word_count)?;
        words.extend_with_image(word_count, |_| Ok::<_, Error>(()))?;
        Ok(Self { words: words.into_vec(), len })
    }
}

impl AsMut<[u8]> for AlignedBytes {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

impl From<AlignedBytes> for Buffer {
    fn from(bytes: AlignedBytes) -> Self {
        let buffer = Self::from_vec(bytes.words);
        if buffer.len() == bytes.len { buffer } else { buffer.slice_with_length(0, bytes.len) }
    }
}

/// One zeroed buffer of `row_count` rows for each of `columns`.
pub(crate) fn allocate_leaves(columns: &Columns, row_count: usize) -> Result<Vec<AlignedBytes>> {
    columns.iter().map(|column| AlignedBytes::zeroed(column.size() * row_count)).collect()
}

/// A struct of `size` bytes with these `fields`: one variant's view of the bytes of an enum.
pub(crate) fn create_struct(fields: Vec<Field>, size: usize) -> Result<Layout> {
    Ok(Layout::owned("", size, 1, Kind::Struct(Fields::owned(fields)))?)
}

/// A field for the `tag` of an enum, under a name that no field of a Rust variant has.
pub(crate) fn create_tag_field(tag: Scalar) -> Field {
    Field::owned("(tag)", 0, Layout::scalar(tag))
}

/// The lowest bit of each of `bytes`.
pub(crate) fn pack_bits(bytes: &[u8]) -> BooleanBuffer {
    // The product moves bit `8 * i` to bit `56 + i`, and no two partial products overlap.
    let pack_word = |word: [u8; 8]| {
        let bits = u64::from_le_bytes(word) & 0x0101_0101_0101_0101;
        (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (words, remainder) = bytes.as_chunks();
    let mut last_word = [0; 8];
    last_word[..remainder.len()].copy_from_slice(remainder);
    let bits: Vec<u8> = words.iter().copied().chain([last_word]).map(pack_word).collect();
    BooleanBuffer::new(bits.into(), 0, bytes.len())
}

/// A byte of 0 or 1 for each of `bits`.
pub(crate) fn unpack_bits(bits: &BooleanBuffer) -> Buffer {
    // Byte `i` of the product is masked to bit `i`, and the addition carries that to its top bit.
    let unpack_byte = |&byte: &u8| {
        let masked = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
        ((masked + 0x7F7F_7F7F_7F7F_7F7F) >> 7 & 0x0101_0101_0101_0101).to_le()
    };
    let words: Vec<u64> = bits.sliced()[..bits.len().div_ceil(8)].iter().map(unpack_byte).collect();
    Buffer::from_vec(words).slice_with_length(0, bits.len())
}
