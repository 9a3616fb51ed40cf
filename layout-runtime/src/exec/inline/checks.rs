//! Checks the bit patterns of bools, chars, `NonZero`s and tags, before any value is made of them.
//!
//! These functions return only `true` or `false`, so that they contain no error handling.

use core::marker::PhantomData;
use core::slice;

use super::check_plan::{CheckPlan, CheckTables, RangeCheck};
use super::cursor::{FieldCursor, count_elements, get_tag};
use super::interpreted;
use super::operation::Decode;
use crate::ir::number::is_in_range;
use crate::kernel::isa::{Isa, Job};
use crate::kernel::mask::{self, ConstMaskPlan};
use crate::kernel::unroll::unrolled;
use crate::layout::Kind;
use crate::{Datatype, ValidationResult, Visitor};

/// Whether `count` records pass the check of `O`.
///
/// # Safety
///
/// `source` is readable and initialised for `count` records in form `O::SOURCE`, padding included.
#[inline(always)]
pub(super) unsafe fn check_slice<T: Datatype, O: Decode, I: Isa>(
    isa: I,
    source: *const u8,
    count: usize,
) -> bool {
    // SAFETY: `source` is initialised for `count` records, and the vector check is chosen only if it
    // has a plan.
    unsafe {
        #[cfg(unoptimised)]
        return check_unoptimised::<T, O>(source, count);

        let check_vectors = const {
            match CheckTables::<T, O, I>::MASKS.len {
                0 => skip_vectors::<I>,
                _ => check_byte_bounds::<T, O, I>,
            }
        };
        if let Some(is_valid) = check_vectors(isa, source, count) {
            return is_valid;
        }
        let (size, mut index, mut is_valid) = (const { O::SOURCE.size_of(T::LAYOUT) }, 0, true);
        while index < count {
            let record = slice::from_raw_parts(source.add(index * size), size);
            is_valid &= check_record::<T, O, I>(isa, record);
            index += 1;
        }
        is_valid
    }
}

#[inline(always)]
unsafe fn skip_vectors<I>(_: I, _: *const u8, _: usize) -> Option<bool> {
    None
}

/// The result of [`check_slice`] by vectors, or `None` if `count` is less than their group.
///
/// # Safety
///
/// As for [`check_slice`], and the tables of `T`, `O` and `I` are not empty.
#[inline(always)]
unsafe fn check_byte_bounds<T: Datatype, O: Decode, I: Isa>(
    isa: I,
    source: *const u8,
    count: usize,
) -> Option<bool> {
    if count < CheckTables::<T, O, I>::MASKS.group {
        return None;
    }
    let bounds = CheckTables::<T, O, I>::BOUNDS;
    // SAFETY: `source` is initialised for `count` records, which are at least one group.
    Some(unsafe { mask::check_bounds::<CheckTables<T, O, I>, I>(isa, bounds, source, count) })
}

/// Whether one record passes the check of `O`.
///
/// # Safety
///
/// `record` has the size of a `T` in form `O::SOURCE`.
#[inline(always)]
unsafe fn check_record<T: Datatype, O: Decode, I: Isa>(isa: I, record: &[u8]) -> bool {
    #[cfg(unoptimised)]
    // SAFETY: `record` is initialised for one record.
    return unsafe { check_unoptimised::<T, O>(record.as_ptr(), 1) };

    // As in `moves`, a constant function pointer keeps the other methods from being instantiated.
    let check: unsafe fn(I, &[u8]) -> bool = const {
        match () {
            () if !T::LAYOUT.has_invalid_patterns() => accept_record::<I>,
            () if !CheckPlan::<T, O>::CHECKS.is_empty() => run_flat_checks::<T, O, I>,
            () if CheckPlan::<T, O>::IS_OUTLINED => check_outlined::<T, O, I>,
            () => visit_record::<T, O, I>,
        }
    };
    // SAFETY: the caller guarantees that `record` is one `T`.
    unsafe { check(isa, record) }
}

#[inline(always)]
fn accept_record<I>(_: I, _: &[u8]) -> bool {
    true
}

#[inline(always)]
fn run_flat_checks<T: Datatype, O: Decode, I: Isa>(_: I, record: &[u8]) -> bool {
    let mut is_valid = true;
    unrolled!(CheckPlan::<T, O>::CHECKS.len(), |index| {
        let guarded = &CheckPlan::<T, O>::CHECKS[index];
        let is_skipped = matches!(&guarded.guard, Some(guard) if !passes(guard, record));
        is_valid &= is_skipped | passes(&guarded.check, record);
        // Without vectors there are few records, and a branch per check is the shortest code.
        if const { !I::HAS_VECTORS } && !is_valid {
            return false;
        }
    });
    is_valid
}

