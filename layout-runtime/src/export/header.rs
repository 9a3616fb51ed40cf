//! A header's definitions: each made once, under a name of its own, after those that it uses.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use super::declare::{Body, CType, name_or};
use super::names::{self, Scope};
use crate::Layout;
use crate::layout::{ByteOrder, Class, Enum, Fields, Kind, Scalar, Variant};

/// A header that compiles as C11, C++17 and OpenCL C 1.2. Display it to get the text.
///
/// Each type has its padding as named members, static assertions on every size and offset, and a
/// function `NAME_zero_padding`.
///
/// ```
/// use layout_runtime::Datatype;
/// use layout_runtime::export::CHeader;
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Hit { kind: u8, id: u32 }
///
/// let mut header = CHeader::new();
/// header.add(Hit::LAYOUT);
/// assert!(header.to_string().contains("uint8_t padding_1[3];"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct CHeader {
    items: Vec<Item>,
    globals: Scope,
    /// By the name that was asked for, which several instances of a generic type may share.
    types: BTreeMap<(String, Body), Defined>,
    enums: BTreeSet<(String, u64)>,
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    Type {
        defined: Defined,
        body: Body,
        fingerprint: u64,
    },
    /// Each variant's constant and value; `None` if it is too wide for C.
    Constants {
        name: String,
        values: Vec<(String, Option<i128>)>,
        fingerprint: u64,
    },
    NoSize {
        name: String,
    },
}

/// The names that a struct or union was given.
#[derive(Clone, Debug)]
pub(super) struct Defined {
    pub name: String,
    pub declared: CType,
    pub zero_value: String,
    /// Takes bytes, since a member of a packed struct has no aligned pointer.
    pub zero_bytes: String,
}

impl CHeader {
    /// A header with no types.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a type and all that it contains. Returns its name in C, or `None` if it has no
    /// size, which C does not allow.
    pub fn add(&mut self, layout: &Layout) -> Option<String> {
        self.add_as(layout.name(), layout)
    }

    /// [`add`](Self::add) under a chosen name: for an instance of a generic type, or a layout from
    /// a file. Types added later that contain this one use that name.
    pub fn add_as(&mut self, name: &str, layout: &Layout) -> Option<String> {
        if layout.size() == 0 {
            self.items.push(Item::NoSize { name: name.into() });
            return None;
        }
        // A type's parts are named after the type itself, so that they are the same in every use.
        let own_name = name_or(layout, name);
        let body = self.body_of(layout, own_name);
        let defined = self.define(name, layout, body.clone());
        self.types.entry((own_name.into(), body)).or_insert(defined.clone());
        Some(defined.name)
    }

    pub(super) fn define(&mut self, name: &str, layout: &Layout, body: Body) -> Defined {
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
            let fingerprint = layout.layout_fingerprint();
            items.push(Item::Type { defined: defined.clone(), body: body.clone(), fingerprint });
            defined
        });
        entry.clone()
    }

    pub(super) fn define_constants(&mut self, name: &str, description: &Enum) {
        let (name, fingerprint) = (names::global(name), tags_fingerprint(description));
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
fn tags_fingerprint(description: &Enum) -> u64 {
    let bare = |v: &Variant| Variant::owned(String::from(v.name()), v.discriminant(), Fields::NONE);
    let tag = Scalar::native(description.tag().primitive);
    let tags = Enum::owned(tag, description.variants().iter().map(bare).collect());
    let layout = Layout::owned("", tag.size(), 1, Kind::Enum(tags));
    layout.expect("an enum stays well formed without its fields").schema_fingerprint()
}

impl Display for CHeader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (order, other) = match ByteOrder::NATIVE {
            ByteOrder::Little => ("little", "BIG"),
            ByteOrder::Big => ("big", "LITTLE"),
        };
        writeln!(f, "/* Generated by layout-runtime. For C11, C++17, OpenCL C 1.2 and CUDA. */\n")?;
        writeln!(f, "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_{other}_ENDIAN__")?;
        writeln!(f, "#error \"this header describes {order}-endian data\"\n#endif\n")?;
        f.write_str(include_str!("prelude.h"))?;
        self.items.iter().try_for_each(|item| write!(f, "\n{item}"))
    }
}
