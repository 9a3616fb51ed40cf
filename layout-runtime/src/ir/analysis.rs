//! Overlap analysis: whether a pattern contains any byte twice.

use alloc::vec;
use alloc::vec::Vec;

use super::pattern::{Pattern, PatternKind};
use super::segments::Segments;

/// Time and memory are proportional to the span at worst, and usually to the depth.
pub(crate) fn has_overlap(pattern: &Pattern) -> bool {
    if pattern.size() > pattern.span().len() {
        return true;
    }
    if pattern.is_ascending() || has_nested_strides(pattern) {
        return false;
    }
    let (segments, span) = (Segments::new(pattern, 0, 0, 0..pattern.size()), pattern.span());
    // Use whichever takes less memory: a bit for each byte, or an entry for each run.
    if pattern.run_count() < span.len() / (8 * size_of::<(isize, usize)>()) {
        find_overlap_by_sorting(segments)
    } else {
        find_overlap_by_bitmap(segments, span.start, span.len())
    }
}

/// Whether the outer loops, sorted by stride, each step over the span of the smaller ones. That
/// proves transposes and reversals disjoint.
fn has_nested_strides(mut pattern: &Pattern) -> bool {
    let mut loops = Vec::new();
    while let PatternKind::Loop { count, stride, body } = pattern.kind() {
        loops.push((stride.unsigned_abs(), *count));
        pattern = body;
    }
    loops.sort_unstable();
    let widen = |covered: usize, (stride, count): (usize, usize)| {
        (stride >= covered).then(|| covered + (count - 1) * stride)
    };
    pattern.is_ascending() && loops.into_iter().try_fold(pattern.span().len(), widen).is_some()
}

fn find_overlap_by_sorting(segments: Segments<'_>) -> bool {
    let mut sorted: Vec<(isize, usize)> = segments.collect();
    sorted.sort_unstable();
    sorted.array_windows().any(|&[(start, len), (next, _)]| start + len as isize > next)
}

fn find_overlap_by_bitmap(segments: Segments<'_>, lowest: isize, span: usize) -> bool {
    let mut bitmap = vec![0_u64; span.div_ceil(64)];
    for (offset, len) in segments {
        let mut next = offset.abs_diff(lowest);
        let end = next + len;
        while next < end {
            let (word, first_bit) = (next / 64, next % 64);
            let bits = (end - next).min(64 - first_bit);
            let mask = u64::MAX >> (64 - bits) << first_bit;
            if bitmap[word] & mask != 0 {
                return true;
            }
            bitmap[word] |= mask;
            next += bits;
        }
    }
    false
}
