//! The mirror type: the record without its skipped fields, and with a representation for each other.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Data, DeriveInput, Fields, Generics, parse_quote};

use super::codec::Codec;
use crate::attributes::{DefaultValue, Storage};
use crate::errors::Errors;
use crate::record::{Body, Field, Record, Tag};
use crate::tokens;

/// The mirror, with the `layout` attributes of `record`.
pub(super) fn create_input(input: &DeriveInput, record: &Record<'_>) -> DeriveInput {
    let mut mirror = input.clone();
    mirror.ident =
        format_ident!("__{}Repr", record.name, span = super::codec::locate(record.ident));
    mirror.generics = add_bounds(record);
    retain_attributes(&mut mirror, |attribute| attribute.path().is_ident("layout"));
    mirror.attrs.extend(select_repr(record));

    let (owner, (_, arguments, _)) = (record.ident, record.generics.split_for_impl());
    let mut codecs = record.fields().map(|field| Codec::select(field, owner));
    for fields in list_fields(&mut mirror.data) {
        let list = match fields {
            Fields::Named(fields) => &mut fields.named,
            Fields::Unnamed(fields) => &mut fields.unnamed,
            Fields::Unit => continue,
        };
        let convert_field = |(mut field, codec): (syn::Field, Option<Codec<'_>>)| {
            let repr = codec.as_ref()?.emit_repr_type();
            field.vis = syn::Visibility::Inherited;
            field.ty = match codec? {
                Codec::Clone(_) => field.ty,
                _ if record.is_generic() => {
                    parse_quote!(<#repr as __support::Mentioning<#owner #arguments>>::Type)
                }
                _ => parse_quote!(#repr),
            };
            Some(field)
        };
        *list =
            std::mem::take(list).into_iter().zip(&mut codecs).filter_map(convert_field).collect();
    }
    mirror
}

/// Parses the mirror, and adapts the attributes that refer to the types of `record`.
pub(super) fn parse<'a>(
    input: &'a DeriveInput,
    record: &Record<'_>,
    errors: &mut Errors,
) -> Record<'a> {
    let mut mirror = Record::parse(input, errors);
    mirror.name = record.name.clone();
    mirror.attributes.validate = None;
    let mirror_fields: Vec<&mut Field<'a>> = match &mut mirror.body {
        Body::Struct { fields, .. } => fields.iter_mut().collect(),
        Body::Enum { variants, .. } => {
            variants.iter_mut().flat_map(|variant| &mut variant.fields).collect()
        }
    };
    let stored =
        record.fields().filter_map(|field| Some((field, Codec::select(field, record.ident)?)));
    for (mirror_field, (field, codec)) in mirror_fields.into_iter().zip(stored) {
        let attributes = &mut mirror_field.attributes;
        attributes.storage.take_if(|storage| matches!(storage, Storage::With(_)));
        if attributes.default.is_some() {
            let value = tokens::replace_self(emit_default(field), record.ident);
            let repr = codec.emit_encode(&quote!(&#value));
            attributes.default = Some(DefaultValue::Given(parse_quote!(#repr)));
        }
    }
    mirror
}

/// An expression for the value of `field` when it is not stored.
pub(super) fn emit_default(field: &Field<'_>) -> TokenStream {
    let ty = field.ty;
    match &field.attributes.default {
        // In a closure of its own, a `return` in the user's expression must give the field's type.
        Some(DefaultValue::Given(value)) => quote!((|| -> #ty { #value })()),
        _ => quote_spanned!(super::codec::locate(ty)=> <#ty as __support::Default>::default()),
    }
}

pub(super) fn emit_declaration(input: &DeriveInput) -> TokenStream {
    let mut declaration = input.clone();
    retain_attributes(&mut declaration, |attribute| !attribute.path().is_ident("layout"));
    quote! {
        #[allow(dead_code, missing_debug_implementations, missing_docs, non_camel_case_types, non_snake_case)]
        #[allow(private_bounds, private_interfaces, clippy::all)]
        #declaration
    }
}

/// The generics of `record`, with a bound on each type that is converted.
fn add_bounds(record: &Record<'_>) -> Generics {
    let is_parameter = |ident: &Ident| {
        record.generics.type_params().any(|parameter| parameter.ident == *ident)
            || record.generics.const_params().any(|parameter| parameter.ident == *ident)
    };
    // Markers need no bound, and two that differ only in a lifetime would be ambiguous.
    let is_marker = |ty: &TokenStream| tokens::find(ty, &|ident| ident == "PhantomData").is_some();
    let mut generics = record.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    for field in record.fields() {
        if let Some(Codec::Type { leaves, .. }) = Codec::select(field, record.ident) {
            // With a binder, the bound of a concrete type may be false without being an error at
            // every use of the mirror.
            for leaf in leaves.into_iter().filter(|leaf| !is_marker(leaf)) {
                predicates.push(parse_quote!(for<'__a> #leaf: __support::AsDatatype));
            }
        }
        let uses_default_trait = match field.attributes.default {
            Some(DefaultValue::Given(_)) => false,
            Some(DefaultValue::OfType(_)) => true,
            None => field.is_skipped(),
        };
        let ty = field.ty;
        if uses_default_trait
            && tokens::find(ty, &is_parameter).is_some()
            && !is_marker(&quote!(#ty))
        {
            predicates.push(parse_quote!(#ty: __support::Default));
        }
    }
    generics
}

/// The `repr` that gives the mirror the schema that `#[derive(Datatype)]` would give `record`.
fn select_repr(record: &Record<'_>) -> Option<Attribute> {
    let has_fields = record.fields().next().is_some();
    let hint = match &record.body {
        Body::Struct { transparent: true, .. } => quote!(transparent),
        Body::Struct { .. } => quote!(C),
        Body::Enum { variants, .. } if variants.is_empty() => return None,
        Body::Enum { tag: Tag::Integer(integer), .. } => quote!(#integer),
        Body::Enum { tag: Tag::C, .. } if has_fields => quote!(i32),
        Body::Enum { tag: Tag::C, .. } => quote!(C),
        Body::Enum { tag: Tag::Inferred, variants } => match variants.len() {
            2.. if !has_fields => return None,
            ..=256 => quote!(u8),
            _ => quote!(u16),
        },
    };
    Some(parse_quote!(#[repr(#hint)]))
}

fn list_fields(data: &mut Data) -> Vec<&mut Fields> {
    match data {
        Data::Struct(data) => vec![&mut data.fields],
        Data::Enum(data) => data.variants.iter_mut().map(|variant| &mut variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    }
}

/// Filters the attributes of the type, its variants and its fields.
fn retain_attributes(input: &mut DeriveInput, keep: fn(&Attribute) -> bool) {
    input.attrs.retain(keep);
    if let Data::Enum(data) = &mut input.data {
        data.variants.iter_mut().for_each(|variant| variant.attrs.retain(keep));
    }
    list_fields(&mut input.data).into_iter().flatten().for_each(|field| field.attrs.retain(keep));
}
