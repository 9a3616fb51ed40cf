//! Record types that together cover every path through the kernels.

use std::mem::MaybeUninit;
use std::num::{NonZeroU8, NonZeroU32};

use layout_runtime::layout::{Field, Fields, Kind, Opaque, OrderedFields};
use layout_runtime::{Align8, Align64, Datatype, Layout};

#[derive(Datatype, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Hit {
    pub kind: u8,
    pub id: u32,
    pub cell: u16,
}

#[derive(Datatype)]
#[repr(C)]
pub struct Tiny(u8, u16);

#[derive(Datatype)]
#[repr(C)]
pub struct Particle {
    alive: bool,
    position: [f64; 3],
    species: Species,
    weight: f64,
    cell: u32,
}

#[derive(Datatype)]
#[repr(C)]
pub struct Magnet {
    strengths: [f64; 18],
    entry: Align8<u8>,
    exit: Align8<u8>,
    shifts: [f64; 5],
}

#[derive(Datatype)]
#[repr(C, packed)]
pub struct Packed(bool, f64, Species);

/// The compiler reorders it, and leaves no padding.
#[derive(Datatype)]
pub struct Reordered(u8, u64, u16, u32, u8);

/// Fields that are adjacent in packed form are far apart in memory.
#[derive(Datatype)]
pub struct Scattered(u8, [u64; 9], u16, bool, [u32; 17], i128, u8, [u16; 35], f64, NonZeroU8);

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Species {
    Electron = 1,
    Proton,
    Ion,
}

#[derive(Datatype)]
#[repr(i16)]
pub enum Charge {
    Negative = -1,
    Neutral,
    Positive,
}

#[derive(Datatype)]
#[repr(u32)]
pub enum Wide {
    Low = 0x0102_0300,
    High,
}

#[derive(Datatype)]
#[repr(u8, align(4))]
pub enum Sparse {
    A = 3,
    B = 200,
}

#[derive(Datatype, Debug, PartialEq)]
#[repr(C, u8)]
pub enum Event {
    Empty,
    Hit(Hit),
    Flag { on: bool, time: f64 },
}

/// Fits any vector.
#[derive(Datatype)]
#[repr(i16)]
pub enum Small {
    None = -2,
    Pair(u8, u16) = 300,
    Word(u32) = 0,
    Flag(bool) = 1,
}

/// Its tags share their lowest byte.
#[derive(Datatype)]
#[repr(u16)]
pub enum Aliased {
    Byte(u8) = 1,
    Word(u32) = 0x101,
}

/// Takes several vectors, which start at other offsets in each variant.
#[derive(Datatype)]
#[repr(u32)]
pub enum LargeEnum {
    Empty = 6,
    Hits([Hit; 12]) = 0x107,
    Vector(u8, [f64; 17], bool) = 1,
    Shuffled(Reordered, u16, Reordered) = 2,
}

#[derive(Datatype)]
#[repr(u16)]
pub enum Nested {
    Marker((), [u64; 0]),
    Events([Event; 2], Charge),
    Short(u8),
}

#[derive(Datatype)]
#[repr(C)]
pub struct Checks(char, NonZeroU32, Charge, Sparse, bool);

/// Has more ops than are inlined, and than unoptimised builds keep as a constant.
#[derive(Datatype)]
#[repr(u8)]
pub enum Deep<T> {
    First(u8, T),
    Second(u32, T),
    Third(T, bool),
    Empty,
}

/// Has padding that is real bytes: a field, and the rest of each `Option`'s tag.
#[derive(Datatype)]
#[repr(C)]
pub struct Optionals {
    partner: Option<u32>,
    #[layout(padding)]
    _reserved: MaybeUninit<[u8; 3]>,
    alive: bool,
    energy: Option<f64>,
    hits: [Option<Hit>; 2],
}

/// The compiler reorders it. Several enums share a vector, and others span two.
#[derive(Datatype)]
pub struct ManyEnums(u64, Option<u8>, Option<u16>, [f32; 7], Option<[f64; 2]>, Small, Option<u8>);

/// Too many runs to be flat.
#[derive(Datatype)]
#[repr(C)]
pub struct Track {
    ok: bool,
    hits: [[Hit; 20]; 2],
    last: (u8, Species, u64),
}

/// Flat, but too large for vectors.
#[derive(Datatype)]
#[repr(C)]
pub struct LargeFlat(bool, [f64; 150], u16);

#[derive(Datatype)]
#[repr(C)]
pub struct OverAligned(Align64<u8>, Align64<bool>);

/// A hand-written layout with holes at both ends.
#[repr(C)]
pub struct OpaqueWithHoles([MaybeUninit<u8>; 21]);

// SAFETY: any bytes are an `OpaqueWithHoles`, and the tests make one only with its data initialised.
unsafe impl Datatype for OpaqueWithHoles {
    const LAYOUT: &'static Layout =
        &Layout::new("", 21, 1, Kind::Opaque(Opaque::new("holey", &[0..2, 5..6, 20..21])));
}

/// A hand-written layout that is not flat, so it is interpreted.
#[repr(C)]
pub struct HandWritten(Nested, OpaqueWithHoles);

// SAFETY: the layout is that of the struct, whose fields are `Datatype`s.
unsafe impl Datatype for HandWritten {
    const LAYOUT: &'static Layout = &Layout::new(
        "HandWritten",
        size_of::<Self>(),
        align_of::<Self>(),
        Kind::Struct(Fields::new(
            const {
                &OrderedFields::new([
                    Field::new("nested", 0, Nested::LAYOUT),
                    Field::new("holey", std::mem::offset_of!(Self, 1), OpaqueWithHoles::LAYOUT),
                ])
            },
        )),
    );
}
