//! The type being derived for, with its attributes parsed.

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Generics, LitStr, Member, Type};

use crate::attributes::{FieldAttributes, Names, Opaque, Storage, TypeAttributes};
use crate::bindgen;
use crate::errors::Errors;
use crate::repr::Repr;

pub(crate) struct Record<'a> {
    pub ident: &'a Ident,
    /// The name in the layout.
    pub name: String,
    pub generics: &'a Generics,
    pub attributes: TypeAttributes,
    pub source_attributes: &'a [Attribute],
    pub body: Body<'a>,
}

pub(crate) enum Body<'a> {
    Struct { fields: Vec<Field<'a>>, transparent: bool },
    Enum { variants: Vec<Variant<'a>>, tag: Tag },
}

/// The tag of an enum, as its `repr` gives it.
pub(crate) enum Tag {
    Integer(Ident),
    /// `repr(C)`, on an enum without fields.
    C,
    /// No `repr`, on an enum without fields.
    Inferred,
}

pub(crate) struct Variant<'a> {
    pub ident: &'a Ident,
    pub names: Names,
    pub has_discriminant: bool,
    pub fields: Vec<Field<'a>>,
}

pub(crate) struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub attributes: FieldAttributes,
    pub source_attributes: &'a [Attribute],
    /// The index of the variant (0 in a struct), and of the field among those that are not padding.
    pub position: (usize, usize),
}

impl<'a> Record<'a> {
    /// Continues after an error to find more, so the result may be emitted only if there were none.
    pub(crate) fn parse(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let attributes = TypeAttributes::parse(&input.attrs, errors);
        let Repr { integer, is_c, transparent } = Repr::parse(&input.attrs);
        let body = match &input.data {
            Data::Struct(data) => {
                Body::Struct { fields: parse_fields(&data.fields, 0, errors), transparent }
            }
            Data::Enum(data) => {
                let tag = integer.map_or(if is_c { Tag::C } else { Tag::Inferred }, Tag::Integer);
                Body::Enum { variants: parse_variants(data, errors), tag }
            }
            Data::Union(data) => {
                let message = "a union does not say which of its bytes are data; use an enum with \
                               #[repr(C, u8)], or bindgen's `disable_untagged_union()` for a C union";
                errors.report(data.union_token, message);
                Body::Struct { fields: Vec::new(), transparent }
            }
        };
        Self {
            ident: &input.ident,
            name: input.ident.unraw().to_string(),
            generics: &input.generics,
            attributes,
            source_attributes: &input.attrs,
            body,
        }
    }

    /// The fields of the struct, or of all variants.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        let (own, variants) = match &self.body {
            Body::Struct { fields, .. } => (fields.as_slice(), &[][..]),
            Body::Enum { variants, .. } => (&[][..], variants.as_slice()),
        };
        own.iter().chain(variants.iter().flat_map(|variant| &variant.fields))
    }

    pub(crate) fn is_generic(&self) -> bool {
        !self.generics.params.is_empty()
    }
}

impl Variant<'_> {
    /// The name in the layout.
    pub(crate) fn name(&self) -> LitStr {
        self.names.rename.clone().unwrap_or_else(|| source_name(&Member::Named(self.ident.clone())))
    }
}

impl Field<'_> {
    /// The name in the layout.
    pub(crate) fn name(&self) -> LitStr {
        self.attributes.names.rename.clone().unwrap_or_else(|| source_name(&self.member))
    }

    pub(crate) fn is_padding(&self) -> bool {
        matches!(self.attributes.storage, Some(Storage::Padding))
    }

    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self.attributes.storage, Some(Storage::Skip))
    }

    pub(crate) fn opaque(&self) -> Option<&Opaque> {
        match &self.attributes.storage {
            Some(Storage::Opaque(opaque)) => Some(opaque),
            _ => None,
        }
    }
}

/// The name in the source, without any `r#`.
pub(crate) fn source_name(member: &Member) -> LitStr {
    match member {
        Member::Named(ident) => LitStr::new(&ident.unraw().to_string(), ident.span()),
        Member::Unnamed(index) => LitStr::new(&index.index.to_string(), index.span),
    }
}

fn parse_variants<'a>(data: &'a syn::DataEnum, errors: &mut Errors) -> Vec<Variant<'a>> {
    let parse = |(index, variant): (usize, &'a syn::Variant)| Variant {
        ident: &variant.ident,
        names: Names::of_variant(&variant.attrs, errors),
        has_discriminant: variant.discriminant.is_some(),
        fields: parse_fields(&variant.fields, index, errors),
    };
    data.variants.iter().enumerate().map(parse).collect()
}

fn parse_fields<'a>(
    fields: &'a syn::Fields,
    variant: usize,
    errors: &mut Errors,
) -> Vec<Field<'a>> {
    let mut data_field_count = 0;
    let parse = |(source, member): (&'a syn::Field, Member)| {
        let mut attributes = FieldAttributes::parse(&source.attrs, errors);
        if bindgen::is_padding(&member) {
            attributes.storage.get_or_insert(Storage::Padding);
        }
        let position = (variant, data_field_count);
        let field = Field {
            member,
            ty: &source.ty,
            attributes,
            source_attributes: &source.attrs,
            position,
        };
        data_field_count += usize::from(!field.is_padding());
        field
    };
    fields.iter().zip(fields.members()).map(parse).collect()
}
