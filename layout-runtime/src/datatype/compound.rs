//! Arrays, tuples, ranges, markers and the standard wrappers.

use core::marker::PhantomData;
use core::mem::offset_of;
use core::num::{Saturating, Wrapping};
use core::{ops, range};

use super::constructors::{layout_of, structure};
use super::contract::{Datatype, Visitor};
use super::logical::{Label, NumericField};
use crate::layout::{Array, Field, Fields, Kind, Layout, OrderedFields};

// SAFETY: an array is its elements with no gaps, and each is a `Datatype`.
unsafe impl<T: Datatype, const N: usize> Datatype for [T; N] {
    const LAYOUT: &'static Layout = &layout_of::<Self>("", Kind::Array(Array::new(T::LAYOUT, N)));
    const HAS_CONSTANT_DEFAULT: bool = T::HAS_CONSTANT_DEFAULT;

    #[inline(always)]
    fn visit(visitor: &mut impl Visitor) {
        visitor.elements::<T>();
    }
}

// SAFETY: it has no bytes.
unsafe impl Datatype for () {
    const LAYOUT: &'static Layout = &layout_of::<Self>("", Kind::Struct(Fields::NONE));
}

// SAFETY: it has no bytes, and holds no `T`.
unsafe impl<T: ?Sized> Datatype for PhantomData<T> {
    const LAYOUT: &'static Layout = &layout_of::<Self>("PhantomData", Kind::Struct(Fields::NONE));
}

/// Implements `Datatype` for the tuple of all the listed elements, and for each shorter one.
macro_rules! tuples {
    ([$($index:tt $element:ident)*]) => {};
    ([$($index:tt $element:ident)*] $next_index:tt $next:ident $($rest:tt)*) => {
        tuples!(@impl $($index $element)* $next_index $next);
        tuples!([$($index $element)* $next_index $next] $($rest)*);
    };
    (@impl $($index:tt $element:ident)+) => {
        // SAFETY: every element is listed, at the offset that the compiler gives, and is a
        // `Datatype`.
        unsafe impl<$($element: Datatype),+> Datatype for ($($element,)+) {
            const LAYOUT: &'static Layout = &structure::<Self>("", Fields::new(const {
                &OrderedFields::new([
                    $(Field::new(stringify!($index), offset_of!(Self, $index), $element::LAYOUT)),+
                ])
            }));

            #[inline(always)]
            fn visit(visitor: &mut impl Visitor) {
                $(visitor.field::<$element>($index);)+
            }
        }
    };
}

tuples!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);

/// Implements `Datatype` for a struct whose fields are all public and all listed.
macro_rules! struct_datatype {
    (
        impl[$($parameters:tt)*] $ty:ty, $name:literal
        { $($index:literal $field:ident: $field_ty:ty),+ }
    ) => {
        // SAFETY: the pattern proves that every field is listed. Each is a `Datatype`, at the offset
        // that the compiler gives, and is public, so the struct adds no invariant.
        unsafe impl<$($parameters)*> $crate::Datatype for $ty {
            const LAYOUT: &'static $crate::Layout = {
                use core::mem::offset_of;
                use $crate::layout::{Field, Fields, OrderedFields};
                let _ = |Self { $($field),+ }: &Self| { $(let _: *const $field_ty = $field;)+ };
                &$crate::datatype::constructors::structure::<Self>($name, Fields::new(const {
                    &OrderedFields::new([$(Field::new(
                        stringify!($field),
                        offset_of!(Self, $field),
                        <$field_ty as $crate::Datatype>::LAYOUT,
                    )),+])
                }))
            };

            #[inline(always)]
            fn visit(visitor: &mut impl $crate::Visitor) {
                $(visitor.field::<$field_ty>($index);)+
            }
        }
    };
}

#[cfg(any(feature = "glam", feature = "nalgebra"))]
pub(super) use struct_datatype;

struct_datatype!(impl[T: Datatype] ops::Range<T>, "Range" { 0 start: T, 1 end: T });
struct_datatype!(impl[T: Datatype] range::Range<T>, "Range" { 0 start: T, 1 end: T });

// SAFETY: the fields meet the contract.
#[diagnostic::do_not_recommend]
unsafe impl<T: NumericField> NumericField for ops::Range<T> {
    type Labeled<L: Label> = ops::Range<T::Labeled<L>>;
}

// SAFETY: the fields meet the contract.
#[diagnostic::do_not_recommend]
unsafe impl<T: NumericField> NumericField for range::Range<T> {
    type Labeled<L: Label> = range::Range<T::Labeled<L>>;
}

/// Implements `Datatype` for a `struct Name<T>(pub T)`.
macro_rules! wrapper_datatype {
    ($name:ident) => {
        // SAFETY: the one field is a `Datatype`, at the offset that the compiler gives. It is
        // public, so the wrapper adds no invariant.
        unsafe impl<T: $crate::Datatype> $crate::Datatype for $name<T> {
            const LAYOUT: &'static $crate::Layout = {
                use core::mem::offset_of;
                use $crate::layout::{Field, Fields, OrderedFields};
                &$crate::datatype::constructors::wrapper::<Self>(
                    stringify!($name),
                    Fields::new(const {
                        &OrderedFields::new([Field::new("0", offset_of!(Self, 0), T::LAYOUT)])
                    }),
                )
            };

            #[inline(always)]
            fn visit(visitor: &mut impl $crate::Visitor) {
                visitor.field::<T>(0);
            }
        }
    };
}

pub(super) use wrapper_datatype;

wrapper_datatype!(Wrapping);
wrapper_datatype!(Saturating);
