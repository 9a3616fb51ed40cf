//! The C definitions of a header, as data.

use alloc::string::String;
use alloc::vec::Vec;

use crate::layout::{ByteOrder, Layout, Primitive, Scalar};

/// A top-level part of a header.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Type {
        defined: Defined,
        body: Body,
        fingerprint: u64,
    },
    /// Each variant's constant and value; `None` if it is too wide for C.
    Constants {
        name: String,
        values: Vec<(String, Option<i128>)>,
        fingerprint: u64,
    },
    /// Assertions on a type that is defined elsewhere, one per line.
    Assertions(Vec<String>),
    NoSize {
        name: String,
    },
}

/// The names that a struct or union was given.
#[derive(Clone, Debug)]
pub(super) struct Defined {
    pub name: String,
    pub declared: CType,
    pub zero_value: String,
    /// Takes bytes, since a member of a packed struct has no aligned pointer.
    pub zero_bytes: String,
}

/// A struct or union, apart from its name. Equal bodies under one name are defined once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Body {
    pub size: usize,
    pub align: usize,
    pub members: Vec<Member>,
    /// Empty for a struct; for a union, one for each variant.
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    pub name: String,
    pub offset: usize,
    /// `None` for a field of no size, which C cannot declare.
    pub declared: Option<CType>,
    pub is_padding: bool,
    /// What the C type or name does not say.
    pub note: String,
}

/// How a union's padding is zeroed when it holds one variant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Case {
    pub variant: String,
    pub tag_bytes: Vec<u8>,
    /// `None` if all after the tag is padding.
    pub zeroed_by: Option<String>,
}

/// An element type, or an array of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CType {
    pub element: String,
    pub element_size: usize,
    pub dimensions: Vec<usize>,
    pub align: usize,
    /// The function that zeroes an element's padding, if it has any.
    pub zeroed_by: Option<String>,
}

impl CType {
    pub(super) fn number(name: &str, size: usize) -> Self {
        let (element, dimensions) = (name.into(), Vec::new());
        Self { element, element_size: size, dimensions, align: size, zeroed_by: None }
    }

    pub(super) fn bytes(count: usize) -> Self {
        Self::number("uint8_t", 1).repeated(count)
    }

    pub(super) fn scalar(scalar: Scalar) -> Self {
        use Primitive::*;
        let number = |name| Self::number(name, scalar.primitive.word_size());
        match scalar.primitive {
            // As bytes, a swapped value cannot be mistaken for a number.
            _ if scalar.order != ByteOrder::NATIVE => Self::bytes(scalar.size()),
            U128 | I128 | LongDouble => Self::bytes(scalar.size()),
            U8 | Bool | Byte => number("uint8_t"),
            U16 | F16 | Bf16 => number("uint16_t"),
            U32 | Char => number("uint32_t"),
            U64 => number("uint64_t"),
            I8 => number("int8_t"),
            I16 => number("int16_t"),
            I32 => number("int32_t"),
            I64 => number("int64_t"),
            F32 => number("float"),
            F64 => number("double"),
            C32 => number("float").repeated(2),
            C64 => number("double").repeated(2),
        }
    }

    pub(super) fn repeated(mut self, count: usize) -> Self {
        self.dimensions.insert(0, count);
        self
    }

    pub(super) fn count(&self) -> usize {
        self.dimensions.iter().product()
    }

    pub(super) fn size(&self) -> usize {
        self.count() * self.element_size
    }
}

impl Body {
    pub(super) fn new(layout: &Layout, members: Vec<Member>, cases: Vec<Case>) -> Self {
        let mut body = Self { size: layout.size(), align: layout.align(), members, cases };
        // A file that names no type gives no alignment either: take the one that C would.
        let is_unknown = layout.name().is_empty() && layout.align() == 1;
        let requested = if is_unknown { body.natural_align() } else { body.align };
        body.align = requested.min(1 << body.size.trailing_zeros());
        if is_unknown {
            body.align = body.packing();
        }
        body
    }

    pub(super) fn keyword(&self) -> &'static str {
        if self.cases.is_empty() { "struct" } else { "union" }
    }

    pub(super) fn declared(&self) -> impl Iterator<Item = (&Member, &CType)> {
        self.members.iter().filter_map(|member| Some((member, member.declared.as_ref()?)))
    }

    /// The alignment that C gives these members if left alone.
    pub(super) fn natural_align(&self) -> usize {
        self.declared().map(|(_, declared)| declared.align).max().unwrap_or(1)
    }

    /// The most that any member may be aligned to.
    pub(super) fn packing(&self) -> usize {
        let misaligned =
            self.declared().filter(|(member, declared)| member.offset % declared.align != 0);
        let limits = misaligned.map(|(member, _)| 1 << member.offset.trailing_zeros());
        let packing = limits.fold(self.align.min(self.natural_align()), usize::min);
        // `#pragma pack` goes no higher than 16.
        if packing < self.natural_align() { packing.min(16) } else { packing }
    }

    pub(super) fn has_padding(&self) -> bool {
        !self.cases.is_empty()
            || self.declared().any(|(member, c)| member.is_padding || c.zeroed_by.is_some())
    }
}
