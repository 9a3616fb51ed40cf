//! Snapshots of the generated code, so that a change to it is seen in review.

use syn::{DeriveInput, parse_quote};

fn expansion(input: &DeriveInput) -> String {
    prettyplease::unparse(&syn::parse2(crate::expand(input)).expect("the output is Rust"))
}

#[test]
fn plain_struct() {
    insta::assert_snapshot!(expansion(&parse_quote! {
        #[repr(C)]
        #[layout(size = 12)]
        struct Hit { kind: u8, #[layout(offset = 4)] id: u32, cell: u16 }
    }));
}

#[test]
fn generic_enum() {
    insta::assert_snapshot!(expansion(&parse_quote! {
        #[repr(C, u8)]
        enum Reading<T> { #[layout(alias = "Empty")] Missing = 3, Value(T) }
    }));
}

#[test]
fn opaque_field_with_default_and_validator() {
    insta::assert_snapshot!(expansion(&parse_quote! {
        #[layout(crate = facade::layout, validate = Self::check)]
        struct Cell {
            #[layout(default, unsafe(opaque(name = "lcg/1", holes = [4..8], check = is_odd)))]
            rng: Lcg,
        }
    }));
}

#[test]
fn padding_and_logical_types() {
    insta::assert_snapshot!(expansion(&parse_quote! {
        struct Particle {
            #[layout(padding)]
            reserved: [u8; 3],
            #[layout(text)]
            code: [u8; 4],
            #[layout(as = [f32; 3], unit = "m", allow_rounding)]
            position: Point,
            #[layout(datetime = "ms", default = now())]
            created: i64,
        }
    }));
}

#[test]
fn enum_without_repr() {
    insta::assert_snapshot!(expansion(&parse_quote! {
        enum Charge { Negative = -1, Positive = 1 }
    }));
}

#[test]
fn bindgen_helper_types() {
    insta::assert_snapshot!(expansion(&parse_quote! {
        struct value {
            count: __BindgenUnionField<i32>,
            _bitfield_1: __BindgenBitfieldUnit<[u8; 2usize]>,
            __bindgen_padding_0: __BindgenOpaqueArray8<[u8; 16usize]>,
            bindgen_union_field: u64,
        }
    }));
}

fn expand_as_datatype(input: &DeriveInput) -> String {
    prettyplease::unparse(
        &syn::parse2(crate::as_datatype::expand(input)).expect("the output is Rust"),
    )
}

#[test]
fn as_datatype_struct() {
    insta::assert_snapshot!(expand_as_datatype(&parse_quote! {
        #[layout(validate = Self::check)]
        struct Walker {
            #[layout(with = chacha_state)]
            rng: ChaCha8Rng,
            #[layout(skip)]
            cache: Vec<f64>,
            accepted: [Option<bool>; 2],
        }
    }));
}

#[test]
fn as_datatype_generic_enum() {
    insta::assert_snapshot!(expand_as_datatype(&parse_quote! {
        enum Slot<T> { Empty, Full(#[layout(skip)] String, T) }
    }));
}
