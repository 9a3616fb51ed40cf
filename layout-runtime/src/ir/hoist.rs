//! Rewrites the checks of a program's target as checks of its source.
//!
//! Each checked byte is traced back to the op that writes it. A copied byte is checked where it
//! comes from, and a constant is checked at once. A record can then be rejected before any of it is
//! written, and needs no second pass.

use alloc::vec::Vec;
use core::ops::Range;

use super::number::{is_in_range, swap_order};
use super::op::{Offsets, Op, top_level};

/// The maximum number of cases in a `Switch` that is searched, which keeps the time linear.
const MAX_CASES: usize = 256;
/// The maximum number of elements whose checks are traced one by one.
const MAX_UNROLLED_ELEMENTS: usize = 16;

/// Returns checks that a source record passes exactly if the target that `moves` make of it passes
/// `checks`, or `None` if some check depends on a computed value.
///
/// `moves` write each target byte once, with `constants` as their table. `checks` are a
/// `Lowering::check` of the target's image.
pub(crate) fn hoist_checks(moves: &[Op], constants: &[u8], checks: &[Op]) -> Option<Vec<Op>> {
    let mut hoisted = Vec::new();
    Scope::new(moves, constants).hoist_all(checks, 0, &mut hoisted)?;
    Some(hoisted)
}

/// The ops that write one record, element or variant.
struct Scope<'a> {
    /// Each op with its body and the target bytes that it writes, by ascending offset.
    writers: Vec<(Range<usize>, Op, &'a [Op])>,
    constants: &'a [u8],
}

impl<'a> Scope<'a> {
    fn new(moves: &'a [Op], constants: &'a [u8]) -> Self {
        let writers = top_level(moves).map(|(op, body)| (op.target_range(), op, body));
        let mut writers: Vec<_> = writers.filter(|writer| !writer.0.is_empty()).collect();
        writers.sort_unstable_by_key(|writer| writer.0.start);
        Self { writers, constants }
    }

    /// Hoists `checks`, whose offsets count from `base` in this scope's target.
    fn hoist_all(&self, checks: &[Op], base: usize, hoisted: &mut Vec<Op>) -> Option<()> {
        top_level(checks).try_for_each(|(check, body)| {
            self.hoist(check, body, base + check.source_range().start, hoisted)
        })
    }

    /// Hoists one `check`, of the target bytes that start at `offset`.
    fn hoist(&self, check: Op, body: &[Op], offset: usize, hoisted: &mut Vec<Op>) -> Option<()> {
        let index = self.writers.partition_point(|writer| writer.0.end <= offset);
        let (written, writer, writer_body) = self.writers.get(index)?.clone();
        let (skipped, len) = (offset.checked_sub(written.start)?, check.source_range().len());
        let is_contained = offset + len <= written.end;
        let read_constant = |len: usize| match writer {
            _ if offset + len > written.end => None,
            Op::Fill { constant, .. } => Some(&self.constants[constant + skipped..][..len]),
            Op::Zero { .. } => [0; 16].get(..len),
            _ => None,
        };
        match (writer, check) {
            (Op::Copy { source, swap_width: 1, .. }, _) if is_contained => {
                hoisted.push(relocate_check(check, source + skipped));
                hoisted.extend_from_slice(body);
            }
            (Op::Copy { source, swap_width, .. }, Op::CheckRange { scalar, start, span, .. })
                if swap_width == len && skipped % len == 0 =>
            {
                hoisted.push(Op::CheckRange {
                    source: source + skipped,
                    scalar: swap_order(scalar),
                    start,
                    span,
                });
            }
            (Op::Switch { source, tag, sizes, .. }, _)
                if is_contained && top_level(writer_body).count() <= MAX_CASES =>
            {
                let sizes = Offsets::new(sizes.source, 0);
                let switch =
                    Op::Switch { source, target: 0, tag, sizes, is_checked: false, body_len: 0 };
                push_scope(hoisted, switch, |hoisted| {
                    let mut cases =
                        top_level(writer_body).filter(|(_, moves)| *moves != [Op::Reject]);
                    cases.try_for_each(|(case, moves)| {
                        push_scope(hoisted, case, |hoisted| {
                            Scope::new(moves, self.constants).hoist(check, body, skipped, hoisted)
                        })
                    })
                })?;
            }
            (
                Op::Loop { source, count, strides, .. },
                Op::Loop { count: checked_count, strides: checked_strides, .. },
            ) if (skipped, count, strides.target) == (0, checked_count, checked_strides.source) => {
                let strides = Offsets::new(strides.source, 0);
                push_scope(
                    hoisted,
                    Op::Loop { source, target: 0, count, strides, body_len: 0 },
                    |hoisted| Scope::new(writer_body, self.constants).hoist_all(body, 0, hoisted),
                )?;
            }
            (_, Op::Loop { count, strides, .. }) if count * body.len() <= MAX_UNROLLED_ELEMENTS => {
                (0..count).try_for_each(|index| {
                    self.hoist_all(body, offset + index * strides.source, hoisted)
                })?;
            }
            (_, Op::CheckRange { scalar, start, span, .. }) => {
                is_in_range(scalar, start, span, read_constant(len)?).then_some(())?;
            }
            (_, Op::Switch { tag, is_checked, .. }) if top_level(body).count() <= MAX_CASES => {
                let value = tag.read(read_constant(tag.size())?);
                match top_level(body)
                    .find(|(case, _)| matches!(*case, Op::Case { tag, .. } if tag == value))
                {
                    Some((_, checks)) => self.hoist_all(checks, offset, hoisted)?,
                    None => (!is_checked).then_some(())?,
                }
            }
            _ => return None,
        }
        Some(())
    }
}

/// Returns `check` with `offset` as its source offset.
fn relocate_check(mut check: Op, offset: usize) -> Op {
    if let Op::CheckRange { source, .. }
    | Op::CheckZero { source, .. }
    | Op::Loop { source, .. }
    | Op::Switch { source, .. } = &mut check
    {
        *source = offset;
    }
    check
}

/// Appends `op` with the body that `add_body` appends, unless that is empty.
fn push_scope(
    ops: &mut Vec<Op>,
    op: Op,
    add_body: impl FnOnce(&mut Vec<Op>) -> Option<()>,
) -> Option<()> {
    let index = ops.len();
    ops.push(op);
    add_body(ops)?;
    match ops.len() - index - 1 {
        0 => ops.truncate(index),
        body_len => ops[index] = op.with_body_len(body_len),
    }
    Some(())
}
