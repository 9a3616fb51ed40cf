//! Applies an [`Operation`] to typed records. After inlining, what remains is the type's
//! straight-line steps or its vector loop.
//!
//! Every `unsafe fn` here requires that its `pointers` meet the contract of [`Operation`] for one
//! record of `T`, or for `count` records. Each returns `false` if a comparison finds a difference.
//!
//! A method is chosen as a constant function pointer, which the optimiser inlines. With `if const`,
//! the compiler would still instantiate the other branches, and evaluate their plans for every part
//! of every type.

use core::hint::select_unpredictable;
use core::marker::PhantomData;
use core::slice;
use core::sync::atomic::{Ordering, compiler_fence};

use super::cursor::{count_elements, get_fields, get_tag};
use super::interpreted;
use super::operation::{Operation, PointerPair, is_single_run};
use super::slice_kernels::apply_slice_kernel;
use super::steps::{MAX_OPTIONAL_BYTES, MovePlan, Strategy};
use super::tables::{RecordTable, Tables};
use crate::ir::Offsets;
use crate::kernel::isa::{Isa, Job, get_baseline_simd};
use crate::kernel::lookup::{self, ConstLookupTable};
use crate::kernel::switch::{self, ConstSwitchTable};
use crate::kernel::tuning::MAX_AUTOVECTORISED_BYTES;
use crate::kernel::unroll::unrolled;
use crate::layout::{Fields, Form, Kind};
use crate::{Datatype, ValidationResult, Visitor};

/// Applies `O` to `count` records with the best kernel that `I` has for them.
#[inline(always)]
pub(super) unsafe fn apply_to_slice<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    pointers: PointerPair,
    count: usize,
) -> bool {
    // SAFETY: `pointers` is valid for `count` records, of which the kernel has done the first `done`.
    unsafe {
        #[cfg(unoptimised)]
        return apply_unoptimised::<T, O>(pointers, count);

        if const { is_single_run::<O>(T::LAYOUT) } {
            return O::run_step(pointers, count * size_of::<T>(), 1, 0);
        }
        let Some(done) = apply_slice_kernel::<T, O, I>(isa, pointers, count) else { return false };
        apply_to_each::<T, O, I>(isa, pointers.skip_records::<T, O>(done), count - done)
    }
}

/// Applies `O` to `count` records, one at a time.
#[inline(always)]
pub(super) unsafe fn apply_to_each<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    mut pointers: PointerPair,
    mut count: usize,
) -> bool {
    while count > 0 {
        if const { size_of::<T>() > MAX_AUTOVECTORISED_BYTES } {
            // This emits no instruction, but stops the loop vectoriser.
            compiler_fence(Ordering::SeqCst);
        }
        // SAFETY: `pointers` is valid for the `count` remaining records, which is at least one.
        if !unsafe { apply_to_record::<T, O, I>(isa, pointers) } {
            return false;
        }
        (pointers, count) = (pointers.skip_records::<T, O>(1), count - 1);
    }
    true
}

/// Applies `O` to one record.
#[inline(always)]
pub(super) unsafe fn apply_to_record<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    pointers: PointerPair,
) -> bool {
    #[cfg(unoptimised)]
    // SAFETY: `pointers` is valid for one record.
    return unsafe { apply_unoptimised::<T, O>(pointers, 1) };

    let apply = const {
        match MovePlan::<T, O>::STRATEGY {
            _ if is_single_run::<O>(T::LAYOUT) => apply_to_single_run::<T, O, I>,
            _ if !I::HAS_VECTORS && RecordTable::<T, O>::LOOKUP.len > 0 => copy_masked::<T, O, I>,
            Strategy::Flat => run_steps::<T, O, I>,
            _ if I::HAS_MASKED_STORES => apply_switch_kernel::<T, O, I>,
            _ => select_scalar_method::<T, O, I>(),
        }
    };
    // SAFETY: `pointers` is valid for one record, and each method is chosen only for its types.
    unsafe { apply(isa, pointers) }
}

/// A way to apply an operation to one record.
type RecordMethod<I> = unsafe fn(I, PointerPair) -> bool;

/// The method for a `T` that is not flat.
const fn select_scalar_method<T: Datatype, O: Operation, I: Isa>() -> RecordMethod<I> {
    match MovePlan::<T, O>::STRATEGY {
        Strategy::Optional => apply_to_optional::<T, O, I>,
        Strategy::Outlined => visit_outlined::<T, O, I>,
        Strategy::Flat | Strategy::Visited => visit_record::<T, O, I>,
    }
}

/// Also requires that `T` is a single run for `O`.
#[inline(always)]
unsafe fn apply_to_single_run<T: Datatype, O: Operation, I>(_: I, pointers: PointerPair) -> bool {
    // SAFETY: `pointers` is valid for one record, all of whose bytes are data.
    unsafe { O::run_step(pointers, size_of::<T>(), 1, 0) }
}

