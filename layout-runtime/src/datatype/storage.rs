//! The checks of fields that are not described by their own type: `padding`, `as`, and bindgen's
//! helper types.

use core::mem::MaybeUninit;

use super::contract::Datatype;
use super::message::const_panic;

/// A type that a `#[layout(padding)]` field can have.
///
/// # Safety
///
/// If `ACCEPTS_ANY_BYTES`, all initialised bytes are a value, and the type holds no pointer or cell.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be padding",
    note = "use an integer, an array of integers or `MaybeUninit<[u8; N]>`",
    note = "to leave any other field out of the stored record, use `#[derive(AsDatatype)]` and `#[layout(skip)]`"
)]
pub unsafe trait PaddingField {
    /// Whether the field may be overwritten with any bytes.
    const ACCEPTS_ANY_BYTES: bool;
}

// SAFETY: the contract of `Datatype` makes all bytes valid if the layout implies no check.
#[diagnostic::do_not_recommend]
unsafe impl<T: Datatype> PaddingField for T {
    const ACCEPTS_ANY_BYTES: bool = T::LAYOUT.accepts_any_bits();
}

// SAFETY: all bytes are a `MaybeUninit`, and a `Datatype` holds no pointer or cell.
#[diagnostic::do_not_recommend]
unsafe impl<T: Datatype> PaddingField for MaybeUninit<T> {
    const ACCEPTS_ANY_BYTES: bool = true;
}

// SAFETY: as for one `MaybeUninit<T>`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Datatype, const N: usize> PaddingField for [MaybeUninit<T>; N] {
    const ACCEPTS_ANY_BYTES: bool = true;
}

/// `#[layout(padding)]`.
#[track_caller]
pub const fn assert_padding<T: PaddingField>() {
    assert!(
        T::ACCEPTS_ANY_BYTES,
        "a `padding` field must be valid for all bytes; use an integer or an array of integers"
    );
}

/// A type that a `#[layout(as = ...)]` field can have.
///
/// # Safety
///
/// The type meets the contract of `bytemuck::Pod`.
#[diagnostic::on_unimplemented(
    message = "`as` cannot reinterpret a field of type `{Self}`",
    note = "`as` needs the feature `bytemuck` of layout-runtime, and a type that implements `bytemuck::Pod`, usually under a feature of its own crate",
    note = "for any other type, use `#[derive(AsDatatype)]` and `#[layout(with = module)]`"
)]
pub unsafe trait PodField {}

// SAFETY: the bound is the contract.
#[cfg(feature = "bytemuck")]
#[diagnostic::do_not_recommend]
unsafe impl<T: bytemuck::Pod> PodField for T {}

/// `#[layout(as = Target)]` on a field of type `T`.
#[track_caller]
pub const fn assert_pod<T: PodField, Target: Datatype>() {
    let (size, target_size) = (size_of::<T>(), size_of::<Target>());
    if size != target_size {
        const_panic!("the field has ", { size }, " bytes, but the target of `as` has ", {
            target_size
        });
    }
    let (align, target_align) = (align_of::<T>(), align_of::<Target>());
    if align < target_align {
        const_panic!(
            "the field has alignment ",
            { align },
            ", but the target of `as` needs ",
            { target_align },
            "; use an array of smaller integers"
        );
    }
    assert_plain_bytes::<Target>();
}

/// Asserts that a `T` and an array of bytes can each be read as the other.
#[track_caller]
pub const fn assert_plain_bytes<T: Datatype>() {
    assert!(
        T::LAYOUT.accepts_any_bits() && !T::LAYOUT.has_padding(),
        "reinterpreted bytes need a type with no padding, invalid value or validator; \
         use numbers, or arrays of them"
    );
}

/// Asserts that a field of type `Inner`, at `offset`, is all of a `T`.
#[track_caller]
pub const fn assert_newtype<T, Inner>(offset: usize) {
    assert!(
        offset == 0 && size_of::<T>() == size_of::<Inner>(),
        "this type is named like a helper type of bindgen, but has another layout; rename it"
    );
}

/// Reinterprets the example of a field's described type as one of its declared type.
#[track_caller]
pub const fn cast_example<Described, T>(example: MaybeUninit<Described>) -> MaybeUninit<T> {
    let mut cast = MaybeUninit::<T>::zeroed();
    // If the sizes differ, another check reports it.
    if size_of::<Described>() == size_of::<T>() {
        // SAFETY: `cast` is writable for the size of `example`, and may hold any bytes.
        unsafe { cast.as_mut_ptr().cast::<MaybeUninit<Described>>().write_unaligned(example) };
    }
    cast
}