/// # Safety
///
/// As for [`check_record`].
#[inline(always)]
unsafe fn check_outlined<T: Datatype, O: Decode, I: Isa>(isa: I, record: &[u8]) -> bool {
    isa.enter(VisitRecord::<T, O> { record, types: PhantomData })
}

#[inline(always)]
fn passes(check: &RangeCheck, record: &[u8]) -> bool {
    is_in_range(check.scalar, check.start, check.span, &record[check.offset..])
}

/// Interprets the constant ops of `T`, or visits its parts if it has too many.
///
/// # Safety
///
/// As for [`check_slice`].
#[cfg(unoptimised)]
unsafe fn check_unoptimised<T: Datatype, O: Decode>(source: *const u8, count: usize) -> bool {
    use super::interpreted::{CheckOf, ConstOps};
    use crate::kernel::isa::Portable;

    let size = O::SOURCE.size_of(T::LAYOUT);
    // SAFETY: `source` is initialised for `count` records of `size` bytes.
    unsafe {
        if const { ConstOps::<T, CheckOf<O>>::OPS.is_some() } {
            return interpreted::check::<T, O>(source, count);
        }
        let mut records = slice::from_raw_parts(source, count * size).chunks_exact(size);
        records.all(|record| visit_record::<T, O, _>(Portable, record))
    }
}

/// Checks the tag and each part of one record.
///
/// # Safety
///
/// As for [`check_record`].
#[inline(always)]
unsafe fn visit_record<T: Datatype, O: Decode, I: Isa>(isa: I, record: &[u8]) -> bool {
    if const { O::CHECKS_ZEROS }
        && let Kind::Enum(description) = T::LAYOUT.kind()
        && record[description.required_zeros()].iter().any(|&byte| byte != 0)
    {
        return false;
    }
    // An enum is invalid until its variant is found.
    let is_valid = const { get_tag::<O>(T::LAYOUT).is_none() };
    let mut visitor = CheckVisitor::<T, O, I> { isa, cursor: FieldCursor::new(record), is_valid };
    T::visit(&mut visitor);
    visitor.is_valid
}

/// [`visit_record`] as a function of its own.
///
/// INVARIANT: `record` has the size of a `T` in form `O::SOURCE`.
struct VisitRecord<'a, T, O> {
    record: &'a [u8],
    types: PhantomData<(T, O)>,
}

impl<T: Datatype, O: Decode> Job for VisitRecord<'_, T, O> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        // Slicing makes the length a constant again, which removes the later bounds checks.
        let record = &self.record[..const { O::SOURCE.size_of(T::LAYOUT) }];
        // SAFETY: `record` has the size of one `T`.
        unsafe { visit_record::<T, O, I>(isa, record) }
    }
}

/// INVARIANT: `cursor.bytes` has the size of a `T` in form `O::SOURCE`. The visitor is passed only to
/// `T::visit`, which `Datatype` requires to name the true parts of `T`.
struct CheckVisitor<'a, T, O, I> {
    isa: I,
    cursor: FieldCursor<'a, T, O>,
    is_valid: bool,
}

impl<T: Datatype, O: Decode, I: Isa> Visitor for CheckVisitor<'_, T, O, I> {
    #[inline(always)]
    fn field<F: Datatype>(&mut self, index: usize) {
        let field = self.cursor.next_field::<F>(index);
        if I::HAS_VECTORS || self.is_valid {
            // SAFETY: `next_field` returns a slice with the size of an `F`.
            self.is_valid &= unsafe { check_record::<F, O, I>(self.isa, field) };
        }
    }

    #[inline(always)]
    fn elements<E: Datatype>(&mut self) {
        let (source, count) = (self.cursor.bytes.as_ptr(), const { count_elements(T::LAYOUT) });
        // SAFETY: by the invariant, `source` is initialised for one `T`, which is `count` of `E`.
        self.is_valid = unsafe { check_slice::<E, O, I>(self.isa, source, count) };
    }

    #[inline(always)]
    fn variant(&mut self, index: usize) -> bool {
        self.is_valid = self.cursor.enter_variant(index);
        self.is_valid
    }

    #[inline(always)]
    fn described(&mut self) {
        // SAFETY: by the invariant, `cursor.bytes` is initialised for one `T`.
        self.is_valid = unsafe { interpreted::check::<T, O>(self.cursor.bytes.as_ptr(), 1) };
    }

    #[inline(always)]
    fn validate<U: Datatype, R: ValidationResult>(&mut self, _: impl FnOnce(&U) -> R) {}

    #[inline(always)]
    fn validate_bytes<U: Datatype, R: ValidationResult>(&mut self, _: impl FnOnce(&[u8]) -> R) {}
}