/// Also requires that the [`RecordTable`] of `T` and `O` is not empty.
#[inline(always)]
unsafe fn copy_masked<T: Datatype, O: Operation, I>(_: I, pointers: PointerPair) -> bool {
    let PointerPair { source, target } = pointers;
    // SAFETY: `pointers` is valid for one record, whose tags are valid.
    let done = unsafe { lookup::copy::<RecordTable<T, O>>(get_baseline_simd(), source, target, 1) };
    debug_assert_eq!(done, 1, "a table that does not permute leaves no record");
    true
}

/// Applies the switch kernel if it has a table for `T`, and otherwise scalar code.
#[inline(always)]
unsafe fn apply_switch_kernel<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    pointers: PointerPair,
) -> bool {
    // SAFETY: `pointers` is valid for one record. The table is that of `T`, `O` and `I`, and is
    // empty unless `I` has masked stores.
    unsafe {
        if const { Tables::<T, O, I>::SWITCH.len > 0 } {
            switch::copy::<Tables<T, O, I>, I>(isa, pointers.source, pointers.target);
            return true;
        }
        (const { select_scalar_method::<T, O, I>() })(isa, pointers)
    }
}

/// Also requires that the strategy of `T` is [`Strategy::Optional`].
#[inline(always)]
unsafe fn apply_to_optional<T: Datatype, O: Operation, I>(isa: I, pointers: PointerPair) -> bool {
    const ZEROS: &[u8] = &[0; MAX_OPTIONAL_BYTES];
    // SAFETY: `pointers` is valid for one record. With a non-zero tag it is of the variant that the
    // steps read, and `ZEROS` is initialised for a whole record.
    unsafe {
        let is_empty = read_tag::<T, O>(pointers) == 0;
        let source = select_unpredictable(is_empty, ZEROS.as_ptr(), pointers.source);
        run_steps::<T, O, I>(isa, PointerPair { source, ..pointers })
    }
}

/// Calls [`visit_record`] without inlining it.
#[inline(always)]
unsafe fn visit_outlined<T: Datatype, O: Operation, I: Isa>(isa: I, pointers: PointerPair) -> bool {
    isa.enter(VisitRecord::<T, O> { pointers, types: PhantomData })
}

/// Interprets the constant ops of `T`, or visits its parts if it has too many.
#[cfg(unoptimised)]
unsafe fn apply_unoptimised<T: Datatype, O: Operation>(
    pointers: PointerPair,
    count: usize,
) -> bool {
    use super::interpreted::{ConstOps, MoveOf};
    use crate::kernel::isa::Portable;

    // SAFETY: `pointers` is valid for `count` records, and so for each index below that.
    unsafe {
        if const { is_single_run::<O>(T::LAYOUT) } {
            O::run_step(pointers, count * size_of::<T>(), 1, 0)
        } else if const { ConstOps::<T, MoveOf<O>>::OPS.is_some() } {
            interpreted::apply::<T, O>(pointers, count)
        } else {
            (0..count).all(|index| {
                visit_record::<T, O, _>(Portable, pointers.skip_records::<T, O>(index))
            })
        }
    }
}

/// Runs the steps of `T`, whose source bytes must be initialised.
#[inline(always)]
unsafe fn run_steps<T: Datatype, O: Operation, I>(_: I, pointers: PointerPair) -> bool {
    let mut is_equal = true;
    // SAFETY: each step lies within the one record that `pointers` is valid for.
    unsafe {
        unrolled!(MovePlan::<T, O>::STEPS.len(), |index| {
            let step = &MovePlan::<T, O>::STEPS[index];
            let pointers = pointers.advance(step.offsets);
            is_equal &= O::run_step(pointers, step.len, step.swap_width, step.zero_len);
        });
    }
    is_equal
}

/// Reads the tag of the source record, or returns 0 if `T` is not an enum.
#[inline(always)]
unsafe fn read_tag<T: Datatype, O: Operation>(pointers: PointerPair) -> i128 {
    let Some(tag) = (const { get_tag::<O>(T::LAYOUT) }) else { return 0 };
    // SAFETY: a tag is `tag.size()` initialised bytes at offset 0 of `source`, in both forms.
    tag.read(unsafe { slice::from_raw_parts(pointers.source, tag.size()) })
}

/// Applies `O` to the tag and to each part of one record.
#[inline(always)]
unsafe fn visit_record<T: Datatype, O: Operation, I: Isa>(isa: I, pointers: PointerPair) -> bool {
    let tag_size = MoveVisitor::<T, O, I>::TAG_SIZE;
    let mut visitor = MoveVisitor::<T, O, I> {
        isa,
        pointers,
        // SAFETY: `pointers` is valid for one record.
        tag: unsafe { read_tag::<T, O>(pointers) },
        fields: const { get_fields(T::LAYOUT) },
        packed_offset: tag_size,
        // SAFETY: a tag is `tag_size` data bytes at offset 0 of both pointers.
        is_equal: tag_size == 0 || unsafe { O::run_step(pointers, tag_size, tag_size, 0) },
        is_finished: false,
        types: PhantomData,
    };
    T::visit(&mut visitor);
    if !visitor.is_finished {
        visitor.zero_tail();
    }
    visitor.is_equal
}

