//! Converts slices of records to bytes and back.

use alloc::vec::Vec;

use super::dispatch;
use crate::exec::inline::{self, Image, Pack, Unpack};
use crate::exec::program::count_records;
use crate::repr::__blocks::{Collector, is_plain};
use crate::{AsDatatype, Buffer, Cause, Datatype, Error, Form};

/// Sets every padding byte of `records` to zero, and returns their bytes.
///
/// The bytes are the same for equal records, and so can be compared, hashed or written out. They
/// are borrowed from the records, because the guarantee ends with the borrow: a move or an
/// assignment may put anything in a value's padding.
///
/// ```
/// use layout_runtime::{Datatype, zero_padding};
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Hit { kind: u8, cell: u16 }
///
/// assert_eq!(zero_padding(&mut [Hit { kind: 1, cell: 0x0707 }]), [1, 0, 7, 7]);
/// ```
#[inline(always)]
pub fn zero_padding<T: Datatype>(records: &mut [T]) -> &[u8] {
    inline::zero_padding(records)
}

/// Packs `records`: each field in declaration order and native byte order, with no gaps.
///
/// ```
/// assert_eq!(layout_runtime::pack(&[(1_u8, 0x0707_u16), (2, 0x0909)]), [1, 7, 7, 2, 9, 9]);
/// ```
#[inline]
pub fn pack<T: AsDatatype>(records: &[T]) -> Vec<u8> {
    dispatch::encode_to_vec::<T, Pack>(records)
}

/// [`pack`]s `records` into the start of `output`, and returns the number of bytes written.
///
/// ```
/// let mut message = [0; 64];
/// let len = layout_runtime::pack_into(&[(1_u8, 0x0707_u16)], &mut message)?;
/// assert_eq!(message[..len], [1, 7, 7]);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// If `output` is too short. Nothing is written then.
#[inline(always)]
pub fn pack_into<T: AsDatatype>(records: &[T], output: &mut [u8]) -> Result<usize, Error> {
    dispatch::encode_into::<T, Pack>(records, output)
}

/// Unpacks the output of [`pack`] into records whose padding is zero.
///
/// A type whose packed size is zero gives no records; [`unpack_into`] takes their number from its
/// destination.
///
/// ```
/// use layout_runtime::unpack;
///
/// assert_eq!(unpack::<(bool, u16)>(&[1, 7, 7])?, [(true, 0x0707)]);
/// assert_eq!(unpack::<(bool, u16)>(&[1, 7, 7, 2, 9, 9]).unwrap_err().record(), 1);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// If `bytes` are not a whole number of records, or a value is invalid or refused.
#[inline(always)]
pub fn unpack<T: Datatype>(bytes: &[u8]) -> Result<Buffer<T>, Error> {
    Buffer::decode::<Unpack>(bytes)
}

/// [`unpack`] for any [`AsDatatype`].
///
/// ```
/// use layout_runtime::{AsDatatype, unpack_vec};
///
/// #[derive(AsDatatype, Debug, PartialEq)]
/// struct Vote(Option<bool>);
///
/// assert_eq!(unpack_vec::<Vote>(&[0, 0, 1, 1])?, [Vote(None), Vote(Some(true))]);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// If [`AsDatatype::from_repr`] fails, or as for [`unpack`].
pub fn unpack_vec<T: AsDatatype>(bytes: &[u8]) -> Result<Vec<T>, Error> {
    let count = count_records(T::Repr::LAYOUT, Form::Packed, bytes.len())?;
    if const { is_plain::<T>() } {
        let mut collector = Collector::new();
        collector.append_block(|records| records.extend_from_packed(bytes))?;
        Ok(collector.into_vec())
    } else {
        let mut records = Vec::with_capacity(count);
        for index in 0..count {
            records.push(dispatch::unpack_converted(bytes, index)?);
        }
        Ok(records)
    }
}

/// Unpacks the output of [`pack`] over `records`, and zeroes the padding of a [`Datatype`].
///
/// ```
/// let mut records = [(false, 0_u16); 2];
/// layout_runtime::unpack_into(&[1, 7, 7, 0, 9, 9], &mut records)?;
/// assert_eq!(records, [(true, 0x0707), (false, 0x0909)]);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// If `bytes` are not exactly that many records, or a value is invalid or refused. `records` are
/// then unchanged.
#[inline(always)]
pub fn unpack_into<T: AsDatatype>(bytes: &[u8], records: &mut [T]) -> Result<(), Error> {
    dispatch::unpack_into(bytes, records)
}

/// The image of `records`: their bytes as in memory, but with zero padding.
///
/// ```
/// use layout_runtime::{Datatype, image};
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Hit { kind: u8, cell: u16 }
///
/// assert_eq!(image(&[Hit { kind: 1, cell: 0x0707 }]), [1, 0, 7, 7]);
/// ```
#[inline]
pub fn image<T: AsDatatype>(records: &[T]) -> Vec<u8> {
    dispatch::encode_to_vec::<T, Image>(records)
}

/// Writes the [`image`] of `records` to the start of `output`, and returns the number of bytes written.
///
/// # Errors
///
/// If `output` is too short. Nothing is written then.
#[inline(always)]
pub fn image_into<T: AsDatatype>(records: &[T], output: &mut [u8]) -> Result<usize, Error> {
    dispatch::encode_into::<T, Image>(records, output)
}

/// Reads records from their image, which need not be aligned and may have anything in its padding.
///
/// ```
/// use layout_runtime::{Datatype, from_image};
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Hit { kind: u8, cell: u16 }
///
/// let hits = from_image::<Hit>(&[1, 0xAA, 7, 7])?;
/// assert_eq!((hits[0].cell, hits.as_bytes()), (0x0707, &[1, 0, 7, 7][..]));
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// As for [`unpack`].
#[inline(always)]
pub fn from_image<T: Datatype>(bytes: &[u8]) -> Result<Buffer<T>, Error> {
    Buffer::decode::<Image>(bytes)
}

/// Like [`from_image`], but refuses padding that is not zero.
///
/// # Errors
///
/// As for [`unpack`], and [`Cause::DirtyPadding`].
pub fn from_image_strict<T: Datatype>(bytes: &[u8]) -> Result<Buffer<T>, Error> {
    let records = from_image::<T>(bytes)?;
    if records.as_bytes() == bytes {
        return Ok(records);
    }
    // The two differ only in padding.
    let pairs = records.as_bytes().iter().zip(bytes);
    let offset = pairs.take_while(|(zeroed, original)| zeroed == original).count();
    let cause = Cause::DirtyPadding { offset: offset % size_of::<T>(), byte: bytes[offset] };
    Err(Error::new(cause).in_record(T::LAYOUT, offset / size_of::<T>()))
}

/// Reads an image over `records`, and zeroes their padding.
///
/// # Errors
///
/// As for [`unpack_into`]; `records` are then unchanged.
#[inline(always)]
pub fn from_image_into<T: Datatype>(bytes: &[u8], records: &mut [T]) -> Result<(), Error> {
    inline::decode_into::<T, Image>(bytes, records)
}

/// Checks an image as [`from_image`] would, validators included, and returns the number of records.
///
/// # Errors
///
/// As for [`unpack`].
pub fn check_image<T: Datatype>(bytes: &[u8]) -> Result<usize, Error> {
    let count = count_records(T::LAYOUT, Form::Image, bytes.len())?;
    inline::check_records::<T, Image>(bytes, count).map(|()| count)
}
