//! A small pattern with all its loops unrolled, so that one kernel call copies it.
//!
//! A call costs as much as ten short runs, and short nested loops would make one call per row.

use alloc::vec::Vec;

use super::addressing::{Addressing, PointerPair, copy_blocks};
use crate::ir::Pattern;
use crate::kernel::Kernel;
use crate::kernel::cost::estimate_run_cost;
use crate::kernel::strided::{BlockCopy, CompressPlan, MoveList, MoveListBuilder, copy_ragged};
use crate::kernel::tuning::{LONG_RUN_BYTES, MAX_TINY_RUNS, MAX_UNROLLED_RUNS};

pub(super) struct Unrolled {
    /// The packed size.
    size: usize,
    method: Method,
    /// The cost of compressing one copy, if it is below that of copying the runs one by one.
    pub compress_cost: Option<usize>,
}

enum Method {
    Compress(CompressPlan),
    EqualRuns {
        copy: BlockCopy,
        offsets: Vec<isize>,
    },
    Moves(MoveList),
    /// For long runs, and for offsets that a `MoveList` cannot hold.
    Ragged {
        kernel: Kernel,
        offsets: Vec<isize>,
        starts: Vec<usize>,
    },
}

/// The moves of `pattern`, if its runs are short and it reverses no word.
pub(super) fn plan_moves(pattern: &Pattern) -> Option<MoveList> {
    let (run_count, size) = (pattern.run_count(), pattern.size());
    if size >= run_count * LONG_RUN_BYTES {
        return None;
    }
    let (mut builder, mut is_supported) = (MoveListBuilder::new(run_count, size), true);
    pattern.for_each_run(0, &mut |offset, len, word| {
        is_supported = is_supported && word.size() == 1 && builder.push(offset, len).is_some();
    });
    is_supported.then(|| builder.finish())
}

impl Unrolled {
    /// `None` if `pattern` has too many runs, or words to reverse.
    pub(super) fn new(pattern: &Pattern) -> Option<Self> {
        let (run_count, size) = (pattern.run_count(), pattern.size());
        if run_count > MAX_UNROLLED_RUNS {
            return None;
        }
        let (mut offsets, mut starts) =
            (Vec::with_capacity(run_count), Vec::with_capacity(run_count + 1));
        let (mut position, mut reverses_words) = (0, false);
        pattern.for_each_run(0, &mut |offset, len, word| {
            offsets.push(offset);
            starts.push(position);
            position += len;
            reverses_words |= word.size() > 1;
        });
        starts.push(size);
        if reverses_words {
            return None;
        }
        let lens = starts.array_windows().map(|[start, end]| end - start);
        let are_equal = lens.clone().all(|len| len == starts[1]);
        let runs = offsets.iter().copied().zip(lens.clone());
        let plan = (size < run_count * LONG_RUN_BYTES).then(|| CompressPlan::new(runs)).flatten();
        let run_cost: usize = lens.map(|len| estimate_run_cost(len, 1)).sum();
        let compress_cost = plan.as_ref().map(CompressPlan::cost).filter(|&cost| cost < run_cost);
        let method = match plan {
            Some(plan) if compress_cost.is_some() || !are_equal => Method::Compress(plan),
            // A long list of equal runs needs no table for the packed side.
            _ if (!are_equal || run_count <= MAX_TINY_RUNS)
                && let Some(moves) = plan_moves(pattern) =>
            {
                Method::Moves(moves)
            }
            _ if are_equal => Method::EqualRuns { copy: BlockCopy::new(starts[1], 1), offsets },
            _ => Method::Ragged { kernel: Kernel::active(), offsets, starts },
        };
        Some(Self { size, method, compress_cost })
    }

    /// Copies the pattern at each offset of `addressing`.
    ///
    /// # Safety
    ///
    /// `pointers` is valid for all those copies.
    #[inline(always)]
    pub(super) unsafe fn run<const PACK: bool>(
        &self,
        pointers: PointerPair,
        addressing: Addressing<'_>,
    ) {
        let (PointerPair { memory, packed }, count) = (pointers, addressing.count());
        // SAFETY: the caller guarantees that `pointers` is valid for `count` copies, and `new`
        // stored exactly the runs of one copy in each method.
        unsafe {
            match (&self.method, addressing) {
                (Method::Compress(plan), Addressing::Strided { stride, .. }) => {
                    let offset = move |index| stride.wrapping_mul(index as isize);
                    plan.apply::<PACK>(memory, offset, packed, count);
                }
                (Method::Compress(plan), Addressing::Indexed(offsets)) => {
                    let offset = move |index| offsets.get(index).copied().unwrap_or(0);
                    plan.apply::<PACK>(memory, offset, packed, count);
                }
                (Method::EqualRuns { copy, offsets }, _) => {
                    let runs = Addressing::Indexed(offsets);
                    for pair in addressing.pointers(pointers, self.size) {
                        copy_blocks::<PACK>(copy, pair, runs, copy.block_len());
                    }
                }
                (Method::Moves(moves), Addressing::Strided { stride, .. }) => {
                    moves.apply::<PACK>(
                        memory,
                        move |index| index as isize * stride,
                        packed,
                        count,
                    );
                }
                (Method::Moves(moves), Addressing::Indexed(offsets)) => {
                    moves.apply::<PACK>(memory, move |index| offsets[index], packed, count);
                }
                (Method::Ragged { kernel, offsets, starts }, _) => {
                    for pair in addressing.pointers(pointers, self.size) {
                        copy_ragged::<PACK>(*kernel, pair.memory, offsets, pair.packed, starts);
                    }
                }
            }
        }
    }
}
