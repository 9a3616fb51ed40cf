//! The types that describe a field marked `text`, `unit`, `datetime` or `timedelta`.
//!
//! Each has the bytes of the field's own type, and a layout with a [`LogicalType`].

use core::marker::PhantomData;

use super::constructors::layout_of;
use super::contract::Datatype;
use crate::layout::{Array, Kind, Layout, LogicalType, Primitive, Scalar};

/// A type that a `#[layout(text)]` field can have.
///
/// # Safety
///
/// `Text` has the size of `Self`, and both are valid for all initialised bytes and have no padding.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be `text`",
    note = "`text` takes `[u8; N]`, `[c_char; N]` or an array of those; `FixedString<N>` needs no attribute"
)]
pub unsafe trait TextField: Datatype {
    /// `Self`, with each innermost array replaced by a [`ByteString`].
    type Text: Datatype;
}

// SAFETY: both types are `N` bytes of any value.
#[diagnostic::do_not_recommend]
unsafe impl<const N: usize> TextField for [u8; N] {
    type Text = ByteString<N>;
}

// SAFETY: both types are `N` bytes of any value.
#[diagnostic::do_not_recommend]
unsafe impl<const N: usize> TextField for [i8; N] {
    type Text = ByteString<N>;
}

// SAFETY: the elements meet the contract.
#[diagnostic::do_not_recommend]
unsafe impl<T: TextField, const N: usize> TextField for [T; N] {
    type Text = [T::Text; N];
}

/// `N` bytes of text. They are `u8` whatever `c_char` is, so the schema is the same on all targets.
#[derive(Debug)]
#[repr(transparent)]
pub struct ByteString<const N: usize>([u8; N]);

// SAFETY: the type is transparent over the array that the layout describes.
unsafe impl<const N: usize> Datatype for ByteString<N> {
    const LAYOUT: &'static Layout = &layout_of::<Self>("", Kind::Array(Array::new(u8::LAYOUT, N)))
        .with_const_logical_type(LogicalType::ByteString);
}

/// A marker type that carries a unit or a time unit.
pub trait Label {
    /// The logical type of each number.
    const LOGICAL_TYPE: LogicalType;
}

/// A type that a field marked `unit`, `datetime` or `timedelta` can have.
///
/// # Safety
///
/// If `Labeled` has the layout fingerprint of `Self`, the two have the same valid values.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot have a unit",
    note = "`unit`, `datetime` and `timedelta` take a number, or an array, vector, `Option` or `Range` of numbers",
    note = "for a struct, put the attribute on its own fields"
)]
pub unsafe trait NumericField: Datatype {
    /// `Self`, with each number replaced by a [`Labeled`] one.
    type Labeled<L: Label>: Datatype;
}

// SAFETY: the elements meet the contract.
#[diagnostic::do_not_recommend]
unsafe impl<T: NumericField, const N: usize> NumericField for [T; N] {
    type Labeled<L: Label> = [T::Labeled<L>; N];
}

/// The scalar `T` with the logical type of `L`.
#[derive(Debug)]
#[repr(transparent)]
pub struct Labeled<T, L>(T, PhantomData<L>);

// SAFETY: the type is transparent over `T`, and the layout has the scalar of `T`.
unsafe impl<T: Datatype, L: Label> Datatype for Labeled<T, L> {
    const LAYOUT: &'static Layout = &labeled_scalar::<T>(L::LOGICAL_TYPE);
}

/// The layout of the scalar `T`, with a logical type.
#[track_caller]
pub(super) const fn labeled_scalar<T: Datatype>(logical_type: LogicalType) -> Layout {
    let (Kind::Scalar(scalar), false) = (T::LAYOUT.kind(), T::LAYOUT.has_validator()) else {
        panic!("only a plain number can have a unit");
    };
    let is_time = matches!(&logical_type, LogicalType::DateTime(_) | LogicalType::TimeDelta(_));
    assert!(
        !is_time || matches!(scalar, Scalar { primitive: Primitive::I64, .. }),
        "`datetime` and `timedelta` need an `i64`, as in NumPy; for another number use `unit`"
    );
    layout_of::<T>("", Kind::Scalar(*scalar)).with_const_logical_type(logical_type)
}

/// Asserts that labelling the numbers of `T` moves none of them.
#[track_caller]
pub const fn assert_labeled<T: NumericField, L: Label>() {
    assert!(
        T::LAYOUT.layout_fingerprint() == T::Labeled::<L>::LAYOUT.layout_fingerprint(),
        "this type cannot have a unit; use `#[derive(AsDatatype)]`"
    );
}
