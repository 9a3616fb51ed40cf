//! Types that select whole records with an `Option` or an enum with data.
//!
//! Which bytes of such a record are data depends on its value, so the pattern only locates the
//! records, and each is packed as [`pack`](crate::pack) would:
//!
//! ```text
//! for segment in pattern: pack(&slice[segment], next chunk of the message)
//! ```

use alloc::collections::BTreeSet;
use alloc::vec;
use core::ops::Range;
use core::slice;

use super::engine::Engine;
use super::error::PlanError;
use super::selection::Selection;
use crate::exec::inline::{Unpack, check_records};
use crate::ir::{Child, Pattern, PatternKind, StridedRuns};
use crate::layout::{Kind, Layout};
use crate::typemap::{Constructor, Type};
use crate::{Datatype, pack_into, unpack_into};

/// Checks that `count` items of `engine` are whole elements of an array of `record`.
pub(super) fn check_whole_records(
    engine: &Engine,
    record: &Layout,
    count: usize,
) -> Result<(), PlanError> {
    let Some((item, first)) = engine.item() else { return Ok(()) };
    if count > max_item_count(engine) {
        return Err(PlanError::Overflow { count });
    }
    let mut leaf = record;
    while let Kind::Array(array) = leaf.kind() {
        leaf = array.element();
    }
    let is_multiple = |offset: isize| offset.unsigned_abs().is_multiple_of(record.size());
    let is_whole = record.has_data_enum()
        && has_only_leaf(engine.ty(), leaf)
        && is_multiple(first)
        && (count <= 1 || is_multiple(engine.ty().extent()))
        && is_aligned(item, record.size(), &mut BTreeSet::new());
    if is_whole { Ok(()) } else { Err(PlanError::NotWholeRecords) }
}

/// The largest count for which the unpacked size of the items fits an `isize`.
pub(super) fn max_item_count(engine: &Engine) -> usize {
    isize::MAX as usize / engine.executor().pattern().size()
}

/// Whether all the data of `ty` is records of `leaf`.
fn has_only_leaf(ty: &Type, leaf: &Layout) -> bool {
    match ty.constructor() {
        _ if ty.size() == 0 => true,
        Constructor::Record { layout } => **layout == *leaf,
        Constructor::Primitive(_) => false,
        constructor => constructor.children().iter().all(|child| has_only_leaf(child, leaf)),
    }
}

/// Whether the offset and the length of every run are multiples of `size`.
fn is_aligned(pattern: &Pattern, size: usize, visited: &mut BTreeSet<usize>) -> bool {
    // The offset of a loop's second iteration is its stride.
    let count = if matches!(pattern.kind(), PatternKind::Loop { .. }) { 2 } else { usize::MAX };
    !visited.insert(pattern.identity())
        || pattern.children().take(count).all(|(offset, child)| {
            offset.unsigned_abs().is_multiple_of(size)
                && match child {
                    Child::Run { size: len, .. } => len.is_multiple_of(size),
                    Child::Nested(nested) => is_aligned(nested, size, visited),
                }
        })
}

/// Calls `visit` with the index in the slice and the number of each run of records, for the records
/// at `indices` of the message.
#[inline(always)]
fn try_for_each_run<T, E>(
    selection: &Selection<'_>,
    indices: Range<usize>,
    mut visit: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    let size = size_of::<T>();
    let bytes = indices.start * size..indices.end * size;
    let mut segments = selection.engine.segments(selection.items.first as isize, bytes);
    while let Some(StridedRuns { offset, stride, len, count }) = segments.next_strided() {
        let (first, stride) = (offset as usize / size, stride / size as isize);
        let mut starts = (0..count).map(|index| first.wrapping_add_signed(index as isize * stride));
        match len / size {
            // A constant length lets the code for one record be inlined into the loop.
            1 => starts.try_for_each(|start| visit(start, 1))?,
            len => starts.try_for_each(|start| visit(start, len))?,
        }
    }
    Ok(())
}

/// Fills `out` with the message from byte `start`.
///
/// # Safety
///
/// `source` selects whole elements of a slice of `T`, and the message contains that range.
pub(super) unsafe fn pack_records<T: Datatype>(
    source: Selection<'_>,
    start: usize,
    out: &mut [u8],
) {
    let indices = start / T::PACKED_SIZE..(start + out.len()).div_ceil(T::PACKED_SIZE);
    let whole_len = indices.len() * T::PACKED_SIZE;
    if whole_len != out.len() {
        let (mut whole, skipped) = (vec![0; whole_len], start % T::PACKED_SIZE);
        // SAFETY: the message is whole records, so it contains those that overlap the range.
        unsafe { pack_records::<T>(source, start - skipped, &mut whole) };
        return out.copy_from_slice(&whole[skipped..][..out.len()]);
    }
    let mut remaining = out;
    let result = try_for_each_run::<T, _>(
        &source,
        indices,
        #[inline(always)]
        |start, len| {
            // SAFETY: by the invariant of `Selection`, the `len` records from index `start` are
            // within the borrowed slice of `T` at `source.memory`.
            let records =
                unsafe { slice::from_raw_parts(source.memory.cast::<T>().add(start), len) };
            let packed = remaining.split_off_mut(..len * T::PACKED_SIZE);
            pack_into(records, packed.unwrap_or_default()).map(drop)
        },
    );
    result.expect("`out` is as long as the packed records");
}

/// Checks that `piece`, the message from byte `start`, is whole valid records.
pub(super) fn validate_records<T: Datatype>(
    target: Selection<'_>,
    start: usize,
    piece: &[u8],
) -> Result<(), PlanError> {
    let is_cut = |position: &usize| !position.is_multiple_of(T::PACKED_SIZE);
    if let Some(position) = [start, start + piece.len()].into_iter().find(is_cut) {
        return Err(PlanError::CutValue { position });
    }
    check_records::<T, Unpack>(piece, piece.len() / T::PACKED_SIZE).map_err(|error| {
        let position = (start / T::PACKED_SIZE + error.record()) * size_of::<T>();
        let segment = target.segments(position..position + 1).next().expect("it is in the message");
        PlanError::Invalid(error.in_record(T::LAYOUT, segment.start / size_of::<T>()))
    })
}

/// Unpacks `piece`, which passed [`validate_records`]. Only a validator that changes its answer
/// can make this fail.
///
/// # Safety
///
/// `target` selects whole elements of an exclusively borrowed slice of `T`, and the message
/// contains `piece` at byte `start`.
pub(super) unsafe fn unpack_records<T: Datatype>(
    target: Selection<'_>,
    start: usize,
    mut piece: &[u8],
) -> Result<(), PlanError> {
    let indices = start / T::PACKED_SIZE..(start + piece.len()) / T::PACKED_SIZE;
    try_for_each_run::<T, _>(
        &target,
        indices,
        #[inline(always)]
        |start, len| {
            // SAFETY: by the invariant of `Selection`, the `len` records from index `start` are
            // within the slice of `T` at `target.memory`, which the caller borrows exclusively.
            let records =
                unsafe { slice::from_raw_parts_mut(target.memory.cast::<T>().add(start), len) };
            let packed = piece.split_off(..len * T::PACKED_SIZE).unwrap_or_default();
            unpack_into(packed, records).map_err(|error| error.offset_by(start))
        },
    )
    .map_err(PlanError::Invalid)
}
