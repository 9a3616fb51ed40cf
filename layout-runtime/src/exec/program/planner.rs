//! Chooses the passes for a program.
//!
//! ```text
//! check passes  ->  the fused kernel, or a shuffle, or a copy per run  ->  the remaining ops
//! ```
//!
//! A pass per op has the tightest loops, and suits many records. The fused kernel starts once for
//! all ops and does not branch on tags, and suits few records or enums with data.

use alloc::vec::Vec;
use core::ops::Range;

use super::cast::CastPass;
use super::effects::{Effects, split_range};
use super::plan::{Pass, Plan, ZEROS};
use super::retag::RetagPass;
use crate::ir::{Offsets, Op, top_level};
use crate::kernel::bounds::{ByteBounds, ByteRange};
use crate::kernel::cost::{estimate_run_cost, plan_shuffle};
use crate::kernel::fused::{Action, Effect, FusedPlan};
use crate::kernel::strided::BlockCopy;
use crate::kernel::tuning::{
    CACHE_LINE, MAX_FUSED_CAST_COUNT, MAX_UNROLLED_ELEMENTS, MAX_UNROLLED_OPS, NESTED_PLAN_COST,
};
use crate::kernel::{Gaps, Run};

/// What is common to all scopes of a program.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub constants: &'a [u8],
    /// Whether the program only zeroes some bytes. Otherwise it writes every target byte.
    pub is_in_place: bool,
}

/// Returns the plan with the least cost per record, for blocks that have `count` records if that is
/// known. The bounds of `ops` must have been verified.
pub(super) fn plan_cheapest(
    ops: &[Op],
    sizes: Offsets,
    count: Option<usize>,
    context: Context<'_>,
) -> Plan {
    let mut builder = PassBuilder::new(sizes, count, context);
    top_level(ops).for_each(|(op, body)| builder.add_op(op, body, Offsets::ZERO));
    let separate = builder.finish(None);
    // Planning takes time, and the fused kernel cannot beat a few simple passes.
    let is_simple = separate.passes.len() <= 4 && separate.cost < NESTED_PLAN_COST;
    let fused = (!is_simple && count != Some(1)).then(|| plan_fused(ops, sizes, count, context));
    fused.flatten().filter(|fused| fused.cost < separate.cost).unwrap_or(separate)
}

/// As [`plan_cheapest`], but runs as many ops as possible in the fused kernel, if it can run any.
pub(super) fn plan_fused(
    ops: &[Op],
    sizes: Offsets,
    count: Option<usize>,
    context: Context<'_>,
) -> Option<Plan> {
    if sizes.source.max(sizes.target) > FusedPlan::MAX_RECORD_BYTES {
        return None;
    }
    let mut effects = Effects::with_capacity(context.constants, sizes.target);
    let remaining: Vec<_> =
        top_level(ops).filter(|&(op, body)| !effects.try_add(op, body)).collect();
    let fused = FusedPlan::new(
        &effects.list,
        &effects.selectors,
        (sizes.source, sizes.target),
        context.is_in_place,
    )
    .filter(|fused| {
        !effects.list.is_empty() && count.is_none_or(|count| count >= fused.min_count())
    })?;
    let mut builder = PassBuilder::new(sizes, count, context);
    remaining.into_iter().for_each(|(op, body)| builder.add_op(op, body, Offsets::ZERO));
    Some(builder.finish(Some(fused)))
}

/// Sorts the ops of one scope by the pass that will run them.
struct PassBuilder<'a> {
    sizes: Offsets,
    count: Option<usize>,
    context: Context<'a>,
    byte_ranges: Vec<(usize, ByteRange)>,
    runs: Vec<Run>,
    gaps: Vec<Range<usize>>,
    /// The passes that handle one op each.
    passes: Vec<Pass>,
    cost: usize,
}

impl<'a> PassBuilder<'a> {
    fn new(sizes: Offsets, count: Option<usize>, context: Context<'a>) -> Self {
        let (byte_ranges, runs, gaps, passes) = Default::default();
        Self { sizes, count, context, byte_ranges, runs, gaps, passes, cost: 0 }
    }

