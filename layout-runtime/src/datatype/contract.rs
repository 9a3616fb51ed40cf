//! The [`Datatype`] trait, and the visitor that operations implement.

use alloc::string::{String, ToString};
use core::fmt::Display;
use core::slice;

use crate::{Error, Layout};

/// A type whose every byte is accounted for as data or padding.
///
/// Derive it. Like `Deserialize`, the derive is a constructor: unpacking builds a value from any
/// field values, private fields included. Guard invariants with `#[layout(validate = path)]`,
/// which runs whenever bytes become a value.
///
/// ```
/// use layout_runtime::Datatype;
///
/// #[derive(Datatype, Debug, PartialEq)]
/// #[repr(C)]
/// struct Hit { kind: u8, id: u32, partner: Option<u16> }
///
/// let hit = Hit { kind: 1, id: 2, partner: None };
/// let mut bytes = [0; Hit::PACKED_SIZE];
/// assert_eq!(hit.pack_into(&mut bytes)?, 1 + 4 + 3);
/// assert_eq!(Hit::from_packed(&bytes)?, hit);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Safety
///
/// - `LAYOUT` has the size and alignment of `Self`, and every byte that it calls data is
///   initialised in every value.
/// - Any bytes that pass the checks which `LAYOUT` implies are a valid `Self`, if their
///   padding is zero, or is any initialised bytes outside the
///   [`required_zeros`](crate::layout::Enum::required_zeros). Setting the padding of a value to
///   zero keeps it valid.
/// - `Self` holds no pointer, has no interior mutability, and does not need `Drop`.
/// - The provided items are not overridden, except the hidden ones, as they specify.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no known layout",
    label = "not a `Datatype`",
    note = "a type of your own: derive `Datatype` for it",
    note = "a type of nalgebra, glam, uom, uuid, ordered-float, half or num-complex: enable the feature of layout-runtime with that crate's name",
    note = "any other `bytemuck::Pod` type: mark the field `#[layout(as = [u8; N])]`, with the feature `bytemuck`",
    note = "short text: use `FixedString<N>`; reserved bytes: mark the field `#[layout(padding)]`",
    note = "any other type, such as a collection, pointer, cell or random generator: use `#[derive(AsDatatype)]` on the record, and `#[layout(with = module)]` or `#[layout(skip)]` on the field"
)]
pub unsafe trait Datatype: Sized {
    /// Where the fields and the padding are.
    const LAYOUT: &'static Layout;

    /// The size of one value without its padding.
    const PACKED_SIZE: usize = Self::LAYOUT.packed_size();

    /// Whether `Default::default()`, if implemented, always returns the same value.
    #[doc(hidden)]
    const HAS_CONSTANT_DEFAULT: bool = false;

    /// Sets this value's padding to zero and returns its bytes, as [`zero_padding`] does for a
    /// slice.
    ///
    /// [`zero_padding`]: crate::zero_padding
    #[inline(always)]
    fn zero_padding(&mut self) -> &[u8] {
        crate::zero_padding(slice::from_mut(self))
    }

    /// Packs this value into the start of `out`, and returns `PACKED_SIZE`.
    ///
    /// # Errors
    ///
    /// If `out` is too short. Nothing is written then.
    #[inline(always)]
    fn pack_into(&self, out: &mut [u8]) -> Result<usize, Error> {
        crate::pack_into(slice::from_ref(self), out)
    }

    /// Replaces this value by the one packed in `bytes`, and zeroes its padding.
    ///
    /// # Errors
    ///
    /// If `bytes` are not exactly one valid value. `self` is then unchanged.
    #[inline(always)]
    fn unpack_from(&mut self, bytes: &[u8]) -> Result<(), Error> {
        crate::unpack_into(bytes, slice::from_mut(self))
    }

    /// The value packed in `bytes`.
    ///
    /// # Errors
    ///
    /// If `bytes` are not exactly one valid value.
    #[inline(always)]
    fn from_packed(bytes: &[u8]) -> Result<Self, Error> {
        crate::exec::inline::decode_value(bytes)
    }

    /// Names the Rust type of each part of `LAYOUT`, so that operations compile to straight-line
    /// code and validators can be called. [`Visitor`] specifies the calls.
    #[doc(hidden)]
    #[inline(always)]
    fn visit(visitor: &mut impl Visitor) {
        visitor.described();
    }
}

/// An operation on one value, to which `Datatype::visit` reports the parts of the value.
///
/// `visit` first does one of these, as the kind of its layout demands:
///
/// - struct or wrapper: `field` for each field, in declaration order;
/// - array: `elements`;
/// - enum: `variant` for each variant in turn until one returns `true`, then `field` for each
///   field of that variant;
/// - any kind with no validator inside it: `described`.
///
/// Then, exactly if its layout is marked `validated`, it calls `validate` or
/// `validate_bytes`.
#[doc(hidden)]
pub trait Visitor {
    /// The field at `index` has the layout of `F`, apart from its name.
    fn field<F: Datatype>(&mut self, index: usize);

    /// The elements have the layout of `E`.
    fn elements<E: Datatype>(&mut self);

    /// Whether the value is of the variant at `index`.
    fn variant(&mut self, index: usize) -> bool;

    /// The layout describes the value completely, and there is no validator inside it.
    fn described(&mut self);

    /// A value coming in must satisfy `check`. `T` is the type being visited.
    fn validate<T: Datatype, R: ValidationResult>(&mut self, check: impl FnOnce(&T) -> R);

    /// The zero-padded image of a value coming in must satisfy `check` before the value exists.
    /// `T` is the type being visited.
    fn validate_bytes<T: Datatype, R: ValidationResult>(&mut self, check: impl FnOnce(&[u8]) -> R);
}

/// What a validator returns: `bool`, or `Result<(), E>` to give a reason.
#[diagnostic::on_unimplemented(
    message = "a validator cannot return `{Self}`",
    note = "return `bool`, or `Result<(), E>` where `E` implements `Display`"
)]
pub trait ValidationResult {
    /// `Ok` to accept the value, or the reason to refuse it.
    fn into_result(self) -> Result<(), String>;
}

impl ValidationResult for bool {
    #[inline]
    fn into_result(self) -> Result<(), String> {
        if self { Ok(()) } else { Err("it returned false".into()) }
    }
}

impl<E: Display> ValidationResult for Result<(), E> {
    #[inline]
    fn into_result(self) -> Result<(), String> {
        self.map_err(|reason| format_reason(&reason))
    }
}

#[cold]
fn format_reason(reason: &dyn Display) -> String {
    reason.to_string()
}
