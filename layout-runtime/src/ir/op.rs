//! What happens to the bytes of one record.
//!
//! A program is a flat, pre-order list of [`Op`]s. It reads a *source* record and writes a *target*
//! record. `Loop`, `Switch` and `Case` are followed by their bodies, of `body_len` ops each:
//!
//! ```text
//! struct { id: u32, shape: enum(u8) { Dot, Circle(f32) } }, packed to image
//!
//! Copy   0 -> 0, 5 bytes           `id` and the tag
//! Switch 4 -> 4, body_len 5        offsets in the body count from here
//!   Case 0, body_len 1
//!     Zero      1, 7 bytes
//!   Case 1, body_len 2
//!     Zero      1, 3 bytes
//!     Copy 1 -> 4, 4 bytes
//! ```
//!
//! No op reads the target, and no target byte is written twice, so ops can run in any order. Their
//! order only decides which failure of a record is reported: the first.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::layout::Scalar;

/// A byte offset or a size, in the source record and in the target record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Offsets {
    /// The value for the source record.
    pub source: usize,
    /// The value for the target record.
    pub target: usize,
}

impl Offsets {
    /// The start of both records.
    pub const ZERO: Self = Self::new(0, 0);

    /// Pairs a `source` and a `target` value.
    #[inline(always)]
    pub const fn new(source: usize, target: usize) -> Self {
        Self { source, target }
    }

    /// Returns `self + count * strides` on each side.
    #[inline(always)]
    pub const fn advance(self, strides: Self, count: usize) -> Self {
        Self::new(self.source + strides.source * count, self.target + strides.target * count)
    }
}

/// One step of a program. `source` and `target` are byte offsets from the start of the record, or
/// of the innermost enclosing `Loop` element or `Switch` value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant documents its fields")]
pub enum Op {
    /// Copies `len` bytes, reversing each word of `swap_width` bytes. A width of 1 is a plain copy.
    Copy { source: usize, target: usize, len: usize, swap_width: usize },
    /// Sets `len` bytes to zero.
    Zero { target: usize, len: usize },
    /// Writes the `len` bytes at offset `constant` of [`Tables::constants`].
    Fill { target: usize, len: usize, constant: usize },
    /// Converts `count` adjacent numbers. Fails unless each keeps its value exactly or, with
    /// `rounds`, can be rounded to the nearest float without overflow.
    Cast { source: usize, target: usize, count: usize, from: Scalar, to: Scalar, rounds: bool },
    /// Passes `len` bytes to the entry of [`Tables::defaults`] at index `function`. It is called
    /// once per record, in record order. Host only.
    Default { target: usize, len: usize, function: usize },
    /// Fails unless the bits of `scalar`, as an unsigned integer of its width, satisfy
    /// `bits.wrapping_sub(start) <= span`. The range may wrap around.
    CheckRange { source: usize, scalar: Scalar, start: u128, span: u128 },
    /// Fails unless `len` bytes are all zero.
    CheckZero { source: usize, len: usize },
    /// Fails. It is the body of a `Case` that has no counterpart in the target.
    Reject,
    /// Runs its body for each of `count` elements, which are `strides` apart.
    Loop { source: usize, target: usize, count: usize, strides: Offsets, body_len: usize },
    /// Reads the `tag` at `source` and runs the matching `Case`; the body consists of `Case`s with
    /// distinct tags. If none matches, it fails if `is_checked` and otherwise does nothing. `sizes`
    /// are those of the whole enum. The `Switch` does not write the tag.
    Switch {
        source: usize,
        target: usize,
        tag: Scalar,
        sizes: Offsets,
        is_checked: bool,
        body_len: usize,
    },
    /// The ops for one `tag`, which is compared with the result of [`Scalar::read`].
    Case { tag: i128, body_len: usize },
}

impl Op {
    /// An op without effect, to initialise arrays with.
    pub const NONE: Self = Self::Zero { target: 0, len: 0 };

    /// The number of following ops that are nested in this one, at any depth.
    #[inline(always)]
    pub const fn body_len(&self) -> usize {
        match *self {
            Self::Loop { body_len, .. }
            | Self::Switch { body_len, .. }
            | Self::Case { body_len, .. } => body_len,
            _ => 0,
        }
    }

