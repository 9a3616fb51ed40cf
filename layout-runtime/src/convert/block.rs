//! Lengths and allocations for sequences of records.

use core::ops::Range;

use crate::{Buffer, Datatype, Error, Form, Layout};

/// An empty buffer, to be filled with `count` images. Large ones come zeroed at no cost.
pub(super) fn allocate_buffer<T: Datatype>(count: usize) -> Buffer<T> {
    let is_large = count.saturating_mul(size_of::<T>()) >= 1 << 20;
    let zeroed = is_large.then(|| Buffer::try_with_zeroed_capacity(count).ok()).flatten();
    zeroed.unwrap_or_else(|| Buffer::with_capacity(count))
}

/// The byte range of the `records` of `size` bytes.
#[inline]
pub(super) fn byte_range(records: &Range<usize>, size: usize) -> Range<usize> {
    records.start * size..records.end * size
}

/// Returns an error unless `bytes` are exactly `count` images.
#[inline]
pub(super) fn check_len(layout: &Layout, count: usize, bytes: &[u8]) -> Result<(), Error> {
    match layout.size().saturating_mul(count) {
        expected if expected == bytes.len() => Ok(()),
        expected => Err(Error::wrong_length(layout, Form::Image, expected, bytes.len())),
    }
}
