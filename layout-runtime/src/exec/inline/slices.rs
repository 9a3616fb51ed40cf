//! The safe entry points. Each meets the contract of `Operation` from the types of its arguments.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::{ptr, slice};

use super::operation::{
    Borrow, Compare, Decode, Encode, Image, PointerPair, Unpack, Zero, is_single_run,
};
use super::{decode, driver, moves};
use crate::exec::program::count_records;
use crate::kernel::isa::Portable;
use crate::kernel::lookup_table::MAX_LOOKUP_RECORD;
use crate::kernel::pages;
use crate::layout::Form;
use crate::{Cause, Datatype, Error};

/// The size in `form` of `count` records of a slice, which cannot overflow.
#[inline(always)]
fn get_byte_len<T: Datatype>(form: Form, count: usize) -> usize {
    count * form.pick(size_of::<T>(), const { T::LAYOUT.packed_size() })
}

#[inline(always)]
fn require_len<T: Datatype>(form: Form, bytes: &[u8], count: usize) -> Result<(), Error> {
    match get_byte_len::<T>(form, count) {
        expected if expected == bytes.len() => Ok(()),
        expected => Err(Error::wrong_length(T::LAYOUT, form, expected, bytes.len())),
    }
}

/// Encodes `records` to the start of `output`, and returns those bytes.
#[inline(always)]
pub(crate) fn encode_to_uninit<'a, T: Datatype, O: Encode>(
    records: &[T],
    output: &'a mut [MaybeUninit<u8>],
) -> Result<&'a [u8], Error> {
    let len = get_byte_len::<T>(O::TARGET, records.len());
    if output.len() < len {
        return Err(Error::short_output(T::LAYOUT, O::TARGET, len, output.len()));
    }
    let pointers =
        PointerPair { source: records.as_ptr().cast(), target: output.as_mut_ptr().cast() };
    // SAFETY: `records` are values, and `output` is writable for `len` bytes, all of which an
    // `Encode` initialises.
    unsafe {
        driver::apply::<T, O>(pointers, records.len());
        Ok(slice::from_raw_parts(pointers.target, len))
    }
}

/// Encodes `records` to the start of `output`, and returns the number of bytes.
#[inline(always)]
pub(crate) fn encode_into<T: Datatype, O: Encode>(
    records: &[T],
    output: &mut [u8],
) -> Result<usize, Error> {
    // SAFETY: the slice keeps its length, and `encode_to_uninit` writes only initialised bytes.
    let output = unsafe { &mut *(ptr::from_mut(output) as *mut [MaybeUninit<u8>]) };
    encode_to_uninit::<T, O>(records, output).map(<[u8]>::len)
}

#[inline]
pub(crate) fn encode_to_vec<T: Datatype, O: Encode>(records: &[T]) -> Vec<u8> {
    let capacity = get_byte_len::<T>(O::TARGET, records.len());
    let mut bytes = Vec::with_capacity(capacity);
    pages::advise_huge_pages(bytes.as_mut_ptr(), capacity);
    let len = encode_to_uninit::<T, O>(records, bytes.spare_capacity_mut()).map_or(0, <[u8]>::len);
    // SAFETY: `encode_to_uninit` has initialised the first `len` bytes of the capacity.
    unsafe { bytes.set_len(len) };
    bytes
}

/// The bytes of `records`, if `O` would not change them.
#[inline(always)]
pub(crate) fn as_encoded<T: Datatype, O: Encode>(records: &[T]) -> Option<&[u8]> {
    let (start, len) = (records.as_ptr().cast(), size_of_val(records));
    // SAFETY: a single run has no padding, so all `len` bytes at `start` are initialised. No
    // `Datatype` has interior mutability.
    (const { is_single_run::<O>(T::LAYOUT) }).then(|| unsafe { slice::from_raw_parts(start, len) })
}

/// Checks that `bytes` are exactly `count` valid records, where `count` records fit a slice.
#[inline(always)]
pub(crate) fn check_records<T: Datatype, O: Decode>(
    bytes: &[u8],
    count: usize,
) -> Result<(), Error> {
    require_len::<T>(O::SOURCE, bytes, count)?;
    // SAFETY: `bytes` has the size of `count` records.
    unsafe { decode::check::<T, O>(bytes, count) }
}

/// Checks an image, and borrows it as values.
#[inline]
pub(crate) fn view_records<T: Datatype>(bytes: &[u8]) -> Result<&[T], Error> {
    let count = count_records(T::LAYOUT, Form::Image, bytes.len())?;
    if count == 0 {
        return Ok(&[]);
    }
    let (align, offset) = (align_of::<T>(), bytes.as_ptr().addr() % align_of::<T>());
    if offset != 0 {
        return Err(Error::new(Cause::Misaligned { align, offset }).in_record(T::LAYOUT, 0));
    }
    if const { T::LAYOUT.has_required_zeros() } {
        check_records::<T, Borrow>(bytes, count)?;
    } else {
        check_records::<T, Image>(bytes, count)?;
    }
    // SAFETY: `bytes` is aligned and has the size of `count` records, which have passed every check
    // and have their required zeros. A `Datatype` has no interior mutability to write through.
    Ok(unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), count) })
}

/// Checks all of `bytes`, and only then overwrites `records`.
#[inline(always)]
pub(crate) fn decode_into<T: Datatype, O: Decode>(
    bytes: &[u8],
    records: &mut [T],
) -> Result<(), Error> {
    let count = records.len();
    if decode::is_inline::<T, O>(count) {
        // SAFETY: `records` is writable for `count` of `T`, and is borrowed apart from `bytes`.
        return unsafe { decode::decode_inline::<T, O>(bytes, records.as_mut_ptr().cast(), count) };
    }
    decode_slice_into::<T, O>(bytes, records)
}

