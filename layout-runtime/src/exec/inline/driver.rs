//! Chooses how to run an operation from the size of its records.
//!
//! | records | method |
//! |---|---|
//! | one, or up to `MAX_INLINE_BYTES` | scalar code, inlined into the caller |
//! | up to `UNCACHED_BYTES` | the active kernel |
//! | more | that kernel on prefetched blocks, with streaming stores, on all threads |
//!
//! Every `unsafe fn` here requires that its `pointers` meet the contract of [`Operation`] for `count`
//! records. Each returns `false` if a comparison finds a difference.

use core::marker::PhantomData;

#[cfg(unoptimised)]
use super::moves::apply_to_slice;
use super::moves::{apply_to_each, apply_to_record};
use super::operation::{Operation, PointerPair, is_single_run};
use super::slice_kernels::apply_slice_kernel;
use super::steps::MovePlan;
use super::tables::Tables;
use super::uncached::ErasedOperation;
use crate::Datatype;
use crate::kernel::dispatch::Kernel;
use crate::kernel::isa::{Isa, Job, Portable};
use crate::kernel::permute::max;
use crate::kernel::strided::copy_short;
use crate::kernel::tuning::{
    CACHE_LINE, MAX_INLINE_BYTES, MAX_INLINE_STEPS, MIN_MEMCPY_STEP_BYTES, UNCACHED_BYTES,
};

/// Applies `O` to `count` records.
#[inline(always)]
pub(super) unsafe fn apply<T: Datatype, O: Operation>(pointers: PointerPair, count: usize) -> bool {
    if const { has_no_effect::<T, O>() } {
        return true;
    }
    // SAFETY: `pointers` is valid for `count` records, and `apply_inline` has its precondition.
    unsafe {
        #[cfg(unoptimised)]
        return apply_to_slice::<T, O, _>(Portable, pointers, count);

        if is_inline::<T, O>(count) {
            apply_inline::<T, O>(pointers, count)
        } else {
            apply_outlined::<T, O>(pointers, count)
        }
    }
}

/// Applies `O` to `count` records with a call, however few they are.
#[inline(always)]
pub(super) unsafe fn apply_outlined<T: Datatype, O: Operation>(
    pointers: PointerPair,
    count: usize,
) -> bool {
    // SAFETY: `pointers` is valid for `count` records, and the erased operation is `O` on `T`.
    unsafe {
        #[cfg(unoptimised)]
        return apply::<T, O>(pointers, count);

        if const { has_no_effect::<T, O>() } {
            true
        } else if count < const { UNCACHED_BYTES.div_ceil(max(size_of::<T>(), 1)) } {
            apply_cached::<T, O>(pointers, count)
        } else {
            const { &ErasedOperation::new::<T, O>() }.apply_in_parallel(pointers, count)
        }
    }
}

/// Whether `O` writes and compares no byte of a `T`.
const fn has_no_effect<T: Datatype, O: Operation>() -> bool {
    size_of::<T>() == 0 || O::IS_IN_PLACE && !T::LAYOUT.has_padding()
}

/// The number of records that fit the size limit for inlining.
const fn count_inline_records<T: Datatype, O: Operation>() -> usize {
    let max_bytes = if is_single_run::<O>(T::LAYOUT) { CACHE_LINE } else { MAX_INLINE_BYTES };
    max_bytes / max(size_of::<T>(), 1)
}

/// Whether `count` records take less time to move than a call of the kernel would.
#[inline(always)]
pub(super) fn is_inline<T: Datatype, O: Operation>(count: usize) -> bool {
    #[cfg(unoptimised)]
    return false;

    let is_short = const {
        let has_few_steps =
            MovePlan::<T, O>::IS_FLAT && MovePlan::<T, O>::STEPS.len() <= MAX_INLINE_STEPS;
        size_of::<T>() <= MAX_INLINE_BYTES || has_few_steps
    };
    let max_count = const { count_inline_records::<T, O>() };
    is_short && count == 1 || max_count > 1 && count <= max_count
}

/// Applies `O`, with no call, to `count` records for which [`is_inline`] holds.
#[inline(always)]
pub(super) unsafe fn apply_inline<T: Datatype, O: Operation>(
    pointers: PointerPair,
    count: usize,
) -> bool {
    // SAFETY: `pointers` is valid for `count` records. By `is_inline`, several records that are a
    // single run take at most a cache line, as `copy_short` requires.
    unsafe {
        if count == 1 {
            apply_to_record::<T, O, _>(Portable, pointers)
        } else if const { count_inline_records::<T, O>() <= 1 } {
            unreachable!("`is_inline` holds only for one record of this type")
        } else if const { is_single_run::<O>(T::LAYOUT) && O::OVERWRITES } {
            copy_short(pointers.source, pointers.target, count * size_of::<T>());
            true
        } else {
            apply_to_each::<T, O, _>(Portable, pointers, count)
        }
    }
}

