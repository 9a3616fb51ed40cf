//! Checks a layout as it is built, and computes its [`Summary`].

use alloc::collections::BTreeSet;
use core::fmt;

use super::opaque::Opaque;
use super::primitive::Class;
use super::tree::{Enum, Fields, Kind, Layout, Summary};

/// The reason that parts do not form a [`Layout`].
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LayoutError {
    pub(super) message: &'static str,
    is_limit: bool,
}

const TOO_DEEP: &str = "types are nested more than 64 deep";
const TOO_LARGE: &str = "the size is more than memory can hold";

impl LayoutError {
    /// Whether the parts are consistent, but exceed the limit on depth or size.
    pub const fn is_limit(&self) -> bool {
        self.is_limit
    }
}

impl fmt::Debug for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message)
    }
}

/// `?`, which is not available in `const`.
macro_rules! const_try {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}

macro_rules! require {
    ($condition:expr, $message:expr) => {
        require!($condition, $message, is_limit: false)
    };
    ($condition:expr, $message:expr, is_limit: $is_limit:literal) => {
        if !$condition {
            return Err(LayoutError { message: $message, is_limit: $is_limit });
        }
    };
}

// The bits of `Summary::contains`.
pub(super) const PADDING: u8 = 1;
pub(super) const REORDERED_FIELDS: u8 = 1 << 1;
pub(super) const INVALID_PATTERNS: u8 = 1 << 2;
pub(super) const VALIDATOR: u8 = 1 << 3;
pub(super) const DATA_ENUM: u8 = 1 << 4;
pub(super) const OPAQUE: u8 = 1 << 5;
pub(super) const REQUIRED_ZEROS: u8 = 1 << 6;

impl Summary {
    pub(super) const fn of(size: usize, align: usize, kind: &Kind) -> Result<Self, LayoutError> {
        require!(align.is_power_of_two(), "the alignment is not a power of two");
        require!(size <= isize::MAX as usize, TOO_LARGE, is_limit: true);
        let mut summary = match kind {
            Kind::Scalar(scalar) => {
                require!(size == scalar.size(), "the size is not that of the scalar");
                Self::leaf(size, if scalar.has_invalid_patterns() { INVALID_PATTERNS } else { 0 })
            }
            Kind::Array(array) => {
                let (element, count) = (array.element(), array.count());
                require!(
                    element.size.saturating_mul(count) == size,
                    "the size is not that of the elements together"
                );
                Self {
                    packed_size: element.summary.packed_size * count,
                    depth: element.summary.depth + 1,
                    contains: if count == 0 { 0 } else { element.summary.contains },
                }
            }
            Kind::Struct(fields) => const_try!(Self::of_fields(fields, 0, size)),
            Kind::Enum(variants) => const_try!(Self::of_enum(variants, size)),
            Kind::Wrapper(wrapper) => {
                let fields = wrapper.fields();
                let summary = const_try!(Self::of_fields(fields, 0, size));
                require!(
                    !fields.as_slice().is_empty() && fields.end() == wrapper.inner().size,
                    "a wrapper holds one value, at offset 0"
                );
                summary
            }
            Kind::Opaque(opaque) => const_try!(Self::of_opaque(opaque, size)),
        };
        require!(summary.depth <= Layout::MAX_DEPTH, TOO_DEEP, is_limit: true);
        if summary.packed_size < size {
            summary.contains |= PADDING;
        }
        Ok(summary)
    }

    const fn leaf(packed_size: usize, contains: u8) -> Self {
        Self { packed_size, depth: 0, contains }
    }

