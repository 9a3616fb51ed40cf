//! Builds the layouts of Rust types, for the derive and for the impls in this crate.
//!
//! `#[track_caller]` makes a failed constant point at the user's type, not at this file.

use core::mem::{ManuallyDrop, needs_drop};

use super::contract::Datatype;
use super::message::const_panic;
use crate::layout::{Fields, Kind, Layout, Wrapper};

/// The layout of any `T`.
#[track_caller]
pub const fn layout_of<T>(name: &'static str, kind: Kind) -> Layout {
    if needs_drop::<T>() {
        const_panic!(
            "`",
            name,
            "` needs `Drop`, so its bytes cannot be copied or overwritten; ",
            "use `#[derive(AsDatatype)]`"
        );
    }
    Layout::new(name, size_of::<T>(), align_of::<T>(), kind).declared()
}

/// The layout of a struct or tuple.
#[track_caller]
pub const fn structure<T>(name: &'static str, fields: Fields) -> Layout {
    layout_of::<T>(name, Kind::Struct(fields))
}

/// The layout of a type that is one value at offset 0.
#[track_caller]
pub const fn wrapper<T>(name: &'static str, fields: Fields) -> Layout {
    layout_of::<T>(name, Kind::Wrapper(Wrapper::new(fields)))
}

/// Evaluates a field's default, and writes its image.
///
/// # Safety
///
/// `Described` has the size of `T`, and the bytes of every `T` are a valid `Described`.
pub unsafe fn write_default<T, Described: Datatype>(image: &mut [u8], evaluate: fn() -> T) {
    let value = ManuallyDrop::new(evaluate());
    // SAFETY: the caller guarantees that `value` is a valid `Described` of the same size.
    let value = unsafe { core::mem::transmute_copy::<T, Described>(&value) };
    crate::image_into(&[value], image).expect("`image` has the size of the field");
}