    fn add_op(&mut self, op: Op, body: &[Op], base: Offsets) {
        let op = op.shift(base);
        let (source_range, target_range) = (op.source_range(), op.target_range());
        let start = Offsets::new(source_range.start, target_range.start);
        let (pass, cost) = match op {
            _ if source_range.is_empty() && target_range.is_empty() && op != Op::Reject => return,
            Op::Copy { source, target, len, swap_width } => {
                return self.runs.push(Run { from: source, to: target, len, word: swap_width });
            }
            // Clearing bits of one word takes fewer stores than zeroing an odd length.
            Op::Zero { target, len: len @ (3 | 5..=7) }
                if self.context.is_in_place && self.sizes.target >= 8 =>
            {
                let (offset, mut mask) = ((target + len).saturating_sub(8), [u8::MAX; 8]);
                mask[target - offset..][..len].fill(0);
                (Pass::Mask(offset, u64::from_ne_bytes(mask)), 2)
            }
            Op::Zero { .. } | Op::Default { .. } => return self.gaps.push(target_range),
            Op::Fill { target, len, constant } => {
                let bytes = self.context.constants[constant..][..len].into();
                (Pass::Fill(target, bytes, BlockCopy::new(len, 1)), 2 * estimate_run_cost(len, 1))
            }
            Op::Cast { from, to, .. } if from.order == to.order && self.try_add_as_bytes(op) => {
                return;
            }
            Op::Cast { count, from, to, rounds, .. } => {
                (Pass::Cast(CastPass::new(from, to, rounds, start, count)), 3 + count / 2)
            }
            Op::CheckRange { source, scalar, start, span } => {
                match split_range(scalar, start, span) {
                    Some(ranges) => {
                        return self
                            .byte_ranges
                            .extend(ranges.map(|(offset, range)| (source + offset, range)));
                    }
                    None => (Pass::CheckRange { source, scalar, start, span }, 6),
                }
            }
            Op::CheckZero { len, .. } if len <= CACHE_LINE => {
                return self
                    .byte_ranges
                    .extend(source_range.map(|offset| (offset, ByteRange { low: 0, span: 0 })));
            }
            Op::CheckZero { len, .. } => (Pass::CheckZero(source_range), 4 + len / 16),
            Op::Loop { count, strides, .. }
                if count <= MAX_UNROLLED_ELEMENTS
                    && count * count_unrolled_ops(body) <= MAX_UNROLLED_OPS =>
            {
                for element in (0..count).map(|index| start.advance(strides, index)) {
                    top_level(body).for_each(|(op, body)| self.add_op(op, body, element));
                }
                return;
            }
            Op::Loop { count, strides, .. } => {
                let body = plan_cheapest(body, strides, Some(count), self.context);
                let cost = body.cost.saturating_mul(count).saturating_add(NESTED_PLAN_COST);
                (Pass::Loop { start, count, strides, body }, cost)
            }
            Op::Switch { tag, sizes, is_checked: true, .. }
                if let Some(mut retag) =
                    RetagPass::new(tag, start, sizes.target, body, self.context.constants) =>
            {
                if let Some(ranges) =
                    retag.get_tag_range().and_then(|(first, span)| split_range(tag, first, span))
                {
                    self.byte_ranges
                        .extend(ranges.map(|(offset, range)| (start.source + offset, range)));
                    retag.can_fail = false;
                }
                (Pass::Retag(retag), 3)
            }
            Op::Switch { tag, sizes, is_checked, .. } => {
                let plan_case = |(op, body)| match op {
                    Op::Case { tag, .. } => {
                        Some((tag, plan_cheapest(body, sizes, Some(1), self.context)))
                    }
                    _ => None,
                };
                let mut cases: Vec<(i128, Plan)> = top_level(body).filter_map(plan_case).collect();
                cases.sort_unstable_by_key(|case| case.0);
                let cost = cases.iter().map(|case| case.1.cost).fold(0, usize::max);
                (
                    Pass::Switch { start, tag, sizes, is_checked, cases },
                    cost.saturating_mul(4).saturating_add(NESTED_PLAN_COST),
                )
            }
            Op::Reject | Op::Case { .. } => (Pass::Reject, 0),
        };
        self.passes.push(pass);
        self.cost = self.cost.saturating_add(cost);
    }

    /// Adds a `Cast` that only copies, zeroes and checks bytes, which then needs no pass of its own.
    fn try_add_as_bytes(&mut self, cast: Op) -> bool {
        if !matches!(cast, Op::Cast { count: ..=MAX_FUSED_CAST_COUNT, .. }) {
            return false;
        }
        let mut effects = Effects::with_capacity(&[], cast.target_range().len());
        let is_bytewise = |effect: &Effect| {
            matches!(effect.action, Action::Copy | Action::Zero | Action::CheckByte(_))
        };
        if !(effects.try_add(cast, &[]) && effects.list.iter().all(is_bytewise)) {
            return false;
        }
        for Effect { action, source, target, .. } in effects.list {
            match action {
                Action::Copy => self.runs.push(Run { from: source, to: target, len: 1, word: 1 }),
                Action::CheckByte(range) => self.byte_ranges.push((source, range)),
                _ => self.gaps.push(target..target + 1),
            }
        }
        true
    }

