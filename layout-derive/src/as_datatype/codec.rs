//! Selects how a field converts to and from its representation.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericArgument, Ident, Path, PathArguments, Type};

use crate::attributes::Storage;
use crate::record::Field;
use crate::tokens;

pub(super) enum Codec<'a> {
    /// The mirror has the field itself, which its attribute describes.
    Clone(&'a Type),
    /// A `with` module.
    Module(&'a Path),
    /// A type that implements `FieldCodec`, and the types in it that must be `AsDatatype`.
    Type { codec: TokenStream, leaves: Vec<TokenStream>, span: Span },
}

impl<'a> Codec<'a> {
    /// The codec of a field of `owner`; `None` if the field is skipped.
    pub(super) fn select(field: &'a Field<'_>, owner: &Ident) -> Option<Self> {
        Some(match &field.attributes.storage {
            Some(Storage::Skip) => return None,
            Some(Storage::With(module)) => Self::Module(module),
            Some(_) => Self::Clone(field.ty),
            None => {
                let mut leaves = Vec::new();
                let codec = tokens::replace_self(wrap_leaves(field.ty, &mut leaves), owner);
                Self::Type { codec, leaves, span: locate(field.ty) }
            }
        })
    }

    pub(super) fn emit_repr_type(&self) -> TokenStream {
        match self {
            Self::Clone(ty) => ty.to_token_stream(),
            Self::Module(module) => quote_spanned!(locate(module)=> #module::Repr),
            Self::Type { codec, span, .. } => {
                quote_spanned!(*span=> <#codec as __support::FieldCodec>::Repr)
            }
        }
    }

    /// An expression for the representation of the value that `reference` points to.
    pub(super) fn emit_encode(&self, reference: &TokenStream) -> TokenStream {
        match self {
            Self::Clone(ty) => {
                quote_spanned!(locate(ty)=> <#ty as __support::Clone>::clone(#reference))
            }
            Self::Module(module) => quote_spanned!(locate(module)=> #module::to_repr(#reference)),
            Self::Type { codec, span, .. } => {
                quote_spanned!(*span=> <#codec as __support::FieldCodec>::encode(#reference))
            }
        }
    }

    /// An expression for the value of `repr`, which returns early with an error at `path`.
    pub(super) fn emit_decode(&self, repr: &Ident, path: &str) -> TokenStream {
        let result = match self {
            Self::Clone(_) => return repr.to_token_stream(),
            Self::Module(module) => {
                quote_spanned!(locate(module)=> __support::from_module_result(#module::from_repr(#repr)))
            }
            Self::Type { codec, span, .. } => {
                quote_spanned!(*span=> <#codec as __support::FieldCodec>::decode(#repr))
            }
        };
        quote!(__support::in_field(#result, #path)?)
    }
}

/// A span that errors point at `tokens` with, but that lints know to be generated.
pub(super) fn locate(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// `ty` with `Leaf` around each type that is not an array, a tuple or an `Option`. Appends those
/// types to `leaves`.
fn wrap_leaves(ty: &Type, leaves: &mut Vec<TokenStream>) -> TokenStream {
    match ty {
        Type::Group(group) => wrap_leaves(&group.elem, leaves),
        Type::Paren(paren) => wrap_leaves(&paren.elem, leaves),
        Type::Array(array) => {
            let (element, len) = (wrap_leaves(&array.elem, leaves), &array.len);
            quote_spanned!(locate(ty)=> [#element; #len])
        }
        Type::Tuple(tuple) if !tuple.elems.is_empty() => {
            let elements = tuple.elems.iter().map(|element| wrap_leaves(element, leaves));
            quote_spanned!(locate(ty)=> (#(#elements,)*))
        }
        _ if let Some(payload) = find_option_payload(ty) => {
            let payload = wrap_leaves(payload, leaves);
            quote_spanned!(locate(ty)=> __support::Option<#payload>)
        }
        _ => {
            leaves.push(ty.to_token_stream());
            quote_spanned!(locate(ty)=> __support::Leaf<#ty>)
        }
    }
}

/// The `T` of `Option<T>`. `Option<NonZero<_>>` is a plain integer under either derive.
fn find_option_payload(ty: &Type) -> Option<&Type> {
    let segment = find_last_segment(ty).filter(|segment| segment.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    let GenericArgument::Type(payload) = arguments.args.first()? else { return None };
    let name =
        find_last_segment(payload).map(|segment| segment.ident.to_string()).unwrap_or_default();
    let is_non_zero = name.strip_prefix("NonZero").is_some_and(|integer| {
        let width = integer.trim_start_matches(['U', 'I']);
        integer.is_empty() || width == "size" || width.parse::<u8>().is_ok()
    });
    (!is_non_zero).then_some(payload)
}

fn find_last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match ty {
        Type::Group(group) => find_last_segment(&group.elem),
        Type::Path(ty) => ty.path.segments.last(),
        _ => None,
    }
}
