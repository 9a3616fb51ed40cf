//! Turns the ops that check one record into constant plans: a short list of range checks for one
//! record, and byte bounds for a vector of records.

use core::marker::PhantomData;

use fearless_simd::SimdBase;

use super::operation::Decode;
use super::steps::MAX_CONSTANT_OPS;
use crate::Datatype;
use crate::ir::{Builder, Lowering, Offsets, Op, split_first};
use crate::kernel::bounds::ByteRange;
use crate::kernel::isa::Isa;
use crate::kernel::mask::{ConstMaskPlan, MAX_MASKED_RECORD, MaskBounds, MaskPlan};
use crate::kernel::tuning::{MAX_INLINED_OPS, MAX_UNROLLED_CHECKS};
use crate::layout::{ByteOrder, Layout, Primitive, Scalar};

/// A `CheckRange` at a fixed offset of the record.
#[derive(Clone, Copy)]
pub(super) struct RangeCheck {
    pub offset: usize,
    pub scalar: Scalar,
    pub start: u128,
    pub span: u128,
}

/// A check that applies only if its `guard` passes, which is how a `Case` tests its tag.
#[derive(Clone, Copy)]
pub(super) struct GuardedCheck {
    pub guard: Option<RangeCheck>,
    pub check: RangeCheck,
}

/// The checks of a record, with loops unrolled and one level of `Switch` turned into guards. Tags
/// are hard to predict along a slice, so evaluating every variant's checks is faster than a branch.
struct FlatChecks {
    list: [GuardedCheck; MAX_UNROLLED_CHECKS],
    len: usize,
}

impl FlatChecks {
    const EMPTY: Self = {
        let check =
            RangeCheck { offset: 0, scalar: Scalar::native(Primitive::U8), start: 0, span: 0 };
        Self { list: [GuardedCheck { guard: None, check }; _], len: 0 }
    };

    /// Appends `ops` at offset `base`. Returns `false` if the list is full or `Switch`es are nested.
    const fn append(&mut self, mut ops: &[Op], base: usize, guard: Option<RangeCheck>) -> bool {
        let mut fits = true;
        while fits && let Some((op, mut body, rest)) = split_first(ops) {
            ops = rest;
            match op.shift(Offsets::new(base, 0)) {
                Op::CheckRange { source, scalar, start, span } => {
                    fits = self.push(guard, RangeCheck { offset: source, scalar, start, span });
                }
                Op::CheckZero { source, len } => fits = self.require_zeros(source, len, guard),
                Op::Loop { source, count, strides, .. } => {
                    let mut index = 0;
                    while fits && index < count {
                        fits = self.append(body, source + index * strides.source, guard);
                        index += 1;
                    }
                }
                Op::Switch { source, tag: scalar, is_checked, .. } if guard.is_none() => {
                    let cases = body;
                    while fits
                        && let Some((Op::Case { tag, .. }, case_ops, rest)) = split_first(body)
                    {
                        let start = truncate(tag, scalar);
                        let guard = RangeCheck { offset: source, scalar, start, span: 0 };
                        fits = (!is_checked || self.exclude_gap_before(guard, cases))
                            && self.append(case_ops, source, Some(guard));
                        body = rest;
                    }
                }
                _ => fits = false,
            }
        }
        fits
    }

    /// Appends a check that rejects the values between the tag `case.start` and the nearest lower
    /// tag of `cases`, wrapping around. Together, these checks accept exactly the tags of `cases`.
    const fn exclude_gap_before(&mut self, case: RangeCheck, mut cases: &[Op]) -> bool {
        let mut span = 0;
        while let Some((Op::Case { tag, .. }, _, rest)) = split_first(cases) {
            let distance = truncate(tag.wrapping_sub(case.start as i128), case.scalar);
            span = if distance > span { distance } else { span };
            cases = rest;
        }
        span == truncate(-1, case.scalar) || self.push(None, RangeCheck { span, ..case })
    }

    /// Appends checks that the `len` bytes at `offset` are zero, with as few loads as possible.
    const fn require_zeros(
        &mut self,
        mut offset: usize,
        len: usize,
        guard: Option<RangeCheck>,
    ) -> bool {
        let end = offset + len;
        while offset < end {
            let scalar = Scalar::native(match end - offset {
                1 => Primitive::U8,
                2..4 => Primitive::U16,
                4..8 => Primitive::U32,
                _ => Primitive::U64,
            });
            if !self.push(guard, RangeCheck { offset, scalar, start: 0, span: 0 }) {
                return false;
            }
            offset += scalar.size();
        }
        true
    }

