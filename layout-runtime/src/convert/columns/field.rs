//! One field of each record of a slice, as values.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::convert::Infallible;
use core::mem::MaybeUninit;
use core::{fmt, ptr};

use super::constant::PlanOf;
use crate::convert::converter::Converter;
use crate::convert::difference::{Matching, Mismatch};
use crate::kernel::blocking::{BlockSize, prefetch_ahead};
use crate::kernel::prefetch;
use crate::kernel::tuning::BLOCK_PREFETCH_DISTANCE;
use crate::layout::path;
use crate::{Buffer, Datatype, Error, image_into};

/// The field of each record at `path`, converted to `F` as [`Converter::of_field`] would.
///
/// ```
/// use layout_runtime::{Buffer, convert};
///
/// let records = [(1_u8, [1.0_f32, 2.0]), (2, [3.0, 4.0])];
/// let second: Buffer<f64> = convert::field(&records, "1[1]")?;
/// assert_eq!(*second, [2.0, 4.0]);
/// # Ok::<(), convert::FieldError>(())
/// ```
///
/// # Errors
///
/// If there is no such field, or its type or one of its values does not convert to `F`.
pub fn field<F: Datatype, T: Datatype>(records: &[T], path: &str) -> Result<Buffer<F>, FieldError> {
    if let Some(values) = copy_field(records, path) {
        return Ok(values);
    }
    let converter =
        Converter::of_field(T::LAYOUT, path, Matching::Exact).map_err(FieldError::Mismatch)?;
    let (mut values, mut images) = (Buffer::with_capacity(records.len()), Vec::new());
    for indices in BlockSize::new(records.len(), size_of::<T>()).split(0..records.len()) {
        let block = &records[indices.clone()];
        prefetch_ahead(block);
        images.resize(size_of_val(block), 0);
        image_into(block, &mut images)
            .and_then(|_| converter.append(&images, block.len(), &mut values))
            .map_err(|error| FieldError::Value(error.offset_by(indices.start)))?;
    }
    Ok(values)
}

/// Copies the field at `path`, if it has the layout of `F` and `F` has no validator to run.
fn copy_field<F: Datatype, T: Datatype>(records: &[T], path: &str) -> Option<Buffer<F>> {
    let (offset, layout) = path::locate(T::LAYOUT, path)?;
    // The source may hold any bytes in its padding, but some padding of `F` may have to be zero.
    let skips_padding = const { F::LAYOUT.has_padding() };
    let is_supported = !skips_padding
        || const { PlanOf::<F>::INLINE_RUN_COUNT > 0 && !PlanOf::<F>::HAS_PADDED_LEAF };
    if layout != F::LAYOUT || F::LAYOUT.has_validator() || !is_supported {
        return None;
    }
    let distance = BLOCK_PREFETCH_DISTANCE.next_multiple_of(size_of::<T>().max(1));
    let is_uncached = BlockSize::new(records.len(), size_of::<T>()).is_uncached;
    let write = |spare: &mut [MaybeUninit<F>]| {
        for (record, value) in records.iter().zip(spare) {
            let field = ptr::from_ref(record).cast::<u8>().wrapping_add(offset);
            if is_uncached {
                prefetch(field.wrapping_add(distance));
            }
            // SAFETY: `record` has the layout of `F` at `field`, so `size_of::<F>()` bytes are
            // readable, and their data is initialised. With padding, `is_supported` holds for `F`.
            unsafe {
                match skips_padding {
                    true => PlanOf::copy_inline(field, value),
                    false => *value = field.cast::<MaybeUninit<F>>().read_unaligned(),
                }
            }
        }
        Ok::<(), Infallible>(())
    };
    let mut values = Buffer::with_capacity(records.len());
    // SAFETY: `write` initialises one image with zero padding for each record. They are values, since
    // equal layouts have the same valid bit patterns, and `F` has no validator.
    let Ok(()) = unsafe { values.extend_uninit(records.len(), write) };
    Some(values)
}

/// Why [`field`] failed.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FieldError {
    /// There is no such field, or its type does not convert.
    #[error(transparent)]
    Mismatch(Mismatch),
    /// One of its values does not convert.
    #[error(transparent)]
    Value(Error),
}

/// Prints the message, since `unwrap` and `main` use `Debug`.
impl fmt::Debug for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FieldError").field(&format_args!("{self}")).finish()
    }
}
