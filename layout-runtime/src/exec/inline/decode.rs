//! Turns bytes into values: checks bit patterns, runs validators, and only then moves the records.

use alloc::vec;
use core::marker::PhantomData;
use core::ops::Range;
use core::slice;

use super::check_plan::CheckPlan;
use super::checks::check_slice;
use super::operation::{Decode, PointerPair};
use super::uncached::ErasedOperation;
use super::{driver, validators};
use crate::exec::program::{self, RawRecords};
use crate::ir::Lowering;
#[cfg(not(unoptimised))]
use crate::kernel::dispatch::Kernel;
use crate::kernel::isa::{Isa, Job, Portable};
use crate::kernel::parallel;
use crate::kernel::tuning::{L1_BLOCK_BYTES, MAX_INLINE_BYTES, MAX_INLINE_CHECKS, UNCACHED_BYTES};
use crate::layout::{Form, Layout};
use crate::{Cause, Datatype, Error};

/// Whether `count` records take only a few instructions to check and move.
#[inline(always)]
pub(super) fn is_inline<T: Datatype, O: Decode>(count: usize) -> bool {
    let has_short_check =
        const { T::LAYOUT.accepts_any_bits() || size_of::<T>() <= 2 * MAX_INLINE_BYTES };
    has_short_check && driver::is_inline::<T, O>(count)
}

/// Checks and moves `count` records with no call but to validators. An error writes nothing.
///
/// # Safety
///
/// [`is_inline`] holds. `target` is writable for `count` of `T`, and does not overlap `bytes`.
#[inline(always)]
pub(super) unsafe fn decode_inline<T: Datatype, O: Decode>(
    bytes: &[u8],
    target: *mut u8,
    count: usize,
) -> Result<(), Error> {
    #[cfg(unoptimised)]
    unreachable!("nothing is inlined without optimisation");

    let (source, len) = (bytes.as_ptr(), count * const { O::SOURCE.size_of(T::LAYOUT) });
    if bytes.len() != len {
        return Err(Error::wrong_length(T::LAYOUT, O::SOURCE, len, bytes.len()));
    }
    // SAFETY: `source` is initialised for `count` records, which pass the check before they are
    // validated, and both before they are moved to `target`.
    unsafe {
        if !check_slice::<T, O, _>(Portable, source, count) {
            return Err(explain_failure(T::LAYOUT, O::SOURCE, O::IS_SOURCE_SWAPPED, bytes));
        }
        (const { select_validation::<T, O>() })(bytes, count)?;
        driver::apply_inline::<T, O>(PointerPair { source, target }, count);
    }
    Ok(())
}

/// Checks and moves `count` records, a block at a time. After an error, some have been written.
///
/// # Safety
///
/// `pointers` meets the contract of `Operation` for `count` records, except that the source need not
/// have valid bit patterns. It is initialised throughout.
#[inline(never)]
pub(super) unsafe fn decode_blocks<T: Datatype, O: Decode>(
    pointers: PointerPair,
    count: usize,
) -> Result<(), Error> {
    let is_one_block = cfg!(unoptimised)
        || const { T::LAYOUT.accepts_any_bits() }
        || count * size_of::<T>() <= L1_BLOCK_BYTES;
    // SAFETY: `source` is initialised for `count` records, which are moved only after they have
    // passed. The erased operation and check are those of `T` and `O`.
    unsafe {
        if is_one_block {
            let len = count * const { O::SOURCE.size_of(T::LAYOUT) };
            check::<T, O>(slice::from_raw_parts(pointers.source, len), count)?;
            driver::apply_outlined::<T, O>(pointers, count);
            return Ok(());
        }
        #[cfg(unoptimised)]
        unreachable!("without optimisation, all records are one block");

        let operation = const { &ErasedOperation::new::<T, O>() };
        decode_erased(
            operation,
            check::<T, O>,
            const { T::LAYOUT.has_validator() },
            pointers,
            count,
        )
    }
}

/// [`decode_blocks`] for records that exceed one block.
///
/// # Safety
///
/// As for [`decode_blocks`], with the type and the operation that `operation` and `check` are for.
unsafe fn decode_erased(
    operation: &ErasedOperation,
    check: Check,
    has_validator: bool,
    pointers: PointerPair,
    count: usize,
) -> Result<(), Error> {
    let (size, stride) = (operation.get_record_size(), operation.sizes.source);
    let check_block = |first: usize, len| {
        // SAFETY: it is called only for blocks within `count`, for which `source` is initialised.
        let result = unsafe {
            check(slice::from_raw_parts(pointers.source.add(first * stride), len * stride), len)
        };
        result.map_err(|error| error.offset_by(first))
    };
    // SAFETY: `pointers` is valid for each block, and a block is moved only after it has passed.
    // Parallel ranges access disjoint records, and run no validator.
    unsafe {
        if count * size < UNCACHED_BYTES {
            let block_len = L1_BLOCK_BYTES.div_ceil(size);
            for first in (0..count).step_by(block_len) {
                let len = block_len.min(count - first);
                check_block(first, len)?;
                (operation.apply_cached)(operation.skip_records(pointers, first), len);
            }
            return Ok(());
        }
        let decode_range = |range: Range<usize>| {
            let (pointers, mut result) = (operation.skip_records(pointers, range.start), Ok(()));
            operation.apply_to_blocks(pointers, range.len(), &mut |first, len| {
                result = check_block(range.start + first, len);
                result.is_ok()
            });
            result
        };
        // Validators are user code, and stay on the calling thread.
        if has_validator {
            decode_range(0..count)
        } else {
            parallel::for_each_range(count, size, decode_range)
        }
    }
}

