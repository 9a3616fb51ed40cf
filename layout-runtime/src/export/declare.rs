//! Translates layouts to C definitions: each once, under a unique name, after those that it uses.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::model::{Body, CType, Case, Defined, Item, Member};
use super::names::{self, Scope};
use crate::layout::{
    ByteOrder, Class, Entries, Enum, Escaped, Fields, Kind, Layout, LogicalType, Part, Primitive,
    Scalar, Variant,
};

/// The definitions of one header.
#[derive(Clone, Debug, Default)]
pub(super) struct Definitions {
    pub items: Vec<Item>,
    globals: Scope,
    /// Keyed by the requested name, which several instances of a generic type may share.
    types: BTreeMap<(String, Body), Defined>,
    enums: BTreeSet<(String, u64)>,
}

impl Definitions {
    /// Defines `layout` as `name`, and returns its name in C; `None` if it has no size.
    pub(super) fn add(&mut self, name: &str, layout: &Layout) -> Option<String> {
        if layout.size() == 0 {
            self.items.push(Item::NoSize { name: name.into() });
            return None;
        }
        // Nested types are named after the type itself, so that they are the same in every use.
        let own_name = name_or(layout, name);
        let body = self.create_body(layout, own_name);
        let defined = self.define(name, layout.layout_fingerprint(), body.clone());
        self.types.entry((own_name.into(), body)).or_insert(defined.clone());
        Some(defined.name)
    }

    fn define(&mut self, name: &str, fingerprint: u64, body: Body) -> Defined {
        let Self { items, globals, types, .. } = self;
        let entry = types.entry((name.into(), body)).or_insert_with_key(|(_, body)| {
            let name = globals.claim(names::global(name));
            let stem = name.trim_end_matches('_');
            let zero_value = globals.claim(format!("{stem}_zero_padding"));
            let zero_bytes = globals.claim(format!("{stem}_zero_padding_at"));
            let declared = CType {
                // In C++ a member's name hides a plain type name, but not one with its keyword.
                element: format!("{} {name}", body.keyword()),
                element_size: body.size,
                dimensions: Vec::new(),
                align: body.align,
                zeroed_by: body.has_padding().then(|| zero_bytes.clone()),
            };
            let defined = Defined { name, declared, zero_value, zero_bytes };
            items.push(Item::Type { defined: defined.clone(), body: body.clone(), fingerprint });
            defined
        });
        entry.clone()
    }

    fn define_constants(&mut self, name: &str, description: &Enum) {
        let (name, fingerprint) = (names::global(name), fingerprint_tags(description));
        if !self.enums.insert((name.clone(), fingerprint)) {
            return;
        }
        let is_signed = description.tag().primitive.class() == Class::Signed;
        let lowest = if is_signed { i64::MIN.into() } else { 0 };
        let values = description.variants().iter().map(|variant| {
            let constant = self.globals.claim(names::global(&format!("{name}_{}", variant.name())));
            let fits = (lowest..=u64::MAX.into()).contains(&variant.discriminant());
            (constant, fits.then_some(variant.discriminant()))
        });
        let values = values.collect();
        self.items.push(Item::Constants { name, values, fingerprint });
    }
}

/// Leaves out the fields, so that the instances of a generic enum share their constants.
fn fingerprint_tags(description: &Enum) -> u64 {
    let bare = |v: &Variant| Variant::owned(String::from(v.name()), v.discriminant(), Fields::NONE);
    let tag = Scalar::native(description.tag().primitive);
    let tags = Enum::owned(tag, description.variants().iter().map(bare).collect());
    let layout = Layout::owned("", tag.size(), 1, Kind::Enum(tags));
    layout.expect("an enum stays well formed without its fields").schema_fingerprint()
}

fn has_data(description: &Enum) -> bool {
    description.variants().iter().flat_map(|variant| variant.fields().iter()).any(|f| f.size() > 0)
}

/// Whether there is nothing to declare. A description from a file may pad a wrapper around nothing.
fn is_empty(layout: &Layout) -> bool {
    layout.erased().size() == 0
}

/// A type's own name, or else `fallback`, which names the member that holds it.
fn name_or<'a>(layout: &'a Layout, fallback: &'a str) -> &'a str {
    if layout.name().is_empty() { fallback } else { layout.name() }
}

/// The Rust type, where the C type says less.
fn format_note(layout: &Layout) -> String {
    use Primitive::*;
    let is_evident = match layout.kind() {
        _ if layout.logical_type().is_some() || layout.size() == 0 => false,
        Kind::Scalar(scalar) => {
            *scalar == Scalar::native(scalar.primitive)
                && matches!(
                    scalar.primitive,
                    U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64 | F32 | F64
                )
        }
        Kind::Array(array) => format_note(array.element()).is_empty(),
        Kind::Struct(_) => true,
        Kind::Enum(description) => has_data(description),
        Kind::Wrapper(_) | Kind::Opaque(_) => false,
    };
    if is_evident { String::new() } else { layout.type_name().to_string() }
}

impl Definitions {
    /// The body of a struct or union with exactly the size of `layout`, which is not zero.
    fn create_body(&mut self, layout: &Layout, name: &str) -> Body {
        match layout.erased().kind() {
            Kind::Enum(description) if has_data(description) => {
                self.create_union_body(layout, description, name)
            }
            _ => self.create_struct_body(layout, layout.entries(), name),
        }
    }

