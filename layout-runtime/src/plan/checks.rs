//! The validity checks of a packed message, as ops that repeat with a fixed period.
//!
//! ```text
//! message   [f64 . . . . . . . bool][f64 . . . . . . . bool] ...
//! checks    period 9, ops [CheckRange { source: 8, start: 0, span: 1 }]
//! ```

use alloc::boxed::Box;
use alloc::vec::Vec;

use once_cell::race::OnceBox;

use crate::exec::program::Executor;
use crate::ir::{Offsets, Op, top_level};

/// The most ops in one period. Beyond it, the records are staged instead, so that the memory of a
/// plan stays proportional to the description of its type.
const MAX_OPS: usize = 1 << 12;

/// The checks of some consecutive packed bytes: `count` repetitions of `ops`, `period` bytes each.
#[derive(Clone, Debug)]
pub(super) struct Checks {
    period: usize,
    count: usize,
    /// `None` if the bytes cannot be validated without the records that they are written to.
    ops: Option<Vec<Op>>,
}

impl Checks {
    /// `len` bytes that are always valid.
    pub(super) fn none(len: usize) -> Self {
        Self { period: 1, count: len, ops: Some(Vec::new()) }
    }

    /// One value of `len` bytes.
    pub(super) fn from_ops(len: usize, ops: Vec<Op>) -> Self {
        if ops.is_empty() {
            Self::none(len)
        } else {
            Self { period: len, count: 1, ops: Some(ops) }
        }
    }

    /// Bytes whose validity depends on the destination, such as a part of a `char`.
    pub(super) fn staged() -> Self {
        Self { period: 1, count: 0, ops: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ops.as_ref().is_some_and(Vec::is_empty)
    }

    /// `count` copies of these bytes.
    pub(super) fn repeat(self, count: usize) -> Self {
        Self { count: self.count * count, ..self }
    }

    /// `None` if the records must be staged.
    pub(super) fn into_message_check(self) -> Option<MessageCheck> {
        Some(MessageCheck { period: self.period, ops: self.ops?, executor: OnceBox::new() })
    }
}

/// Concatenates [`Checks`], merging neighbours that have the same period and ops.
pub(super) struct ChecksBuilder {
    /// The ops for the first `len` bytes.
    ops: Option<Vec<Op>>,
    len: usize,
    /// The checks that follow those bytes.
    last: Checks,
}

impl ChecksBuilder {
    pub(super) fn new() -> Self {
        Self { ops: Some(Vec::new()), len: 0, last: Checks::none(0) }
    }

    pub(super) fn append(&mut self, next: Checks) {
        if next.ops.is_none() {
            self.ops = None;
        } else if (next.period, &next.ops) == (self.last.period, &self.last.ops) {
            self.last.count += next.count;
        } else if next.count > 0 {
            self.flush();
            self.last = next;
        }
    }

    fn flush(&mut self) {
        let Checks { period, count, ops: ref body } = self.last;
        if let (Some(ops), Some(body)) = (&mut self.ops, body) {
            if count == 1 {
                for (op, nested) in top_level(body) {
                    ops.push(op.shift(Offsets::new(self.len, 0)));
                    ops.extend_from_slice(nested);
                }
            } else if count > 1 && !body.is_empty() {
                let (strides, body_len) = (Offsets::new(period, 0), body.len());
                ops.push(Op::Loop { source: self.len, target: 0, count, strides, body_len });
                ops.extend_from_slice(body);
            }
        }
        self.ops.take_if(|ops| ops.len() > MAX_OPS);
        self.len += period * count;
    }

    pub(super) fn finish(mut self) -> Checks {
        if self.len == 0 && self.ops.is_some() {
            return self.last;
        }
        self.flush();
        self.ops.map_or_else(Checks::staged, |ops| Checks::from_ops(self.len, ops))
    }
}

/// Validates any whole number of periods of a message.
pub(super) struct MessageCheck {
    period: usize,
    ops: Vec<Op>,
    /// Compiled by the first unpack.
    executor: OnceBox<Executor>,
}

impl MessageCheck {
    pub(super) fn period(&self) -> usize {
        self.period
    }

    /// Whether every value in `bytes`, which start and end at a period boundary, is valid.
    #[inline]
    pub(super) fn accepts(&self, bytes: &[u8]) -> bool {
        let compile = || Box::new(Executor::new(self.ops.clone(), Offsets::new(self.period, 0)));
        self.executor.get_or_init(compile).check(bytes)
    }
}
