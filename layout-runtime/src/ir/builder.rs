//! Appends ops to a fixed buffer, and merges adjacent ones. It is usable in `const`.

use alloc::vec;
use alloc::vec::Vec;

use super::op::{Offsets, Op, split_first};

/// A program under construction. Once the buffer overflows, further ops are ignored.
#[derive(Debug)]
pub struct Builder<'a> {
    ops: &'a mut [Op],
    len: usize,
    /// Ops before this index belong to another scope, so no new op is merged into them.
    scope_start: usize,
    has_overflowed: bool,
}

/// An op whose body is being appended; see [`Builder::open`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    index: usize,
    outer_start: usize,
}

impl<'a> Builder<'a> {
    /// Starts an empty program in `ops`.
    pub const fn new(ops: &'a mut [Op]) -> Self {
        Self { ops, len: 0, scope_start: 0, has_overflowed: false }
    }

    /// Returns the number of ops written, or `None` if the buffer was too short.
    pub const fn finish(self) -> Option<usize> {
        if self.has_overflowed { None } else { Some(self.len) }
    }

    /// Calls `build` with ever larger buffers until its ops fit, and returns them.
    pub fn collect(build: impl Fn(&mut Builder<'_>)) -> Vec<Op> {
        let mut ops = vec![Op::NONE; 16];
        loop {
            let mut builder = Builder::new(&mut ops);
            build(&mut builder);
            if let Some(len) = builder.finish() {
                ops.truncate(len);
                return ops;
            }
            ops.resize(4 * ops.len(), Op::NONE);
        }
    }

    pub(super) const fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    /// Appends an op without a body. A `Copy` or `Zero` that continues the previous op extends it,
    /// and an empty one is dropped.
    pub const fn push(&mut self, op: Op) {
        if matches!(op, Op::Copy { len: 0, .. } | Op::Zero { len: 0, .. }) {
            return;
        }
        if self.len > self.scope_start {
            match (&mut self.ops[self.len - 1], op) {
                (
                    Op::Copy { source, target, len, swap_width },
                    Op::Copy { source: from, target: to, len: added, swap_width: width },
                ) if *source + *len == from && *target + *len == to && *swap_width == width => {
                    return *len += added;
                }
                (Op::Zero { target, len }, Op::Zero { target: to, len: added })
                    if *target + *len == to =>
                {
                    return *len += added;
                }
                _ => {}
            }
        }
        if self.len == self.ops.len() {
            self.has_overflowed = true;
        } else {
            self.ops[self.len] = op;
            self.len += 1;
        }
    }

    /// Appends a `Loop`, `Switch` or `Case`. The ops appended until `close` become its body.
    pub(super) const fn open(&mut self, op: Op) -> Scope {
        let scope = Scope { index: self.len, outer_start: self.scope_start };
        self.push(op);
        self.scope_start = self.len;
        scope
    }

    /// Ends a body. An op with an empty body is removed unless `keeps_empty`, and a `Loop` whose
    /// body is one op over the whole element becomes that op.
    pub(super) const fn close(&mut self, scope: Scope, keeps_empty: bool) {
        if self.has_overflowed {
            return;
        }
        let len = self.len - scope.index - 1;
        let replacement = match (self.ops[scope.index], self.ops[self.len - 1]) {
            _ if len == 0 && !keeps_empty => Some(Op::NONE),
            (Op::Loop { source, target, count, strides, .. }, only) if len == 1 => match only {
                Op::Copy { len, swap_width, .. }
                    if len == strides.source && len == strides.target =>
                {
                    Some(Op::Copy { source, target, len: len * count, swap_width })
                }
                Op::Zero { len, .. } if len == strides.target => {
                    Some(Op::Zero { target, len: len * count })
                }
                _ => None,
            },
            _ => None,
        };
        if let Some(op) = replacement {
            (self.len, self.scope_start) = (scope.index, scope.outer_start);
            return self.push(op);
        }
        self.ops[scope.index] = self.ops[scope.index].with_body_len(len);
        self.scope_start = self.len;
    }

    /// Appends `ops` at `base` with every `Loop` unrolled. If `case_index` is `Some`, the first
    /// `Switch` is replaced by the body of that `Case`.
    ///
    /// Returns `false` if any other `Switch` is found, or if the buffer overflows.
    pub const fn push_flattened(
        &mut self,
        mut ops: &[Op],
        base: Offsets,
        case_index: &mut Option<usize>,
    ) -> bool {
        while let Some((op, body, rest)) = split_first(ops) {
            ops = rest;
            match op.shift(base) {
                Op::Loop { source, target, count, strides, .. } => {
                    let mut index = 0;
                    while index < count {
                        let element = Offsets::new(source, target).advance(strides, index);
                        if !self.push_flattened(body, element, case_index) {
                            return false;
                        }
                        index += 1;
                    }
                }
                Op::Switch { source, target, .. } => {
                    let Some(mut skipped) = case_index.take() else { return false };
                    let mut cases = body;
                    let case_body = loop {
                        match split_first(cases) {
                            None => return false,
                            Some((_, body, _)) if skipped == 0 => break body,
                            Some((_, _, rest)) => (cases, skipped) = (rest, skipped - 1),
                        }
                    };
                    if !self.push_flattened(case_body, Offsets::new(source, target), case_index) {
                        return false;
                    }
                }
                op => self.push(op),
            }
        }
        !self.has_overflowed
    }
}
