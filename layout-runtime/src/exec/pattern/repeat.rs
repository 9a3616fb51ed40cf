//! Chooses the kernel for many copies of one pattern, which decides nearly all of the speed.

use alloc::boxed::Box;
use alloc::vec::Vec;

use once_cell::race::OnceBox;

use super::addressing::{Addressing, PointerPair, copy_blocks, orient_axis};
use super::shuffles::{Shuffles, has_few_short_runs};
use super::unrolled::Unrolled;
use crate::ir::{Pattern, PatternKind};
use crate::kernel::blocking::{PrefetchSource, for_each_prefetched_block};
use crate::kernel::strided::{BlockCopy, Grid, copy_contiguous};
use crate::kernel::tuning::{
    ALIASING_STRIDE, COLUMN_BATCH, MAX_COLUMN_BYTES, MAX_PREFETCHED_COLUMN_STRIDE, MAX_TINY_RUNS,
    MIN_INNER_LOOP_ITERATIONS, MIN_PREFETCHED_COLUMN_BYTES, MIN_ROW_BLOCKS, MIN_SHUFFLED_RUNS,
};

/// The kernels for any number of copies of `body`.
pub(super) struct Repeat {
    body: Pattern,
    method: Method,
    /// Replace `method` where they are faster: for the copies themselves...
    shuffles: Option<Shuffles>,
    /// ...or, if `body` is a loop, for its iterations in all copies at once.
    row_shuffles: Option<Shuffles>,
    unrolled: OnceBox<Option<Unrolled>>,
}

enum Method {
    /// The copies form one run.
    Contiguous { word: usize },
    /// The body is one run.
    Blocks(BlockCopy),
    /// The body is a loop over one run.
    Rows(BlockCopy),
    /// As `Rows`, but the copies are closer together than the iterations of that loop.
    Transposed(BlockCopy),
    /// The body is a few runs. Each is copied for a batch of copies at a time.
    Columns(Vec<Column>),
    /// The body has long loops of its own.
    PerCopy,
}

/// One run of the body, in every copy.
struct Column {
    memory_offset: isize,
    packed_offset: usize,
    copy: BlockCopy,
}

impl Method {
    fn choose(body: &Pattern, stride: Option<isize>) -> Self {
        let is_short = has_few_short_runs(body);
        match (body.kind(), stride) {
            (PatternKind::Run { primitive, .. }, _) if stride == Some(body.size() as isize) => {
                return Self::Contiguous { word: primitive.size() };
            }
            (PatternKind::Run { primitive, .. }, _) => {
                return Self::Blocks(BlockCopy::new(body.size(), primitive.size()));
            }
            (PatternKind::Loop { count, stride: inner_stride, body: block }, Some(stride))
                if let PatternKind::Run { primitive, .. } = block.kind() =>
            {
                let copy = BlockCopy::new(block.size(), primitive.size());
                if copy.is_transposed(stride, *inner_stride) {
                    return Self::Transposed(copy);
                } else if *count >= MIN_INNER_LOOP_ITERATIONS || !is_short {
                    return Self::Rows(copy);
                }
            }
            _ => {}
        }
        if !is_short {
            return Self::PerCopy;
        }
        let (mut columns, mut packed_offset) = (Vec::with_capacity(body.run_count()), 0);
        body.for_each_run(0, &mut |memory_offset, len, word| {
            let copy = BlockCopy::new(len, word.size());
            columns.push(Column { memory_offset, packed_offset, copy });
            packed_offset += len;
        });
        Self::Columns(columns)
    }
}

impl Repeat {
    /// For copies that are `stride` apart or, without a stride, at listed offsets.
    pub(super) fn new(body: &Pattern, stride: Option<isize>) -> Self {
        let method = Method::choose(body, stride);
        let stride = stride.filter(|_| !matches!(method, Method::Contiguous { .. }));
        let shuffles = stride.and_then(|stride| Shuffles::new(body, stride));
        let row_shuffles = stride.and_then(|_| match body.kind() {
            PatternKind::Loop { stride, body, .. } => Shuffles::new(body, *stride),
            _ => None,
        });
        let (body, unrolled) = (body.clone(), OnceBox::new());
        Self { body, method, shuffles, row_shuffles, unrolled }
    }

