//! The input of the planner: what happens to each byte of one record.

use crate::kernel::bounds::ByteRange;

/// Maps the low byte of a tag to a case number.
#[derive(Clone, Debug)]
pub(crate) struct Selector {
    /// The offset of that byte in the source record.
    pub source: usize,
    /// For a nested enum, the case of an earlier selector that contains it.
    pub condition: Option<Condition>,
    /// For each value of the byte: a case number from 1, `NO_CASE` or `REJECTED`.
    pub cases: [u8; 256],
}

impl Selector {
    /// No effect that depends on this selector applies.
    pub(crate) const NO_CASE: u8 = 0;
    /// The record fails.
    pub(crate) const REJECTED: u8 = u8::MAX;
}

/// Holds for the records in which the selector at index `selector` gives `case`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition {
    pub selector: usize,
    pub case: u8,
}

/// An action on the records that meet a condition, or on all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effect {
    pub action: Action,
    pub condition: Option<Condition>,
    /// The offset of the first source byte that the action reads, or 0.
    pub source: usize,
    /// The offset of the one target byte that the action writes, or 0 for a check.
    pub target: usize,
}

/// Multi-byte values are little-endian, unless `is_swapped`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Writes the source byte.
    Copy,
    /// Replaces the byte that a `Copy` has written: with 0xFF if it is negative, and otherwise 0.
    ExtendSign,
    /// Writes this value.
    Fill(u8),
    /// Writes 0.
    Zero,
    /// Converts an `f32` to `f64`, and writes the byte at `index` of the result.
    WidenFloat { index: u8, is_swapped: bool },
    /// Rounds an `f64` to `f32`, and writes the byte at `index` of the result.
    NarrowFloat { index: u8, is_swapped: bool },
    /// Requires the source byte to be in this range.
    CheckByte(ByteRange),
    /// Requires the byte at `source + extension` to extend the sign of that at `source + sign`.
    CheckSign { sign: u8, extension: u8 },
    /// Requires an `f64` to survive the round trip through `f32` bit for bit.
    CheckNarrowFloat { is_swapped: bool },
    /// Requires `bits.wrapping_sub(start) & mask <= span` of an integer of `size` bytes, at most 8.
    CheckInteger { size: u8, mask: u64, start: u64, span: u64 },
}

impl Action {
    /// Whether this action reads only.
    pub(super) fn is_check(self) -> bool {
        matches!(
            self,
            Self::CheckByte(_)
                | Self::CheckSign { .. }
                | Self::CheckNarrowFloat { .. }
                | Self::CheckInteger { .. }
        )
    }

    /// The number of source bytes that must lie in the window.
    pub(super) fn source_len(self) -> usize {
        match self {
            Self::Fill(_) | Self::Zero | Self::ExtendSign => 0,
            Self::Copy | Self::CheckByte(_) => 1,
            Self::WidenFloat { .. } => 4,
            Self::NarrowFloat { .. } | Self::CheckNarrowFloat { .. } => 8,
            Self::CheckSign { sign, extension } => usize::from(sign.max(extension)) + 1,
            Self::CheckInteger { size, .. } => size.into(),
        }
    }
}
