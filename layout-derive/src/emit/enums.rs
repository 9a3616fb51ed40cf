//! Describes an enum. Tags and offsets are read from real values, during constant evaluation.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use super::{Description, call_constructor, fields, is_outlined, representation};
use crate::record::{Field, Record, Tag, Variant};

pub(super) fn describe(record: &Record<'_>, variants: &[Variant<'_>], tag: &Tag) -> Description {
    let idents: Vec<_> = variants.iter().map(|variant| variant.ident).collect();
    let proof = quote!(match __value { #(Self::#idents { .. })|* => {} });
    let is_explicit = variants.iter().all(|variant| variant.has_discriminant);
    let layout = if let Tag::Integer(tag) = tag {
        let tag = Ident::new(&tag.to_string(), Span::call_site());
        let tag = quote!(__layout::#tag);
        let described = variants.iter().map(|variant| describe_variant(variant, &tag));
        let arguments = quote!(const { &[#(#described),*] }, #is_explicit);
        call_constructor(record, "enumeration", &quote!(Self, #tag), &arguments)
    } else {
        let is_c = matches!(tag, Tag::C);
        let described = variants.iter().map(describe_fieldless_variant);
        let values = quote!(&[#(Self::#idents {}),*]);
        let call = call_constructor(
            record,
            "fieldless_enumeration",
            &quote!(Self),
            &quote!(__variants, #is_explicit, #is_c, __values),
        );
        quote!({
            let (__variants, __values) = (const { &[#(#described),*] }, #values);
            unsafe { #call }
        })
    };
    Description { proof, layout, visit: visit(record, variants) }
}

/// An expression of type `Variant`, which compiles only if the variant has no fields.
fn describe_fieldless_variant(variant: &Variant<'_>) -> TokenStream {
    let (ident, name, aliases) = (variant.ident, variant.name(), fields::aliases(&variant.names));
    let discriminant = quote!(Self::#ident {} as __layout::i128);
    quote!(__layout::Variant::new(#name, #discriminant, __layout::Fields::NONE) #aliases)
}

/// An expression of type `MaybeUninit<_>` that holds a value of the field's declared type.
fn example(field: &Field<'_>) -> TokenStream {
    let described = representation::described_type(field);
    let example = quote!(<#described as __layout::FieldType>::EXAMPLE);
    if representation::is_datatype(field) && field.attributes.logical_type.is_none() {
        return example;
    }
    let declared = representation::declared_type(field);
    quote!(__layout::cast_example::<_, #declared>(#example))
}

/// An expression of type `Variant`, which compiles only if the variant has exactly these fields and
/// types.
fn describe_variant(variant: &Variant<'_>, tag: &TokenStream) -> TokenStream {
    let (ident, name, aliases) = (variant.ident, variant.name(), fields::aliases(&variant.names));
    let members: Vec<_> = variant.fields.iter().map(|field| &field.member).collect();
    let bindings: Vec<_> = (0..members.len()).map(|n| format_ident!("__field{n}")).collect();
    let fields = || variant.fields.iter().zip(&bindings);
    let examples = variant.fields.iter().map(example);
    let described = fields().map(|(field, binding)| {
        fields::describe(field, &quote!(unsafe { __layout::Probe::offset_of(&__probe, #binding) }))
    });
    quote! {
        __layout::variant(#name, const {
            #(let #bindings = #examples;)*
            let __probe = __layout::Probe::new(Self::#ident { #(#members: unsafe { #bindings.assume_init() }),* });
            let Self::#ident { #(#members: #bindings),* } = __layout::Probe::value(&__probe) else {
                __layout::unreachable!()
            };
            let __tag = unsafe { __layout::Probe::tag::<#tag>(&__probe) };
            &__layout::Probed::new(__tag as __layout::i128, [#(#described),*])
        })
        #aliases
    }
}

fn visit(record: &Record<'_>, variants: &[Variant<'_>]) -> TokenStream {
    let count = variants.len();
    let indices = (0..count).map(Literal::usize_unsuffixed);
    let fields = variants.iter().map(|variant| fields::visit(record, &variant.fields));
    if is_outlined(record) {
        return quote! {
            match __layout::selected_variant(__visitor, #count) {
                #(#indices => { #fields })*
                _ => {}
            }
        };
    }
    // Breaking out keeps the code flat: a chain of `else if` nests as deep as the enum is long.
    quote! {
        '__variants: {
            #(if __layout::is_variant(__visitor, #indices) {
                #fields
                break '__variants;
            })*
        }
    }
}
