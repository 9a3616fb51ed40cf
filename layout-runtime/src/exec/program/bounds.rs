//! Verifies the bounds of a program once, so that no pass has to.

use alloc::vec::Vec;

use crate::ir::{Offsets, Op, top_level};

/// Returns whether `ops`, if they succeed, write each byte of the target exactly once.
///
/// # Panics
///
/// If an op is malformed or reaches outside records of `sizes`.
pub(super) fn verify_bounds(ops: &[Op], sizes: Offsets) -> bool {
    let (mut written, mut is_complete) = (Vec::new(), true);
    for (op, body) in top_level(ops) {
        let (source, target) = (op.source_range(), op.target_range());
        assert!(
            source.end <= sizes.source && target.end <= sizes.target,
            "{op:?} exceeds {sizes:?}"
        );
        match op {
            Op::Copy { len, swap_width, .. } => {
                assert!(
                    swap_width.is_power_of_two() && len % swap_width == 0,
                    "{op:?} has partial words"
                );
            }
            Op::Loop { strides, .. } => is_complete &= verify_bounds(body, strides),
            Op::Switch { tag, sizes, is_checked, .. } => {
                assert!(tag.size() <= sizes.source, "the tag of {op:?} exceeds its enum");
                is_complete &= is_checked || sizes.target == 0;
                for (case, body) in top_level(body) {
                    assert!(matches!(case, Op::Case { .. }), "{case:?} is not a case");
                    is_complete &= verify_bounds(body, sizes) || body == [Op::Reject];
                }
            }
            Op::Case { .. } => panic!("{op:?} is outside a switch"),
            _ => {}
        }
        if !target.is_empty() {
            written.push(target);
        }
    }
    written.sort_unstable_by_key(|range| range.start);
    let end = written.iter().try_fold(0, |end, range| (range.start == end).then_some(range.end));
    is_complete && end == Some(sizes.target)
}
