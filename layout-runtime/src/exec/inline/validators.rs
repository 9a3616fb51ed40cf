//! Runs users' validators on records whose bit patterns are valid, the innermost first.

use alloc::boxed::Box;
use core::mem::MaybeUninit;
use core::slice;

use super::cursor::{FieldCursor, count_elements};
use super::driver;
use super::operation::{Decode, PointerPair};
use crate::{Cause, Datatype, Error, ValidationResult, Visitor};

/// The size limit of a value that is staged on the stack for its validator.
const MAX_STACK_BYTES: usize = 16 << 10;

/// Validates `count` records.
///
/// # Safety
///
/// `bytes` are `count` records in form `O::SOURCE`, with valid bit patterns.
#[inline(never)]
pub(super) unsafe fn validate_records<T: Datatype, O: Decode>(
    bytes: &[u8],
    count: usize,
) -> Result<(), Error> {
    // SAFETY: the caller guarantees that `bytes` are `count` records with valid bit patterns.
    let result = unsafe { validate_slice::<T, O>(bytes, count) };
    result.map_err(|(index, error)| error.in_record(T::LAYOUT, index))
}

/// Validates `count` records or array elements. An error comes with the index.
///
/// # Safety
///
/// As for [`validate_records`].
#[inline]
unsafe fn validate_slice<T: Datatype, O: Decode>(
    bytes: &[u8],
    count: usize,
) -> Result<(), (usize, Error)> {
    let size = const { O::SOURCE.size_of(T::LAYOUT) };
    // Records of zero bytes are all equal, and there may be `usize::MAX` of them.
    let distinct_count = if size == 0 { count.min(1) } else { count };
    for index in 0..distinct_count {
        // SAFETY: the slice is one of the `count` records of `bytes`, which have valid bit patterns.
        let result = unsafe { validate_record::<T, O>(&bytes[index * size..][..size]) };
        result.map_err(|error| (index, error))?;
    }
    Ok(())
}

/// # Safety
///
/// `bytes` are one record in form `O::SOURCE`, with valid bit patterns.
#[inline]
unsafe fn validate_record<T: Datatype, O: Decode>(bytes: &[u8]) -> Result<(), Error> {
    let mut visitor = ValidatorVisitor::<T, O> { cursor: FieldCursor::new(bytes), result: Ok(()) };
    if const { T::LAYOUT.has_validator() } {
        T::visit(&mut visitor);
    }
    visitor.result
}

/// INVARIANT: `cursor.bytes` are one `T` with valid bit patterns. The visitor is passed only to
/// `T::visit`, which `Datatype` requires to name the true parts of `T`.
struct ValidatorVisitor<'a, T, O> {
    cursor: FieldCursor<'a, T, O>,
    result: Result<(), Error>,
}

impl<T: Datatype, O: Decode> ValidatorVisitor<'_, T, O> {
    /// Calls `validator` with an aligned, zero-padded image, if every part has been accepted.
    #[inline]
    fn run_validator<R: ValidationResult>(&mut self, validator: impl FnOnce(*const T) -> R) {
        if self.result.is_err() {
            return;
        }
        let source = self.cursor.bytes.as_ptr();
        let validate_copy = |image: &mut MaybeUninit<T>| {
            let pointers = PointerPair { source, target: image.as_mut_ptr().cast() };
            // SAFETY: by the invariant, `source` is one record with valid bit patterns. `image` is
            // writable for one `T`.
            unsafe { driver::apply::<T, O>(pointers, 1) };
            validator(image.as_ptr()).into_result()
        };
        let result = match const { size_of::<T>() <= MAX_STACK_BYTES } {
            true => with_stack_slot(validate_copy),
            false => validate_copy(&mut Box::new_uninit()),
        };
        self.result = result.map_err(|reason| Error::new(Cause::Refused { reason }));
    }
}

/// A separate function, so that a stack frame has space for a `T` only if this is called.
#[inline]
fn with_stack_slot<T, R>(work: impl FnOnce(&mut MaybeUninit<T>) -> R) -> R {
    work(&mut MaybeUninit::uninit())
}

impl<T: Datatype, O: Decode> Visitor for ValidatorVisitor<'_, T, O> {
    #[inline(always)]
    fn field<F: Datatype>(&mut self, index: usize) {
        let bytes = self.cursor.next_field::<F>(index);
        if const { F::LAYOUT.has_validator() } && self.result.is_ok() {
            let FieldCursor { variant_name, fields, .. } = self.cursor;
            // SAFETY: `bytes` are one `F`, within a record that has valid bit patterns.
            let result = unsafe { validate_record::<F, O>(bytes) };
            self.result =
                result.map_err(move |error| error.within(T::LAYOUT, variant_name, &fields[index]));
        }
    }

    #[inline]
    fn elements<E: Datatype>(&mut self) {
        let count = const { count_elements(T::LAYOUT) };
        // SAFETY: by the invariant, `cursor.bytes` are `count` of `E` with valid bit patterns.
        let result = unsafe { validate_slice::<E, O>(self.cursor.bytes, count) };
        self.result = result.map_err(|(index, error)| error.within_element(index));
    }

    #[inline]
    fn variant(&mut self, index: usize) -> bool {
        self.cursor.enter_variant(index)
    }

    #[inline]
    fn described(&mut self) {}

    #[inline]
    fn validate<U: Datatype, R: ValidationResult>(&mut self, check: impl FnOnce(&U) -> R) {
        // SAFETY: `U` is `T`, and `image` is an aligned `T` that has passed every other check.
        self.run_validator(|image| check(unsafe { &*image.cast::<U>() }));
    }

    #[inline]
    fn validate_bytes<U: Datatype, R: ValidationResult>(&mut self, check: impl FnOnce(&[u8]) -> R) {
        self.run_validator(|image| {
            // SAFETY: `image` is initialised for `size_of::<T>()` bytes, padding included.
            check(unsafe { slice::from_raw_parts(image.cast(), size_of::<T>()) })
        });
    }
}
