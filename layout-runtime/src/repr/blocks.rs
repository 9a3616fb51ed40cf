//! Converts slices of records to and from their representations, a block at a time.
//!
//! A plain [`Datatype`] is passed through as one block, with no copy.

use alloc::vec::Vec;

use super::contract::AsDatatype;
use crate::{Datatype, Error};

/// The size of a block of representations: it stays in the L1 cache between the two passes.
const BLOCK_BYTES: usize = 16 << 10;

/// The number of records of `T` that are converted at a time.
const fn get_block_len<T: AsDatatype>() -> usize {
    match BLOCK_BYTES.checked_div(size_of::<T::Repr>()) {
        Some(0) => 1,
        Some(len) => len,
        None => BLOCK_BYTES,
    }
}

/// Whether `T` is its own representation. Test it as `if const { is_plain::<T>() }`, so that the
/// other branch is not compiled.
pub const fn is_plain<T: AsDatatype>() -> bool {
    T::IDENTITY.is_some()
}

/// `records` as their own representations, if `T` is a plain [`Datatype`].
#[inline(always)]
pub fn as_plain<T: AsDatatype>(records: &[T]) -> Option<&[T::Repr]> {
    T::IDENTITY.map(|identity| (identity.cast_slice)(records))
}

/// The mutable form of [`as_plain`].
#[inline(always)]
pub fn as_plain_mut<T: AsDatatype>(records: &mut [T]) -> Option<&mut [T::Repr]> {
    T::IDENTITY.map(|identity| (identity.cast_slice_mut)(records))
}

/// Calls `consume(first_index, reprs)` with the representations of consecutive blocks of `records`.
///
/// A plain [`Datatype`] gives exactly one call, with all of `records`.
///
/// # Errors
///
/// The first error that `consume` returns.
#[inline]
pub fn for_each_block<T: AsDatatype, E>(
    records: &[T],
    mut consume: impl FnMut(usize, &[T::Repr]) -> Result<(), E>,
) -> Result<(), E> {
    if let Some(reprs) = as_plain(records) {
        return consume(0, reprs);
    }
    let (block_len, mut reprs) = (get_block_len::<T>(), Vec::new());
    for (block_index, block) in records.chunks(block_len).enumerate() {
        reprs.clear();
        reprs.extend(block.iter().map(T::to_repr));
        consume(block_index * block_len, &reprs)?;
    }
    Ok(())
}

/// Replaces consecutive blocks of `records` by what `fill(first_index, reprs)` leaves in `reprs`,
/// which starts as the representations of the old records.
///
/// A plain [`Datatype`] gives exactly one call, with all of `records`.
///
/// # Errors
///
/// The first error of `fill`, which leaves that block and the later ones unchanged unless `T` is
/// plain. Or that of `from_repr`, which leaves exactly the records before [`Error::record`]
/// replaced; it counts from the start of `records`.
#[inline]
pub fn overwrite_blocks<T: AsDatatype, E: From<Error>>(
    records: &mut [T],
    mut fill: impl FnMut(usize, &mut [T::Repr]) -> Result<(), E>,
) -> Result<(), E> {
    if let Some(reprs) = as_plain_mut(records) {
        return fill(0, reprs);
    }
    let (block_len, mut reprs) = (get_block_len::<T>(), Vec::new());
    for (block_index, block) in records.chunks_mut(block_len).enumerate() {
        let first_index = block_index * block_len;
        reprs.extend(block.iter().map(T::to_repr));
        fill(first_index, &mut reprs)?;
        for ((record, repr), index) in block.iter_mut().zip(reprs.drain(..)).zip(first_index..) {
            *record = decode_record(repr, index)?;
        }
    }
    Ok(())
}

/// Converts the representation of the record at `index`.
#[inline(always)]
pub(crate) fn decode_record<T: AsDatatype>(repr: T::Repr, index: usize) -> Result<T, Error> {
    T::decode_repr(repr).map_err(|error| error.in_record(<T::Repr as Datatype>::LAYOUT, index))
}
