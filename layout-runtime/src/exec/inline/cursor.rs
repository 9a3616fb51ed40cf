//! Locates the parts that `Datatype::visit` names.

use core::marker::PhantomData;

use super::operation::Operation;
use crate::Datatype;
use crate::ir::number::swap_order;
use crate::layout::{Field, Fields, Kind, Layout, Scalar};

/// The fields of a struct or wrapper; other kinds have none.
pub(super) const fn get_fields(layout: &Layout) -> &Fields {
    match layout.kind() {
        Kind::Struct(fields) => fields,
        Kind::Wrapper(wrapper) => wrapper.fields(),
        _ => const { &Fields::NONE },
    }
}

/// The tag of an enum, with the byte order that it has in the source of `O`.
pub(super) const fn get_tag<O: Operation>(layout: &Layout) -> Option<Scalar> {
    match layout.kind() {
        Kind::Enum(description) if O::IS_SOURCE_SWAPPED => Some(swap_order(description.tag())),
        Kind::Enum(description) => Some(description.tag()),
        _ => None,
    }
}

/// The length of an array, or 0 for other kinds.
pub(super) const fn count_elements(layout: &Layout) -> usize {
    match layout.kind() {
        Kind::Array(array) => array.count(),
        _ => 0,
    }
}

/// Follows `T::visit` through the bytes of one source record of operation `O`.
pub(super) struct FieldCursor<'a, T, O> {
    pub bytes: &'a [u8],
    /// The fields of the struct, or of the variant that was entered last.
    pub fields: &'static [Field],
    pub variant_name: Option<&'static str>,
    /// The offset of the next field in packed form.
    packed_offset: usize,
    types: PhantomData<(T, O)>,
}

impl<'a, T: Datatype, O: Operation> FieldCursor<'a, T, O> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let fields = const { get_fields(T::LAYOUT).as_slice() };
        Self { bytes, fields, variant_name: None, packed_offset: 0, types: PhantomData }
    }

    /// Returns the bytes of the next field, which is an `F` and has this `index`.
    #[inline(always)]
    pub(super) fn next_field<F: Datatype>(&mut self, index: usize) -> &'a [u8] {
        let offset = O::SOURCE.pick(self.fields[index].offset(), self.packed_offset);
        self.packed_offset += const { F::LAYOUT.packed_size() };
        &self.bytes[offset..offset + const { O::SOURCE.size_of(F::LAYOUT) }]
    }

    /// Moves to the first field of the variant at `index`, and returns whether the tag selects it.
    #[inline(always)]
    pub(super) fn enter_variant(&mut self, index: usize) -> bool {
        let (Kind::Enum(description), Some(tag)) =
            (T::LAYOUT.kind(), const { get_tag::<O>(T::LAYOUT) })
        else {
            return false;
        };
        let variant = &description.variants()[index];
        (self.fields, self.variant_name) = (variant.fields().as_slice(), Some(variant.name()));
        self.packed_offset = tag.size();
        variant.discriminant() == tag.read(self.bytes)
    }
}
