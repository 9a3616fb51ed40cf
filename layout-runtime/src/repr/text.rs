//! The representation of a string of bounded length.

use core::str::Utf8Error;

use crate::__derive::layout_of;
use crate::kernel::tuning::MAX_INLINE_TEXT_BYTES;
use crate::layout::{Array, Kind, LogicalType};
use crate::{Datatype, Layout};

/// Stands for a final U+0000, which the padding would otherwise absorb. UTF-8 never uses this byte.
const FINAL_ZERO: u8 = 0xFF;

/// Zero-padded UTF-8 with the schema of [`FixedString<N>`](crate::FixedString). Unlike that type,
/// it holds every string of up to `N` bytes.
#[derive(Debug)]
#[repr(transparent)]
pub struct TextRepr<const N: usize>([u8; N]);

// SAFETY: the type is transparent over the array that the layout describes, and has no invariant.
unsafe impl<const N: usize> Datatype for TextRepr<N> {
    const LAYOUT: &'static Layout = &layout_of::<Self>("", Kind::Array(Array::new(u8::LAYOUT, N)))
        .with_const_logical_type(LogicalType::Utf8String);
}

impl<const N: usize> TextRepr<N> {
    /// `text` has at most `N` bytes.
    #[inline]
    pub(super) fn encode(text: &str) -> Self {
        if N > MAX_INLINE_TEXT_BYTES || text.ends_with('\0') {
            return Self::encode_by_copy(text);
        }
        // Building words in registers avoids a call of `memcpy`, and the stall of loading its output.
        let ((words, _), last_word) =
            (text.as_bytes().as_chunks(), load_last_word(text.as_bytes()));
        let mut bytes = [0; N];
        for (index, chunk) in bytes.chunks_mut(8).enumerate() {
            let word = match words.get(index) {
                Some(word) => u64::from_le_bytes(*word),
                None => u64::from(index == words.len()) * last_word,
            };
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
        Self(bytes)
    }

    #[inline(never)]
    fn encode_by_copy(text: &str) -> Self {
        let mut bytes = [0; N];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        if text.ends_with('\0') {
            bytes[text.len() - 1] = FINAL_ZERO;
        }
        Self(bytes)
    }

    /// Passes the text, which has at most `N` bytes, to `create_string`.
    #[inline(always)]
    pub(super) fn decode<S>(
        mut self,
        create_string: impl FnOnce(&str) -> S,
    ) -> Result<S, Utf8Error> {
        let len = self.0.iter().rposition(|&byte| byte != 0).map_or(0, |index| index + 1);
        let text = if self.0.is_ascii() {
            // SAFETY: all `N` bytes are ASCII, so the first `len` are UTF-8.
            unsafe { str::from_utf8_unchecked(&self.0[..len]) }
        } else {
            if let [.., last @ FINAL_ZERO] = &mut self.0[..len] {
                *last = 0;
            }
            str::from_utf8(&self.0[..len])?
        };
        Ok(create_string(text))
    }
}

/// The bytes after the last multiple of 8 in `bytes`, as a little-endian word.
#[inline(always)]
fn load_last_word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let Some(last) = bytes.last_chunk() {
        u64::from_le_bytes(*last) >> 8 >> (56 - 8 * (len % 8))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*first))
            | u64::from(u32::from_le_bytes(*last)) << (8 * (len - 4))
    } else if len > 0 {
        let load_byte = |index: usize| u64::from(bytes[index]) << (8 * index);
        load_byte(0) | load_byte(len / 2) | load_byte(len - 1)
    } else {
        0
    }
}