    #[inline(always)]
    fn may_shuffle(&self, count: usize) -> bool {
        self.shuffles.as_ref().is_some_and(|shuffles| count >= shuffles.min_count)
    }

    /// The kernel for `count` copies, if it is a single loop over blocks.
    #[inline(always)]
    pub(super) fn as_block_copy(&self, count: usize) -> Option<&BlockCopy> {
        match &self.method {
            Method::Blocks(copy) if !self.may_shuffle(count) => Some(copy),
            _ => None,
        }
    }

    /// Whether each kernel call for `count` copies would move only a few runs.
    pub(super) fn has_short_calls(&self, count: usize) -> bool {
        match self.method {
            Method::Contiguous { .. } | Method::Blocks(_) => false,
            Method::Rows(_) => self.body.run_count() < MIN_ROW_BLOCKS,
            Method::Transposed(_) => count * self.body.run_count() < MIN_SHUFFLED_RUNS,
            Method::Columns(_) | Method::PerCopy => !self.may_shuffle(count),
        }
    }

    /// Whether the body is a loop that takes about as long to start as to run, and has no shuffle.
    #[inline(always)]
    pub(super) fn has_short_scalar_rows<const PACK: bool>(&self) -> bool {
        matches!(self.method, Method::Rows(_))
            && self.body.run_count() <= MAX_TINY_RUNS
            && self.row_shuffles.as_ref().is_none_or(|it| it.get_plan::<PACK>().is_none())
    }

    /// Copies the body at each offset of `addressing`, and returns `true`; or returns `false` if
    /// the caller should copy them one by one. `prefers_unrolled` tells whether a body with loops
    /// of its own is fastest without them.
    ///
    /// # Safety
    ///
    /// `addressing` has the stride that `new` was given, and `pointers` is valid for its copies.
    #[inline(always)]
    pub(super) unsafe fn try_run<const PACK: bool>(
        &self,
        pointers: PointerPair,
        addressing: Addressing<'_>,
        prefers_unrolled: impl FnOnce() -> bool,
    ) -> bool {
        let (count, size) = (addressing.count(), self.body.size());
        // SAFETY: the caller guarantees that `pointers` is valid for `count` copies of the body at
        // `addressing`. `new` derived every kernel from that body and stride.
        unsafe {
            if let Addressing::Strided { stride, .. } = addressing
                && self.try_shuffles::<PACK>(pointers, count, stride)
            {
                return true;
            }
            if let Some(unrolled) = self.select_unrolled(addressing, prefers_unrolled) {
                unrolled.run::<PACK>(pointers, addressing);
                return true;
            }
            let grid = || build_grid::<PACK>(&self.body, pointers, addressing);
            match &self.method {
                &Method::Contiguous { word } => {
                    copy_contiguous::<PACK>(pointers.memory, pointers.packed, 0, count * size, word)
                }
                Method::Blocks(copy) => copy_blocks::<PACK>(copy, pointers, addressing, size),
                Method::Rows(copy) => copy.grid(&grid()),
                Method::Transposed(copy) if copy.prefers_row_order(count * size) => {
                    copy.grid(&grid())
                }
                Method::Transposed(copy) => copy.transposed(grid()),
                // One call per column pays only if the columns are longer than the rows.
                Method::Columns(columns) if count >= columns.len() => {
                    copy_columns::<PACK>(columns, pointers, addressing, size);
                }
                Method::Columns(_) | Method::PerCopy => return false,
            }
        }
        true
    }

