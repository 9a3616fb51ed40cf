//! Macros that the tests of the derive need.

use proc_macro::TokenStream;

/// Replaces the item with the attribute's arguments, after a derive above it has seen the item.
#[proc_macro_attribute]
pub fn replace(replacement: TokenStream, _item: TokenStream) -> TokenStream {
    replacement
}

/// Calls the given macro with the names `n0` to `n999`.
#[proc_macro]
pub fn with_thousand_names(callback: TokenStream) -> TokenStream {
    let names: String = (0..1000).map(|index| format!("n{index} ")).collect();
    format!("{callback}! {{ {names} }}").parse().expect("a macro's name")
}
