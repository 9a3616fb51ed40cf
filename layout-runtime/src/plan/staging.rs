//! Validates an unpack on copies of the records that it would change.
//!
//! This serves validators and partly written values, which depend on the destination's other bytes.

use alloc::vec::Vec;
use core::ops::Range;
use core::slice;

use super::error::PlanError;
use super::selection::Selection;
use crate::{Datatype, check_image, image_into};

/// Consecutive records of the slice, and the byte offset of their copies in the staging buffer.
struct Group {
    records: Range<usize>,
    staged_offset: usize,
}

/// Checks the records that would result from unpacking `piece` at packed byte `start`. Time and
/// memory are proportional to the records touched, not to the slice.
///
/// # Safety
///
/// `target` has a fixed map and is in a slice of `T`. `piece` is whole primitives of its message.
pub(super) unsafe fn validate_staged<T: Datatype>(
    target: Selection<'_>,
    start: usize,
    piece: &[u8],
) -> Result<(), PlanError> {
    if piece.is_empty() {
        return Ok(());
    }
    let (size, range) = (size_of::<T>(), start..start + piece.len());
    let groups = match get_compact_span(&target, size).filter(|_| piece.len() == target.items.size)
    {
        Some(span) => group_records([span].into_iter(), size),
        None => group_records(target.segments(range.clone()), size),
    };
    let staged_bytes =
        |group: &Group| group.staged_offset..group.staged_offset + group.records.len() * size;
    let mut staged = alloc::vec![0; groups.last().map_or(0, |last| staged_bytes(last).end)];
    for group in &groups {
        let Range { start, end } = group.records;
        // SAFETY: the selection lies within the borrowed slice of `T` at `target.memory`, and
        // therefore so do the records `start..end` that it touches.
        let records =
            unsafe { slice::from_raw_parts(target.memory.cast::<T>().add(start), end - start) };
        image_into(records, &mut staged[staged_bytes(group)]).expect("the lengths are equal");
    }

    let mut unpack = |group: &Group, positions: Range<usize>| {
        // The address at which the slice would start if this group's copies were part of it.
        let group_start = staged.as_mut_ptr().wrapping_add(group.staged_offset);
        let memory = group_start.wrapping_sub(group.records.start * size);
        let packed = piece[positions.start - start..].as_ptr();
        let pointers = Selection { memory, ..target }.pair_with(packed);
        // SAFETY: `positions` is whole primitives of `piece`, whose bytes in memory all lie in the
        // group's records. Those are contiguous in `staged`, where `memory` puts them.
        unsafe { target.engine.executor().run_range::<false>(pointers, positions) };
    };
    if let [only] = &groups[..] {
        unpack(only, range);
    } else {
        // Consecutive segments within one group are unpacked together.
        let (mut current, mut positions) = (None::<&Group>, start..start);
        for segment in target.segments(range) {
            if !current.is_some_and(|group| group.records.contains(&(segment.start / size))) {
                if let Some(group) = current {
                    unpack(group, positions.clone());
                }
                let index =
                    groups.partition_point(|group| group.records.end * size <= segment.start);
                (current, positions.start) = (Some(&groups[index]), positions.end);
            }
            positions.end += segment.len();
        }
        if let Some(group) = current {
            unpack(group, positions);
        }
    }

    check_image::<T>(&staged).map(drop).map_err(|error| {
        let index = groups.partition_point(|it| staged_bytes(it).end <= error.record() * size);
        let Group { records, staged_offset } = &groups[index];
        PlanError::Invalid(error.offset_by(records.start - staged_offset / size))
    })
}

/// The byte range of the slice that the items span, if their bounds alone show that they skip no
/// whole record of `record_size` bytes.
fn get_compact_span(selection: &Selection<'_>, record_size: usize) -> Option<Range<usize>> {
    let Selection { engine, items, .. } = *selection;
    let (ty, (_, first)) = (engine.ty(), engine.item()?);
    let (_, span) = engine.measure(items.count)?;
    let to_index = |displacement: isize| items.first.wrapping_add_signed(displacement - first);
    (ty.true_extent().unsigned_abs().max(ty.extent().unsigned_abs()) <= record_size)
        .then(|| to_index(span.start)..to_index(span.end))
}

/// The records of `size` bytes that `segments` touch, in ascending groups.
fn group_records(segments: impl Iterator<Item = Range<usize>>, size: usize) -> Vec<Group> {
    let append = |groups: &mut Vec<Group>, records: Range<usize>| match groups.last_mut() {
        Some(last) if (last.records.start..=last.records.end).contains(&records.start) => {
            last.records.end = last.records.end.max(records.end);
        }
        last => {
            let staged_offset = last.map_or(0, |it| it.staged_offset + it.records.len() * size);
            groups.push(Group { records, staged_offset });
        }
    };
    let mut unsorted = Vec::new();
    segments.for_each(|bytes| append(&mut unsorted, bytes.start / size..bytes.end.div_ceil(size)));
    unsorted.sort_unstable_by_key(|group| group.records.start);
    let mut groups = Vec::with_capacity(unsorted.len());
    unsorted.into_iter().for_each(|group| append(&mut groups, group.records));
    groups
}
