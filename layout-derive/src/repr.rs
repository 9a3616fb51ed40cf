//! Reads `#[repr(...)]`. Only the tag and transparency matter: the compiler is asked for the rest.

use proc_macro2::{Ident, TokenTree};
use syn::Attribute;

const INTEGERS: [&str; 12] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize"];

#[derive(Default)]
pub(crate) struct Repr {
    pub integer: Option<Ident>,
    pub is_c: bool,
    pub transparent: bool,
}

impl Repr {
    /// Never fails, since the compiler reports a malformed `repr` itself.
    pub(crate) fn parse(attributes: &[Attribute]) -> Self {
        let mut repr = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("repr")) {
            let _ = attribute.parse_nested_meta(|hint| {
                repr.is_c |= hint.path.is_ident("C");
                repr.transparent |= hint.path.is_ident("transparent");
                if INTEGERS.iter().any(|integer| hint.path.is_ident(integer)) {
                    repr.integer = hint.path.get_ident().cloned();
                }
                if hint.input.peek(syn::token::Paren) {
                    hint.input.parse::<TokenTree>()?;
                }
                Ok(())
            });
        }
        repr
    }
}
