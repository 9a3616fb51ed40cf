//! Columns of a slice of Rust values.
//!
//! The padding of a value may not be read as bytes, so leaves that contain padding are copied from
//! an image of the record. All others are copied from the value itself.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;
use core::ptr;

use super::constant::{ConstantPlan, MAX_COLUMNS, PlanOf};
use super::table::Columns;
use crate::convert::block::{allocate_buffer, byte_range};
use crate::exec::inline::{Image, check_records};
use crate::kernel::blocking::{BlockSize, prefetch_ahead};
use crate::kernel::pages::advise_huge_pages;
use crate::kernel::tuning::L1_BLOCK_BYTES;
use crate::{Buffer, Datatype, Error, image_into};

/// The bytes of each of the [`Columns`] of `records`.
///
/// ```
/// use layout_runtime::{Buffer, convert};
///
/// let records = [(1_u8, [2_u8, 3]), (4, [5, 6])];
/// let columns = convert::split(&records);
/// assert_eq!((&*columns[0], &*columns[1]), (&[1, 4][..], &[2, 3, 5, 6][..]));
///
/// let joined: Buffer<(u8, [u8; 2])> = convert::join(&columns)?;
/// assert_eq!(*joined, records);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
pub fn split<T: Datatype>(records: &[T]) -> Vec<Buffer<u8>> {
    let count = records.len();
    let Some(plan) = PlanOf::<T>::PLAN else {
        let columns = Columns::new(T::LAYOUT);
        let mut slices: Vec<_> =
            columns.iter().map(|it| allocate_zeroed(it.size() * count)).collect();
        columns.split_values(records, &mut slices).expect("each slice has its column's length");
        return slices.into_iter().map(Buffer::from).collect();
    };
    let mut pointers = [ptr::null_mut(); MAX_COLUMNS];
    for (size, pointer) in plan.sizes().iter().zip(&mut pointers) {
        *pointer = Box::into_raw(Box::<[u8]>::new_uninit_slice(size * count)).cast::<u8>();
        advise_huge_pages(*pointer, size * count);
    }
    // SAFETY: `plan` is that of `T`, and each pointer is a new allocation for `count` entries.
    unsafe { split_constant(plan, records, &pointers) };
    let adopt = |(size, &pointer): (&usize, &*mut u8)| {
        // SAFETY: `pointer` is from a boxed slice of `size * count` bytes, which the split has
        // initialised, and it is adopted once.
        Buffer::from(unsafe { Vec::from_raw_parts(pointer, size * count, size * count) })
    };
    plan.sizes().iter().zip(&pointers).map(adopt).collect()
}

fn allocate_zeroed(len: usize) -> Vec<u8> {
    let mut bytes = allocate_buffer::<u8>(len);
    bytes.extend_with_image(len, |_| Ok::<(), Error>(())).expect("every byte is a valid `u8`");
    bytes.into_vec()
}

/// [`split`]s `records` into one slice per column.
///
/// # Errors
///
/// If the number of slices or the length of one is wrong. Nothing is written then.
pub fn split_into<T: Datatype>(
    records: &[T],
    slices: &mut [impl AsMut<[u8]>],
) -> Result<(), Error> {
    match try_split_constant(records, slices) {
        true => Ok(()),
        false => Columns::new(T::LAYOUT).split_values(records, slices),
    }
}

/// Returns `false`, with nothing written, if `T` has no constant plan or a length is wrong.
fn try_split_constant<T: Datatype>(records: &[T], slices: &mut [impl AsMut<[u8]>]) -> bool {
    let Some(plan) = PlanOf::<T>::PLAN.as_ref().filter(|plan| plan.sizes().len() == slices.len())
    else {
        return false;
    };
    let mut pointers = [ptr::null_mut(); MAX_COLUMNS];
    for ((slice, size), pointer) in slices.iter_mut().zip(plan.sizes()).zip(&mut pointers) {
        let slice = slice.as_mut();
        if slice.len() != size * records.len() {
            return false;
        }
        *pointer = slice.as_mut_ptr();
    }
    // SAFETY: `plan` is that of `T`. Each pointer is from a slice of `records.len()` entries, which
    // stays exclusively borrowed through its own element of `slices`.
    unsafe { split_constant(plan, records, &pointers) };
    true
}

/// # Safety
///
/// `plan` is that of `T`. For each column, `columns` has a pointer that is writable for
/// `records.len()` entries.
#[inline]
unsafe fn split_constant<T: Datatype>(
    plan: &ConstantPlan,
    records: &[T],
    columns: &[*mut u8; MAX_COLUMNS],
) {
    let block_size = || BlockSize::new(records.len(), size_of::<T>());
    // SAFETY: `block` is `indices.len()` records, which are images if a leaf has padding, so all leaves
    // are initialised. The caller guarantees that `columns` are writable for all records.
    let split = |indices, block| unsafe {
        if const { PlanOf::<T>::INLINE_RUN_COUNT > 0 } {
            PlanOf::<T>::split_inline(block, *columns, indices);
        } else {
            plan.split(block, columns, indices, block_size());
        }
    };
    if const { PlanOf::<T>::HAS_PADDED_LEAF } {
        for_each_readable_block::<T, true>(records, block_size(), split);
    } else if const { PlanOf::<T>::INLINE_RUN_COUNT > 0 } {
        split(0..records.len(), records.as_ptr().cast());
    } else {
        for_each_readable_block::<T, false>(records, block_size(), split);
    }
}

