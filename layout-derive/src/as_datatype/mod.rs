//! `#[derive(AsDatatype)]`: a mirror type that is a `Datatype`, and safe conversions to and from it.
//!
//! The mirror goes through the same parse, check and emit stages as any other `Datatype`.

mod codec;
mod conversions;
mod mirror;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, parse_quote};

use crate::errors::Errors;
use crate::record::Record;
use crate::{check, emit};

pub(crate) fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let record = Record::parse(input, &mut errors);
    check_attributes(&record, &mut errors);
    let runtime =
        record.attributes.runtime.clone().unwrap_or_else(|| parse_quote!(::layout_runtime));
    let items =
        errors.finish().and_then(|()| expand_items(input, &record)).unwrap_or_else(|errors| {
            let (errors, stub) = (errors.into_compile_error(), conversions::emit_stub(&record));
            quote!(#errors #stub)
        });
    quote! {
        #[allow(deprecated)]
        const _: () = {
            use #runtime::__repr as __support;
            #items
        };
    }
}

fn expand_items(input: &DeriveInput, record: &Record<'_>) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let mirror_input = mirror::create_input(input, record);
    let mirror = mirror::parse(&mirror_input, record, &mut errors);
    check::record(&mirror, &mut errors);
    errors.finish()?;
    let declaration = mirror::emit_declaration(&mirror_input);
    let (datatype, conversions) =
        (emit::datatype(&mirror), conversions::emit(input, record, &mirror));
    Ok(quote!(#declaration #datatype #conversions))
}

fn check_attributes(record: &Record<'_>, errors: &mut Errors) {
    let attributes = &record.attributes;
    let offsets = record.fields().filter_map(|field| field.attributes.offset.as_ref());
    let assertions =
        offsets.chain(&attributes.size).chain(&attributes.align).map(ToTokens::to_token_stream);
    let deny_padding =
        attributes.deny_padding.map(|span| quote::quote_spanned!(span=> deny_padding));
    for assertion in assertions.chain(deny_padding) {
        let message = "`AsDatatype` does not describe memory, so it takes no `offset`, `size`, \
                       `align` or `deny_padding`; remove the attribute, or derive `Datatype`";
        errors.report(assertion, message);
    }
    for field in record.fields() {
        let attributes = &field.attributes;
        let is_described = attributes.logical_type.is_some()
            || attributes.allow_rounding.is_some()
            || attributes.names.rename.is_some()
            || !attributes.names.aliases.is_empty();
        if field.is_skipped() && is_described {
            errors.report(field.ty, "a `skip` field is not stored, and takes only `default`");
        }
    }
}