    /// The type of a member that holds `layout`. It is smaller than `layout` if a wrapper or an
    /// enum's alignment adds padding at the end.
    fn declare_member(&mut self, layout: &Layout, fallback: &str) -> CType {
        let layout = layout.erased();
        let name = name_or(layout, fallback);
        match layout.kind() {
            Kind::Scalar(scalar) => CType::scalar(*scalar),
            Kind::Enum(description) if !has_data(description) => {
                self.define_constants(name, description);
                CType::scalar(description.tag())
            }
            Kind::Opaque(opaque) if opaque.holes().is_empty() => CType::bytes(layout.size()),
            Kind::Array(_) if layout.logical_type().is_some_and(LogicalType::is_byte_text) => {
                CType::number("char", 1).repeated(layout.size())
            }
            Kind::Array(array) => {
                self.declare_element(array.element(), fallback).repeated(array.count())
            }
            _ => self.declare_aggregate(layout, name),
        }
    }

    /// An element must fill its stride, so trailing padding needs a struct around it.
    fn declare_element(&mut self, layout: &Layout, fallback: &str) -> CType {
        let value_size = match layout.erased().kind() {
            Kind::Enum(description) if !has_data(description) => description.tag().size(),
            _ => layout.erased().size(),
        };
        match value_size == layout.size() {
            true => self.declare_member(layout, fallback),
            false => self.declare_aggregate(layout, &format!("{fallback}_slot")),
        }
    }

    fn declare_aggregate(&mut self, layout: &Layout, name: &str) -> CType {
        let body = self.create_body(layout, name);
        self.define(name, layout.layout_fingerprint(), body).declared
    }

    fn create_struct_body(&mut self, layout: &Layout, entries: Entries, name: &str) -> Body {
        let data: Vec<_> = entries.filter(|entry| !matches!(entry.part, Part::Padding)).collect();
        let texts = data.iter().map(|entry| match entry.part {
            Part::Field(field) => field.name(),
            Part::Tag(_) => "tag",
            _ => "value",
        });
        let texts: Vec<&str> = texts.collect();
        let mut scope = Scope::default();
        let names = scope.claim_members(&texts);

        let mut members = Vec::new();
        let mut end = 0;
        for ((entry, text), member_name) in data.into_iter().zip(texts).zip(names) {
            let fallback = names::global(&format!("{}_{member_name}", names::global(name)));
            let (declared, mut note) = match entry.part {
                Part::Tag(tag) => (Some(CType::scalar(tag)), format_note(&Layout::scalar(tag))),
                Part::Field(field) if is_empty(field.layout()) => {
                    (None, format_note(field.layout()))
                }
                Part::Value(value) if is_empty(value) => (None, format_note(value)),
                Part::Field(field) => (
                    Some(self.declare_member(field.layout(), &fallback)),
                    format_note(field.layout()),
                ),
                Part::Value(state) if matches!(state.kind(), Kind::Opaque(_)) => {
                    (Some(CType::bytes(entry.size)), format_note(state))
                }
                Part::Value(value) => (Some(self.declare_member(value, name)), format_note(value)),
                Part::Padding => unreachable!("padding was filtered out"),
            };
            let is_kept = member_name == text || member_name.strip_prefix('_') == Some(text);
            if matches!(entry.part, Part::Field(_)) && !is_kept {
                note = format!("\"{}\" {note}", Escaped(text)).trim_end().into();
            }
            if let Some(declared) = &declared {
                members.extend(create_padding(&mut scope, end, entry.offset));
                end = entry.offset + declared.size();
            }
            let (name, offset) = (member_name, entry.offset);
            members.push(Member { name, offset, declared, is_padding: false, note });
        }
        members.extend(create_padding(&mut scope, end, layout.size()));
        Body::new(layout, members, Vec::new())
    }

    /// The tag beside a struct for each variant with data. Each struct starts with the tag too,
    /// which serves both `repr(u8)` and `repr(C, u8)`.
    fn create_union_body(&mut self, layout: &Layout, description: &Enum, name: &str) -> Body {
        self.define_constants(name, description);
        let (tag, variants) = (description.tag(), description.variants());
        let mut scope = Scope::default();
        let at_start =
            |name, c, note| Member { name, offset: 0, declared: Some(c), is_padding: false, note };
        let tag_note = format_note(&Layout::scalar(tag));
        let mut members =
            alloc::vec![at_start(scope.claim("tag".into()), CType::scalar(tag), tag_note)];
        let names = scope.claim_members(&variants.iter().map(|v| v.name()).collect::<Vec<_>>());

        let (fingerprint, mut cases) = (layout.layout_fingerprint(), Vec::new());
        for (index, (variant, member_name)) in variants.iter().zip(names).enumerate() {
            let mut zeroed_by = None;
            if variant.fields().iter().any(|field| field.size() > 0) {
                let name = format!("{}_{member_name}_fields", names::global(name));
                let body = self.create_struct_body(layout, layout.variant_entries(index), &name);
                let defined = self.define(&name, fingerprint, body);
                zeroed_by = Some(defined.zero_bytes);
                members.push(at_start(member_name.clone(), defined.declared, String::new()));
            }
            let mut tag_bytes = variant.discriminant().to_le_bytes()[..tag.size()].to_vec();
            if tag.order == ByteOrder::Big {
                tag_bytes.reverse();
            }
            cases.push(Case { variant: member_name, tag_bytes, zeroed_by });
        }
        Body::new(layout, members, cases)
    }
}

/// A member for the bytes from `offset` to `end`, if there are any.
fn create_padding(scope: &mut Scope, offset: usize, end: usize) -> Option<Member> {
    (offset < end).then(|| Member {
        name: scope.claim(format!("padding_{offset}")),
        offset,
        declared: Some(CType::bytes(end - offset)),
        is_padding: true,
        note: String::new(),
    })
}
