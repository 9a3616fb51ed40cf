//! Writes the impl: data and assertions, with the logic left to `layout_runtime::__derive`.
//!
//! The user's expressions never land inside an `unsafe` block, and every name that we use is
//! reached through `__layout`, so that nothing in the user's scope can stand in for it.

mod assertions;
mod enums;
mod fields;
mod opaque;
mod representation;
mod structs;

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Generics, Type, parse_quote};

use crate::attributes::{DefaultValue, Storage};
use crate::record::{Body, Record};
use crate::tokens;

/// What differs between structs and enums.
struct Description {
    /// Statements that compile only if the type is as the derive saw it: an attribute macro that
    /// runs later can still change it.
    proof: TokenStream,
    /// An expression of type `Layout`.
    layout: TokenStream,
    /// The statements of `visit`.
    visit: TokenStream,
}

pub(crate) fn datatype(record: &Record<'_>) -> TokenStream {
    let Description { proof, mut layout, mut visit } = match &record.body {
        Body::Struct { fields, transparent } => structs::describe(record, fields, *transparent),
        Body::Enum { variants, tag } => enums::describe(record, variants, tag),
    };
    if let Some(validator) = &record.attributes.validate {
        layout.extend(quote!(.validated()));
        visit.extend(quote_spanned! {error_span(validator)=>
            __layout::Visitor::validate::<Self, _>(__visitor, #validator);
        });
    }
    let (import, ident) = (import(record), record.ident);
    let adapters = record.fields().map(|field| opaque::adapter(record, field));
    let labels = record.fields().map(representation::label);
    let (layout, assertions) = assertions::attach(record, &layout);
    let generics = bounded(record);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let visit = visit_function(&visit);
    quote! {
        #[allow(deprecated)]
        const _: () = {
            #import
            #(#adapters)*
            #(#labels)*

            #[automatically_derived]
            unsafe impl #parameters __layout::Datatype for #ident #arguments #bounds {
                const LAYOUT: &'static __layout::Layout = {
                    let _ = |__value: &mut Self| { #proof };
                    #layout
                };

                #visit
            }

            #assertions
        };
    }
}

/// Reports the errors from inside an impl, so that uses of the type add none of their own.
pub(crate) fn errors_with_stub(record: &Record<'_>, errors: syn::Error) -> TokenStream {
    let (import, ident) = (import(record), record.ident);
    // With a binder, the bound may be false without being an error.
    let mut generics = record.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(for<'__a> Self: __layout::Sized));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    quote! {
        const _: () = {
            #import
            unsafe impl #parameters __layout::Datatype for #ident #arguments #bounds {
                const LAYOUT: &'static __layout::Layout = (#(#errors,)*).0;
            }
        };
    }
}

fn import(record: &Record<'_>) -> TokenStream {
    match &record.attributes.runtime {
        Some(path) => quote!(use #path::__derive as __layout;),
        None => quote!(
            use ::layout_runtime::__derive as __layout;
        ),
    }
}

/// Whether each field is visited by a call, because inlining all would take too long to compile.
/// Operations seldom visit an enum without fields, so its variant count is ignored.
fn is_outlined(record: &Record<'_>) -> bool {
    const MAX_UNROLLED: usize = 64;
    let many_variants =
        matches!(&record.body, Body::Enum { variants, .. } if variants.len() > MAX_UNROLLED);
    record.fields().nth(if many_variants { 0 } else { MAX_UNROLLED }).is_some()
}

/// A named type parameter would hide a user's type of that name, here but not in the layout.
fn visit_function(body: &TokenStream) -> TokenStream {
    quote! {
        #[inline(always)]
        fn visit(__visitor: &mut impl __layout::Visitor) {
            #body
        }
    }
}

/// A span that errors point at `tokens` with, but that lints know to be generated.
fn error_span(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// A call that builds the layout. If it fails, the error points at the type's name.
fn call_constructor(
    record: &Record<'_>,
    function: &str,
    types: &TokenStream,
    arguments: &TokenStream,
) -> TokenStream {
    let (name, span) = (&record.name, error_span(record.ident));
    let function = Ident::new(function, span);
    quote_spanned!(span=> __layout::#function::<#types>(#name, #arguments))
}

/// Bounds the types of fields rather than the parameters, so that `PhantomData<T>` and `T::Real`
/// ask nothing of `T`.
fn bounded(record: &Record<'_>) -> Generics {
    let mut generics = record.generics.clone();
    let is_parameter = |ident: &Ident| {
        let types = record.generics.type_params().map(|parameter| &parameter.ident);
        let constants = record.generics.const_params().map(|parameter| &parameter.ident);
        types.chain(constants).any(|name| ident == name || ident == "Self")
    };
    let mut seen = HashSet::new();
    for field in record.fields() {
        let (ty, stored) = (field.ty, representation::stored_type(field));
        let is_generic = tokens::find(quote!(#ty #stored), &is_parameter).is_some();
        if !is_generic || is_marker(ty) {
            continue;
        }
        let stored_bound = representation::stored_bound(field);
        let mut bounds = vec![quote!(#stored: #stored_bound)];
        if let Some(Storage::As(_)) = field.attributes.storage {
            bounds.push(quote!(#ty: __layout::PodField));
        }
        if let Some(DefaultValue::OfType(_)) = field.attributes.default {
            bounds.push(quote!(#ty: __layout::Default));
        }
        for bound in bounds.into_iter().filter(|bound| seen.insert(bound.to_string())) {
            generics.make_where_clause().predicates.push(parse_quote!(#bound));
        }
    }
    generics
}

/// Markers need no bound, and two bounds that differ only in a lifetime would be ambiguous.
fn is_marker(ty: &Type) -> bool {
    let Type::Path(ty) = ty else { return false };
    ty.path.segments.last().is_some_and(|segment| segment.ident == "PhantomData")
}
