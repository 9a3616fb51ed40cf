//! Formats type definitions as Rust source, each with its implementation of `Oracle`.

/// A field's type, or a field that is marked as padding.
#[derive(Clone)]
pub enum Field {
    Data(String),
    Padding { len: usize },
}

pub struct Variant {
    pub discriminant: usize,
    pub field_types: Vec<String>,
}

pub fn format_program(items: &str, checked_types: &[String]) -> String {
    let calls = join(checked_types, |_, name| format!("    check_type::<{name}>();\n"));
    let count = checked_types.len();
    format!(
        "#![allow(unused, unused_comparisons)]
use std::mem::offset_of;
use std::num::NonZeroU16;

use generated_types::*;
use layout_runtime::{{Datatype, FixedString}};
{items}
fn main() {{
{calls}    println!(\"{count} types passed\");
}}
"
    )
}

/// If `is_generic`, the fields may name a type `P` and a length `N`.
pub fn format_struct(name: &str, repr: &str, is_generic: bool, fields: &[Field]) -> String {
    let [parameters, bounds, arguments] = match is_generic {
        true => ["<P, const N: usize>", "<P: Oracle, const N: usize>", "<P, N>"],
        false => [""; 3],
    };
    let declarations = join(fields, |index, field| match field {
        Field::Data(name) => format!("f{index}: {name}, "),
        Field::Padding { len } => format!("#[layout(padding)] f{index}: [u8; {len}], "),
    });
    let values = join(fields, |index, field| match field {
        Field::Data(_) => format!("f{index}: Oracle::generate(rng), "),
        Field::Padding { .. } => format!("f{index}: rng.next_bytes(), "),
    });
    let for_data = |format: fn(usize, &str) -> String| {
        join(fields, |index, field| match field {
            Field::Data(name) => format(index, name),
            Field::Padding { .. } => String::new(),
        })
    };
    let packed_len = for_data(|_, name| format!(" + <{name}>::PACKED_LEN"));
    let descriptions = for_data(|index, _| {
        format!("Oracle::describe(self.f{index}, offset + offset_of!(Self, f{index}), expected); ")
    });
    let implementation =
        format_oracle(&format!("0{packed_len}"), &format!("Self {{ {values}}}"), &descriptions);
    format!(
        "\n#[derive(Datatype, Clone, Copy)]\n#[repr({repr})]\n\
         struct {name}{parameters} {{ {declarations}}}\n\
         impl{bounds} Oracle for {name}{arguments} {implementation}"
    )
}

/// `repr` ends with the type of the tag.
pub fn format_enum(name: &str, repr: &str, variants: &[Variant]) -> String {
    let tag_type = repr.rsplit(' ').next().expect("`rsplit` yields at least one item");
    let format_variant = |index: usize, format: fn(usize, &String) -> String| match variants[index]
        .field_types
        .as_slice()
    {
        [] => format!("V{index}"),
        field_types => format!("V{index}({})", join(field_types, format)),
    };
    let declarations = join(variants, |index, Variant { discriminant, .. }| {
        format!("{} = {discriminant}, ", format_variant(index, |_, name| format!("{name}, ")))
    });
    let payload_lens = join(variants, |_, variant| {
        let terms = join(&variant.field_types, |_, name| format!(" + <{name}>::PACKED_LEN"));
        format!("if 0{terms} > max {{ max = 0{terms}; }} ")
    });
    let values = join(variants, |index, _| {
        let value = format_variant(index, |_, _| "Oracle::generate(rng), ".into());
        format!("{index} => Self::{value}, ")
    });
    let descriptions = join(variants, |index, Variant { discriminant, field_types }| {
        let pattern = format_variant(index, |index, _| format!("f{index}, "));
        let fields = join(field_types, |index, _| {
            format!("f{index}.describe(offset + offset_within(&self, f{index}), expected); ")
        });
        format!(
            "Self::{pattern} => {{ let tag = {discriminant}_{tag_type}.to_ne_bytes(); \
             let end = expected.begin_enum(offset, &tag, Self::PACKED_LEN); {fields}\
             expected.end_enum(end); }} "
        )
    });
    let implementation = format_oracle(
        &format!("{{ let mut max = 0; {payload_lens}size_of::<{tag_type}>() + max }}"),
        &format!(
            "match rng.in_range(0..={}) {{ {values}_ => unreachable!() }}",
            variants.len() - 1
        ),
        &format!("match &self {{ {descriptions}}}"),
    );
    format!(
        "\n#[derive(Datatype, Clone, Copy)]\n#[repr({repr})]\nenum {name} {{ {declarations}}}\n\
         impl Oracle for {name} {implementation}"
    )
}

fn format_oracle(packed_len: &str, generate: &str, describe: &str) -> String {
    format!(
        "{{
    const PACKED_LEN: usize = {packed_len};
    #[inline(never)]
    fn generate(rng: &mut Rng) -> Self {{ {generate} }}
    #[inline(never)]
    fn describe(self, offset: usize, expected: &mut Expected) {{ {describe} }}
}}
"
    )
}

fn join<T>(items: &[T], format: impl Fn(usize, &T) -> String) -> String {
    items.iter().enumerate().map(|(index, item)| format(index, item)).collect()
}
