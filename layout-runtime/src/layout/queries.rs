//! The properties of a [`Layout`] that need no traversal.

use super::logical::LogicalType;
use super::storage::{name_as_str, str_eq};
use super::summary;
use super::tree::{Field, Kind, Layout};

impl Layout {
    /// Whether this layout is marked [`declared`](Self::declared).
    pub const fn is_declared(&self) -> bool {
        self.is_declared
    }

    /// The type's own name, without path or parameters; empty if it has none.
    pub const fn name(&self) -> &str {
        name_as_str(&self.name)
    }

    /// The size in memory, padding included.
    #[inline(always)]
    pub const fn size(&self) -> usize {
        self.size
    }

    /// The alignment.
    pub const fn align(&self) -> usize {
        self.align
    }

    /// The size without padding. An enum counts as its tag and its largest payload.
    #[inline(always)]
    pub const fn packed_size(&self) -> usize {
        self.summary.packed_size
    }

    /// The bytes of padding at all depths; for an enum, those of its largest variant.
    pub const fn padding(&self) -> usize {
        self.size - self.summary.packed_size
    }

    /// What the type is made of.
    #[inline(always)]
    pub const fn kind(&self) -> &Kind {
        &self.kind
    }

    /// What the values represent, if more than plain numbers.
    pub const fn logical_type(&self) -> Option<&LogicalType> {
        self.logical_type.as_ref()
    }

    /// The value inside any wrappers. It starts at offset 0, and the rest of `self` is padding.
    pub const fn erased(&self) -> &Self {
        match &self.kind {
            Kind::Wrapper(wrapper) => wrapper.inner().erased(),
            _ => self,
        }
    }

    /// The fields of a struct or tuple in declaration order, seen through any wrappers. Other
    /// kinds have none.
    pub const fn fields(&self) -> &[Field] {
        match &self.erased().kind {
            Kind::Struct(fields) => fields.as_slice(),
            _ => &[],
        }
    }

    /// The field of [`fields`](Self::fields) with this name. Aliases do not count.
    pub const fn field(&self, name: &str) -> Option<&Field> {
        let mut rest = self.fields();
        while let [field, tail @ ..] = rest {
            if str_eq(field.name(), name) {
                return Some(field);
            }
            rest = tail;
        }
        None
    }

    #[inline(always)]
    const fn contains(&self, bits: u8) -> bool {
        self.summary.contains & bits != 0
    }

    /// Whether any value has a padding byte.
    #[inline(always)]
    pub const fn has_padding(&self) -> bool {
        self.contains(summary::PADDING)
    }

    /// Whether the packed bytes of every value are its bytes in memory.
    #[inline(always)]
    pub const fn is_dense(&self) -> bool {
        !self.contains(summary::PADDING | summary::REORDERED_FIELDS)
    }

    /// Whether there is a `bool`, `char`, `NonZero` or enum at any depth.
    #[inline(always)]
    pub const fn has_invalid_patterns(&self) -> bool {
        self.contains(summary::INVALID_PATTERNS)
    }

    /// Whether there is a validator, or an opaque field's check, at any depth.
    #[inline(always)]
    pub const fn has_validator(&self) -> bool {
        self.contains(summary::VALIDATOR)
    }

    /// Whether all bytes are a value, so that nothing is checked on the way in.
    #[inline(always)]
    pub const fn accepts_any_bits(&self) -> bool {
        !self.contains(summary::INVALID_PATTERNS | summary::VALIDATOR)
    }

    /// Whether there is an enum with data at any depth, so that the padding depends on the value.
    #[inline(always)]
    pub const fn has_data_enum(&self) -> bool {
        self.contains(summary::DATA_ENUM)
    }

    /// Whether any enum at any depth has [`required_zeros`](super::Enum::required_zeros).
    #[inline(always)]
    pub const fn has_required_zeros(&self) -> bool {
        self.contains(summary::REQUIRED_ZEROS)
    }

    /// Whether there is opaque state at any depth.
    pub const fn has_opaque(&self) -> bool {
        self.contains(summary::OPAQUE)
    }
}
