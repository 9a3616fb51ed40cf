//! Emits the impl of `AsDatatype`, which has no `unsafe` code.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::DeriveInput;

use super::codec::{Codec, locate};
use super::mirror::emit_default;
use crate::record::{Body, Field, Record};
use crate::tokens;

/// A struct or one variant, on the record's side and on the mirror's.
struct Case<'a> {
    /// `::Variant`, or nothing for a struct.
    path_suffix: TokenStream,
    /// The start of the field paths in errors; `None` for a wrapper, whose field has no path.
    error_prefix: Option<String>,
    fields: &'a [Field<'a>],
    mirror_fields: &'a [Field<'a>],
}

pub(super) fn emit(input: &DeriveInput, record: &Record<'_>, mirror: &Record<'_>) -> TokenStream {
    let is_packed = input.attrs.iter().any(|attribute| {
        attribute.path().is_ident("repr")
            && tokens::find(attribute, &|ident| ident == "packed").is_some()
    });
    let (encode_arms, decode_arms): (Vec<_>, Vec<_>) = list_cases(record, mirror)
        .iter()
        .map(|case| emit_arms(case, record, mirror, is_packed))
        .unzip();
    let result = match &record.attributes.validate {
        Some(validator) => {
            quote_spanned!(locate(validator)=> __support::validate(__value, #validator))
        }
        None => quote!(__support::Result::Ok(__value)),
    };
    let (ident, mirror_ident) = (record.ident, mirror.ident);
    let (parameters, arguments, bounds) = mirror.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters __support::AsDatatype for #ident #arguments #bounds {
            type Repr = #mirror_ident #arguments;

            #[inline]
            fn to_repr(&self) -> #mirror_ident #arguments {
                match *self { #(#encode_arms,)* }
            }

            fn from_repr(__repr: #mirror_ident #arguments) -> __support::Result<Self, impl __support::Display> {
                <Self as __support::AsDatatype>::decode_repr(__repr)
            }

            #[inline]
            fn decode_repr(__repr: #mirror_ident #arguments) -> __support::Result<Self, __support::Error> {
                let __value = match __repr { #(#decode_arms,)* };
                #result
            }
        }
    }
}

fn list_cases<'a>(record: &'a Record<'_>, mirror: &'a Record<'_>) -> Vec<Case<'a>> {
    match (&record.body, &mirror.body) {
        (Body::Struct { fields, transparent }, Body::Struct { fields: mirror_fields, .. }) => {
            let error_prefix = (!transparent).then(String::new);
            vec![Case { path_suffix: quote!(), error_prefix, fields, mirror_fields }]
        }
        (Body::Enum { variants, .. }, Body::Enum { variants: mirror_variants, .. }) => {
            let cases = variants.iter().zip(mirror_variants).map(|(variant, mirror_variant)| {
                let ident = variant.ident;
                Case {
                    path_suffix: quote!(::#ident),
                    error_prefix: Some(variant.name().value() + "."),
                    fields: &variant.fields,
                    mirror_fields: &mirror_variant.fields,
                }
            });
            cases.collect()
        }
        _ => unreachable!("a mirror has the kind of its record"),
    }
}

/// The match arms of `to_repr` and of `decode_repr`.
fn emit_arms(
    case: &Case<'_>,
    record: &Record<'_>,
    mirror: &Record<'_>,
    is_packed: bool,
) -> (TokenStream, TokenStream) {
    let (mut patterns, mut encoded, mut mirror_patterns, mut decoded) =
        (vec![], vec![], vec![], vec![]);
    let mut mirror_fields = case.mirror_fields.iter();
    for (index, field) in case.fields.iter().enumerate() {
        let (member, binding) = (&field.member, format_ident!("__field{index}"));
        let Some(codec) = Codec::select(field, record.ident) else {
            let value = emit_default(field);
            decoded.push(quote!(#member: #value));
            continue;
        };
        let mirror_field = mirror_fields.next().expect("the mirror has every stored field");
        let mirror_member = &mirror_field.member;
        // A field of a packed struct cannot be borrowed, so it is copied.
        let (pattern, reference) = if is_packed {
            (quote!(#binding), quote!(&#binding))
        } else {
            (quote!(ref #binding), quote!(#binding))
        };
        let path =
            case.error_prefix.as_ref().map(|prefix| prefix.clone() + &mirror_field.name().value());
        let (repr, value) =
            (codec.emit_encode(&reference), codec.emit_decode(&binding, &path.unwrap_or_default()));
        patterns.push(quote!(#member: #pattern));
        encoded.push(quote!(#mirror_member: #repr));
        mirror_patterns.push(quote!(#mirror_member: #binding));
        decoded.push(quote!(#member: #value));
    }
    let (suffix, mirror) = (&case.path_suffix, mirror.ident);
    (
        quote!(Self #suffix { #(#patterns,)* .. } => #mirror #suffix { #(#encoded),* }),
        quote!(#mirror #suffix { #(#mirror_patterns),* } => Self #suffix { #(#decoded),* }),
    )
}

/// An impl that accompanies errors, so that uses of the type add none of their own.
pub(super) fn emit_stub(record: &Record<'_>) -> TokenStream {
    let (ident, (parameters, arguments, bounds)) = (record.ident, record.generics.split_for_impl());
    quote! {
        impl #parameters __support::AsDatatype for #ident #arguments #bounds {
            type Repr = ();

            fn to_repr(&self) {}

            fn from_repr((): ()) -> __support::Result<Self, impl __support::Display> {
                __support::Result::Err("")
            }
        }
    }
}
