//! Builds the layouts of enums, for the derive.

use super::constructors::layout_of;
use super::contract::Datatype;
use super::message::const_panic;
use crate::layout::{ByteOrder, Enum, Kind, Layout, Primitive, Scalar, Variant};

/// The layout of an enum with `#[repr(Tag)]`.
#[track_caller]
pub const fn enumeration<T, Tag: Datatype>(
    name: &'static str,
    variants: &'static [Variant],
    has_explicit_discriminants: bool,
) -> Layout {
    let Kind::Scalar(tag) = Tag::LAYOUT.kind() else { panic!("a tag is an integer") };
    layout_of::<T>(name, enum_kind(*tag, variants, has_explicit_discriminants))
}

/// The layout of an enum that has no fields and no integer `repr`. `values` holds each variant.
///
/// The tag depends only on the source: it is the smallest integer that holds the discriminants,
/// and at least 4 bytes for `repr(C)`. The bytes of each value are verified against it.
///
/// # Safety
///
/// Call it only in constant evaluation, where reading an uninitialised byte stops the build.
#[track_caller]
pub const unsafe fn fieldless_enumeration<T>(
    name: &'static str,
    variants: &'static [Variant],
    has_explicit_discriminants: bool,
    is_repr_c: bool,
    values: &[T],
) -> Layout {
    let tag = infer_tag(variants, is_repr_c);
    let (mut is_verified, mut index) = (size_of::<T>() == tag.size(), 0);
    while is_verified && index < variants.len() {
        let start = core::ptr::from_ref(&values[index]).cast::<u8>();
        // SAFETY: `start` points to a `T`, which has `tag.size()` bytes. The caller guarantees that
        // reading an uninitialised one is a compile error.
        let bytes = unsafe { core::slice::from_raw_parts(start, tag.size()) };
        is_verified = is_tag(bytes, variants[index].discriminant());
        index += 1;
    }
    if !is_verified {
        let tag = tag.primitive.name();
        const_panic!("`", name, "` is not stored as a `", tag, "`; add `#[repr(", tag, ")]`");
    }
    layout_of::<T>(name, enum_kind(tag, variants, has_explicit_discriminants))
}

const fn enum_kind(tag: Scalar, variants: &'static [Variant], is_explicit: bool) -> Kind {
    let description = Enum::new(tag, variants);
    Kind::Enum(if is_explicit { description.with_explicit_discriminants() } else { description })
}

/// Prefers a signed tag for `repr(C)`, as C does, and an unsigned one otherwise.
const fn infer_tag(mut variants: &[Variant], is_repr_c: bool) -> Scalar {
    let (mut min, mut max) = (0, 0);
    while let [variant, rest @ ..] = variants {
        let discriminant = variant.discriminant();
        min = if discriminant < min { discriminant } else { min };
        max = if discriminant > max { discriminant } else { max };
        variants = rest;
    }
    let mut size = if is_repr_c { 4 } else { 1 };
    loop {
        let signed_limit = 1_i128 << (8 * size - 1);
        let fits_signed = -signed_limit <= min && max < signed_limit;
        let fits_unsigned = min == 0 && max < 2 * signed_limit;
        if fits_signed || fits_unsigned {
            let is_signed = fits_signed && (is_repr_c || !fits_unsigned);
            let tag = Primitive::integer(is_signed, size).expect("`size` is 1, 2, 4 or 8");
            return Scalar::native(tag);
        }
        size *= 2;
    }
}

/// Whether `bytes` are `discriminant` as a native integer of their length.
const fn is_tag(bytes: &[u8], discriminant: i128) -> bool {
    let mut index = 0;
    while index < bytes.len() && bytes[index] == tag_byte(discriminant, bytes.len(), index) {
        index += 1;
    }
    index == bytes.len()
}

/// The byte at `index` of `discriminant`, as a native integer of `size` bytes.
pub(super) const fn tag_byte(discriminant: i128, size: usize, index: usize) -> u8 {
    let significance = match ByteOrder::NATIVE {
        ByteOrder::Little => index,
        ByteOrder::Big => size - 1 - index,
    };
    (discriminant >> (8 * significance)) as u8
}
