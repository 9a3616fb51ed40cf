//! How a target value is made from a stored one, with every name already resolved.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use crate::layout::{FieldDefault, Scalar};

/// How to make one value. Target bytes that it does not mention are zero.
#[derive(Debug)]
pub(super) enum Mapping {
    /// This many bytes, unchanged.
    Copy(usize),
    /// `len` bytes, with each `word` of them reversed.
    Swap { len: usize, word: usize },
    /// The same number as another type or, with `rounds`, the nearest. `target` names that type.
    Number { from: Scalar, to: Scalar, rounds: bool, target: String },
    /// An image that does not depend on the stored value; trailing zeros may be left out.
    Constant(Vec<u8>),
    /// The bytes at `range` of a default of `size` bytes, which is evaluated for each record.
    Default { value: FieldDefault, size: usize, range: Range<usize> },
    /// A stored string of `len` bytes, which has to end within the first `capacity`.
    Fits { len: usize, capacity: usize },
    /// Independent parts.
    Parts(Vec<Part>),
    /// The same mapping for each element of an array.
    Elements { count: usize, strides: Pair, each: Box<Mapping> },
    /// A mapping chosen by the stored tag. If `to` is `None`, the target has no tag.
    Variants { from: Scalar, to: Option<Scalar>, sizes: Pair, target: String, arms: Vec<Arm> },
}

/// An offset or a size, on the stored side and on the target side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Pair {
    pub stored: usize,
    pub target: usize,
}

impl Pair {
    pub(super) const fn new(stored: usize, target: usize) -> Self {
        Self { stored, target }
    }
}

/// A part of a value. One that is not a field has an empty name.
#[derive(Debug)]
pub(super) struct Part {
    pub name: String,
    pub offsets: Pair,
    pub mapping: Mapping,
}

impl Part {
    pub(super) fn unnamed(offsets: Pair, mapping: Mapping) -> Self {
        Self { name: String::new(), offsets, mapping }
    }
}

/// What becomes of one stored variant.
#[derive(Debug)]
pub(super) struct Arm {
    pub name: String,
    pub stored_tag: i128,
    /// `None` if the target has no such variant.
    pub target_tag: Option<i128>,
    pub fields: Vec<Part>,
}

impl Mapping {
    /// The mapping of a value without data.
    pub(super) const NOTHING: Self = Self::Parts(Vec::new());

    /// `each` for `count` elements, as one move if they leave no gaps.
    pub(super) fn repeated(each: Self, count: usize, strides: Pair) -> Self {
        let fills = |len: usize| strides == Pair::new(len, len);
        match each {
            Self::Copy(len) if fills(len) => Self::Copy(len * count),
            Self::Swap { len, word } if fills(len) => Self::Swap { len: len * count, word },
            _ => Self::Elements { count, strides, each: Box::new(each) },
        }
    }

    /// Whether every data byte of the target is the stored byte at the same offset.
    pub(super) fn is_in_place(&self) -> bool {
        match self {
            Self::Copy(_) => true,
            Self::Parts(parts) => all_in_place(parts),
            Self::Elements { strides, each, .. } => {
                strides.stored == strides.target && each.is_in_place()
            }
            _ => false,
        }
    }
}

pub(super) fn all_in_place(parts: &[Part]) -> bool {
    let unmoved = |part: &Part| part.offsets.stored == part.offsets.target;
    parts.iter().all(|part| unmoved(part) && part.mapping.is_in_place())
}
