//! A committed type, independent of the element type of its memory: the bounds and overlap checks
//! of a call, and the executor.

use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::error::PlanError;
use super::lower::{Granularity, lower};
use crate::exec::pattern::Executor;
use crate::ir::{Displaced, Pattern, Segments, has_overlap};
use crate::layout::Primitive;
use crate::typemap::Type;

pub(super) struct Engine {
    ty: Type,
    granularity: Granularity,
    /// The displacement of the first packed byte.
    first: isize,
    /// The packed size of one item, and the displacements that it spans.
    size: usize,
    span: Range<isize>,
    executor: Executor,
    /// The largest count that is known to contain no byte twice.
    max_disjoint_count: AtomicUsize,
    /// The smallest count that is known to contain some byte twice.
    min_overlapping_count: AtomicUsize,
}

/// Items that passed the bounds check against a buffer.
#[derive(Clone, Copy)]
pub(super) struct Items {
    pub count: usize,
    /// Their packed size.
    pub size: usize,
    /// The index in the buffer of the first packed byte.
    pub first: usize,
}

impl Engine {
    #[inline(always)]
    pub(super) fn new(ty: &Type, granularity: Granularity) -> Self {
        let (size, span) = (ty.size(), ty.true_lb()..ty.true_ub());
        let Displaced { displacement: first, pattern } = match lower(ty, granularity) {
            Some(item) => {
                // INVARIANT: calls are checked against the type, and the executor follows the
                // pattern, so the two have the same bounds and, with a fixed map, the same size.
                let [start, end] = [item.pattern.span().start, item.pattern.span().end]
                    .map(|offset| item.displacement.wrapping_add(offset));
                assert!(
                    (item.pattern.size() == size || !ty.has_fixed_map()) && (start..end) == span,
                    "the bounds of the pattern differ from those of its type"
                );
                item
            }
            // The pattern of an empty type is never executed.
            None => Displaced { displacement: 0, pattern: Pattern::from_run(Primitive::Byte, 1) },
        };
        Self {
            ty: ty.clone(),
            granularity,
            first,
            size,
            span,
            executor: Executor::new(pattern, ty.extent()),
            max_disjoint_count: AtomicUsize::new(0),
            min_overlapping_count: AtomicUsize::new(usize::MAX),
        }
    }

    #[inline]
    pub(super) fn ty(&self) -> &Type {
        &self.ty
    }

    pub(super) fn granularity(&self) -> Granularity {
        self.granularity
    }

    #[inline(always)]
    pub(super) fn executor(&self) -> &Executor {
        &self.executor
    }

    /// The pattern of one item and the displacement of its first byte, unless it is empty.
    pub(super) fn item(&self) -> Option<(&Pattern, isize)> {
        (self.size > 0).then_some((self.executor.pattern(), self.first))
    }

    /// The packed size of `count` items and the displacements that they span, or `None` on overflow.
    #[inline(always)]
    pub(super) fn measure(&self, count: usize) -> Option<(usize, Range<isize>)> {
        if count == 1 {
            return Some((self.size, self.span.clone()));
        }
        let size = self.size.checked_mul(count).filter(|&size| size <= isize::MAX as usize)?;
        if size == 0 {
            return Some((0, 0..0));
        }
        let last = self.ty.extent().checked_mul(count as isize - 1)?;
        let (low, high) =
            (self.span.start.checked_add(last.min(0))?, self.span.end.checked_add(last.max(0))?);
        Some((size, low..high))
    }

    /// Checks that `count` items lie in a buffer of `len` bytes, with displacement 0 at `origin`.
    #[inline(always)]
    pub(super) fn check_bounds(
        &self,
        len: usize,
        origin: usize,
        count: usize,
    ) -> Result<Items, PlanError> {
        let Some((size, span)) = self.measure(count) else {
            return Err(PlanError::Overflow { count });
        };
        let is_in_bounds = origin.checked_add_signed(span.start).is_some()
            && origin.checked_add_signed(span.end).is_some_and(|end| end <= len);
        if is_in_bounds || size == 0 {
            Ok(Items { count, size, first: origin.wrapping_add_signed(self.first) })
        } else {
            Err(PlanError::OutOfBounds { span, origin, len })
        }
    }

    /// Checks that `items` contain no byte twice.
    #[inline(always)]
    pub(super) fn check_disjoint(&self, items: Items) -> Result<(), PlanError> {
        let count = items.count;
        if count <= self.max_disjoint_count.load(Ordering::Relaxed) || self.is_disjoint(count) {
            Ok(())
        } else {
            Err(PlanError::Overlap { count })
        }
    }

    #[cold]
    fn is_disjoint(&self, count: usize) -> bool {
        let Some((item, _)) = self.item() else { return true };
        if count >= self.min_overlapping_count.load(Ordering::Relaxed) {
            return false;
        }
        // If the spans of items do not interleave, the result for one holds for any count.
        let extent = self.ty.extent();
        let are_separate = extent.unsigned_abs() >= item.span().len();
        let (checked_count, proven_count) =
            if are_separate { (1, usize::MAX) } else { (count, count) };
        let is_disjoint = !has_overlap(&item.clone().repeated(checked_count, extent));
        match is_disjoint {
            true => self.max_disjoint_count.fetch_max(proven_count, Ordering::Relaxed),
            false => self.min_overlapping_count.fetch_min(checked_count, Ordering::Relaxed),
        };
        is_disjoint
    }

    /// The segments that hold bytes `range` of the pattern, if its first byte is at `first`.
    pub(super) fn segments(&self, first: isize, range: Range<usize>) -> Segments<'_> {
        Segments::new(self.executor.pattern(), first, self.ty.extent(), range)
    }
}

impl Clone for Engine {
    fn clone(&self) -> Self {
        let copy = |count: &AtomicUsize| AtomicUsize::new(count.load(Ordering::Relaxed));
        Self {
            ty: self.ty.clone(),
            span: self.span.clone(),
            executor: self.executor.clone(),
            max_disjoint_count: copy(&self.max_disjoint_count),
            min_overlapping_count: copy(&self.min_overlapping_count),
            ..*self
        }
    }
}
