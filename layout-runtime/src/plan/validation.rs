//! Decides, before anything is written, whether a message leaves a slice of records valid.

use super::checks::MessageCheck;
use super::error::PlanError;
use super::fit::fit_items;
use super::records::validate_records;
use super::selection::Selection;
use super::staging::validate_staged;
use crate::Datatype;

/// Validates `piece`, which is the message from byte `start`.
///
/// Whole periods of `check` are validated in the message itself. Staged records serve for the rest,
/// and to locate an invalid value.
///
/// # Safety
///
/// `target` is in a slice of `T`, and its message contains `piece`. `check` is for that message.
pub(super) unsafe fn validate_unpack<T: Datatype>(
    target: Selection<'_>,
    check: Option<&MessageCheck>,
    start: usize,
    piece: &[u8],
) -> Result<(), PlanError> {
    let (ty, end) = (target.engine.ty(), start + piece.len());
    if const { T::LAYOUT.has_data_enum() } && !ty.has_fixed_map() {
        return validate_records::<T>(target, start, piece);
    }
    let is_cut = |&position: &usize| ty.elements_in(position).is_none();
    if let Some(position) = [start, end].into_iter().find(is_cut) {
        return Err(PlanError::CutValue { position });
    }
    // A plan has no checks for a count whose items start at different offsets in their records.
    let is_aligned = ty.extent().unsigned_abs().is_multiple_of(size_of::<T>());
    let unaligned_check = match check {
        None if !is_aligned && !T::LAYOUT.has_validator() => {
            fit_items(target.engine, T::LAYOUT, target.items.count)?.into_message_check()
        }
        _ => None,
    };
    let stage = |from: usize, to: usize| {
        // SAFETY: `from..to` is within `start..end`, which the caller guarantees is in the message.
        unsafe { validate_staged::<T>(target, from, &piece[from - start..to - start]) }
    };
    if let Some(check) = check.or(unaligned_check.as_ref()) {
        let periods_start = start.next_multiple_of(check.period()).min(end);
        let periods_end = (end - end % check.period()).max(periods_start);
        let periods = &piece[periods_start - start..periods_end - start];
        // A period boundary may lie inside a reversed word, which only the whole piece can stage.
        if !is_cut(&periods_start) && !is_cut(&periods_end) && check.accepts(periods) {
            return stage(start, periods_start).and_then(|()| stage(periods_end, end));
        }
    }
    stage(start, end)
}
