//! `Option<T>`, whose layout the language does not specify, and which is verified instead.
//!
//! ```text
//! Option<f64>:  | tag | 7 required zeros | payload, or padding in a `None` |
//! ```
//!
//! The real tag has any width up to the payload's alignment. Describing only its lowest byte keeps
//! packed bytes and the schema independent of the compiler.

use core::mem::MaybeUninit;

use super::constructors::layout_of;
use super::contract::{Datatype, Visitor};
use super::example::example;
use super::logical::{Label, NumericField};
use super::opaque::has_niche;
use crate::layout::{Enum, Field, Fields, Kind, Layout, OrderedFields, Primitive, Scalar, Variant};

// SAFETY: `describe` stops the build unless real values have the layout that it returns, and
// `visit` makes the calls for the kind of that layout.
unsafe impl<T: Datatype> Datatype for Option<T> {
    const LAYOUT: &'static Layout = &describe::<T>();
    const HAS_CONSTANT_DEFAULT: bool = true;

    #[inline(always)]
    fn visit(visitor: &mut impl Visitor) {
        if const { non_zero_scalar(T::LAYOUT).is_some() } {
            visitor.described();
        } else if !visitor.variant(0) && visitor.variant(1) {
            visitor.field::<T>(0);
        }
    }
}

// SAFETY: the payloads meet the contract, and the fingerprint covers the tag.
#[diagnostic::do_not_recommend]
unsafe impl<T: NumericField> NumericField for Option<T> {
    type Labeled<L: Label> = Option<T::Labeled<L>>;
}

const fn non_zero_scalar(layout: &Layout) -> Option<Scalar> {
    match layout.kind() {
        Kind::Scalar(scalar) if scalar.non_zero && !layout.has_validator() => Some(*scalar),
        _ => None,
    }
}

#[track_caller]
const fn describe<T: Datatype>() -> Layout {
    // The language guarantees that `None` is zero in `Option<NonZero<_>>`.
    if let Some(scalar) = non_zero_scalar(T::LAYOUT) {
        let kind = Kind::Scalar(Scalar { non_zero: false, ..scalar });
        return layout_of::<Option<T>>("", kind);
    }
    assert!(
        !has_niche::<T>(),
        "this `Option` stores `None` in a spare value of its payload, which the compiler chooses; \
         use `#[derive(AsDatatype)]` on the record"
    );
    assert!(
        has_expected_layout::<T>(),
        "this `Option` has an unexpected layout on this target; \
         use `#[derive(AsDatatype)]` on the record"
    );
    let variants = const {
        let payload = const { &OrderedFields::new([Field::new("0", align_of::<T>(), T::LAYOUT)]) };
        &[Variant::new("None", 0, Fields::NONE), Variant::new("Some", 1, Fields::new(payload))]
    };
    let description = Enum::new(Scalar::native(Primitive::U8), variants)
        .with_explicit_discriminants()
        .with_required_zeros(align_of::<T>());
    layout_of::<Option<T>>("Option", Kind::Enum(description))
}

/// Checks both directions: the bytes of each variant, and the variant of the bytes that the library
/// writes. It runs only in constant evaluation, where an invalid read stops the build.
const fn has_expected_layout<T: Datatype>() -> bool {
    let payload_offset = align_of::<T>();
    if size_of::<Option<T>>() != payload_offset + size_of::<T>() {
        return false;
    }
    let none = MaybeUninit::new(None::<T>);
    // SAFETY: `example` returns a valid `T`.
    let some = MaybeUninit::new(Some(unsafe { example::<T>().assume_init() }));
    // SAFETY: both values have at least one byte, and reading an uninitialised one stops the build.
    if unsafe { *none.as_ptr().cast::<u8>() != 0 || *some.as_ptr().cast::<u8>() != 1 } {
        return false;
    }

    let mut written = MaybeUninit::<Option<T>>::zeroed();
    let start = written.as_mut_ptr().cast::<u8>();
    // SAFETY: the size check above puts the tag and the payload inside `written`, and the payload
    // is aligned. The payload is valid before it can be borrowed, and an invalid tag stops the build.
    unsafe {
        start.add(payload_offset).cast::<MaybeUninit<T>>().write(example());
        let is_none = (*start.cast::<Option<T>>()).is_none();
        start.write(1);
        let Some(payload) = &*start.cast::<Option<T>>() else { return false };
        let offset = core::ptr::from_ref(payload).byte_offset_from_unsigned(start);
        is_none && (offset == payload_offset || size_of::<T>() == 0)
    }
}
