//! Gives an opaque field a transparent adapter that is a `Datatype`, so that operations see
//! nothing else.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Attribute;

use super::{error_span, visit_function};
use crate::attributes::Opaque;
use crate::record::{Field, Record};
use crate::tokens::{self, replace_self};

/// The alias of the field's type. It is declared where no generic parameter is in scope.
pub(super) fn state_name(field: &Field<'_>) -> Ident {
    format_ident!("__State{}x{}", field.position.0, field.position.1)
}

pub(super) fn adapter_name(field: &Field<'_>) -> Ident {
    format_ident!("__Opaque{}x{}", field.position.0, field.position.1)
}

pub(super) fn adapter(record: &Record<'_>, field: &Field<'_>) -> Option<TokenStream> {
    let Opaque { unsafe_span, name, holes, check } = field.opaque()?;
    let (state, adapter) = (state_name(field), adapter_name(field));
    let ty = replace_self(field.ty, record.ident);
    let holes = match holes {
        // In the user's own brackets, Clippy takes a single range for a mistake.
        Some(syn::Expr::Array(syn::ExprArray { elems, .. })) => quote!([#elems]),
        Some(list) => quote!(#list),
        None => quote!([]),
    };
    let holes = replace_self(&holes, record.ident);
    let checked = check.is_some();
    let layout = quote_spanned! {error_span(field.ty)=>
        &__layout::opaque::<#state>(#name, const { &#holes }, #checked)
    };
    let checks = checks(field, checked);
    let lint = unsafe_code_lint(record, field, *unsafe_span);
    let visit = check.as_ref().map(|check| {
        let check = replace_self(check, record.ident);
        visit_function(&quote_spanned! {error_span(&check)=>
            __layout::Visitor::described(__visitor);
            __layout::Visitor::validate_bytes::<Self, _>(__visitor, #check);
        })
    });
    Some(quote! {
        type #state = #ty;
        #checks
        #lint

        #[repr(transparent)]
        struct #adapter(#state);

        unsafe impl __layout::Datatype for #adapter {
            const LAYOUT: &'static __layout::Layout = #layout;
            #visit
        }
    })
}

/// Constants that fail to compile where the compiler can see that the user's guarantee is false.
fn checks(field: &Field<'_>, has_check: bool) -> TokenStream {
    let (state, span) = (state_name(field), error_span(field.ty));
    // A constant may not borrow a value with interior mutability.
    let mut checks = quote_spanned! {span=>
        const _: &__layout::MaybeUninit<#state> = &__layout::MaybeUninit::uninit();
        const _: () = {
            #[allow(unused_imports)]
            use __layout::MayBeOpaque as _;
            __layout::assert_opaque_allowed(__layout::OpaqueCandidate::<#state>::REJECTION)
        };
    };
    if !has_check {
        // All bytes must be a value. The compiler validates each constant, and refuses these bytes
        // as a reference, even inside an `Option`. Types with a niche get a clearer error.
        checks.extend(quote_spanned! {span=>
            const _: __layout::ManuallyDrop<__layout::Option<#state>> =
                unsafe { __layout::arbitrary_bytes() };
        });
    }
    checks
}

/// An item with the span of the user's `unsafe`, which the `unsafe_code` lint then reports.
/// Generated items do not inherit the lint levels of the type, so an `allow` is copied.
fn unsafe_code_lint(record: &Record<'_>, field: &Field<'_>, span: Span) -> TokenStream {
    let allows_unsafe_code = |attribute: &Attribute| {
        (attribute.path().is_ident("allow") || attribute.path().is_ident("expect"))
            && tokens::find(&attribute.meta, &|ident| ident == "unsafe_code").is_some()
    };
    let mut attributes = record.source_attributes.iter().chain(field.source_attributes);
    let allow = attributes.any(allows_unsafe_code).then(|| quote!(#[allow(unsafe_code)]));
    let item = quote_spanned!(span=> const unsafe fn opaque() {});
    quote!(#allow const _: unsafe fn() = { #item opaque };)
}