    /// Returns this op with a body of `len` ops, if it is of a kind that has a body.
    #[must_use]
    pub const fn with_body_len(mut self, len: usize) -> Self {
        if let Self::Loop { body_len, .. }
        | Self::Switch { body_len, .. }
        | Self::Case { body_len, .. } = &mut self
        {
            *body_len = len;
        }
        self
    }

    /// The source bytes that this op and its body may read. The end saturates.
    pub const fn source_range(&self) -> Range<usize> {
        match *self {
            Self::Copy { source, len, .. } | Self::CheckZero { source, len } => {
                span(source, 1, len)
            }
            Self::Cast { source, count, from, .. } => span(source, count, from.size()),
            Self::CheckRange { source, scalar, .. } => span(source, 1, scalar.size()),
            Self::Loop { source, count, strides, .. } => span(source, count, strides.source),
            Self::Switch { source, sizes, .. } => span(source, 1, sizes.source),
            Self::Zero { .. }
            | Self::Fill { .. }
            | Self::Default { .. }
            | Self::Reject
            | Self::Case { .. } => 0..0,
        }
    }

    /// The target bytes that this op and its body may write. The end saturates.
    pub const fn target_range(&self) -> Range<usize> {
        match *self {
            Self::Copy { target, len, .. }
            | Self::Zero { target, len }
            | Self::Fill { target, len, .. }
            | Self::Default { target, len, .. } => span(target, 1, len),
            Self::Cast { target, count, to, .. } => span(target, count, to.size()),
            Self::Loop { target, count, strides, .. } => span(target, count, strides.target),
            Self::Switch { target, sizes, .. } => span(target, 1, sizes.target),
            Self::CheckRange { .. } | Self::CheckZero { .. } | Self::Reject | Self::Case { .. } => {
                0..0
            }
        }
    }

    /// Returns this op with `offsets` added to its own. Its body needs no change.
    #[must_use]
    pub const fn shift(mut self, offsets: Offsets) -> Self {
        match &mut self {
            Self::Copy { source, target, .. }
            | Self::Cast { source, target, .. }
            | Self::Loop { source, target, .. }
            | Self::Switch { source, target, .. } => {
                *source += offsets.source;
                *target += offsets.target;
            }
            Self::Zero { target, .. }
            | Self::Fill { target, .. }
            | Self::Default { target, .. } => {
                *target += offsets.target;
            }
            Self::CheckRange { source, .. } | Self::CheckZero { source, .. } => {
                *source += offsets.source
            }
            Self::Reject | Self::Case { .. } => {}
        }
        self
    }
}

const fn span(start: usize, count: usize, size: usize) -> Range<usize> {
    start..start.saturating_add(count.saturating_mul(size))
}

/// The data that ops refer to by index. It is empty for a program lowered from a single layout.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// The bytes of every `Fill`.
    pub constants: Vec<u8>,
    /// The function of every `Default`.
    pub defaults: Vec<DefaultFunction>,
}

/// A function that produces the bytes of a `Default`.
#[derive(Clone, Copy, Debug)]
pub struct DefaultFunction {
    /// Overwrites `size` bytes with the zero-padded image of a new value.
    pub write: fn(&mut [u8]),
    /// The size of that value.
    pub size: usize,
    /// The offset in that value of the bytes that the op takes.
    pub offset: usize,
}

impl DefaultFunction {
    /// Evaluates the function once, and fills `target` from the result.
    pub(crate) fn write_part(&self, target: &mut [u8]) {
        if target.len() == self.size {
            return (self.write)(target);
        }
        let mut image = vec![0; self.size];
        (self.write)(&mut image);
        target.copy_from_slice(&image[self.offset..][..target.len()]);
    }
}

/// Splits a non-empty program into its first op, that op's body, and the ops that follow the body.
#[inline]
pub const fn split_first(ops: &[Op]) -> Option<(Op, &[Op], &[Op])> {
    let [op, rest @ ..] = ops else { return None };
    let (body, rest) = rest.split_at(op.body_len());
    Some((*op, body, rest))
}

/// Iterates over the outermost ops of `ops`, each with its body.
#[inline]
pub fn top_level(mut ops: &[Op]) -> impl Iterator<Item = (Op, &[Op])> + Clone {
    core::iter::from_fn(move || {
        let (op, body, rest) = split_first(ops)?;
        ops = rest;
        Some((op, body))
    })
}
