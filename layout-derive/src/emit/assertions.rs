//! Emits `size`, `align`, `offset` and `deny_padding`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use super::error_span;
use crate::record::{Body, Field, Record, source_name};
use crate::tokens::replace_self;

/// Gives the value of `LAYOUT`, and the items to follow the impl.
///
/// `cargo check` evaluates only free constants, so each assertion gets one. A generic type can be
/// checked only once it has arguments, so its assertions go inside `LAYOUT`.
pub(super) fn attach(record: &Record<'_>, layout: &TokenStream) -> (TokenStream, TokenStream) {
    if record.is_generic() {
        let calls = calls(record, &quote!(&__described));
        if calls.is_empty() {
            return (quote!(&#layout), quote!());
        }
        return (quote!(&{ let __described = #layout; #(#calls;)* __described }), quote!());
    }
    let ident = record.ident;
    let constant = quote!(<#ident as __layout::Datatype>::LAYOUT);
    let calls = calls(record, &constant).into_iter().map(|call| replace_self(call, ident));
    let items = quote! {
        const _: &__layout::Layout = #constant;
        #(const _: () = #calls;)*
    };
    (quote!(&#layout), items)
}

fn calls(record: &Record<'_>, layout: &TokenStream) -> Vec<TokenStream> {
    let (name, attributes) = (&record.name, &record.attributes);
    let size = attributes.size.iter().map(
        |size| quote_spanned!(error_span(size)=> __layout::assert_size(#name, #layout, #size)),
    );
    let align = attributes.align.iter().map(
        |align| quote_spanned!(error_span(align)=> __layout::assert_align(#name, #layout, #align)),
    );
    let padding = attributes.deny_padding.iter().map(|span| {
        let span = Span::call_site().located_at(*span);
        quote_spanned!(span=> __layout::assert_no_padding(#name, #layout))
    });
    let offsets = record.fields().filter_map(|field| {
        let (offset, path) = (field.attributes.offset.as_ref()?, path(record, field));
        let ((variant, index), member) = (field.position, &field.member);
        let actual = match field.is_padding() {
            true => quote!(__layout::offset_of!(Self, #member)),
            false => quote!(__layout::offset_at(#layout, #variant, #index)),
        };
        Some(quote_spanned!(error_span(offset)=> __layout::assert_offset(#path, #actual, #offset)))
    });
    size.chain(align).chain(padding).chain(offsets).collect()
}

/// `Hit.id` or `Shape::Circle.radius`.
fn path(record: &Record<'_>, field: &Field<'_>) -> String {
    let (name, member) = (&record.name, source_name(&field.member).value());
    match &record.body {
        Body::Struct { .. } => format!("{name}.{member}"),
        Body::Enum { variants, .. } => {
            format!("{name}::{}.{member}", variants[field.position.0].ident)
        }
    }
}
