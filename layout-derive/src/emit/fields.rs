//! What is emitted for a field, whether of a struct or of a variant.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, UnOp};

use super::{is_outlined, representation};
use crate::attributes::{DefaultValue, Names};
use crate::record::{Field, Record};

/// An expression of type `Field`.
pub(super) fn describe(field: &Field<'_>, offset: &TokenStream) -> TokenStream {
    let (name, attributes) = (field.name(), &field.attributes);
    let layout = representation::layout(field);
    let aliases = aliases(&attributes.names);
    let default = attributes.default.as_ref().map(|default| describe_default(field, default));
    let rounding = attributes.allow_rounding.map(|_| quote!(.with_rounding()));
    quote!(__layout::Field::new(#name, #offset, #layout) #aliases #default #rounding)
}

fn describe_default(field: &Field<'_>, default: &DefaultValue) -> TokenStream {
    let declared = representation::declared_type(field);
    let described = representation::described_type(field);
    let (value, is_constant) = match default {
        DefaultValue::Given(value) => {
            (value.to_token_stream(), is_constant(value).into_token_stream())
        }
        DefaultValue::OfType(span) => {
            let is_constant = match representation::is_datatype(field) {
                true => quote!(<#declared as __layout::FieldType>::HAS_CONSTANT_DEFAULT),
                false => quote!(false),
            };
            (quote_spanned!(*span=> __layout::Default::default()), is_constant)
        }
    };
    // In a closure of its own, a `return` in the user's expression must give the field's type.
    quote! {
        .with_default(__layout::FieldDefault {
            write: |__image| {
                let __evaluate: fn() -> #declared = || #value;
                unsafe { __layout::write_default::<_, #described>(__image, __evaluate) }
            },
            is_constant: #is_constant,
        })
    }
}

/// Whether `expression` is built only from literals and paths, and so calls no code.
fn is_constant(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(_) | Expr::Path(_) | Expr::Const(_) => true,
        Expr::Unary(unary) => matches!((unary.op, &*unary.expr), (UnOp::Neg(_), Expr::Lit(_))),
        Expr::Group(group) => is_constant(&group.expr),
        Expr::Paren(paren) => is_constant(&paren.expr),
        Expr::Repeat(repeat) => is_constant(&repeat.expr),
        Expr::Array(array) => array.elems.iter().all(is_constant),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_constant),
        _ => false,
    }
}

pub(super) fn aliases(names: &Names) -> Option<TokenStream> {
    let aliases = &names.aliases;
    (!aliases.is_empty()).then(|| quote!(.with_aliases(&[#(#aliases),*])))
}

/// The statements that pass each data field to a visitor.
pub(super) fn visit(record: &Record<'_>, fields: &[Field<'_>]) -> TokenStream {
    let function = if is_outlined(record) { quote!(visit_outlined) } else { quote!(visit) };
    let visit = |field: &Field<'_>| {
        let ty = representation::described_type(field);
        let index = Literal::usize_unsuffixed(field.position.1);
        quote!(<#ty as __layout::FieldType>::#function(__visitor, #index);)
    };
    fields.iter().filter(|field| !field.is_padding()).map(visit).collect()
}
