//! The methods of arrays, enums and wrappers.

use alloc::vec::Vec;
use core::ops::Range;

use super::primitive::Scalar;
use super::storage::{List, Name, name_as_str};
use super::tree::{Array, Child, Enum, Fields, Layout, Variant, Wrapper};

impl Array {
    /// An array in a constant layout.
    pub const fn new(element: &'static Layout, count: usize) -> Self {
        Self { element: Child::borrowed(element), count }
    }

    /// An array in a layout built at run time.
    pub fn owned(element: Layout, count: usize) -> Self {
        Self { element: Child::owned(element), count }
    }

    /// The layout of each element. Its size is the stride.
    #[inline(always)]
    pub const fn element(&self) -> &Layout {
        self.element.get()
    }

    /// The number of elements.
    #[inline(always)]
    pub const fn count(&self) -> usize {
        self.count
    }
}

impl Enum {
    /// An enum in a constant layout.
    pub const fn new(tag: Scalar, variants: &'static [Variant]) -> Self {
        Self::from_parts(tag, List::Static(variants))
    }

    /// An enum in a layout built at run time.
    pub fn owned(tag: Scalar, variants: Vec<Variant>) -> Self {
        Self::from_parts(tag, List::Owned(variants))
    }

    const fn from_parts(tag: Scalar, variants: List<Variant>) -> Self {
        Self { tag, variants, has_explicit_discriminants: false, required_zeros_end: 0 }
    }

    /// Marks that the bytes from the end of the tag to `end` must be zero in a Rust value.
    pub(crate) const fn with_required_zeros(mut self, end: usize) -> Self {
        self.required_zeros_end = end;
        self
    }

    /// The padding after the tag that must be zero in a Rust value. It is empty except in an
    /// `Option`, whose real tag can be wider than the one byte that is described.
    pub const fn required_zeros(&self) -> Range<usize> {
        let start = self.tag.size();
        start..if self.required_zeros_end > start { self.required_zeros_end } else { start }
    }

    /// Marks that the source gives every variant its discriminant.
    pub const fn with_explicit_discriminants(mut self) -> Self {
        self.has_explicit_discriminants = true;
        self
    }

    /// Whether the source gives every variant its discriminant, so that adding or reordering
    /// variants does not change the meaning of a stored tag.
    pub const fn has_explicit_discriminants(&self) -> bool {
        self.has_explicit_discriminants
    }

    /// The integer at offset 0.
    #[inline(always)]
    pub const fn tag(&self) -> Scalar {
        self.tag
    }

    /// The variants in declaration order.
    #[inline(always)]
    pub const fn variants(&self) -> &[Variant] {
        self.variants.get()
    }

    /// The variant with this tag, as [`Scalar::read`] gives it.
    #[inline]
    pub fn variant(&self, tag: i128) -> Option<&Variant> {
        let variants = self.variants();
        // Most enums count upwards from their first discriminant.
        let likely_index = usize::try_from(tag.wrapping_sub(variants.first()?.discriminant)).ok();
        let has_tag = |variant: &&Variant| variant.discriminant == tag;
        let likely = likely_index.and_then(|index| variants.get(index)).filter(has_tag);
        likely.or_else(|| variants.iter().find(has_tag))
    }
}

/// How the discriminants were written does not affect equality.
impl PartialEq for Enum {
    fn eq(&self, other: &Self) -> bool {
        (self.tag, &self.variants) == (other.tag, &other.variants)
    }
}

impl Eq for Enum {}

impl Variant {
    /// A variant in a constant layout. Offsets count from the start of the enum.
    pub const fn new(name: &'static str, discriminant: i128, fields: Fields) -> Self {
        Self { name: Name::Borrowed(name), discriminant, fields, aliases: &[] }
    }

    /// A variant in a layout built at run time.
    pub fn owned(name: impl Into<Name>, discriminant: i128, fields: Fields) -> Self {
        Self { name: name.into(), discriminant, fields, aliases: &[] }
    }

    /// Sets the names that stored data may use for this variant.
    pub const fn with_aliases(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    /// The name.
    pub const fn name(&self) -> &str {
        name_as_str(&self.name)
    }

    /// The tag that selects this variant. A `u128` wraps.
    #[inline(always)]
    pub const fn discriminant(&self) -> i128 {
        self.discriminant
    }

    /// The fields, with offsets from the start of the enum.
    #[inline(always)]
    pub const fn fields(&self) -> &Fields {
        &self.fields
    }

    /// Former names, from `#[layout(alias = "...")]`.
    pub const fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }
}

/// Aliases say how to read other layouts; they are no part of this one.
impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.discriminant, &self.fields)
            == (&other.name, other.discriminant, &other.fields)
    }
}

impl Eq for Variant {}

impl Wrapper {
    /// Takes at least one field. At most one may have a size, and that one is at offset 0.
    pub const fn new(fields: Fields) -> Self {
        Self(fields)
    }

    /// The wrapped value: the field that has a size, or else the first.
    ///
    /// # Panics
    ///
    /// If there is no field, which a [`Layout`] does not allow.
    pub const fn inner(&self) -> &Layout {
        let fields = self.0.as_slice();
        let mut index = fields.len() - 1;
        while index > 0 && fields[index].size() == 0 {
            index -= 1;
        }
        fields[index].layout()
    }

    /// The wrapped value and any zero-sized markers beside it.
    #[inline(always)]
    pub const fn fields(&self) -> &Fields {
        &self.0
    }
}
