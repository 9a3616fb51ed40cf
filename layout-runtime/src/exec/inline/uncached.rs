//! Applies an operation to records that exceed the caches: on prefetched blocks, with streaming
//! stores, on all threads. An indirect call per block costs nothing here, so this is not generic.
//!
//! Every `unsafe fn` here requires that its `pointers` meet the contract of [`Operation`] for `count`
//! records of the type that was erased. Each returns `false` if a comparison finds a difference.

use super::driver::{apply_cached, get_active_group};
use super::operation::{Operation, PointerPair};
use crate::Datatype;
use crate::ir::Offsets;
use crate::kernel::blocking::{self, PrefetchSource};
use crate::kernel::parallel;

/// An [`Operation`] on one type, as data.
pub(super) struct ErasedOperation {
    /// The sizes of a source and a target record.
    pub sizes: Offsets,
    /// [`apply_cached`] for the type and the operation.
    pub apply_cached: unsafe fn(PointerPair, usize) -> bool,
    get_active_group: fn() -> usize,
    overwrites: bool,
    compares: bool,
    has_padding: bool,
}

impl ErasedOperation {
    pub(super) const fn new<T: Datatype, O: Operation>() -> Self {
        Self {
            sizes: O::LOWERING.record_sizes(T::LAYOUT),
            apply_cached: apply_cached::<T, O>,
            get_active_group: get_active_group::<T, O>,
            overwrites: O::OVERWRITES,
            compares: O::COMPARES,
            has_padding: T::LAYOUT.has_padding(),
        }
    }

    /// Advances both `pointers` by `count` records.
    pub(super) fn skip_records(&self, pointers: PointerPair, count: usize) -> PointerPair {
        pointers.advance(Offsets::ZERO.advance(self.sizes, count))
    }

    /// The size of a record in memory, which is no less than its packed size.
    pub(super) fn get_record_size(&self) -> usize {
        self.sizes.source.max(self.sizes.target)
    }

    #[inline(never)]
    pub(super) unsafe fn apply_in_parallel(&self, pointers: PointerPair, count: usize) -> bool {
        // SAFETY: `pointers` is valid for each range of the `count` records. An operation accesses
        // only the bytes of its own records, so disjoint ranges can run concurrently.
        let result = unsafe {
            parallel::for_each_range(count, self.get_record_size(), |range| {
                let pointers = self.skip_records(pointers, range.start);
                // Prefetching does not improve on `memcmp`.
                let is_equal = if self.compares && !self.has_padding {
                    (self.apply_cached)(pointers, range.len())
                } else {
                    self.apply_to_blocks(pointers, range.len(), &mut |_, _| true)
                };
                is_equal.then_some(()).ok_or(())
            })
        };
        result.is_ok()
    }

    /// Applies the operation to consecutive blocks while `accept(first, len)` returns `true` for
    /// them. Only the accepted records need to have valid bit patterns.
    pub(super) unsafe fn apply_to_blocks(
        &self,
        pointers: PointerPair,
        count: usize,
        accept: &mut dyn FnMut(usize, usize) -> bool,
    ) -> bool {
        let (group, sizes) = ((self.get_active_group)(), self.sizes);
        let sides = [
            PrefetchSource { start: pointers.source, stride: sizes.source },
            PrefetchSource { start: pointers.target, stride: sizes.target },
        ];
        let apply_to_block = &mut |first: usize, len, target| {
            let source = pointers.source.wrapping_add(first * sizes.source);
            let block = PointerPair { source, target };
            // SAFETY: `source` is valid for the `len` accepted records, and `target` for their output.
            accept(first, len) && unsafe { (self.apply_cached)(block, len) }
        };
        if self.overwrites {
            // SAFETY: `pointers.target` is writable for `count` records, and the operation
            // initialises every byte of each block.
            return unsafe {
                blocking::write_streaming(
                    sides[0],
                    pointers.target,
                    sizes.target,
                    count,
                    group,
                    apply_to_block,
                )
            };
        }
        let sources = if self.compares { &sides[..] } else { &sides[..1] };
        blocking::for_each_prefetched_block(sources, count, group, &mut |first, len| {
            apply_to_block(first, len, pointers.target.wrapping_add(first * sizes.target))
        })
    }
}
