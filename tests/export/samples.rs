//! Records of every kind, derived and as a file would give them.

#![allow(dead_code, reason = "most fields are only described")]

use std::marker::PhantomData;
use std::num::{NonZero, Wrapping};
use std::ops::Range;

use half::f16;
use layout_runtime::export::CHeader;
use layout_runtime::layout::{ByteOrder, Field, Fields, Kind, LogicalType, Primitive, Scalar};
use layout_runtime::{Align8, Blob, BlobKind, Datatype, Layout};
use num_complex::Complex;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Hit {
    pub kind: u8,
    pub id: u32,
    pub cell: u16,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
pub struct Packed {
    pub flag: u8,
    pub value: f64,
    pub hit: Hit,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
pub struct OverAligned(pub [f64; 3]);

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
pub struct Reordered {
    pub small: u8,
    pub large: u64,
    pub medium: u16,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(i8)]
pub enum Charge {
    Negative = -1,
    Neutral,
    Positive,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C, u8)]
pub enum Reading {
    Empty,
    Val(u64),
    Seen { hit: Hit, tag: bool },
}

#[derive(Datatype)]
#[repr(i64)]
pub enum Wide {
    Lowest = i64::MIN,
    Small = i32::MIN as i64,
    Highest = i64::MAX,
}

#[derive(Datatype)]
#[repr(C)]
pub struct Tagged<T> {
    pub t: u8,
    pub v: T,
}

pub struct Lcg;

impl BlobKind for Lcg {
    const NAME: &str = "lcg/1";
    const HOLES: &[Range<usize>] = &[4..8, 14..16];
    type Align = u64;
}

#[derive(Datatype)]
#[repr(C)]
pub struct Kinds {
    flag: bool,
    letter: char,
    half: f16,
    count: NonZero<u16>,
    huge: u128,
    phase: Complex<f32>,
    counter: Wrapping<i32>,
    slot: Align8<u8>,
    slots: [Align8<u8>; 2],
    grid: [[Hit; 3]; 2],
    marker: PhantomData<String>,
    none: [u64; 0],
    charges: [Charge; 2],
    wide: Wide,
    state: Blob<Lcg, 16>,
}

pub fn structure<'a>(
    name: &str,
    size: usize,
    fields: impl IntoIterator<Item = (&'a str, usize, Layout)>,
) -> Layout {
    let field =
        |(name, offset, layout): (&str, _, _)| Field::owned(name.to_owned(), offset, layout);
    let fields = Fields::owned(fields.into_iter().map(field).collect());
    Layout::owned(name.to_owned(), size, 1, Kind::Struct(fields)).unwrap()
}

pub fn scalar(primitive: Primitive) -> Layout {
    Layout::scalar(Scalar::native(primitive))
}

/// A NumPy record: no type names, no alignment, and a field of the other byte order.
pub fn from_a_file() -> Layout {
    let title =
        Layout::array(scalar(Primitive::U8), 5).unwrap().with_logical_type(LogicalType::ByteString);
    let inner =
        structure("", 5, [("a", 0, scalar(Primitive::U8)), ("b", 1, scalar(Primitive::U32))]);
    let fields = [
        ("time", 0, scalar(Primitive::I64).with_logical_type(LogicalType::DateTime("ns".into()))),
        ("swapped", 8, Layout::scalar(Scalar::new(Primitive::U32, ByteOrder::Big))),
        ("title", 12, title),
        ("inner", 17, inner),
    ];
    structure("", 24, fields)
}

/// Names that C, C++ or OpenCL would refuse, misread or run.
#[rustfmt::skip]
pub const AWKWARD_NAMES: &[&str] = &[
    "a b", "a_b", "a__b", "", " ", "int", "int_", "class", "global", "half", "float4", "linux",
    "NULL", "INT8_MAX", "M_PI", "cl_khr_fp64", "uint8_t", "size_t", "image2d_t", "__LINE__", "_Bool",
    "_spare", "0", "9 lives", "α", "β", "delta_t", "padding_1", "tag", "value", "at", "Hit", "step",
    "LAYOUT", "LAYOUT_FUNCTION", "layout_zero", "Hit_zero_padding", "defined",
    "*/ INJECTED /*", "x;\n#error INJECTED\n", "x??/\nINJECTED", "x\\", "\u{202e}\0\u{1b}[2J", "*\\\n/",
];

/// A struct with a byte under each awkward name, and a gap after the first.
pub fn awkward_members() -> Layout {
    let fields = AWKWARD_NAMES.iter().enumerate();
    let fields = fields.map(|(index, &name)| (name, index + index.min(1), scalar(Primitive::U8)));
    structure("Hit", AWKWARD_NAMES.len() + 1, fields)
}

pub fn header_of(layouts: &[&Layout]) -> String {
    let mut header = CHeader::new();
    for layout in layouts {
        header.add(layout);
    }
    header.to_string()
}
