//! The passes that run a program over a block of records.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use super::block::Block;
use super::cast::CastPass;
use super::retag::RetagPass;
use crate::ir::Offsets;
use crate::ir::number::is_in_range;
use crate::kernel::Shuffle;
use crate::kernel::bounds::ByteBounds;
use crate::kernel::fused::FusedPlan;
use crate::kernel::strided::BlockCopy;
use crate::kernel::tuning::{CACHE_LINE, MIN_CACHED_BLOCK_RECORDS};
use crate::layout::Scalar;

/// The source of short `Zero` passes.
pub(super) static ZEROS: [u8; 2 * CACHE_LINE] = [0; _];

/// The passes for the ops of one scope. Each runs over a whole block before the next starts.
///
/// INVARIANT: every pass stays within records of the sizes that it was planned for.
#[derive(Clone)]
pub(super) struct Plan {
    pub passes: Vec<Pass>,
    /// The passes return `false` for a shorter block.
    pub min_count: usize,
    /// The number of records per block that amortises the fixed cost of all passes.
    pub min_block_records: usize,
    /// The estimated loads and stores per record.
    pub cost: usize,
    /// Whether a record that fails, and all later ones, are left unwritten.
    pub checks_before_writing: bool,
}

#[derive(Clone)]
pub(super) enum Pass {
    CheckBytes(ByteBounds),
    CheckRange {
        source: usize,
        scalar: Scalar,
        start: u128,
        span: u128,
    },
    CheckZero(Range<usize>),
    Reject,
    Fused(FusedPlan),
    Shuffle(Shuffle),
    /// Zeroes whole records.
    Clear,
    Zero(Range<usize>, Option<BlockCopy>),
    /// In place, clears bits of the word at this offset.
    Mask(usize, u64),
    Copy(Offsets, BlockCopy),
    Fill(usize, Box<[u8]>, BlockCopy),
    Cast(CastPass),
    Retag(RetagPass),
    Loop {
        start: Offsets,
        count: usize,
        strides: Offsets,
        body: Plan,
    },
    Switch {
        start: Offsets,
        tag: Scalar,
        sizes: Offsets,
        is_checked: bool,
        cases: Vec<(i128, Plan)>,
    },
}

impl Plan {
    /// Declines every block, and so leaves it to the interpreter, which checks before it writes.
    pub(super) const EMPTY: &Self = &Self {
        passes: Vec::new(),
        min_count: usize::MAX,
        min_block_records: 0,
        cost: usize::MAX,
        checks_before_writing: true,
    };

    pub(super) fn new(passes: Vec<Pass>, min_count: usize, cost: usize) -> Self {
        let first_write = passes.iter().position(Pass::writes).unwrap_or(passes.len());
        // The fused kernel checks each tile before it writes it.
        let is_safe = |(index, pass): (usize, &Pass)| {
            index == 0 && matches!(pass, Pass::Fused(_)) || !pass.can_fail()
        };
        let checks_before_writing = passes[first_write..].iter().enumerate().all(is_safe);
        // A shuffle traverses a block once for about every twelve accesses.
        let count_traversals = |pass: &Pass| match pass {
            Pass::Shuffle(shuffle) => shuffle.accesses() / 12,
            _ => 1,
        };
        let min_block_records =
            (passes.iter().map(count_traversals).sum::<usize>() / 2).min(MIN_CACHED_BLOCK_RECORDS);
        Self { passes, min_count, min_block_records, cost, checks_before_writing }
    }

    /// Returns `true` if every record succeeded. `false` leaves that undecided.
    ///
    /// # Safety
    ///
    /// `block` meets its invariant, and has the sizes and the aliasing that were planned for.
    #[inline]
    pub(super) unsafe fn run(&self, block: Block) -> bool {
        // SAFETY: the caller's guarantee for `block`, whose count is checked first.
        block.count >= self.min_count
            && self.passes.iter().all(|pass| unsafe {
                match pass {
                    Pass::Fused(fused) => fused.apply(block.source, block.target, block.count),
                    _ => pass.run(block),
                }
            })
    }
}

