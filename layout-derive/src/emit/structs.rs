//! Describes a struct.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Description, call_constructor, fields, representation};
use crate::record::{Field, Record};

pub(super) fn describe(
    record: &Record<'_>,
    fields: &[Field<'_>],
    transparent: bool,
) -> Description {
    let members = fields.iter().map(|field| &field.member);
    let type_proofs = fields.iter().map(type_proof);
    // The first pattern refuses a union, the second an added field.
    let proof = quote! {
        let Self { .. } = __value;
        let Self { #(#members: _),* } = __value;
        #(#type_proofs)*
    };
    let is_wrapper = transparent && !fields.is_empty() && !fields.iter().any(Field::is_padding);
    let constructor = if is_wrapper { "wrapper" } else { "structure" };
    let layout = call_constructor(record, constructor, &quote!(Self), &describe_fields(fields));
    Description { proof, layout, visit: fields::visit(record, fields) }
}

/// Unlike a reference, a raw pointer coerces to no other sized type, and may point into a packed
/// struct.
fn type_proof(field: &Field<'_>) -> TokenStream {
    let (member, ty) = (&field.member, representation::declared_type(field));
    quote!(let _: *mut #ty = &raw mut __value.#member;)
}

/// An expression of type `Fields`.
fn describe_fields(fields: &[Field<'_>]) -> TokenStream {
    let (padding, data): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.is_padding());
    let described = data.iter().map(|field| {
        let member = &field.member;
        fields::describe(field, &quote!(__layout::offset_of!(Self, #member)))
    });
    let described =
        quote!(__layout::Fields::new(const { &__layout::OrderedFields::new([#(#described),*]) }));
    if padding.is_empty() {
        return described;
    }
    let checks = padding.iter().map(|field| representation::checks(field));
    let names = padding.iter().map(|field| field.name());
    let aliases = padding.iter().flat_map(|field| &field.attributes.names.aliases);
    quote!({ #({ #checks })* #described.with_padding_names(&[#(#names,)* #(#aliases),*]) })
}
