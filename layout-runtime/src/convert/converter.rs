//! Conversion from bytes to values of a Rust type.

#![allow(unsafe_code)]

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::{fmt, slice};

use super::block::byte_range;
use super::compiled::Destination;
use super::conversion::Conversion;
use super::difference::{Differences, Matching, Mismatch};
use crate::kernel::blocking::BlockSize;
use crate::{Buffer, Datatype, Error, Layout, from_image_into};

/// A plan for reading records of a stored layout as `T`, through the checks and validators of `T`.
///
/// When a value fails, the records before [`Error::record`] have been delivered, and no other.
///
/// ```
/// use layout_runtime::convert::{Converter, Matching};
/// use layout_runtime::{Datatype, image};
///
/// let converter = Converter::<u8>::new(u32::LAYOUT, Matching::Exact)?;
/// let mut bytes = [0; 3];
/// let error = converter.convert_into(&image(&[7_u32, 300, 9]), &mut bytes).unwrap_err();
/// assert_eq!(error.to_string(), "record 1: 300 does not fit u8 exactly");
/// assert_eq!(bytes, [7, 0, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Converter<T> {
    /// INVARIANT: its target layout is `T::LAYOUT`, perhaps nested at offset 0 in structs of the
    /// same size.
    conversion: Arc<Conversion>,
    /// The path of `T` in the stored record.
    path: String,
    target: PhantomData<fn() -> T>,
}

/// Receives the indices and the images of a block of records.
type Deliver<'a> = dyn FnMut(Range<usize>, &[u8]) -> Result<(), Error> + 'a;

impl<T: Datatype> Converter<T> {
    /// Matches the fields and variants of `stored` with those of `T` by name.
    ///
    /// # Errors
    ///
    /// If a difference is one that `matching` does not allow.
    pub fn new(stored: &Layout, matching: Matching) -> Result<Self, Mismatch> {
        Self::of_field(stored, "", matching)
    }

    /// Reads only the part of each record at `path`, as [`Conversion::of_field`] does.
    ///
    /// # Errors
    ///
    /// If there is no such part, or as for [`new`](Self::new).
    pub fn of_field(stored: &Layout, path: &str, matching: Matching) -> Result<Self, Mismatch> {
        let conversion = Conversion::of_field(stored, path, T::LAYOUT, matching)?.into();
        Ok(Self { conversion, path: path.into(), target: PhantomData })
    }

    /// The size of one stored record in bytes.
    pub fn stored_size(&self) -> usize {
        self.conversion.stored_size()
    }

    /// How the stored layout differs from that of `T`.
    pub fn differences(&self) -> &Differences {
        self.conversion.differences()
    }

    /// Whether stored records are images of `T` already, so that a reader may put them straight
    /// into a [`Buffer::extend_with_image`].
    pub fn is_identity(&self) -> bool {
        self.conversion.is_identity()
    }

    /// Converts all the records in `stored`.
    ///
    /// # Errors
    ///
    /// If `stored` ends inside a record, or a value does not fit, is invalid or is refused.
    pub fn convert(&self, stored: &[u8]) -> Result<Buffer<T>, Error> {
        let count = self.conversion.count_records(stored);
        self.conversion.check_stored_len(stored, count)?;
        let mut records = Buffer::with_capacity(count);
        self.append(stored, count, &mut records)?;
        Ok(records)
    }

    /// Converts the `count` records in `stored`, and appends them to `records`.
    ///
    /// # Errors
    ///
    /// If `stored` is not that many records, or a value does not fit, is invalid or is refused.
    pub fn append(
        &self,
        stored: &[u8],
        count: usize,
        records: &mut Buffer<T>,
    ) -> Result<(), Error> {
        self.conversion.check_stored_len(stored, count)?;
        if const { T::LAYOUT.has_validator() } || self.is_identity() {
            records.reserve(count);
            return self.convert_staged(stored, count, &mut |block, images| match size_of::<T>() {
                0 => records.extend_with_image(block.len(), |_| Ok(())),
                _ => records.extend_from_image(images),
            });
        }
        let compiled = self.conversion.get_compiled();
        let write = |spare: &mut [MaybeUninit<T>]| {
            // SAFETY: the same `size_of_val(spare)` bytes, which may be uninitialised.
            let target =
                unsafe { slice::from_raw_parts_mut(spare.as_mut_ptr().cast(), size_of_val(spare)) };
            compiled.convert(stored, target, count, &compiled.schedule(count), Destination::Fresh)
        };
        // SAFETY: `write` produces valid, zero-padded images of `T::LAYOUT`, which are values since
        // `T` has no validator. After a failure, those before the failed record are still in the
        // spare capacity, which the second call does not reallocate.
        unsafe {
            records.extend_uninit(count, write).or_else(|error| {
                records.extend_uninit::<Error>(error.record(), |_| Ok(())).and(Err(error))
            })
        }
    }