/// [`visit_record`] as a function of its own.
///
/// INVARIANT: `pointers` meets the contract of [`Operation`] for one record.
struct VisitRecord<T, O> {
    pointers: PointerPair,
    types: PhantomData<(T, O)>,
}

impl<T: Datatype, O: Operation> Job for VisitRecord<T, O> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        // SAFETY: by the invariant, `self.pointers` is valid for one record.
        unsafe { visit_record::<T, O, I>(isa, self.pointers) }
    }
}

/// INVARIANT: `pointers` meets the contract of [`Operation`] for one `T`. The visitor is passed only
/// to `T::visit`, which `Datatype` requires to name the true parts of `T`.
struct MoveVisitor<T, O, I> {
    isa: I,
    pointers: PointerPair,
    tag: i128,
    /// The fields of the struct, or of the variant that `tag` selects.
    fields: &'static Fields,
    /// The offset of the next field in packed form.
    packed_offset: usize,
    is_equal: bool,
    /// Whether the bytes after the last field have been processed.
    is_finished: bool,
    types: PhantomData<(T, O)>,
}

impl<T: Datatype, O: Operation, I: Isa> MoveVisitor<T, O, I> {
    const TAG_SIZE: usize = if let Some(tag) = get_tag::<O>(T::LAYOUT) { tag.size() } else { 0 };

    /// Zeroes the bytes `start..end` of the target, but not those of the tag.
    ///
    /// # Safety
    ///
    /// Apart from the tag, they are bytes of the target record that hold no data.
    #[inline(always)]
    unsafe fn zero_gap(&self, start: usize, end: usize) {
        let start = start.max(Self::TAG_SIZE);
        if const { !O::COMPARES } && start < end {
            // SAFETY: by the invariant, `target` is writable for the record, which contains `end`.
            unsafe { self.pointers.target.add(start).write_bytes(0, end - start) };
        }
    }

    /// Zeroes the trailing padding of an image, or the packed bytes that a short variant leaves.
    #[inline(always)]
    fn zero_tail(&mut self) {
        let start = O::TARGET.pick(self.fields.end(), self.packed_offset);
        // SAFETY: no field extends past `start`, and the target record ends at that size.
        unsafe { self.zero_gap(start, const { O::TARGET.size_of(T::LAYOUT) }) };
        self.is_finished = true;
    }
}

impl<T: Datatype, O: Operation, I: Isa> Visitor for MoveVisitor<T, O, I> {
    #[inline(always)]
    fn field<F: Datatype>(&mut self, index: usize) {
        let fields = self.fields.as_slice();
        if const { size_of::<F>() > 0 } {
            let (image, packed) = (fields[index].offset(), self.packed_offset);
            let offsets =
                Offsets::new(O::SOURCE.pick(image, packed), O::TARGET.pick(image, packed));
            // SAFETY: by the invariant, the record has an `F` at `offsets`, and an image has padding
            // from the end of the previous field to this one.
            unsafe {
                if const { matches!(O::TARGET, Form::Image) } {
                    self.zero_gap(fields[index].previous_end(), image);
                }
                self.is_equal = self.is_equal
                    && apply_to_record::<F, O, I>(self.isa, self.pointers.advance(offsets));
            }
            self.packed_offset += const { F::LAYOUT.packed_size() };
        }
        // Here, unlike after `visit`, the variant and hence the size of the tail are constants.
        if index + 1 == fields.len() {
            self.zero_tail();
        }
    }

    #[inline(always)]
    fn elements<E: Datatype>(&mut self) {
        let count = const { count_elements(T::LAYOUT) };
        // SAFETY: by the invariant, `pointers` is valid for one `T`, which is `count` of `E`.
        self.is_equal = unsafe { apply_to_slice::<E, O, I>(self.isa, self.pointers, count) };
        self.is_finished = true;
    }

    #[inline(always)]
    fn variant(&mut self, index: usize) -> bool {
        let Kind::Enum(description) = T::LAYOUT.kind() else { return false };
        let variant = &description.variants()[index];
        let is_selected = variant.discriminant() == self.tag;
        if is_selected {
            self.fields = variant.fields();
            if self.fields.as_slice().is_empty() {
                self.zero_tail();
            }
        }
        is_selected
    }

    #[inline(always)]
    fn described(&mut self) {
        // SAFETY: by the invariant, `pointers` is valid for one `T`.
        self.is_equal = unsafe { interpreted::apply::<T, O>(self.pointers, 1) };
        self.is_finished = true;
    }

    #[inline(always)]
    fn validate<U: Datatype, R: ValidationResult>(&mut self, _: impl FnOnce(&U) -> R) {}

    #[inline(always)]
    fn validate_bytes<U: Datatype, R: ValidationResult>(&mut self, _: impl FnOnce(&[u8]) -> R) {}
}
