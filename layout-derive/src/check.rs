//! Finds the errors that show in the source alone. The type checker finds the rest.

use std::collections::HashSet;

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::{GenericParam, LitStr, Type};

use crate::attributes::Storage;
use crate::errors::Errors;
use crate::record::{Body, Field, Record, Tag, Variant};
use crate::tokens;

pub(crate) fn record(record: &Record<'_>, errors: &mut Errors) {
    for field in record.fields() {
        if let Some(Storage::With(_) | Storage::Skip) = field.attributes.storage {
            let message = "`with` and `skip` change the stored form of the record; \
                           use `#[derive(AsDatatype)]`";
            errors.report(field.ty, message);
            continue;
        }
        check_storable(field.ty, errors);
        if field.opaque().is_some() {
            check_opaque(record, field, errors);
        } else if field.is_padding() {
            check_padding(record, field, errors);
        }
    }
    match &record.body {
        Body::Struct { fields, .. } => check_field_names(fields, errors),
        Body::Enum { variants, tag } => {
            check_tag(record.ident, variants, tag, errors);
            let names = variants.iter().map(|v| (v.name(), v.names.aliases.as_slice()));
            check_names("variant", names, errors);
            for variant in variants {
                check_field_names(&variant.fields, errors);
            }
        }
    }
}

fn check_tag(ident: &Ident, variants: &[Variant<'_>], tag: &Tag, errors: &mut Errors) {
    let has_fields = variants.iter().any(|variant| !variant.fields.is_empty());
    let message = match (tag, variants.len()) {
        (_, 0) => "this enum has no values to store; add a variant",
        (Tag::C, _) if has_fields => "an enum with data needs an integer tag; use #[repr(C, i32)]",
        (Tag::Inferred, _) if has_fields => {
            "an enum with data needs an integer tag; add #[repr(u8)], or use #[derive(AsDatatype)]"
        }
        (Tag::Inferred, 1) => "an enum with one variant has no tag in memory; add #[repr(u8)]",
        _ => return,
    };
    errors.report(ident, message);
}

fn check_padding(record: &Record<'_>, field: &Field<'_>, errors: &mut Errors) {
    let attributes = &field.attributes;
    if !matches!(record.body, Body::Struct { .. }) {
        errors.report(field.ty, "only a field of a struct can be `padding`; move it into one");
    } else if attributes.default.is_some()
        || attributes.logical_type.is_some()
        || attributes.allow_rounding.is_some()
    {
        let message =
            "a `padding` field is always zero, and takes only `offset`, `rename` and `alias`";
        errors.report(field.ty, message);
    }
}

fn check_opaque(record: &Record<'_>, field: &Field<'_>, errors: &mut Errors) {
    check_concrete(record, field.ty, errors);
    if field.attributes.logical_type.is_some() {
        errors.report(field.ty, "an opaque field has no text, unit or time; remove that attribute");
    }
    if let Some(ident) = tokens::find(field.ty, &|ident| ident == "Option" || ident == "Result") {
        let message = format!(
            "a type that holds `{ident}` cannot be opaque, since its padding depends on the value; \
             remove `opaque`, and if the type is then refused use #[derive(AsDatatype)]"
        );
        errors.report(ident, message);
    }
}

/// Gives a more exact message than the trait bound would, and guards opaque fields, which have none.
fn check_storable(ty: &Type, errors: &mut Errors) {
    const ADVICE: &str = "cannot be stored as bytes; keep an index or the value itself, \
        or use #[derive(AsDatatype)] and #[layout(skip)]";
    match ty {
        Type::Array(array) => check_storable(&array.elem, errors),
        Type::Group(group) => check_storable(&group.elem, errors),
        Type::Paren(paren) => check_storable(&paren.elem, errors),
        Type::Tuple(tuple) => {
            tuple.elems.iter().for_each(|element| check_storable(element, errors))
        }
        Type::Reference(_) => errors.report(ty, format!("a reference {ADVICE}")),
        Type::Ptr(_) | Type::FnPtr(_) => errors.report(ty, format!("a pointer {ADVICE}")),
        Type::Slice(_) | Type::TraitObject(_) => {
            errors.report(ty, "this type has no fixed size; use an array or a concrete type");
        }
        _ => {}
    }
}

/// The promise about an opaque type cannot cover types that other code substitutes.
fn check_concrete(record: &Record<'_>, ty: &Type, errors: &mut Errors) {
    let is_parameter = |ident: &Ident| {
        record.generics.params.iter().any(|parameter| {
            let name = match parameter {
                GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
                GenericParam::Type(parameter) => &parameter.ident,
                GenericParam::Const(parameter) => &parameter.ident,
            };
            ident == "Self" || ident.unraw() == name.unraw()
        })
    };
    if let Some(parameter) = tokens::find(ty, &is_parameter) {
        let message = "an opaque field cannot depend on a generic parameter; name a concrete type";
        errors.report(parameter, message);
    }
}

fn check_field_names(fields: &[Field<'_>], errors: &mut Errors) {
    let names = fields.iter().map(|f| (f.name(), f.attributes.names.aliases.as_slice()));
    check_names("field", names, errors);
}

/// Stored data is matched by name, so no name or alias may stand for two things.
fn check_names<'a>(
    item_kind: &str,
    items: impl Iterator<Item = (LitStr, &'a [LitStr])>,
    errors: &mut Errors,
) {
    let (names, aliases): (Vec<_>, Vec<_>) = items.unzip();
    let mut seen = HashSet::new();
    for name in names.iter().chain(aliases.into_iter().flatten()) {
        if !seen.insert(name.value()) {
            let message =
                format!("{:?} already names a {item_kind}; choose another name", name.value());
            errors.report(name, message);
        }
    }
}
