//! The `Datatype` and `AsDatatype` derives. Use them through `layout-runtime`, which re-exports them.
//!
//! The input is parsed into a `Record`, checked, and only then emitted. Emitting cannot fail.

mod as_datatype;
mod attributes;
mod bindgen;
mod check;
mod emit;
mod errors;
mod record;
mod repr;
#[cfg(test)]
mod tests;
mod tokens;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use crate::errors::Errors;
use crate::record::Record;

/// Describes the fields and the padding of a struct, or of an enum. An enum with data needs an
/// integer `repr`.
///
/// | `#[layout(...)]` | on | effect |
/// |---|---|---|
/// | `size = N`, `align = N`, `deny_padding` | type | asserted at compile time |
/// | `validate = path` | type | `fn(&Self) -> bool` or `Result<(), E>`, run on every way in |
/// | `crate = path` | type | where `layout_runtime` is |
/// | `offset = N` | field | asserted at compile time |
/// | `default`, `default = expr` | field | the value when stored data lacks the field |
/// | `allow_rounding` | field | stored floats may be rounded to the field's narrower floats |
/// | `padding` | field | the field is padding: never stored, and zero in every value that the library creates |
/// | `as = Type` | field | describes a `bytemuck::Pod` type as `Type`; feature `bytemuck` |
/// | `text` | field | `[u8; N]` or `[c_char; N]` is a zero-padded string |
/// | `unit = "kg"` | field | the unit of the field's numbers |
/// | `datetime = "ms"`, `timedelta = "ms"` | field | an `i64` is a time, in one of NumPy's units |
/// | `rename = "name"` | field, variant | the name in the layout |
/// | `alias = "old"` | field, variant | another name that stored data may use; may be repeated |
/// | `unsafe(opaque(name = "...", holes = [a..b], check = path))` | field | keeps a foreign type's bytes verbatim |
///
/// # Safety of `opaque`
///
/// You promise that the field's type has no padding outside `holes` and no data inside them, holds
/// no pointer, and is valid for all bytes that `check` accepts, or for all bytes if there is no
/// `check`. A type that holds an `Option` or an enum with data never qualifies: its padding depends
/// on the value. The attribute triggers the `unsafe_code` lint.
#[proc_macro_derive(Datatype, attributes(layout))]
pub fn derive_datatype(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(&syn::parse_macro_input!(input)).into()
}

/// Stores a struct or enum whose memory cannot be described, by converting it to a generated
/// `Datatype` with the same fields. The conversion is safe code.
///
/// | `#[layout(...)]` | on | effect |
/// |---|---|---|
/// | `with = module` | field | `module` has `type Repr`, `to_repr(&T)` and `from_repr(Repr) -> Result<T, E>` |
/// | `skip` | field | not stored; on the way in it is `Default::default()`, or its `default = expr` |
///
/// The attributes of [`Datatype`] apply too, except those that assert a memory layout: `size`,
/// `align`, `offset` and `deny_padding`.
#[proc_macro_derive(AsDatatype, attributes(layout))]
pub fn derive_as_datatype(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    as_datatype::expand(&syn::parse_macro_input!(input)).into()
}

fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let record = Record::parse(input, &mut errors);
    check::record(&record, &mut errors);
    match errors.finish() {
        Ok(()) => emit::datatype(&record),
        Err(errors) => emit::errors_with_stub(&record, errors),
    }
}