impl Pass {
    pub(super) fn writes(&self) -> bool {
        match self {
            Self::CheckBytes(_) | Self::CheckRange { .. } | Self::CheckZero(_) | Self::Reject => {
                false
            }
            Self::Loop { body, .. } => body.passes.iter().any(Self::writes),
            Self::Switch { cases, .. } => {
                cases.iter().flat_map(|(_, plan)| &plan.passes).any(Self::writes)
            }
            _ => true,
        }
    }

    fn can_fail(&self) -> bool {
        match self {
            Self::Shuffle(_)
            | Self::Clear
            | Self::Zero(..)
            | Self::Mask(..)
            | Self::Copy(..)
            | Self::Fill(..) => false,
            Self::Retag(retag) => retag.can_fail,
            Self::Cast(cast) => cast.can_fail(),
            Self::Loop { body, .. } => body.passes.iter().any(Self::can_fail),
            _ => true,
        }
    }

    /// # Safety
    ///
    /// As for [`Plan::run`], and the block has at least the plan's `min_count` records.
    #[inline(never)]
    unsafe fn run(&self, block: Block) -> bool {
        let Block { source, target, sizes, count } = block;
        let (source_stride, target_stride) = (sizes.source as isize, sizes.target as isize);
        // SAFETY: by the invariants of `Plan` and `Block`, each access is within the `count` records
        // at `source` or `target`. Source bytes are borrowed only while nothing is written, and only
        // zeroing passes run in place, on initialised bytes. `ZEROS` and a `Fill`'s bytes are as long as their copies.
        unsafe {
            let records = || block.source_bytes().chunks_exact(sizes.source);
            match self {
                Self::CheckBytes(bounds) => return bounds.check(block.source_bytes()),
                &Self::CheckRange { source, scalar, start, span } => {
                    return records()
                        .all(|record| is_in_range(scalar, start, span, &record[source..]));
                }
                Self::CheckZero(range) => {
                    return records().all(|record| {
                        record[range.clone()].iter().fold(0, |bits, byte| bits | byte) == 0
                    });
                }
                Self::Reject => return false,
                Self::Fused(fused) => return fused.apply(source, target, count),
                Self::Shuffle(shuffle) => shuffle.apply_raw(source, target, count),
                Self::Clear => target.write_bytes(0, count * sizes.target),
                Self::Zero(range, Some(copy)) => {
                    copy.strided(ZEROS.as_ptr(), 0, target.add(range.start), target_stride, count)
                }
                Self::Zero(range, None) => {
                    for record in 0..count {
                        target.add(record * sizes.target + range.start).write_bytes(0, range.len());
                    }
                }
                &Self::Mask(offset, mask) => {
                    let apply_mask = |stride: usize| {
                        for record in 0..count {
                            let word = target.add(record * stride + offset).cast::<u64>();
                            word.write_unaligned(word.read_unaligned() & mask);
                        }
                    };
                    // With a constant stride the compiler vectorises across adjacent words.
                    if sizes.target == 8 { apply_mask(8) } else { apply_mask(sizes.target) }
                }
                Self::Copy(start, copy) => {
                    copy.strided(
                        source.add(start.source),
                        source_stride,
                        target.add(start.target),
                        target_stride,
                        count,
                    );
                }
                Self::Fill(offset, bytes, copy) => {
                    copy.strided(bytes.as_ptr(), 0, target.add(*offset), target_stride, count)
                }
                Self::Cast(cast) => return cast.run(block),
                Self::Retag(retag) => return retag.run(block),
                Self::Loop { start, count: len, strides, body } => {
                    if Offsets::ZERO.advance(*strides, *len) == sizes {
                        return body.run(block.nest(*start, *strides, len * count));
                    }
                    return (0..count).all(|record| {
                        body.run(block.nest(start.advance(sizes, record), *strides, *len))
                    });
                }
                Self::Switch { start, tag, sizes: enum_sizes, is_checked, cases } => {
                    return (0..count).all(|record| {
                        let value = block.nest(start.advance(sizes, record), *enum_sizes, 1);
                        match cases
                            .binary_search_by_key(&tag.read(value.source_bytes()), |case| case.0)
                        {
                            Ok(index) => cases[index].1.run(value),
                            Err(_) => !is_checked,
                        }
                    });
                }
            }
        }
        true
    }
}
