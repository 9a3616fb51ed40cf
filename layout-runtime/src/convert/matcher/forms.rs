//! Recognises equivalent representations, such as those of formats with fewer kinds than Rust.

use alloc::format;
use alloc::string::{String, ToString};

use crate::layout::{
    Array, ByteOrder, Class, Enum, Field, Fields, Kind, Layout, Primitive, Scalar, Variant,
};

pub(super) fn get_primitive(layout: &Layout) -> Option<Primitive> {
    match layout.erased().kind() {
        Kind::Scalar(scalar) => Some(scalar.primitive),
        _ => None,
    }
}

pub(super) fn is_integer(scalar: Scalar) -> bool {
    matches!(scalar.primitive.class(), Class::Signed | Class::Unsigned)
}

/// Whether `layout` is untyped bytes: NumPy's `V16`, or HDF5's opaque type.
pub(super) fn is_raw(layout: &Layout) -> bool {
    let byte = match layout.kind() {
        Kind::Array(array) => array.element(),
        _ => layout,
    };
    get_primitive(byte) == Some(Primitive::Byte) && layout.logical_type().is_none()
}

/// Whether `stored` is all raw bytes, or the tag of `target` and raw bytes over every payload.
pub(super) fn is_raw_enum(stored: &Layout, target: &Enum) -> bool {
    let [first, second] = stored.fields() else { return is_raw(stored) };
    let (tag, payload) = if first.offset() == 0 { (first, second) } else { (second, first) };
    let has_same_tag = match tag.layout().kind() {
        Kind::Scalar(scalar) => scalar.primitive == target.tag().primitive,
        // HDF5 names the tags, and then they can be checked.
        Kind::Enum(named) => {
            named.tag().primitive == target.tag().primitive
                && named.variants().iter().all(|variant| {
                    let same_tag = target.variant(variant.discriminant());
                    same_tag.is_some_and(|known| known.name() == variant.name())
                })
        }
        _ => false,
    };
    let (start, end) = (payload.offset(), payload.offset() + payload.size());
    let mut fields = target.variants().iter().flat_map(|variant| variant.fields().iter());
    tag.offset() == 0
        && has_same_tag
        && is_raw(payload.layout())
        && fields.all(|field| {
            field.size() == 0 || start <= field.offset() && field.offset() + field.size() <= end
        })
}

/// Whether the elements of `array` are one-byte integers or untyped bytes, with no padding.
pub(super) fn has_byte_elements(array: &Array) -> bool {
    let primitive = get_primitive(array.element());
    array.element().size() == 1
        && matches!(primitive, Some(Primitive::U8 | Primitive::I8 | Primitive::Byte))
}

/// The payload of `option`, if it is an `Option` and `other` is not some representation of one.
pub(super) fn find_option_payload<'a>(option: &'a Layout, other: &Layout) -> Option<&'a Field> {
    let payload = option.option_payload()?;
    let Kind::Enum(description) = option.erased().kind() else { return None };
    let mut other = other.erased();
    while let Some(field) = find_wrapped_field(other, option) {
        other = field.layout().erased();
    }
    let is_option = match other.kind() {
        Kind::Enum(other) => other.variants().iter().any(|variant| variant.name() == "Some"),
        _ => other.size() == option.size() && is_raw_enum(other, description),
    };
    (!is_option).then_some(payload)
}

/// Whether any number in `layout` has the non-native byte order.
pub(super) fn has_foreign_order(layout: &Layout) -> bool {
    let in_fields = |fields: &Fields| fields.iter().any(|field| has_foreign_order(field.layout()));
    match layout.kind() {
        Kind::Scalar(scalar) => scalar.order != ByteOrder::NATIVE,
        Kind::Array(array) => has_foreign_order(array.element()),
        Kind::Struct(fields) => in_fields(fields),
        Kind::Wrapper(wrapper) => has_foreign_order(wrapper.inner()),
        Kind::Opaque(opaque) => opaque.order() != ByteOrder::NATIVE,
        Kind::Enum(description) => {
            description.tag().order != ByteOrder::NATIVE
                || description.variants().iter().map(Variant::fields).any(in_fields)
        }
    }
}

