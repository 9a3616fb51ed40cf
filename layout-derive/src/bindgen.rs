//! Recognises the fields and helper types that bindgen generates, and cannot add attributes to.
//!
//! A name only selects how a field is described. The emitted code verifies the real type.

use syn::{GenericArgument, Member, Path, PathArguments, Type, parse_quote};

/// Whether `member` is a field that bindgen inserts for a gap in a C struct.
pub(crate) fn is_padding(member: &Member) -> bool {
    matches!(member, Member::Named(ident) if ident.to_string().starts_with("__bindgen_padding_"))
}

/// Whether `member` is the storage of a C union that bindgen has declared as a struct.
pub(crate) fn is_union_storage(member: &Member) -> bool {
    matches!(member, Member::Named(ident) if ident == "bindgen_union_field")
}

/// The only field of one of bindgen's helper structs.
pub(crate) struct HelperField {
    /// The struct, without its generic arguments.
    pub parent: Path,
    pub member: Member,
    pub ty: Type,
}

/// The field of `ty`, if `ty` is named like a bitfield unit, an opaque array or a union member.
pub(crate) fn helper_field(ty: &Type) -> Option<HelperField> {
    let Type::Path(path) = ty else { return None };
    let mut parent = path.path.clone();
    let segment = parent.segments.last_mut()?;
    let PathArguments::AngleBracketed(arguments) = std::mem::take(&mut segment.arguments) else {
        return None;
    };
    let name = segment.ident.to_string();
    let is_array = name.starts_with("__BindgenOpaqueArray");
    let (member, ty) = match (name.as_str(), &arguments.args.iter().collect::<Vec<_>>()[..]) {
        ("__BindgenBitfieldUnit", [GenericArgument::Type(storage)]) => {
            (parse_quote!(storage), parse_quote!(#storage))
        }
        ("__BindgenUnionField", [GenericArgument::Type(ty)]) => {
            (parse_quote!(0), parse_quote!(__layout::PhantomData<#ty>))
        }
        (_, [GenericArgument::Type(array)]) if is_array => (parse_quote!(0), parse_quote!(#array)),
        // The form of bindgen 0.72.
        (_, [GenericArgument::Type(element), count @ GenericArgument::Const(_)]) if is_array => {
            (parse_quote!(0), parse_quote!([#element; #count]))
        }
        _ => return None,
    };
    Some(HelperField { parent, member, ty })
}