    /// Converts the records in `stored` over `records`, and zeroes their padding.
    ///
    /// # Errors
    ///
    /// If `stored` is not that many records, or a value does not fit, is invalid or is refused.
    pub fn convert_into(&self, stored: &[u8], records: &mut [T]) -> Result<(), Error> {
        let count = records.len();
        self.conversion.check_stored_len(stored, count)?;
        if const { T::LAYOUT.has_validator() } || self.is_identity() {
            return self.convert_staged(stored, count, &mut |block, images| {
                from_image_into(images, &mut records[block])
            });
        }
        // SAFETY: the same `size_of_val(records)` bytes. Both paths below leave each record either
        // unchanged or a valid, zero-padded image of `T::LAYOUT`, which is a value since `T` has no
        // validator. Neither can panic while a record is partly written.
        let target: &mut [MaybeUninit<u8>] =
            unsafe { slice::from_raw_parts_mut(records.as_mut_ptr().cast(), size_of_val(records)) };
        let compiled = self.conversion.get_compiled();
        let schedule = compiled.schedule(count);
        if compiled.is_atomic(&schedule) {
            return compiled.convert(stored, target, count, &schedule, Destination::Existing);
        }
        self.convert_staged(stored, count, &mut |block, images| {
            target[byte_range(&block, size_of::<T>())].write_copy_of_slice(images);
            Ok(())
        })
    }

    /// Converts each block to images, and passes them with their record indices to `deliver`, which
    /// takes either all the records or none. The images are checked, unless the conversion is the
    /// identity.
    fn convert_staged(
        &self,
        stored: &[u8],
        count: usize,
        deliver: &mut Deliver<'_>,
    ) -> Result<(), Error> {
        let (size, mut staging) = (size_of::<T>(), Vec::new());
        let block_size = BlockSize::new(count, size.max(self.stored_size()));
        block_size.split(0..count).try_for_each(|Range { start, end }| {
            let mut images = &stored[byte_range(&(start..end), self.stored_size())];
            block_size.prefetch_records(images);
            let (mut len, mut result) = (end - start, Ok(()));
            if !self.is_identity() {
                let compiled = self.conversion.get_compiled();
                staging.resize(len * size, 0);
                result =
                    compiled.convert_to_bytes(images, &mut staging, len, &compiled.schedule(count));
                (images, len) = (&staging, result.as_ref().map_or_else(Error::record, |()| len));
            }
            // Retries without the failed record, which may reveal an earlier failure.
            while len > 0
                && let Err(error) = deliver(start..start + len, &images[..len * size])
            {
                len = error.record().min(len - 1);
                result = Err(self.prepend_path(error));
            }
            result.map_err(|error| error.offset_by(start))
        })
    }

    /// Completes an error from the checks of `T`, which do not know its path in the stored record.
    fn prepend_path(&self, error: Error) -> Error {
        let record = error.record();
        match self.path.is_empty() {
            true => error,
            false => error.within_path(&self.path).in_record(self.conversion.target(), record),
        }
    }
}

/// A [`Converter`] to any type, for a cache.
#[cfg(feature = "npy")]
pub(crate) struct ErasedConverter {
    /// INVARIANT: that of a `Converter<T>` for which `T::LAYOUT` is `target`.
    conversion: Arc<Conversion>,
    path: String,
    target: &'static Layout,
}

#[cfg(feature = "npy")]
impl ErasedConverter {
    pub(crate) fn new<T: Datatype>(Converter { conversion, path, .. }: Converter<T>) -> Self {
        Self { conversion, path, target: get_layout::<T>() }
    }

    /// The converter, if it was made for the very constant that describes `T`.
    pub(crate) fn downcast<T: Datatype>(&self) -> Option<Converter<T>> {
        core::ptr::eq(self.target, get_layout::<T>()).then(|| Converter {
            conversion: self.conversion.clone(),
            path: self.path.clone(),
            target: PhantomData,
        })
    }
}

/// `T::LAYOUT` at one address. Each codegen unit that names the constant may have a copy of it.
#[cfg(feature = "npy")]
#[inline(never)]
fn get_layout<T: Datatype>() -> &'static Layout {
    T::LAYOUT
}

impl<T> Clone for Converter<T> {
    fn clone(&self) -> Self {
        Self { conversion: self.conversion.clone(), path: self.path.clone(), target: PhantomData }
    }
}

impl<T> fmt::Debug for Converter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Converter").field(&self.conversion).finish()
    }
}