/// Checks the bit patterns of `count` records, and then runs their validators.
///
/// # Safety
///
/// `bytes` has the size of `count` records in form `O::SOURCE`.
#[inline(always)]
pub(super) unsafe fn check<T: Datatype, O: Decode>(
    bytes: &[u8],
    count: usize,
) -> Result<(), Error> {
    // Constant function pointers keep a check that `T` does not need from being instantiated.
    let check_bits: Check = const {
        if T::LAYOUT.has_invalid_patterns() {
            check_patterns_in_parallel::<T, O>
        } else {
            accept_all
        }
    };
    let validate = const { select_validation::<T, O>() };
    // SAFETY: `bytes` has the size of `count` records, and the validators run only after their bit
    // patterns have passed.
    unsafe {
        check_bits(bytes, count)?;
        validate(bytes, count)
    }
}

/// A function with the contract of [`check`].
type Check = unsafe fn(&[u8], usize) -> Result<(), Error>;

/// The function that runs the validators of `T`. It also requires valid bit patterns.
const fn select_validation<T: Datatype, O: Decode>() -> Check {
    if T::LAYOUT.has_validator() { validators::validate_records::<T, O> } else { accept_all }
}

#[inline(always)]
fn accept_all(_: &[u8], _: usize) -> Result<(), Error> {
    Ok(())
}

/// # Safety
///
/// As for [`check`].
#[inline(always)]
unsafe fn check_patterns_in_parallel<T: Datatype, O: Decode>(
    bytes: &[u8],
    count: usize,
) -> Result<(), Error> {
    // SAFETY: each call gets as many records as its slice holds. The check only reads, so it can run
    // concurrently.
    unsafe {
        if !parallel::is_parallel(bytes.len()) {
            return check_patterns::<T, O>(bytes, count);
        }
        let stride = const { O::SOURCE.size_of(T::LAYOUT) };
        parallel::for_each_range(count, stride, |range| {
            let block = &bytes[range.start * stride..range.end * stride];
            check_patterns::<T, O>(block, range.len()).map_err(|error| error.offset_by(range.start))
        })
    }
}

/// # Safety
///
/// As for [`check`].
#[inline(always)]
unsafe fn check_patterns<T: Datatype, O: Decode>(bytes: &[u8], count: usize) -> Result<(), Error> {
    // SAFETY: the caller guarantees that `bytes` has the size of `count` records.
    let is_valid = unsafe {
        match has_few_checks::<T, O>(count) {
            true => check_slice::<T, O, _>(Portable, bytes.as_ptr(), count),
            false => dispatch_check::<T, O>(bytes, count),
        }
    };
    match is_valid {
        true => Ok(()),
        false => Err(explain_failure(T::LAYOUT, O::SOURCE, O::IS_SOURCE_SWAPPED, bytes)),
    }
}

/// Whether `count` records take less time to check than a call of the kernel would.
#[inline(always)]
fn has_few_checks<T: Datatype, O: Decode>(count: usize) -> bool {
    #[cfg(unoptimised)]
    return false;

    let max_count = const { MAX_INLINE_CHECKS.checked_div(CheckPlan::<T, O>::CHECKS.len()) };
    max_count.is_some_and(|max_count| count <= max_count)
}

/// Whether the bit patterns are valid, by the active kernel.
///
/// # Safety
///
/// As for [`check`].
#[inline(never)]
unsafe fn dispatch_check<T: Datatype, O: Decode>(bytes: &[u8], count: usize) -> bool {
    let job = || CheckSlice::<T, O> { bytes, count, types: PhantomData };
    #[cfg(not(unoptimised))]
    if bytes.len() > MAX_INLINE_BYTES
        && let Ok(is_valid) = Kernel::active().run_on_vectors(job())
    {
        return is_valid;
    }
    job().run(Portable)
}

/// INVARIANT: `bytes` has the size of `count` records in form `O::SOURCE`.
struct CheckSlice<'a, T, O> {
    bytes: &'a [u8],
    count: usize,
    types: PhantomData<(T, O)>,
}

impl<T: Datatype, O: Decode> Job for CheckSlice<'_, T, O> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        // SAFETY: by the invariant, `bytes` is initialised for `count` records.
        unsafe { check_slice::<T, O, I>(isa, self.bytes.as_ptr(), self.count) }
    }
}

/// Returns the error for `bytes`, which are known to fail their check.
#[cold]
fn explain_failure(layout: &Layout, form: Form, is_swapped: bool, bytes: &[u8]) -> Error {
    let result = if is_swapped {
        let lowering = Lowering::between(form, form).with_swapped_source();
        let (strides, mut native) = (lowering.record_sizes(layout), vec![0; bytes.len()]);
        let (source, target, count) =
            (bytes.as_ptr(), native.as_mut_ptr(), bytes.len() / strides.source);
        // SAFETY: `bytes` and `native` are disjoint, and initialised for `count` records. The ops
        // stay within each record, and skip the payload of an invalid tag.
        unsafe {
            program::interpret(
                &lowering.to_vec(layout),
                RawRecords { source, target, strides, count },
            )
        };
        program::check_records(layout, form, &native)
    } else {
        program::check_records(layout, form, bytes)
    };
    let error = result.err().or_else(|| find_nonzero_required_byte(layout, bytes));
    error.expect("both checks are lowered from the same layout")
}

fn find_nonzero_required_byte(layout: &Layout, images: &[u8]) -> Option<Error> {
    images.chunks_exact(layout.size()).enumerate().find_map(|(index, image)| {
        let offset = layout.find_nonzero_required_byte(image)?;
        Some(
            Error::new(Cause::DirtyPadding { offset, byte: image[offset] })
                .in_record(layout, index),
        )
    })
}