/// Calls `visit` with the indices of each block, and a pointer to its records or, if `AS_IMAGES`,
/// to their images.
#[inline]
fn for_each_readable_block<T: Datatype, const AS_IMAGES: bool>(
    records: &[T],
    block_size: BlockSize,
    mut visit: impl FnMut(Range<usize>, *const u8),
) {
    let mut images = Vec::new();
    for indices in block_size.split(0..records.len()) {
        let block = &records[indices.clone()];
        if indices.end < records.len() {
            prefetch_ahead(block);
        }
        if AS_IMAGES {
            images.resize(size_of_val(block), 0);
            image_into(block, &mut images).expect("the lengths are equal");
        }
        visit(indices, if AS_IMAGES { images.as_ptr() } else { block.as_ptr().cast() });
    }
}

impl Columns {
    /// [`split`](Self::split), for values.
    ///
    /// # Panics
    ///
    /// If these are not the columns of `T`.
    pub(crate) fn split_values<T: Datatype>(
        &self,
        records: &[T],
        slices: &mut [impl AsMut<[u8]>],
    ) -> Result<(), Error> {
        assert!(self.record() == T::LAYOUT, "the columns are those of another type");
        if try_split_constant(records, slices) {
            return Ok(());
        }
        let block_size = BlockSize::new(records.len(), size_of::<T>());
        self.check_slices(slices.iter_mut().map(|slice| &*slice.as_mut()), records.len())?;
        let split = |indices: Range<usize>, block: *const u8| {
            for (column, slice) in self.iter().zip(&mut *slices) {
                let entries = &mut slice.as_mut()[byte_range(&indices, column.size())];
                block_size.prefetch_column(entries);
                // SAFETY: `block` is `indices.len()` records with the layout of these columns. They
                // are images if a leaf has padding; otherwise a value initialises every leaf.
                unsafe { column.gather_raw(block, entries, indices.len()) };
            }
        };
        match self.has_padded_leaf() {
            true => for_each_readable_block::<T, true>(records, block_size, split),
            false => for_each_readable_block::<T, false>(records, block_size, split),
        }
        Ok(())
    }
}

/// Records from the bytes of each of their [`Columns`]: the inverse of [`split`].
///
/// # Errors
///
/// If there is not one slice per column, if they hold different numbers of records, or if a value
/// is invalid.
pub fn join<T: Datatype>(slices: &[impl AsRef<[u8]>]) -> Result<Buffer<T>, Error> {
    if let Some(plan) = PlanOf::<T>::PLAN
        && plan.sizes().len() == slices.len()
    {
        let mut columns: [&[u8]; MAX_COLUMNS] = [&[]; _];
        columns.iter_mut().zip(slices).for_each(|(column, slice)| *column = slice.as_ref());
        let count = count_records(plan.sizes().iter().copied(), &columns);
        let mut lengths = plan.sizes().iter().zip(columns);
        if lengths.all(|(size, column)| size.checked_mul(count) == Some(column.len())) {
            if const { PlanOf::<T>::INLINE_RUN_COUNT > 0 } {
                // SAFETY: each column has just been found to have `count` entries.
                return unsafe { join_inline(&columns, count) };
            }
            return build_records(count, |indices, images, block_size| {
                plan.join(&columns, indices, images, block_size);
            });
        }
    }
    let columns = Columns::new(T::LAYOUT);
    let count = count_records(columns.iter().map(|column| column.size()), slices);
    columns.check_slices(slices.iter().map(AsRef::as_ref), count)?;
    build_records(count, |indices, images, block_size| {
        columns.join_block(slices, &indices, images, block_size);
    })
}

/// Joins record by record, and checks each block while it is in the cache.
///
/// # Safety
///
/// `T` has an `INLINE_RUN_COUNT`, and each of its `columns` has `count` entries.
unsafe fn join_inline<T: Datatype>(
    columns: &[&[u8]; MAX_COLUMNS],
    count: usize,
) -> Result<Buffer<T>, Error> {
    let mut records = Buffer::with_capacity(count);
    let block_len = L1_BLOCK_BYTES.div_ceil(2 * size_of::<T>().max(1));
    let mut staging = Vec::new();
    for first in (0..count).step_by(block_len) {
        let len = block_len.min(count - first);
        // SAFETY: each block ends within `count`, which the caller guarantees for `columns`. Without
        // padded leaves, joined images have zero padding, so they are values once they pass the check.
        let result = unsafe {
            if const { PlanOf::<T>::HAS_PADDED_LEAF } {
                staging.reserve(len);
                let block = &mut staging.spare_capacity_mut()[..len];
                records.extend_from_image(PlanOf::<T>::join_inline(columns, first, block))
            } else {
                records.extend_uninit(len, |block| {
                    check_records::<T, Image>(PlanOf::join_inline(columns, first, block), len)
                })
            }
        };
        result.map_err(|error| error.offset_by(first))?;
    }
    Ok(records)
}

/// The number of entries in the first column that has a size.
fn count_records(sizes: impl Iterator<Item = usize>, slices: &[impl AsRef<[u8]>]) -> usize {
    sizes.zip(slices).find_map(|(size, slice)| slice.as_ref().len().checked_div(size)).unwrap_or(0)
}

/// Builds `count` records from the images that `fill` writes for each block.
fn build_records<T: Datatype>(
    count: usize,
    fill: impl Fn(Range<usize>, &mut [u8], BlockSize),
) -> Result<Buffer<T>, Error> {
    let (mut records, block_size) = (allocate_buffer(count), BlockSize::new(count, size_of::<T>()));
    for indices in block_size.split(0..count) {
        let result = records.extend_with_image(indices.len(), |images| {
            fill(indices.clone(), images, block_size);
            Ok(())
        });
        result.map_err(|error: Error| error.offset_by(indices.start))?;
    }
    Ok(records)
}
