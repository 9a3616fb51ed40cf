//! Translates ops to the per-byte effects of the fused kernel.

use alloc::vec::Vec;

use crate::ir::{Offsets, Op, top_level};
use crate::kernel::bounds::ByteRange;
use crate::kernel::fused::{Action, Condition, Effect, FusedPlan, Selector};
use crate::kernel::tuning::{MAX_FUSED_CAST_COUNT, MAX_FUSED_EFFECTS};
use crate::layout::{ByteOrder, Class, Primitive, Scalar};

const ZERO_BYTE: ByteRange = ByteRange { low: 0, span: 0 };
const NON_NEGATIVE_BYTE: ByteRange = ByteRange { low: 0, span: 0x7F };

/// The effects of the ops added so far.
#[derive(Default)]
pub(super) struct Effects<'a> {
    pub list: Vec<Effect>,
    pub selectors: Vec<Selector>,
    constants: &'a [u8],
    /// The case that contains the op being added.
    condition: Option<Condition>,
}

impl<'a> Effects<'a> {
    pub(super) fn new(constants: &'a [u8]) -> Self {
        Self { constants, ..Self::default() }
    }

    /// With capacity for the effects on a target of `target_size` bytes, and for some checks.
    pub(super) fn with_capacity(constants: &'a [u8], target_size: usize) -> Self {
        Self { list: Vec::with_capacity(target_size + target_size / 2), ..Self::new(constants) }
    }

    /// Adds an op of the record and its body, or returns `false` and adds nothing.
    pub(super) fn try_add(&mut self, op: Op, body: &[Op]) -> bool {
        let (effect_count, selector_count) = (self.list.len(), self.selectors.len());
        let is_added = self.add_op(op, body, Offsets::ZERO).is_some();
        if !is_added {
            self.list.truncate(effect_count);
            self.selectors.truncate(selector_count);
            self.condition = None;
        }
        is_added
    }

    fn push(&mut self, action: Action, source: usize, target: usize) -> Option<()> {
        self.list.push(Effect { action, condition: self.condition, source, target });
        (self.list.len() <= MAX_FUSED_EFFECTS).then_some(())
    }

    fn add_ops(&mut self, ops: &[Op], base: Offsets) -> Option<()> {
        top_level(ops).try_for_each(|(op, body)| self.add_op(op, body, base))
    }

    fn add_op(&mut self, op: Op, body: &[Op], base: Offsets) -> Option<()> {
        match op.shift(base) {
            // Words are powers of two, so the `^` mirrors a byte within its word.
            Op::Copy { source, target, len, swap_width } => (0..len).try_for_each(|byte| {
                self.push(Action::Copy, source + (byte ^ (swap_width - 1)), target + byte)
            }),
            Op::Zero { target, len } | Op::Default { target, len, .. } => {
                (target..target + len).try_for_each(|target| self.push(Action::Zero, 0, target))
            }
            Op::Fill { target, len, constant } => (0..len).try_for_each(|byte| {
                self.push(Action::Fill(self.constants[constant + byte]), 0, target + byte)
            }),
            Op::Cast { source, target, count, from, to, rounds }
                if count <= MAX_FUSED_CAST_COUNT =>
            {
                let (start, sizes) =
                    (Offsets::new(source, target), Offsets::new(from.size(), to.size()));
                (0..count).try_for_each(|index| {
                    self.add_cast(from, to, rounds, start.advance(sizes, index))
                })
            }
            Op::CheckRange { source, scalar, start, span } => {
                match split_range(scalar, start, span) {
                    Some(mut ranges) => ranges.try_for_each(|(offset, range)| {
                        self.push(Action::CheckByte(range), source + offset, 0)
                    }),
                    None => {
                        self.add_integer_check(scalar, u64::MAX, start as u64, span as u64, source)
                    }
                }
            }
            Op::CheckZero { source, len } => (source..source + len)
                .try_for_each(|source| self.push(Action::CheckByte(ZERO_BYTE), source, 0)),
            Op::Loop { source, target, count, strides, .. }
                if count <= FusedPlan::MAX_RECORD_BYTES =>
            {
                let start = Offsets::new(source, target);
                (0..count).try_for_each(|index| self.add_ops(body, start.advance(strides, index)))
            }
            Op::Switch { source, target, tag, is_checked, .. } => {
                self.add_switch(tag, is_checked, body, Offsets::new(source, target))
            }
            _ => None,
        }
    }

    /// Checks the bits of a little-endian `scalar` that are also in `mask`.
    fn add_integer_check(
        &mut self,
        scalar: Scalar,
        mask: u64,
        start: u64,
        span: u64,
        source: usize,
    ) -> Option<()> {
        (scalar.order == ByteOrder::Little && scalar.size() <= 8).then_some(())?;
        let (size, mask) = (scalar.size() as u8, mask & u64::MAX >> (64 - 8 * scalar.size()));
        self.push(Action::CheckInteger { size, mask, start, span }, source, 0)
    }