    /// The unrolled body, if that is the fastest way to move the copies at `addressing`.
    #[inline(always)]
    fn select_unrolled(
        &self,
        addressing: Addressing<'_>,
        prefers_unrolled: impl FnOnce() -> bool,
    ) -> Option<&Unrolled> {
        let count = addressing.count();
        let is_preferred = match &self.method {
            Method::Columns(columns) => {
                count < columns.len().max(MIN_ROW_BLOCKS)
                    || count * self.body.size() >= MAX_COLUMN_BYTES
                    || matches!(addressing, Addressing::Strided { stride, .. } if stride % ALIASING_STRIDE == 0)
            }
            Method::PerCopy => prefers_unrolled(),
            _ => return None,
        };
        let unrolled = self.unrolled.get_or_init(|| Box::new(Unrolled::new(&self.body)));
        unrolled.as_ref().filter(|unrolled| is_preferred || unrolled.compress_cost.is_some())
    }

    /// # Safety
    ///
    /// As for [`Self::try_run`], with `count` copies that are `stride` apart.
    #[inline(always)]
    unsafe fn try_shuffles<const PACK: bool>(
        &self,
        pointers: PointerPair,
        count: usize,
        stride: isize,
    ) -> bool {
        let one_row = orient_axis::<PACK>(1, 0, 0);
        let rows = orient_axis::<PACK>(count, stride, self.body.size());
        // SAFETY: the caller guarantees that `pointers` is valid for `count` copies of the body,
        // which are one row of bodies, or `count` rows of the iterations of a loop body.
        unsafe {
            self.shuffles.as_ref().is_some_and(|it| it.try_run::<PACK>(pointers, count, one_row))
                || (self.row_shuffles.as_ref())
                    .is_some_and(|it| it.try_run::<PACK>(pointers, self.body.child_count(), rows))
        }
    }
}

/// The runs of equally spaced copies of `row`, which is a loop over one run.
#[inline(always)]
fn build_grid<const PACK: bool>(
    row: &Pattern,
    pointers: PointerPair,
    addressing: Addressing<'_>,
) -> Grid {
    let (
        Addressing::Strided { count: row_count, stride: row_stride },
        PatternKind::Loop { count, stride, body },
    ) = (addressing, row.kind())
    else {
        unreachable!("a grid is chosen only for strided copies of a loop");
    };
    let (from, to) = pointers.orient::<PACK>();
    Grid {
        from,
        to,
        rows: orient_axis::<PACK>(row_count, row_stride, row.size()),
        columns: orient_axis::<PACK>(*count, *stride, body.size()),
    }
}

/// ```text
/// for batch in copies.chunks(COLUMN_BATCH):      # stays in L1
///     for column in columns:
///         for copy in batch: move the column's run
/// ```
///
/// # Safety
///
/// `pointers` is valid for a copy of `columns`, `size` packed bytes, at each offset of `addressing`.
#[inline(always)]
unsafe fn copy_columns<const PACK: bool>(
    columns: &[Column],
    pointers: PointerPair,
    addressing: Addressing<'_>,
    size: usize,
) {
    let mut copy_batch = |first: usize, len: usize| {
        let (base, batch) = addressing.slice(first..first + len);
        for Column { memory_offset, packed_offset, copy } in columns {
            let start = pointers.advance(base + memory_offset, first * size + packed_offset);
            // SAFETY: `start` is this column's run in copy `first`, and the caller guarantees that
            // copies `first..first + len` are valid.
            unsafe { copy_blocks::<PACK>(copy, start, batch, size) };
        }
        true
    };
    let count = addressing.count();
    match addressing {
        // Only the first column would miss the cache, which keeps too few misses in flight.
        Addressing::Strided { stride: stride @ 1..=MAX_PREFETCHED_COLUMN_STRIDE, .. }
            if count * size >= MIN_PREFETCHED_COLUMN_BYTES =>
        {
            let sides = [
                PrefetchSource { start: pointers.memory, stride: stride as usize },
                PrefetchSource { start: pointers.packed, stride: size },
            ];
            for_each_prefetched_block(&sides, count, COLUMN_BATCH / 2, &mut copy_batch);
        }
        // A short second batch would cost more in calls than it saves in cache misses.
        _ if count <= 2 * COLUMN_BATCH => _ = copy_batch(0, count),
        _ => (0..count)
            .step_by(COLUMN_BATCH)
            .for_each(|first| _ = copy_batch(first, COLUMN_BATCH.min(count - first))),
    }
}
