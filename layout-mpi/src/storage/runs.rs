//! A compact description of the bytes of a stripe that one rank accesses.

use std::ops::Range;

use layout_runtime::Datatype;

use super::view::Selection;

/// From this mean length on, packing each segment in place costs less than copying them all again.
const MIN_LONG_SEGMENT_LEN: usize = 1 << 10;

/// `count` segments of `len` bytes, `stride` apart from byte `offset` of a stripe on. In the
/// message they are consecutive from byte `position` on. A stripe is shorter than 2 GiB.
#[derive(Clone, Copy, Debug, Datatype)]
pub(super) struct Run {
    position: u32,
    offset: u32,
    len: u32,
    stride: u32,
    count: u32,
}

/// The runs of `selection`, which lies within the stripe that starts at `stripe_offset`.
pub(super) fn encode_runs(selection: Selection<'_>, stripe_offset: u64) -> Vec<Run> {
    let (mut runs, mut position) = (Vec::<Run>::new(), 0);
    selection.segments().for_each(|(offset, len)| {
        let (offset, len) = ((offset - stripe_offset) as u32, len as u32);
        match runs.last_mut().filter(|run| run.len == len) {
            Some(run) if run.count == 1 => (run.stride, run.count) = (offset - run.offset, 2),
            Some(run) if offset - run.offset == run.count * run.stride => run.count += 1,
            _ => runs.push(Run { position, offset, len, stride: len, count: 1 }),
        }
        position += len;
    });
    runs
}

/// The length of the message that `runs` describe.
pub(super) fn get_message_len(runs: &[Run]) -> usize {
    runs.last().map_or(0, |run| (run.position + run.len * run.count) as usize)
}

/// Whether the segments are long enough for a call of a source or a sink each.
pub(super) fn has_long_segments(runs: &[Run]) -> bool {
    let segment_count: usize = runs.iter().map(|run| run.count as usize).sum();
    get_message_len(runs) / MIN_LONG_SEGMENT_LEN >= segment_count
}

/// `copy_from_slice` that calls no function for a single number.
#[inline(always)]
pub(super) fn copy_segment(target: &mut [u8], source: &[u8]) {
    match source.len() {
        4 => target[..4].copy_from_slice(source),
        8 => target[..8].copy_from_slice(source),
        16 => target[..16].copy_from_slice(source),
        _ => target.copy_from_slice(source),
    }
}

/// For each segment of the chunk of `chunk_len` bytes at `start` of the message, calls
/// `visit(range in the stripe, range in the chunk)`.
#[inline]
pub(super) fn for_each_segment(
    runs: &[Run],
    start: usize,
    chunk_len: usize,
    mut visit: impl FnMut(Range<usize>, Range<usize>),
) {
    let first_run = runs.partition_point(|run| run.position as usize <= start).saturating_sub(1);
    let mut done = 0;
    for run in &runs[first_run..] {
        let (len, skipped) = (run.len as usize, start + done - run.position as usize);
        let mut within = skipped % len;
        for index in skipped / len..run.count as usize {
            let offset = run.offset as usize + index * run.stride as usize + within;
            let taken = (len - within).min(chunk_len - done);
            visit(offset..offset + taken, done..done + taken);
            (done, within) = (done + taken, 0);
            if done == chunk_len {
                return;
            }
        }
    }
}