    /// Orders the passes. A `fused` kernel runs before the other writes, since it may zero their bytes.
    fn finish(mut self, fused: Option<FusedPlan>) -> Plan {
        let (writes, mut passes): (Vec<Pass>, Vec<Pass>) =
            core::mem::take(&mut self.passes).into_iter().partition(Pass::writes);
        self.add_byte_checks(&mut passes);
        let min_count = fused.as_ref().map_or(0, FusedPlan::min_count);
        if let Some(fused) = fused {
            self.cost = self.cost.saturating_add(fused.estimate_cost().div_ceil(min_count));
            passes.push(Pass::Fused(fused));
        }
        self.add_moves(&mut passes, min_count == 0 && !self.context.is_in_place);
        passes.extend(writes);
        Plan::new(passes, min_count, self.cost)
    }

    fn add_byte_checks(&mut self, passes: &mut Vec<Pass>) {
        let mut ranges = core::mem::take(&mut self.byte_ranges);
        ranges.sort_unstable_by_key(|&(offset, _)| offset);
        // One `ByteBounds` holds one range per offset.
        while !ranges.is_empty() {
            let mut previous = None;
            let (distinct, repeated): (Vec<_>, _) = ranges
                .into_iter()
                .partition(|&(offset, _)| previous.replace(offset) != Some(offset));
            self.cost =
                self.cost.saturating_add(distinct.chunk_by(|a, b| a.0 / 32 == b.0 / 32).count());
            passes.push(Pass::CheckBytes(ByteBounds::new(self.sizes.source, distinct)));
            ranges = repeated;
        }
    }

    /// Adds the copies and the zeroing. With `may_clear`, they may zero the bytes of later passes.
    fn add_moves(&mut self, passes: &mut Vec<Pass>, may_clear: bool) {
        let Self { sizes, runs, gaps, .. } = self;
        runs.sort_unstable_by_key(|run| run.to);
        runs.dedup_by(|next, run| {
            let continues =
                (run.from + run.len, run.to + run.len, run.word) == (next.from, next.to, next.word);
            run.len += if continues { next.len } else { 0 };
            continues
        });
        gaps.sort_unstable_by_key(|gap| gap.start);
        gaps.dedup_by(|next, gap| {
            let continues = gap.end == next.start;
            gap.end = if continues { next.end } else { gap.end };
            continues
        });
        let line_count = sizes.target.div_ceil(CACHE_LINE);
        let gap_cost =
            gaps.iter().map(|gap| estimate_run_cost(gap.len(), 1)).fold(0, usize::saturating_add);
        let clears = may_clear && gap_cost > line_count;
        let gap_cost = if clears { line_count } else { gap_cost };
        let shuffle = (may_clear && self.count != Some(1))
            .then(|| plan_shuffle(runs, sizes.source, sizes.target, Gaps::Zeroed, gap_cost))
            .flatten()
            .filter(|shuffle| self.count.is_none_or(|count| count >= shuffle.group()));
        if let Some(shuffle) = shuffle {
            self.cost = self.cost.saturating_add(shuffle.accesses().div_ceil(shuffle.group()));
            return passes.push(Pass::Shuffle(shuffle));
        }
        let run_cost = runs
            .iter()
            .map(|run| estimate_run_cost(run.len, run.word))
            .fold(gap_cost, usize::saturating_add);
        self.cost = self.cost.saturating_add(run_cost.saturating_mul(2));
        if clears {
            passes.push(Pass::Clear);
        } else {
            let plan_zero = |gap: Range<usize>| {
                let copy = (gap.len() <= ZEROS.len()).then(|| BlockCopy::new(gap.len(), 1));
                Pass::Zero(gap, copy)
            };
            passes.extend(gaps.drain(..).map(plan_zero));
        }
        passes.extend(runs.iter().map(|run| {
            Pass::Copy(Offsets::new(run.from, run.to), BlockCopy::new(run.len, run.word))
        }));
    }
}

/// An upper bound on the number of ops that `ops` become if each short `Loop` is unrolled.
fn count_unrolled_ops(ops: &[Op]) -> usize {
    let count_op = |(op, body)| {
        let copies = match op {
            Op::Loop { count, .. } if count <= MAX_UNROLLED_ELEMENTS => count,
            _ => 1,
        };
        let own = if let Op::Fill { len, .. } = op { 1 + len / 16 } else { 1 };
        (own + copies * count_unrolled_ops(body)).min(MAX_UNROLLED_OPS + 1)
    };
    top_level(ops).map(count_op).sum()
}
