//! The output of the planner: what happens to each vector of a group of records.
//!
//! A step reads a `window` of the source, and has two constant operands `a` and `b`. A shuffle gives
//! zero for an index past the vector.

use alloc::vec::Vec;

use super::effect::Selector;

/// The size of a vector in bytes: the widest that every instruction set permutes freely.
pub(super) const WIDTH: usize = 16;
/// The maximum number of selectors in a group.
pub(super) const MAX_SELECTORS: usize = 32;

/// The operands `a` and `b`.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub(super) struct Row(pub [u8; WIDTH], pub [u8; WIDTH]);

/// What a window must satisfy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Check {
    /// `window <= b`, for each byte. It has no selector.
    Maximum,
    /// `window - a <= b`, for each byte.
    Bytes,
    /// `shuffle(sign(window), a) == window`, for each byte that is set in `b`.
    Signs,
    /// The two `f64` in `shuffle(window, a)` equal their round trips through `f32`.
    Floats,
    /// `((window[0] & a[0]) - a[1]) & a[0] <= b[0]`, all as `u64`. The window is 8 bytes.
    Integer,
}

/// How a step changes the target `vector`, which starts as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Write {
    /// `vector |= shuffle(window, a)`, and with a selector also `b`.
    Shuffle,
    /// `vector |= b`
    Constant,
    /// `vector = sign(vector)`, for each byte that is set in `b`.
    ExtendSigns,
    /// `vector |= shuffle(f32_to_f64(shuffle(window, a)), b)`
    WidenFloats,
    /// `vector |= shuffle(f64_to_f32(shuffle(window, a)), b)`
    NarrowFloats,
    /// `vector &= !b`
    Clear,
}

/// What follows a step that writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Continuation {
    /// A `Shuffle` without a selector, which is common enough to have a loop of its own.
    Shuffle,
    /// Any other step for the same vector.
    Transform,
    /// The vector is stored. The next step is a `Shuffle` without a selector.
    Store,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step<Operation> {
    pub operation: Operation,
    pub continuation: Continuation,
    /// The selector that chooses each group's row, counting from `first_row`.
    pub selector: Option<u8>,
    pub first_row: u32,
    /// The operands, if there is no selector.
    pub row: Row,
    pub source: u32,
    pub target: u32,
}

/// The steps for a group of records, and their tables.
///
/// INVARIANT: each tag, window and copy is within the source group, and each store within the target
/// group. The last of `writes` stores. A step with a selector has a row for each of its cases. There
/// are at most `MAX_SELECTORS` selectors, each after the one in its condition.
#[derive(Clone, Debug, Default)]
pub(super) struct Steps {
    pub selectors: Vec<Selector>,
    pub checks: Vec<Step<Check>>,
    /// The source and target offsets of copies of `2 * WIDTH` bytes.
    pub wide_copies: Vec<(u32, u32)>,
    pub writes: Vec<Step<Write>>,
    pub rows: Vec<Row>,
    /// The number of records in a group.
    pub group: usize,
    pub source_stride: usize,
    pub target_stride: usize,
}