    fn add_cast(&mut self, from: Scalar, to: Scalar, rounds: bool, start: Offsets) -> Option<()> {
        let is_integer =
            |scalar: Scalar| matches!(scalar.primitive.class(), Class::Signed | Class::Unsigned);
        let (Offsets { source, target }, is_swapped) = (start, from.order == ByteOrder::Big);
        let write: fn(u8, bool) -> Action = match (from.primitive, to.primitive) {
            (Primitive::F32, Primitive::F64) => {
                |index, is_swapped| Action::WidenFloat { index, is_swapped }
            }
            (Primitive::F64, Primitive::F32) => {
                if rounds {
                    // The magnitudes between the greatest `f32` and infinity may overflow.
                    let (max, infinity, mask) =
                        (f64::from(f32::MAX).to_bits(), f64::INFINITY.to_bits(), u64::MAX >> 1);
                    self.add_integer_check(
                        from,
                        mask,
                        infinity,
                        max.wrapping_sub(infinity) & mask,
                        source,
                    )?;
                } else {
                    self.push(Action::CheckNarrowFloat { is_swapped }, source, 0)?;
                }
                |index, is_swapped| Action::NarrowFloat { index, is_swapped }
            }
            _ if is_integer(from) && is_integer(to) => {
                return self.add_integer_cast(from, to, start);
            }
            _ => return None,
        };
        (0..to.size()).try_for_each(|byte| {
            self.push(write(byte as u8, is_swapped), source, target + locate_byte(to, byte))
        })
    }

    /// Copies the common low bytes, extends them, and checks the bytes that are dropped.
    fn add_integer_cast(&mut self, from: Scalar, to: Scalar, start: Offsets) -> Option<()> {
        let [is_from_signed, is_to_signed] =
            [from, to].map(|it| it.primitive.class() == Class::Signed);
        let (common, keeps_sign) = (from.size().min(to.size()), is_from_signed && is_to_signed);
        let source_of = |byte: usize| start.source + locate_byte(from, byte);
        let top = source_of(common - 1);
        for byte in 0..to.size() {
            let (action, source) = match byte < common {
                true => (Action::Copy, source_of(byte)),
                false if keeps_sign => (Action::Copy, top),
                false => (Action::Zero, 0),
            };
            let target = start.target + locate_byte(to, byte);
            self.push(action, source, target)?;
            if byte >= common && keeps_sign {
                self.push(Action::ExtendSign, 0, target)?;
            }
        }
        for dropped in (common..from.size()).map(source_of) {
            let first = top.min(dropped);
            let (sign, extension) = ((top - first) as u8, (dropped - first) as u8);
            match keeps_sign {
                true => self.push(Action::CheckSign { sign, extension }, first, 0),
                false => self.push(Action::CheckByte(ZERO_BYTE), dropped, 0),
            }?;
        }
        // The top common bit must be clear if it is the sign on exactly one side.
        let is_sign_bit = |is_signed: bool, scalar: Scalar| is_signed && scalar.size() == common;
        if !keeps_sign && (is_sign_bit(is_from_signed, from) || is_sign_bit(is_to_signed, to)) {
            self.push(Action::CheckByte(NON_NEGATIVE_BYTE), top, 0)?;
        }
        Some(())
    }

    /// Selects by the low byte of the tag, and checks its other bytes.
    fn add_switch(
        &mut self,
        tag: Scalar,
        is_checked: bool,
        body: &[Op],
        start: Offsets,
    ) -> Option<()> {
        let (selector, outer) = (self.selectors.len(), self.condition);
        (selector < FusedPlan::MAX_SELECTORS).then_some(())?;
        let cases = [if is_checked { Selector::REJECTED } else { Selector::NO_CASE }; 256];
        self.selectors.push(Selector {
            source: start.source + locate_byte(tag, 0),
            condition: outer,
            cases,
        });
        let cases = top_level(body).filter_map(|(op, body)| match op {
            Op::Case { tag, .. } => Some((tag, body)),
            _ => None,
        });
        let first_tag = cases.clone().next().map_or(0, |(tag, _)| tag);
        let shares_high_bytes = cases.clone().all(|(tag, _)| tag >> 8 == first_tag >> 8);
        let add_high_byte_checks = |effects: &mut Self, value: i128| {
            (1..tag.size()).try_for_each(|byte| {
                let range = ByteRange { low: (value >> (8 * byte)) as u8, span: 0 };
                effects.push(Action::CheckByte(range), start.source + locate_byte(tag, byte), 0)
            })
        };
        if shares_high_bytes {
            add_high_byte_checks(self, first_tag)?;
        }
        let mut is_low_byte_used = [false; 256];
        for (index, (value, body)) in cases.enumerate() {
            let (case, low_byte) = (u8::try_from(index + 1).ok()?, usize::from(value as u8));
            if case == Selector::REJECTED
                || core::mem::replace(&mut is_low_byte_used[low_byte], true)
            {
                return None;
            }
            let is_rejected = body == [Op::Reject];
            self.selectors[selector].cases[low_byte] =
                if is_rejected { Selector::REJECTED } else { case };
            if !is_rejected {
                self.condition = Some(Condition { selector, case });
                if !shares_high_bytes {
                    add_high_byte_checks(self, value)?;
                }
                self.add_ops(body, start)?;
            }
        }
        self.condition = outer;
        Some(())
    }
}

/// The offset within `scalar` of the byte of this `significance`, 0 being the least.
fn locate_byte(scalar: Scalar, significance: usize) -> usize {
    match scalar.order {
        ByteOrder::Little => significance,
        ByteOrder::Big => scalar.size() - 1 - significance,
    }
}

/// Splits a `CheckRange` into a range for each byte offset of `scalar`, if that is equivalent.
pub(super) fn split_range(
    scalar: Scalar,
    start: u128,
    span: u128,
) -> Option<impl Iterator<Item = (usize, ByteRange)>> {
    let range_of = move |byte| ByteRange::of_integer(start, span, scalar.size(), byte);
    range_of(0)?;
    Some(
        (0..scalar.size())
            .filter_map(move |byte| Some((locate_byte(scalar, byte), range_of(byte)?))),
    )
}
