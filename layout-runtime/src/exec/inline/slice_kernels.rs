//! Calls the vector kernel that suits a slice of typed records.
//!
//! Every `unsafe fn` here requires that its `pointers` meet the contract of [`Operation`] for `count`
//! records. Each returns how many records at the start it has processed, or `None` if a comparison
//! finds a difference. It may overwrite the other target records.

use super::operation::{Operation, PointerPair};
use super::tables::Tables;
use crate::Datatype;
use crate::kernel::isa::Isa;
use crate::kernel::lookup::{self, ConstLookupTable};
use crate::kernel::mask::{self, ConstMaskPlan};
use crate::kernel::permute::{self, ConstPermutePlan};
use crate::kernel::tagged::{self, ConstTaggedTable};
use crate::layout::Form;

type SliceKernel<I> = unsafe fn(I, PointerPair, usize) -> Option<usize>;

/// Applies the kernel that has a table for `T`, `O` and `I`. No other kernel is instantiated.
#[inline(always)]
pub(super) unsafe fn apply_slice_kernel<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    pointers: PointerPair,
    count: usize,
) -> Option<usize> {
    let kernel: SliceKernel<I> = const {
        match () {
            () if Tables::<T, O, I>::PERMUTE.len > 0 => apply_permutes::<T, O, I>,
            () if Tables::<T, O, I>::MASKS.len > 0 => apply_masks::<T, O, I>,
            () if Tables::<T, O, I>::TAGGED.len > 0 => apply_tagged::<T, O, I>,
            () if Tables::<T, O, I>::LOOKUP.len > 0 => apply_lookups::<T, O, I>,
            () => skip_kernel::<I>,
        }
    };
    // SAFETY: `pointers` is valid for `count` records, and the table of `kernel` is non-empty.
    unsafe { kernel(isa, pointers, count) }
}

#[inline(always)]
fn skip_kernel<I>(_: I, _: PointerPair, _: usize) -> Option<usize> {
    Some(0)
}

#[inline(always)]
unsafe fn apply_permutes<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    PointerPair { source, target }: PointerPair,
    count: usize,
) -> Option<usize> {
    if count < Tables::<T, O, I>::GROUP {
        return Some(0);
    }
    let has_padding = const { matches!(O::SOURCE, Form::Image) && T::LAYOUT.has_padding() };
    // SAFETY: both pointers are valid for `count` records, which are at least one group.
    unsafe { permute::copy::<Tables<T, O, I>, I>(isa, has_padding, source, target, count) };
    Some(count)
}

#[inline(always)]
unsafe fn apply_masks<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    PointerPair { source, target }: PointerPair,
    count: usize,
) -> Option<usize> {
    if count < Tables::<T, O, I>::GROUP {
        return Some(0);
    }
    // SAFETY: both pointers are valid for `count` records, which are at least one group.
    unsafe {
        if const { O::COMPARES } {
            return mask::compare::<Tables<T, O, I>, I>(isa, source, target, count)
                .then_some(count);
        }
        mask::copy::<Tables<T, O, I>, I>(isa, source, target, count);
    }
    Some(count)
}

#[inline(always)]
unsafe fn apply_tagged<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    PointerPair { source, target }: PointerPair,
    count: usize,
) -> Option<usize> {
    // SAFETY: both pointers are valid for `count` records, whose tags are valid.
    unsafe {
        if const { O::COMPARES } {
            return tagged::compare::<Tables<T, O, I>, I>(isa, source, target, count);
        }
        Some(tagged::copy::<Tables<T, O, I>, I>(isa, source, target, count))
    }
}

#[inline(always)]
unsafe fn apply_lookups<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    PointerPair { source, target }: PointerPair,
    count: usize,
) -> Option<usize> {
    // SAFETY: both pointers are valid for `count` records, whose tags are valid. The table was
    // planned for the padding of the source, and does not permute if `O` is in place.
    Some(unsafe { lookup::copy::<Tables<T, O, I>>(isa.simd(), source, target, count) })
}