/// It is not inlined, so that the path for one record saves no registers.
#[inline(never)]
fn decode_slice_into<T: Datatype, O: Decode>(bytes: &[u8], records: &mut [T]) -> Result<(), Error> {
    let count = records.len();
    check_records::<T, O>(bytes, count)?;
    let pointers = PointerPair { source: bytes.as_ptr(), target: records.as_mut_ptr().cast() };
    // SAFETY: `bytes` have passed as `count` records, and `records` is writable for as many.
    unsafe { driver::apply_outlined::<T, O>(pointers, count) };
    Ok(())
}

/// Decodes `bytes`. On success, `records` are values with zero padding.
#[inline(always)]
pub(crate) fn decode_to_uninit<T: Datatype, O: Decode>(
    bytes: &[u8],
    records: &mut [MaybeUninit<T>],
) -> Result<(), Error> {
    let (count, target) = (records.len(), records.as_mut_ptr().cast());
    if decode::is_inline::<T, O>(count) {
        // SAFETY: `target` is writable for `count` of `T`, and is borrowed apart from `bytes`.
        return unsafe { decode::decode_inline::<T, O>(bytes, target, count) };
    }
    require_len::<T>(O::SOURCE, bytes, count)?;
    // SAFETY: `bytes` is initialised and `target` is writable for `count` records.
    unsafe { decode::decode_blocks::<T, O>(PointerPair { source: bytes.as_ptr(), target }, count) }
}

/// Unpacks exactly one value.
#[inline(always)]
pub(crate) fn decode_value<T: Datatype>(bytes: &[u8]) -> Result<T, Error> {
    let mut value = MaybeUninit::uninit();
    decode_to_uninit::<T, Unpack>(bytes, slice::from_mut(&mut value))?;
    // SAFETY: `decode_to_uninit` has succeeded, so `value` is a valid `T`.
    Ok(unsafe { value.assume_init() })
}

/// Makes `copies` the values of `records`, with zero padding. The lengths must be equal.
#[inline(always)]
pub(crate) fn copy_to_uninit<T: Datatype>(records: &[T], copies: &mut [MaybeUninit<T>]) {
    assert_eq!(records.len(), copies.len());
    let pointers =
        PointerPair { source: records.as_ptr().cast(), target: copies.as_mut_ptr().cast() };
    // SAFETY: `records` are values, and `copies` is writable for as many.
    unsafe { driver::apply::<T, Image>(pointers, records.len()) };
}

/// Moves `record` to `slot`, with zero padding.
#[inline(always)]
pub(crate) fn write_value<T: Datatype>(record: T, slot: &mut MaybeUninit<T>) {
    if const { size_of::<T>() <= MAX_LOOKUP_RECORD } {
        let pointers =
            PointerPair { source: ptr::from_ref(&record).cast(), target: slot.as_mut_ptr().cast() };
        // SAFETY: `record` is a value, and `slot` is writable for one.
        unsafe { moves::apply_to_record::<T, Image, _>(Portable, pointers) };
    } else {
        // Copying from `record` would keep a second copy of it on the stack.
        zero_padding(slice::from_mut(slot.write(record)));
    }
}

/// Passes zeroed bytes to `fill`, which writes images to them, and checks those. On success,
/// `records` are values with zero padding.
///
/// # Safety
///
/// Every byte of the records from index `zeroed_from` on is zero already.
pub(crate) unsafe fn fill_uninit<T: Datatype, E: From<Error>>(
    records: &mut [MaybeUninit<T>],
    zeroed_from: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
) -> Result<(), E> {
    let (count, len) = (records.len(), size_of_val(records));
    let start = records.as_mut_ptr().cast::<u8>();
    // SAFETY: `start` is writable for `len` bytes, which are all zero before they are borrowed. They
    // pass the check as `count` records before their padding is zeroed.
    unsafe {
        start.write_bytes(0, zeroed_from.min(count) * size_of::<T>());
        fill(slice::from_raw_parts_mut(start, len))?;
        decode::check::<T, Image>(slice::from_raw_parts(start, len), count)?;
        driver::apply::<T, Zero>(PointerPair { source: start, target: start }, count);
    }
    Ok(())
}

/// Initialises `memory` with zeros.
#[inline]
pub(crate) fn zero_bytes(memory: &mut [MaybeUninit<u8>]) -> &mut [u8] {
    memory.fill(MaybeUninit::new(0));
    // SAFETY: every byte of `memory` has just been initialised.
    unsafe { memory.assume_init_mut() }
}

/// Zeroes the padding of `records`, and returns their bytes.
#[inline(always)]
pub(crate) fn zero_padding<T: Datatype>(records: &mut [T]) -> &[u8] {
    let (count, len) = (records.len(), size_of_val(records));
    let start = records.as_mut_ptr().cast::<u8>();
    // SAFETY: `start` is writable for `count` values, which stay valid with zero padding. All `len`
    // bytes are then initialised, and the returned borrow keeps them so.
    unsafe {
        driver::apply::<T, Zero>(PointerPair { source: start, target: start }, count);
        slice::from_raw_parts(start, len)
    }
}

/// Whether the slices have the same length and the same data bytes.
#[inline(always)]
pub(crate) fn compare_records<T: Datatype>(left: &[T], right: &[T]) -> bool {
    let pointers =
        PointerPair { source: left.as_ptr().cast(), target: right.as_ptr().cast_mut().cast() };
    // SAFETY: both pointers are readable for `left.len()` values, and `Compare` never writes.
    left.len() == right.len() && unsafe { driver::apply::<T, Compare>(pointers, left.len()) }
}
