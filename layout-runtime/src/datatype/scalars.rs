//! Numbers, `bool` and `char`.

use core::num::NonZero;

use super::constructors::layout_of;
use super::contract::Datatype;
use super::logical::{Label, Labeled, NumericField};
use crate::layout::{Kind, Layout, Primitive, Scalar};

macro_rules! scalar {
    ($ty:ty, $scalar:expr) => {
        // SAFETY: the type is exactly the scalar's bytes, all initialised, and is valid for the
        // patterns that the scalar admits. The `half` types are transparent over `u16`, and
        // `Complex` is `repr(C)`.
        unsafe impl Datatype for $ty {
            const LAYOUT: &'static Layout = &layout_of::<Self>("", Kind::Scalar($scalar));
            const HAS_CONSTANT_DEFAULT: bool = true;
        }
    };
}

macro_rules! numbers {
    ($($ty:ty => $primitive:expr),+) => {$(
        scalar!($ty, Scalar::native($primitive));

        // SAFETY: `Labeled` is transparent over the number.
        #[diagnostic::do_not_recommend]
        unsafe impl NumericField for $ty {
            type Labeled<L: Label> = Labeled<Self, L>;
        }
    )+};
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        numbers!($ty => integer::<$ty>(<$ty>::MIN != 0));
        scalar!(
            NonZero<$ty>,
            Scalar { non_zero: true, ..Scalar::native(integer::<$ty>(<$ty>::MIN != 0)) }
        );
    )+};
}

const fn integer<T>(signed: bool) -> Primitive {
    Primitive::integer(signed, size_of::<T>()).expect("an integer has 1 to 16 bytes")
}

scalar!(bool, Scalar::native(Primitive::Bool));
scalar!(char, Scalar::native(Primitive::Char));
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
numbers!(f32 => Primitive::F32, f64 => Primitive::F64);
#[cfg(feature = "half")]
numbers!(half::f16 => Primitive::F16, half::bf16 => Primitive::Bf16);
#[cfg(feature = "num-complex")]
numbers!(num_complex::Complex<f32> => Primitive::C32, num_complex::Complex<f64> => Primitive::C64);
