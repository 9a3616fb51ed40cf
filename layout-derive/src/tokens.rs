//! Searches and rewrites the user's tokens.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;

/// The first identifier, at any depth, that satisfies `predicate`.
pub(crate) fn find(tokens: impl ToTokens, predicate: &dyn Fn(&Ident) -> bool) -> Option<Ident> {
    tokens.into_token_stream().into_iter().find_map(|tree| match tree {
        TokenTree::Ident(ident) => predicate(&ident).then_some(ident),
        TokenTree::Group(group) => find(group.stream(), predicate),
        _ => None,
    })
}

/// Replaces `Self` with `name`, for tokens that are emitted outside the type's own impl.
pub(crate) fn replace_self(tokens: impl ToTokens, name: &Ident) -> TokenStream {
    let replace = |tree| match tree {
        TokenTree::Ident(ident) if ident == "Self" => {
            let mut name = name.clone();
            name.set_span(name.span().located_at(ident.span()));
            TokenTree::Ident(name)
        }
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), replace_self(group.stream(), name));
            replaced.set_span(group.span());
            TokenTree::Group(replaced)
        }
        other => other,
    };
    tokens.into_token_stream().into_iter().map(replace).collect()
}
