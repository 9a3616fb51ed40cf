//! Access without redistribution: each rank reads or writes its own segments.

use std::ops::Range;

use super::view::Selection;
use crate::comm::Comm;
use crate::payload::Format;
use crate::sys::Reduction;

/// Long enough to hide a system call and the collective calls of a round; short enough for a cache.
pub(super) const STRIPE_LEN: usize = 2 << 20;

/// From this mean length on, a call per segment into one page cache costs less than a message.
const MIN_LOCAL_SEGMENT_LEN: usize = 64 << 10;

/// What an access costs beside its own bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AccessCost {
    /// A system call.
    PerCall,
    /// Whole blocks around it, which are verified or transposed. No two ranks should read the same.
    PerBlock,
}

/// Collective: whether every rank's segments are so long that redistributing them gains nothing.
pub(crate) fn is_independent(comm: &Comm, selection: Selection<'_>, cost: AccessCost) -> bool {
    let min_segment_len = match cost {
        AccessCost::PerCall if comm.is_on_one_node() => MIN_LOCAL_SEGMENT_LEN,
        // Nodes that share a stripe of a parallel file system contend for its lock.
        AccessCost::PerCall => STRIPE_LEN,
        AccessCost::PerBlock => usize::MAX,
    };
    let max_segment_count = selection.size().div_ceil(min_segment_len);
    let is_fragmented = selection.segments().nth(max_segment_count).is_some();
    comm.reduce_integers(Reduction::Max, [is_fragmented.into()]) == [0]
}

/// The offset and the positions of each piece of `selection` that one call accesses, in order.
pub(super) fn split_into_accesses(
    selection: Selection<'_>,
    format: Format,
) -> impl Iterator<Item = (u64, Range<usize>)> {
    let (stripe_len, mut end) = (format.round_to_units(STRIPE_LEN), 0);
    selection.segments().flat_map(move |(offset, len)| {
        let position = end;
        end += len;
        (0..len).step_by(stripe_len).map(move |skipped| {
            (offset + skipped as u64, position + skipped..position + len.min(skipped + stripe_len))
        })
    })
}
