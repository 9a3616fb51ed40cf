//! Vector shuffles for equally spaced copies of a pattern whose runs are close together.

use alloc::boxed::Box;
use alloc::vec::Vec;

use once_cell::race::OnceBox;

use super::addressing::PointerPair;
use super::unrolled::Unrolled;
use crate::ir::{Pattern, PatternKind};
use crate::kernel::cost::{estimate_run_cost, plan_shuffle};
use crate::kernel::strided::Axis;
use crate::kernel::tuning::{
    LONG_RUN_BYTES, MAX_COLUMN_RUNS, MAX_SHUFFLE_SPACING, MIN_SHUFFLED_RUNS,
};
use crate::kernel::{Gaps, Run, Shuffle};

/// Whether `pattern` is a few short runs, like the fields of a struct.
pub(super) fn has_few_short_runs(pattern: &Pattern) -> bool {
    pattern.run_count() <= MAX_COLUMN_RUNS && pattern.size() < pattern.run_count() * LONG_RUN_BYTES
}

pub(super) struct Shuffles {
    record: Pattern,
    stride: usize,
    /// The minimum number of records that amortises loading the tables.
    pub min_count: usize,
    /// For unpacking and for packing. Each is planned on first use, because that takes longer than
    /// building all the rest of the tree.
    plans: [OnceBox<Option<Shuffle>>; 2],
}

impl Shuffles {
    /// For copies of `record` that are `stride` apart. `None` if the runs are too sparse to gain.
    pub(super) fn new(record: &Pattern, stride: isize) -> Option<Self> {
        let block = match record.kind() {
            PatternKind::Loop { body, .. } => body,
            _ => record,
        };
        // One scalar move per run is hard to beat, so such runs must be twice as close.
        let spacing = match block.kind() {
            PatternKind::Run { primitive, .. }
                if primitive.size() == 1 && estimate_run_cost(block.size(), 1) == 1 =>
            {
                MAX_SHUFFLE_SPACING / 2
            }
            _ => MAX_SHUFFLE_SPACING,
        };
        let stride = usize::try_from(stride).ok()?;
        let is_compact = has_few_short_runs(record)
            && (record.span().len()..=record.run_count() * spacing).contains(&stride);
        is_compact.then(|| Self {
            record: record.clone(),
            stride,
            min_count: MIN_SHUFFLED_RUNS >> record.run_count().ilog2(),
            plans: Default::default(),
        })
    }

    /// Copies `rows` of `count` records, and returns `true`; or returns `false` if a shuffle would
    /// be slower than copying each run.
    ///
    /// # Safety
    ///
    /// `pointers` is valid for those records.
    #[inline(always)]
    pub(super) unsafe fn try_run<const PACK: bool>(
        &self,
        pointers: PointerPair,
        count: usize,
        rows: Axis,
    ) -> bool {
        if count * rows.count < self.min_count {
            return false;
        }
        let Some(shuffle) = self.get_plan::<PACK>().filter(|shuffle| count >= shuffle.group())
        else {
            return false;
        };
        let (from, to) = pointers.advance(self.record.span().start, 0).orient::<PACK>();
        // SAFETY: the caller guarantees that both sides are valid for `rows` of `count` records.
        // The memory side now points to the lowest byte of the first, as `plan` assumes.
        unsafe { shuffle.apply_to_rows(from, to, count, rows) };
        true
    }

    /// The shuffle for one direction, if it is faster than copying each run.
    #[inline(always)]
    pub(super) fn get_plan<const PACK: bool>(&self) -> Option<&Shuffle> {
        self.plans[usize::from(PACK)].get_or_init(|| Box::new(self.plan::<PACK>())).as_ref()
    }

    fn plan<const PACK: bool>(&self) -> Option<Shuffle> {
        let (record, stride) = (&self.record, self.stride);
        let (mut runs, mut position) = (Vec::with_capacity(record.run_count()), 0);
        record.for_each_run(-record.span().start, &mut |offset, len, word| {
            let offset = offset as usize;
            let (from, to) = if PACK { (offset, position) } else { (position, offset) };
            runs.push(Run { from, to, len, word: word.size() });
            position += len;
        });
        let shuffle = match PACK {
            true => plan_shuffle(&runs, stride, record.size(), Gaps::Zeroed, 0),
            false => plan_shuffle(&runs, record.size(), stride, Gaps::Untouched, 0),
        }?;
        let compress_cost = Unrolled::new(record).and_then(|unrolled| unrolled.compress_cost);
        let is_fastest =
            compress_cost.is_none_or(|cost| shuffle.accesses() < shuffle.group() * cost);
        is_fastest.then_some(shuffle)
    }
}
