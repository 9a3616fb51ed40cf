//! Makes a valid value of any field type in a constant, for a [`Probe`](super::probe::Probe).

use core::mem::{self, MaybeUninit};
use core::slice;

use super::contract::Datatype;
use super::enums::tag_byte;
use crate::layout::{Kind, Layout};

/// Bytes that the language accepts as a `T`. Validators do not run.
///
/// Only opaque state with a `check` can be invalid as it is made here, and no constant can call
/// that. But the compiler checks the value of each constant, so such a type stops the build:
///
/// ```compile_fail,E0080
/// #[derive(layout_runtime::Datatype)]
/// #[repr(u8)]
/// enum Source { Seed(#[layout(unsafe(opaque(name = "seed/1", check = odd)))] Seed) }
///
/// struct Seed(std::num::NonZero<u8>);
/// fn odd(bytes: &[u8]) -> bool { bytes[0] % 2 == 1 }
/// ```
pub(super) const fn example<T: Datatype>() -> MaybeUninit<T> {
    mem::forget(
        const {
            match T::LAYOUT.has_opaque() && T::LAYOUT.has_validator() {
                // SAFETY: the compiler validates this constant, so an invalid value stops the build.
                true => Some(unsafe { minimal_value::<T>().assume_init() }),
                false => None,
            }
        },
    );
    minimal_value()
}

const fn minimal_value<T: Datatype>() -> MaybeUninit<T> {
    let mut value = MaybeUninit::<T>::uninit();
    let start = value.as_mut_ptr().cast::<u8>();
    // SAFETY: `start` points to the `size_of::<T>()` bytes of `value`, which are initialised before
    // they are borrowed.
    let bytes = unsafe {
        start.write_bytes(0, size_of::<T>());
        slice::from_raw_parts_mut(start, size_of::<T>())
    };
    make_valid(T::LAYOUT, bytes);
    value
}

/// Changes the zeros at the start of `bytes` where `layout` does not admit them. It recurses once
/// per level, because constant evaluation has few stack frames.
const fn make_valid(layout: &Layout, bytes: &mut [u8]) {
    let mut fields = match layout.kind() {
        _ if !layout.has_invalid_patterns() => return,
        Kind::Opaque(_) => return,
        Kind::Scalar(scalar) => return bytes[0] = scalar.non_zero as u8,
        Kind::Array(array) => {
            make_valid(array.element(), bytes);
            return repeat_prefix(bytes.split_at_mut(layout.size()).0, array.element().size());
        }
        Kind::Struct(fields) => fields.as_slice(),
        Kind::Wrapper(wrapper) => wrapper.fields().as_slice(),
        Kind::Enum(description) => {
            let (variant, size) = (&description.variants()[0], description.tag().size());
            let mut index = 0;
            while index < size {
                bytes[index] = tag_byte(variant.discriminant(), size, index);
                index += 1;
            }
            variant.fields().as_slice()
        }
    };
    while let [field, rest @ ..] = fields {
        make_valid(field.layout(), bytes.split_at_mut(field.offset()).1);
        fields = rest;
    }
}

/// Fills `bytes` with copies of the first `len`. Doubling keeps a long array quick to compile.
const fn repeat_prefix(bytes: &mut [u8], mut len: usize) {
    while len < bytes.len() {
        let (prefix, rest) = bytes.split_at_mut(len);
        let copy_len = if len < rest.len() { len } else { rest.len() };
        rest.split_at_mut(copy_len).0.copy_from_slice(prefix.split_at(copy_len).0);
        len += copy_len;
    }
}