    const fn push(&mut self, guard: Option<RangeCheck>, check: RangeCheck) -> bool {
        if self.len == self.list.len() {
            return false;
        }
        self.list[self.len] = GuardedCheck { guard, check };
        self.len += 1;
        true
    }
}

/// The low bits of `value` that fit `scalar`.
const fn truncate(value: i128, scalar: Scalar) -> u128 {
    value as u128 & u128::MAX >> (128 - 8 * scalar.size())
}

/// The constant plan of the check of `O` on one `T`.
pub(super) struct CheckPlan<T, O>(PhantomData<(T, O)>);

impl<T: Datatype, O: Decode> CheckPlan<T, O> {
    const PLAN: &'static (Option<FlatChecks>, bool) = &plan_check(O::CHECK, T::LAYOUT);

    /// Empty if the record is not flat.
    pub(super) const CHECKS: &'static [GuardedCheck] = match &Self::PLAN.0 {
        Some(flat) => flat.list.split_at(flat.len).0,
        None => &[],
    };
    /// Whether the record is checked in a function of its own, like `Strategy::Outlined`.
    pub(super) const IS_OUTLINED: bool = Self::PLAN.1;
}

const fn plan_check(lowering: Lowering, layout: &Layout) -> (Option<FlatChecks>, bool) {
    if !layout.has_invalid_patterns() {
        return (None, false);
    }
    let (mut buffer, mut flat) = ([Op::NONE; MAX_CONSTANT_OPS], FlatChecks::EMPTY);
    let Some(op_count) = lowering.write(layout, &mut buffer) else { return (None, true) };
    match flat.append(buffer.split_at(op_count).0, 0, None) {
        true => (Some(flat), false),
        false => (None, op_count > MAX_INLINED_OPS),
    }
}

/// The tables of the vector check of `O` on a slice of `T`, with instruction set `I`. They are empty
/// unless every check is a range for one byte.
pub(super) struct CheckTables<T, O, I>(PhantomData<(T, O, I)>);

impl<T: Datatype, O: Decode, I: Isa> CheckTables<T, O, I> {
    pub(super) const BOUNDS: &'static MaskBounds =
        match I::HAS_VECTORS && T::LAYOUT.has_invalid_patterns() {
            true => &plan_bounds(O::CHECK, T::LAYOUT, I::Wide::LEN),
            false => MaskBounds::NONE,
        };
}

impl<T: Datatype, O: Decode, I: Isa> ConstMaskPlan for CheckTables<T, O, I> {
    const MASKS: &'static MaskPlan = &Self::BOUNDS.masks;
}

const fn plan_bounds(lowering: Lowering, layout: &Layout, vector_width: usize) -> MaskBounds {
    let size = lowering.record_sizes(layout).source;
    let (mut buffer, mut flattened) = ([Op::NONE; MAX_CONSTANT_OPS], [Op::NONE; MAX_CONSTANT_OPS]);
    let mut builder = Builder::new(&mut flattened);
    if size <= MAX_MASKED_RECORD
        && let Some(op_count) = lowering.write(layout, &mut buffer)
        && builder.push_flattened(buffer.split_at(op_count).0, Offsets::ZERO, &mut None)
        && let Some(op_count) = builder.finish()
        && let Some(ranges) = split_into_bytes(flattened.split_at(op_count).0)
    {
        return MaskBounds::new(ranges.split_at(size).0, vector_width);
    }
    *MaskBounds::NONE
}

/// The range of each byte of the record, if that is equivalent to the flat list `ops`.
const fn split_into_bytes(mut ops: &[Op]) -> Option<[ByteRange; MAX_MASKED_RECORD]> {
    let mut ranges = [ByteRange::ANY; _];
    while let [op, later @ ..] = ops {
        ops = later;
        if let Op::CheckZero { source, mut len } = *op {
            while len > 0 {
                len -= 1;
                ranges[source + len] = ByteRange { low: 0, span: 0 };
            }
            continue;
        }
        let Op::CheckRange { source, scalar, start, span } = *op else { return None };
        let (width, mut significance) = (scalar.size(), 0);
        while significance < width {
            let offset = match scalar.order {
                ByteOrder::Little => source + significance,
                ByteOrder::Big => source + width - 1 - significance,
            };
            match ByteRange::of_integer(start, span, width, significance) {
                Some(range) if ranges[offset].span == u8::MAX => ranges[offset] = range,
                _ => return None,
            }
            significance += 1;
        }
    }
    Some(ranges)
}
