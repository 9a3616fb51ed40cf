//! How `#[derive(AsDatatype)]` converts one field.
//!
//! `Option`, arrays and tuples are `Datatype`s, so the blanket impl leaves no room for impls of
//! `AsDatatype` that convert their contents. The derive instead wraps each innermost type in
//! [`Leaf`], as in `[Option<Leaf<bool>>; 3]`, and that type is the [`FieldCodec`] of the field.

use core::fmt::Display;
use core::marker::PhantomData;

use super::blocks::is_plain;
use super::contract::{AsDatatype, reject_repr};
use super::option::OptionRepr;
use crate::{Cause, Datatype, Error, ValidationResult};

/// The conversion between a type and its representation.
pub trait FieldCodec {
    /// The type of the field.
    type Value;
    /// The type of the field in the mirror.
    type Repr: Datatype;
    /// Whether [`decode`](Self::decode) always succeeds.
    const IS_INFALLIBLE: bool;

    /// [`AsDatatype::to_repr`].
    fn encode(value: &Self::Value) -> Self::Repr;

    /// [`AsDatatype::from_repr`], with the path of the failed part in its error.
    fn decode(repr: Self::Repr) -> Result<Self::Value, Error>;
}

/// The codec of any [`AsDatatype`].
#[derive(Debug)]
pub struct Leaf<T>(PhantomData<T>);

impl<T: AsDatatype> FieldCodec for Leaf<T> {
    type Value = T;
    type Repr = T::Repr;
    const IS_INFALLIBLE: bool = is_plain::<T>();

    #[inline(always)]
    fn encode(value: &T) -> T::Repr {
        value.to_repr()
    }

    #[inline(always)]
    fn decode(repr: T::Repr) -> Result<T, Error> {
        T::decode_repr(repr)
    }
}

impl<C: FieldCodec> FieldCodec for Option<C> {
    type Value = Option<C::Value>;
    type Repr = OptionRepr<C::Repr>;
    const IS_INFALLIBLE: bool = C::IS_INFALLIBLE;

    #[inline(always)]
    fn encode(value: &Self::Value) -> Self::Repr {
        match value {
            None => OptionRepr::None,
            Some(value) => OptionRepr::Some(C::encode(value)),
        }
    }

    #[inline(always)]
    fn decode(repr: Self::Repr) -> Result<Self::Value, Error> {
        match repr {
            OptionRepr::None => Ok(None),
            OptionRepr::Some(repr) => in_field(C::decode(repr), "Some.0").map(Some),
        }
    }
}

impl<C: FieldCodec, const N: usize> FieldCodec for [C; N] {
    type Value = [C::Value; N];
    type Repr = [C::Repr; N];
    const IS_INFALLIBLE: bool = C::IS_INFALLIBLE;

    #[inline]
    fn encode(values: &Self::Value) -> Self::Repr {
        core::array::from_fn(|index| C::encode(&values[index]))
    }

    #[inline]
    fn decode(reprs: Self::Repr) -> Result<Self::Value, Error> {
        const SUCCEEDED: &str = "every element was decoded";
        if const { C::IS_INFALLIBLE } {
            return Ok(reprs.map(|repr| C::decode(repr).expect(SUCCEEDED)));
        }
        let results = reprs.map(C::decode);
        match results
            .iter()
            .enumerate()
            .find_map(|(index, result)| Some((index, result.as_ref().err()?)))
        {
            Some((index, error)) => Err(error.clone().within_element(index)),
            None => Ok(results.map(|result| result.expect(SUCCEEDED))),
        }
    }
}

/// Implements `FieldCodec` for the tuple of all the listed codecs, and for each shorter one.
macro_rules! tuple_codecs {
    ([$($index:tt $codec:ident)*]) => {};
    ([$($index:tt $codec:ident)*] $next_index:tt $next:ident $($rest:tt)*) => {
        tuple_codecs!(@impl $($index $codec)* $next_index $next);
        tuple_codecs!([$($index $codec)* $next_index $next] $($rest)*);
    };
    (@impl $($index:tt $codec:ident)+) => {
        impl<$($codec: FieldCodec),+> FieldCodec for ($($codec,)+) {
            type Value = ($($codec::Value,)+);
            type Repr = ($($codec::Repr,)+);
            const IS_INFALLIBLE: bool = $($codec::IS_INFALLIBLE)&&+;

            #[inline(always)]
            fn encode(value: &Self::Value) -> Self::Repr {
                ($($codec::encode(&value.$index),)+)
            }

            #[inline(always)]
            fn decode(repr: Self::Repr) -> Result<Self::Value, Error> {
                Ok(($(in_field($codec::decode(repr.$index), stringify!($index))?,)+))
            }
        }
    };
}

tuple_codecs!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);

/// `<T as Mentioning<Owner>>::Type` is `T`. A mirror names its field types so, because it must use
/// every generic parameter of `Owner`, including those that only skipped fields have.
pub trait Mentioning<Owner> {
    /// `Self`.
    type Type;
}

impl<T, Owner> Mentioning<Owner> for T {
    type Type = T;
}

/// Prepends `path` to the field path of an error.
#[inline(always)]
pub fn in_field<T>(result: Result<T, Error>, path: &str) -> Result<T, Error> {
    result.map_err(|error| error.within_path(path))
}

/// Adapts the result of the `from_repr` of a `with` module.
#[inline(always)]
pub fn from_module_result<T, E: Display>(result: Result<T, E>) -> Result<T, Error> {
    result.map_err(|reason| reject_repr(&reason))
}

/// Runs the validator of a record.
#[inline]
pub fn validate<T, R: ValidationResult>(value: T, check: impl FnOnce(&T) -> R) -> Result<T, Error> {
    check(&value).into_result().map_err(|reason| Error::new(Cause::Refused { reason }))?;
    Ok(value)
}