    /// The fields lie in `start..size`, and are packed after `start` bytes.
    const fn of_fields(fields: &Fields, start: usize, size: usize) -> Result<Self, LayoutError> {
        let mut summary = Self { packed_size: start, depth: 1, contains: 0 };
        let (mut rest, mut declared_end) = (fields.as_slice(), start);
        while let [field, tail @ ..] = rest {
            let (offset, layout) = (field.offset(), field.layout());
            require!(
                offset <= size && layout.size <= size - offset,
                "a field ends outside its record"
            );
            if layout.size > 0 {
                require!(offset >= start && offset >= field.previous_end(), "fields overlap");
                if offset < declared_end {
                    summary.contains |= REORDERED_FIELDS;
                }
                declared_end = offset + layout.size;
            }
            summary.packed_size += layout.summary.packed_size;
            summary.contains |= layout.summary.contains;
            if layout.summary.depth >= summary.depth {
                summary.depth = layout.summary.depth + 1;
            }
            rest = tail;
        }
        Ok(summary)
    }

    const fn of_enum(description: &Enum, size: usize) -> Result<Self, LayoutError> {
        let tag = description.tag();
        let signed = matches!(tag.primitive.class(), Class::Signed);
        require!(
            (signed || matches!(tag.primitive.class(), Class::Unsigned)) && !tag.non_zero,
            "the tag is not a plain integer"
        );
        require!(tag.size() <= size, "the tag ends outside its enum");
        require!(!description.variants().is_empty(), "an enum has no variants");
        let mut summary = Self::leaf(tag.size(), INVALID_PATTERNS);
        if description.required_zeros().end > tag.size() {
            summary.contains |= REQUIRED_ZEROS;
        }
        let mut rest = description.variants();
        while let [variant, tail @ ..] = rest {
            let unused_bits = 128 - 8 * tag.size();
            let shifted = variant.discriminant() << unused_bits;
            let stored = match signed {
                true => shifted >> unused_bits,
                false => (shifted as u128 >> unused_bits) as i128,
            };
            require!(stored == variant.discriminant(), "a discriminant does not fit the tag");
            let payload = const_try!(Self::of_fields(variant.fields(), tag.size(), size));
            summary.contains |= payload.contains;
            if payload.packed_size < size {
                summary.contains |= PADDING;
            }
            if payload.packed_size > summary.packed_size {
                summary.packed_size = payload.packed_size;
            }
            // A payload of only padding counts too: writing the tag alone would not initialise it.
            if variant.fields().end() > 0 {
                summary.contains |= DATA_ENUM;
            }
            if payload.depth > summary.depth {
                summary.depth = payload.depth;
            }
            rest = tail;
        }
        Ok(summary)
    }

    const fn of_opaque(opaque: &Opaque, size: usize) -> Result<Self, LayoutError> {
        let (mut rest, mut end, mut packed_size) = (opaque.holes(), 0, size);
        while let [hole, tail @ ..] = rest {
            require!(hole.start < hole.end, "a hole is empty");
            require!(hole.start >= end, "holes must ascend and not overlap");
            require!(hole.end <= size, "a hole ends outside its value");
            packed_size -= hole.end - hole.start;
            (rest, end) = (tail, hole.end);
        }
        Ok(Self::leaf(packed_size, OPAQUE))
    }
}

/// Refuses repeated names and discriminants, which the compiler rules out for a derived type.
pub(super) fn check_distinct(kind: &Kind) -> Result<(), LayoutError> {
    fn is_distinct<T: Ord>(mut items: impl Iterator<Item = T>) -> bool {
        let mut seen = BTreeSet::new();
        items.all(|item| seen.insert(item))
    }
    let check_fields = |fields: &Fields| {
        require!(is_distinct(fields.iter().map(|field| field.name())), "two fields have one name");
        Ok(())
    };
    match kind {
        Kind::Struct(fields) => check_fields(fields),
        Kind::Enum(description) => {
            let variants = || description.variants().iter();
            require!(is_distinct(variants().map(|v| v.name())), "two variants have one name");
            require!(
                is_distinct(variants().map(|v| v.discriminant())),
                "two variants have one tag"
            );
            variants().try_for_each(|variant| check_fields(variant.fields()))
        }
        _ => Ok(()),
    }
}
