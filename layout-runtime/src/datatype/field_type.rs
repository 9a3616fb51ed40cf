//! How derived code reaches a [`Visitor`], and how much of that is inlined.

use core::mem::MaybeUninit;

use super::contract::{Datatype, Visitor};
use super::example::example;
use crate::Layout;

/// A [`Datatype`] in the role of a field. The derive names a field's type only through this trait,
/// so that a wrong type gives one error, the same wherever it is named.
///
/// # Safety
///
/// The derive trusts it as it does `Datatype`, so the impl below must be the only one.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be stored as bytes",
    label = "not a `Datatype`",
    note = "a type of your own: derive `Datatype` for it",
    note = "a type of nalgebra, glam, uom, uuid, ordered-float, half or num-complex: enable the feature of layout-runtime with that crate's name",
    note = "any other `bytemuck::Pod` type: mark the field `#[layout(as = [u8; N])]`, with the feature `bytemuck`",
    note = "short text: use `FixedString<N>`; reserved bytes: mark the field `#[layout(padding)]`",
    note = "any other type, such as a collection, pointer, cell or random generator: use `#[derive(AsDatatype)]` on the record, and `#[layout(with = module)]` or `#[layout(skip)]` on the field"
)]
pub unsafe trait FieldType: Sized {
    /// [`Datatype::LAYOUT`].
    const LAYOUT: &'static Layout;

    /// [`Datatype::HAS_CONSTANT_DEFAULT`].
    const HAS_CONSTANT_DEFAULT: bool = false;

    /// A value that is valid for the language. No validator has run on it.
    const EXAMPLE: MaybeUninit<Self>;

    /// [`Visitor::field`].
    fn visit<V: Visitor>(visitor: &mut V, index: usize);

    /// The same in a function of its own, which all fields of this type share.
    #[inline(never)]
    fn visit_outlined<V: Visitor>(visitor: &mut V, index: usize) {
        Self::visit(visitor, index);
    }
}

// SAFETY: every item forwards to the `Datatype` impl of `T`, and `example` returns a valid `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Datatype> FieldType for T {
    const LAYOUT: &'static Layout = <T as Datatype>::LAYOUT;
    const HAS_CONSTANT_DEFAULT: bool = <T as Datatype>::HAS_CONSTANT_DEFAULT;
    const EXAMPLE: MaybeUninit<T> = example();

    // Without optimisation, inlining would only multiply the code and the stack frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit<V: Visitor>(visitor: &mut V, index: usize) {
        visitor.field::<T>(index);
    }
}

/// [`Visitor::variant`], inlined as [`FieldType::visit`] is.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn is_variant<V: Visitor>(visitor: &mut V, index: usize) -> bool {
    visitor.variant(index)
}

/// The variant, out of `count`, that the visitor selects. A loop, for enums too long to unroll.
#[inline(never)]
pub fn selected_variant<V: Visitor>(visitor: &mut V, count: usize) -> usize {
    (0..count).find(|&index| visitor.variant(index)).unwrap_or(count)
}