/// Applies `O` to `count` records that are probably in cache.
#[inline(always)]
pub(super) unsafe fn apply_cached<T: Datatype, O: Operation>(
    pointers: PointerPair,
    count: usize,
) -> bool {
    // As in `moves`, a constant function pointer keeps the other methods from being instantiated.
    let apply = const {
        match () {
            () if is_single_run::<O>(T::LAYOUT) => apply_as_run::<T, O>,
            () if prefers_memcpy::<T, O>() => apply_portably::<T, O>,
            () => dispatch::<T, O>,
        }
    };
    // SAFETY: `pointers` is valid for `count` records, and each method is chosen only for its types.
    unsafe { apply(pointers, count) }
}

/// Also requires that `T` is a single run for `O`.
#[inline(always)]
unsafe fn apply_as_run<T: Datatype, O: Operation>(pointers: PointerPair, count: usize) -> bool {
    // SAFETY: `pointers` is valid for `count` records, all of whose bytes are data.
    unsafe { apply_to_run::<O>(pointers, count * size_of::<T>()) }
}

/// Applies `O` to `len` data bytes. If this were inlined, the optimiser would merge the path for one
/// record into this call of `memcpy`.
#[inline(never)]
unsafe fn apply_to_run<O: Operation>(pointers: PointerPair, len: usize) -> bool {
    // SAFETY: the caller guarantees that `pointers` is valid for `len` data bytes.
    unsafe { O::run_step(pointers, len, 1, 0) }
}

/// Calls the active kernel. It is not inlined, so that the path for one record saves no registers.
#[inline(never)]
unsafe fn dispatch<T: Datatype, O: Operation>(pointers: PointerPair, count: usize) -> bool {
    let job = ApplyVectors::<T, O> { pointers, count, types: PhantomData };
    match Kernel::active().run_on_vectors(job).unwrap_or(Some(0)) {
        None => false,
        Some(done) if done == count => true,
        // SAFETY: `pointers` is valid for `count` records, and so for those after the first `done`.
        Some(done) => unsafe {
            apply_portably::<T, O>(pointers.skip_records::<T, O>(done), count - done)
        },
    }
}

/// Applies `O` with scalar code. Every instruction set shares this for the records that its kernel
/// leaves.
#[inline(never)]
unsafe fn apply_portably<T: Datatype, O: Operation>(pointers: PointerPair, count: usize) -> bool {
    // SAFETY: the caller guarantees that `pointers` is valid for `count` records.
    unsafe { apply_to_each::<T, O, _>(Portable, pointers, count) }
}

/// Whether a record is only a few long copies, for which `memcpy` is as fast and aligns its stores.
const fn prefers_memcpy<T: Datatype, O: Operation>() -> bool {
    let min_size = MIN_MEMCPY_STEP_BYTES * MovePlan::<T, O>::STEPS.len();
    MovePlan::<T, O>::IS_FLAT && !O::SWAPS && T::LAYOUT.packed_size() >= min_size
}

/// The number of records that the active kernel processes at once.
pub(super) fn get_active_group<T: Datatype, O: Operation>() -> usize {
    Kernel::active().run_on_vectors(GetGroup::<T, O>(PhantomData)).unwrap_or(1)
}

/// Runs the kernel for slices of `T`. A type without one gets scalar code with wider moves, and with
/// the kernels of its parts. The output is that of [`apply_slice_kernel`].
///
/// INVARIANT: `pointers` meets the contract of [`Operation`] for `count` records.
struct ApplyVectors<T, O> {
    pointers: PointerPair,
    count: usize,
    types: PhantomData<(T, O)>,
}

impl<T: Datatype, O: Operation> Job for ApplyVectors<T, O> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Option<usize> {
        let apply = const {
            match Tables::<T, O, I>::HAS_SLICE_KERNEL {
                true => apply_slice_kernel::<T, O, I>,
                false => apply_to_all::<T, O, I>,
            }
        };
        // SAFETY: by the invariant, `self.pointers` is valid for `self.count` records.
        unsafe { apply(isa, self.pointers, self.count) }
    }

    #[inline(always)]
    fn start<I: Isa>(self, isa: I) -> Option<usize> {
        if self.count < Tables::<T, O, I>::MIN_COUNT { Some(0) } else { isa.enter(self) }
    }
}

/// [`apply_to_each`] with the output of [`apply_slice_kernel`].
#[inline(always)]
unsafe fn apply_to_all<T: Datatype, O: Operation, I: Isa>(
    isa: I,
    pointers: PointerPair,
    count: usize,
) -> Option<usize> {
    // SAFETY: the caller guarantees that `pointers` is valid for `count` records.
    unsafe { apply_to_each::<T, O, I>(isa, pointers, count) }.then_some(count)
}

struct GetGroup<T, O>(PhantomData<(T, O)>);

impl<T: Datatype, O: Operation> Job for GetGroup<T, O> {
    type Output = usize;

    #[inline(always)]
    fn run<I: Isa>(self, _: I) -> usize {
        Tables::<T, O, I>::GROUP
    }

    #[inline(always)]
    fn start<I: Isa>(self, isa: I) -> usize {
        self.run(isa)
    }
}