/// The padding bytes that are not inside a field or element.
pub(super) fn count_own_padding(layout: &Layout) -> usize {
    let total = |fields: &Fields| fields.iter().map(Field::size).sum::<usize>();
    let used = match layout.erased().kind() {
        Kind::Struct(fields) => total(fields),
        Kind::Enum(description) => {
            let payloads = description.variants().iter().map(|variant| total(variant.fields()));
            description.tag().size() + payloads.max().unwrap_or(0)
        }
        _ => layout.erased().size(),
    };
    layout.size() - used
}

/// Whether the name of `field` is its index in a tuple.
pub(super) fn is_positional(field: &Field) -> bool {
    field.name().parse::<usize>().is_ok()
}

/// The only data field of `newtype`, if that struct wraps a value that corresponds to `other`.
///
/// NumPy and HDF5 also store an array of padded wrappers as an array of such structs, since they
/// have no other way to put padding between elements.
pub(super) fn find_wrapped_field<'a>(newtype: &'a Layout, other: &Layout) -> Option<&'a Field> {
    /// The number of nested structs that have a field called `name`.
    fn count_levels(layout: &Layout, name: &str) -> usize {
        let has_name = |field: &&Field| field.name() == name || field.aliases().contains(&name);
        let field = layout.fields().iter().find(has_name);
        field.map_or(0, |field| 1 + count_levels(field.layout(), name))
    }
    let is_struct = |layout: &Layout| matches!(layout.erased().kind(), Kind::Struct(_));

    let mut data_fields = newtype.fields().iter().filter(|field| field.layout().packed_size() > 0);
    let (Some(field), None) = (data_fields.next(), data_fields.next()) else { return None };
    if !is_struct(other) {
        return Some(field);
    }
    // `other` may be another version of `newtype` itself, with a field of the same name.
    let is_extra_level = count_levels(newtype, field.name()) > count_levels(other, field.name());
    let is_padded_wrapper =
        matches!((newtype.kind(), other.kind()), (Kind::Struct(_), Kind::Wrapper(_)))
            && count_own_padding(newtype) > 0;
    let is_wrapper = is_padded_wrapper || is_positional(field);
    (is_wrapper && is_extra_level && is_struct(field.layout())).then_some(field)
}

/// A complex number as a struct like `model`, if that has the usual names for the two parts.
pub(super) fn convert_to_struct(complex: &Layout, model: &Layout) -> Option<Layout> {
    let Kind::Scalar(scalar) = complex.kind() else { return None };
    let part = get_complex_part(*scalar)?;
    let has = |name: &str| model.fields().iter().any(|field| field.name() == name);
    let conventions = [["re", "im"], ["r", "i"], ["real", "imag"]];
    let [real, imaginary] = conventions.into_iter().find(|names| names.iter().copied().all(has))?;
    let fields = [(real, 0), (imaginary, part.size())]
        .map(|(name, offset)| Field::owned(name, offset, Layout::scalar(part)));
    Layout::owned("", complex.size(), 1, Kind::Struct(Fields::owned(fields.into()))).ok()
}

/// The type of the real and imaginary parts of `complex`.
pub(super) fn get_complex_part(complex: Scalar) -> Option<Scalar> {
    match complex.primitive {
        Primitive::C32 => Some(Scalar::new(Primitive::F32, complex.order)),
        Primitive::C64 => Some(Scalar::new(Primitive::F64, complex.order)),
        _ => None,
    }
}

/// The type name to show in the table of differences.
pub(super) fn format_type(layout: &Layout) -> String {
    match layout.kind() {
        Kind::Opaque(_) => format!("{}, {} bytes", layout.type_name(), layout.size()),
        _ => layout.type_name().to_string(),
    }
}

/// Whether the file format treats `array` as a single value.
pub(super) fn is_bytes_or_text(array: &Layout) -> bool {
    array.logical_type().is_some() || is_raw(array)
}
