//! Runs each operation on any [`AsDatatype`].
//!
//! A plain [`Datatype`] goes to the slice kernels. Any other record is converted and then moved by
//! the single-record code, so that the compiler can keep its representation in registers.

use alloc::vec;
use alloc::vec::Vec;
use core::slice;

use crate::exec::inline::{self, Encode, Unpack};
use crate::repr::__blocks::{as_plain, as_plain_mut, decode_record, is_plain};
use crate::{AsDatatype, Datatype, Error, Form};

const PLAIN: &str = "`T` is its own representation";

/// Encodes `records` to the start of `output`, and returns the number of bytes.
#[inline(always)]
pub(super) fn encode_into<T: AsDatatype, O: Encode>(
    records: &[T],
    output: &mut [u8],
) -> Result<usize, Error> {
    if const { is_plain::<T>() } {
        inline::encode_into::<T::Repr, O>(as_plain(records).expect(PLAIN), output)
    } else {
        encode_converted::<T, O>(records, output)
    }
}

#[inline]
pub(super) fn encode_to_vec<T: AsDatatype, O: Encode>(records: &[T]) -> Vec<u8> {
    if const { is_plain::<T>() } {
        inline::encode_to_vec::<T::Repr, O>(as_plain(records).expect(PLAIN))
    } else {
        let mut bytes = vec![0; records.len().saturating_mul(O::TARGET.size_of(T::Repr::LAYOUT))];
        encode_converted::<T, O>(records, &mut bytes).expect("`bytes` has the size of the records");
        bytes
    }
}

#[inline]
fn encode_converted<T: AsDatatype, O: Encode>(
    records: &[T],
    output: &mut [u8],
) -> Result<usize, Error> {
    let size = const { O::TARGET.size_of(T::Repr::LAYOUT) };
    let len = records.len().saturating_mul(size);
    if output.len() < len {
        return Err(Error::short_output(T::Repr::LAYOUT, O::TARGET, len, output.len()));
    }
    for (record, output) in records.iter().zip(output[..len].chunks_exact_mut(size.max(1))) {
        inline::encode_into::<T::Repr, O>(slice::from_ref(&record.to_repr()), output)?;
    }
    Ok(len)
}

/// Checks all of `bytes`, and only then overwrites `records`.
#[inline(always)]
pub(super) fn unpack_into<T: AsDatatype>(bytes: &[u8], records: &mut [T]) -> Result<(), Error> {
    if const { is_plain::<T>() } {
        inline::decode_into::<T::Repr, Unpack>(bytes, as_plain_mut(records).expect(PLAIN))
    } else {
        let len = records.len().saturating_mul(T::Repr::PACKED_SIZE);
        if bytes.len() != len {
            return Err(Error::wrong_length(T::Repr::LAYOUT, Form::Packed, len, bytes.len()));
        }
        (0..records.len()).try_for_each(|index| unpack_converted::<T>(bytes, index).map(drop))?;
        for (index, record) in records.iter_mut().enumerate() {
            *record = unpack_converted(bytes, index)?;
        }
        Ok(())
    }
}

/// Unpacks and converts the record at `index`, which `bytes` contains.
#[inline(always)]
pub(super) fn unpack_converted<T: AsDatatype>(bytes: &[u8], index: usize) -> Result<T, Error> {
    let bytes = &bytes[index * T::Repr::PACKED_SIZE..][..T::Repr::PACKED_SIZE];
    decode_record(inline::decode_value(bytes).map_err(|error| error.offset_by(index))?, index)
}

/// Whether the slices have the same length, and their representations the same data bytes.
#[inline(always)]
pub(super) fn compare_records<T: AsDatatype>(left: &[T], right: &[T]) -> bool {
    if const { is_plain::<T>() } {
        inline::compare_records(as_plain(left).expect(PLAIN), as_plain(right).expect(PLAIN))
    } else {
        let is_equal = |(left, right): (&T, &T)| {
            inline::compare_records(&[left.to_repr()], &[right.to_repr()])
        };
        left.len() == right.len() && left.iter().zip(right).all(is_equal)
    }
}
