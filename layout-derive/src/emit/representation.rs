//! Selects the `Datatype` that describes a field, and emits the checks that it may.
//!
//! Each field has three types, which are all the same for a field with no attribute:
//!
//! - *declared*: the type in the source;
//! - *stored*: that type, the target of `as`, an opaque adapter or the inside of a bindgen helper;
//! - *described*: the stored type with its text, unit or time. Operations see only this one.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::{error_span, opaque};
use crate::attributes::{LogicalType, Storage};
use crate::bindgen::{self, HelperField};
use crate::record::Field;

pub(super) fn declared_type(field: &Field<'_>) -> TokenStream {
    match field.opaque() {
        Some(_) => opaque::state_name(field).into_token_stream(),
        None => field.ty.to_token_stream(),
    }
}

pub(super) fn stored_type(field: &Field<'_>) -> TokenStream {
    match (&field.attributes.storage, helper_field(field)) {
        (Some(Storage::Opaque(_)), _) => opaque::adapter_name(field).into_token_stream(),
        (Some(Storage::As(target)), _) => target.to_token_stream(),
        (None, _) if is_union_storage(field) => {
            let ty = field.ty;
            quote!([__layout::u8; __layout::size_of::<#ty>()])
        }
        (_, Some(inner)) => inner.ty.into_token_stream(),
        (_, None) => field.ty.to_token_stream(),
    }
}

pub(super) fn described_type(field: &Field<'_>) -> TokenStream {
    let (stored, label) = (stored_type(field), label_name(field));
    let span = error_span(field.ty);
    match field.attributes.logical_type {
        None => stored,
        Some(LogicalType::Text) => quote_spanned!(span=> <#stored as __layout::TextField>::Text),
        Some(_) => quote_spanned!(span=> <#stored as __layout::NumericField>::Labeled<#label>),
    }
}

/// The trait that the stored type must implement.
pub(super) fn stored_bound(field: &Field<'_>) -> TokenStream {
    match field.attributes.logical_type {
        _ if field.is_padding() => quote!(__layout::PaddingField),
        None => quote!(__layout::Datatype),
        Some(LogicalType::Text) => quote!(__layout::TextField),
        Some(_) => quote!(__layout::NumericField),
    }
}

/// Whether the declared type is the stored type.
pub(super) fn is_datatype(field: &Field<'_>) -> bool {
    field.attributes.storage.is_none() && helper_field(field).is_none() && !is_union_storage(field)
}

fn is_union_storage(field: &Field<'_>) -> bool {
    field.attributes.storage.is_none() && bindgen::is_union_storage(&field.member)
}

fn helper_field(field: &Field<'_>) -> Option<HelperField> {
    match field.attributes.storage {
        None | Some(Storage::Padding) => bindgen::helper_field(field.ty),
        Some(_) => None,
    }
}

/// An expression of type `&'static Layout`, which compiles only if the checks pass.
pub(super) fn layout(field: &Field<'_>) -> TokenStream {
    let (described, checks) = (described_type(field), checks(field));
    let layout = quote!(<#described as __layout::FieldType>::LAYOUT);
    if checks.is_empty() { layout } else { quote!({ #checks #layout }) }
}

/// Constant statements that fail unless the field's bytes can be treated as its attributes say.
pub(super) fn checks(field: &Field<'_>) -> TokenStream {
    let (declared, stored, span) = (field.ty, stored_type(field), error_span(field.ty));
    let mut checks = TokenStream::new();
    if let Some(HelperField { parent, member, ty }) = helper_field(field) {
        // The first pattern refuses a union, the second any other field.
        checks.extend(quote_spanned! {span=>
            let _ = |__helper: &mut #declared| {
                let #parent { .. } = __helper;
                let #parent { #member: _ } = __helper;
                let _: *mut #ty = &raw mut __helper.#member;
            };
            __layout::assert_newtype::<#declared, #ty>(__layout::offset_of!(#declared, #member));
        });
    }
    if is_union_storage(field) {
        let inner = helper_field(field).map_or_else(|| declared.clone(), |inner| inner.ty);
        checks.extend(quote_spanned!(span=> __layout::assert_plain_bytes::<#inner>();));
    }
    checks.extend(match field.attributes.storage {
        Some(Storage::Padding) => quote_spanned!(span=> __layout::assert_padding::<#stored>();),
        Some(Storage::As(_)) => {
            quote_spanned!(span=> __layout::assert_pod::<#declared, #stored>();)
        }
        _ => quote!(),
    });
    if label_value(field).is_some() {
        let label = label_name(field);
        checks.extend(quote_spanned!(span=> __layout::assert_labeled::<#stored, #label>();));
    }
    checks
}

fn label_name(field: &Field<'_>) -> Ident {
    format_ident!("__Label{}x{}", field.position.0, field.position.1)
}

fn label_value(field: &Field<'_>) -> Option<TokenStream> {
    let (variant, unit) = match field.attributes.logical_type.as_ref()? {
        LogicalType::Text => return None,
        LogicalType::Unit(unit) => (quote!(Unit), unit),
        LogicalType::DateTime(unit) => (quote!(DateTime), unit),
        LogicalType::TimeDelta(unit) => (quote!(TimeDelta), unit),
    };
    Some(quote!(__layout::LogicalType::#variant(__layout::Name::Borrowed(#unit))))
}

/// The marker type that carries the field's unit, if it has one.
pub(super) fn label(field: &Field<'_>) -> Option<TokenStream> {
    let (name, value) = (label_name(field), label_value(field)?);
    Some(quote! {
        struct #name;

        impl __layout::Label for #name {
            const LOGICAL_TYPE: __layout::LogicalType = #value;
        }
    })
}
