//! The [`AsDatatype`] trait, and its implementation for every [`Datatype`].

use alloc::string::ToString;
use alloc::vec::Vec;
use core::convert::{Infallible, identity};
use core::fmt::Display;

use crate::{Cause, Datatype, Error};

/// A type that is stored as a [`Datatype`], its representation.
///
/// Every `Datatype` is its own representation, at no cost. Other types are converted a block at a
/// time, so no operation holds a second copy of all the records.
///
/// [Derive it](macro@crate::AsDatatype), or implement it as below.
///
/// ```
/// use layout_runtime::AsDatatype;
/// use std::fmt::Display;
/// use std::net::Ipv4Addr;
///
/// struct Gateway(Ipv4Addr);
///
/// impl AsDatatype for Gateway {
///     type Repr = [u8; 4];
///
///     fn to_repr(&self) -> [u8; 4] {
///         self.0.octets()
///     }
///
///     fn from_repr(octets: [u8; 4]) -> Result<Self, impl Display> {
///         match Ipv4Addr::from(octets) {
///             address if address.is_unspecified() => Err("the address is unspecified"),
///             address => Ok(Self(address)),
///         }
///     }
/// }
///
/// assert_eq!(layout_runtime::pack(&[Gateway(Ipv4Addr::LOCALHOST)]), [127, 0, 0, 1]);
/// assert!(layout_runtime::unpack_vec::<Gateway>(&[0; 4]).is_err());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored",
    label = "neither a `Datatype` nor an `AsDatatype`",
    note = "a type of your own: derive `Datatype` for plain data, or else `AsDatatype`",
    note = "a type of arrayvec, heapless, nalgebra, glam, uom, uuid, ordered-float, half or num-complex: enable the feature of layout-runtime with that crate's name; the items of a list must implement `Default`",
    note = "a field of any other type, under `#[derive(AsDatatype)]`: mark it `#[layout(with = module)]` to convert it, or `#[layout(skip)]` to omit it"
)]
pub trait AsDatatype: Sized {
    /// The type whose layout and bytes are stored.
    type Repr: Datatype;

    /// Converts this value to its representation.
    fn to_repr(&self) -> Self::Repr;

    /// Converts a representation to a value.
    ///
    /// # Errors
    ///
    /// If `repr` represents no value. Readers report the message with the index of the record.
    fn from_repr(repr: Self::Repr) -> Result<Self, impl Display>;

    /// `Some` exactly if `Self` is its own representation.
    #[doc(hidden)]
    const IDENTITY: Option<Identity<Self, Self::Repr>> = None;

    /// [`from_repr`](Self::from_repr) with a record error. The derive adds the field path.
    #[doc(hidden)]
    #[inline]
    fn decode_repr(repr: Self::Repr) -> Result<Self, Error> {
        Self::from_repr(repr).map_err(|reason| reject_repr(&reason))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Datatype> AsDatatype for T {
    type Repr = T;

    const IDENTITY: Option<Identity<T, T>> = Some(Identity {
        cast_slice: |records| records,
        cast_slice_mut: |records| records,
        cast_vec: identity,
    });

    #[inline(always)]
    fn to_repr(&self) -> T {
        // SAFETY: `self` is a reference, so it is aligned and readable for one `T`. The contract of
        // `Datatype` rules out `Drop` and pointers and makes any valid bytes a value, so the copy
        // is a second, independent value.
        unsafe { core::ptr::read(self) }
    }

    #[inline(always)]
    fn from_repr(repr: T) -> Result<T, impl Display> {
        Ok::<T, Infallible>(repr)
    }
}

/// Evidence that `T` and `Repr` are the same type, in the form of casts that do nothing.
#[derive(Debug)]
pub struct Identity<T, Repr> {
    pub(super) cast_slice: fn(&[T]) -> &[Repr],
    pub(super) cast_slice_mut: fn(&mut [T]) -> &mut [Repr],
    pub(super) cast_vec: fn(Vec<Repr>) -> Vec<T>,
}

/// The error for a representation that `from_repr` rejected with `reason`.
#[cold]
pub(super) fn reject_repr(reason: &dyn Display) -> Error {
    Error::new(Cause::InvalidRepr { reason: reason.to_string() })
}
