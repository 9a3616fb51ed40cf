//! Record types that together reach every op, row alignment and kernel.

#![allow(dead_code, reason = "values are built from bytes")]

use std::num::NonZero;
use std::ops::Range;

use layout_runtime::{Blob, BlobKind, Datatype};

/// 12 bytes that pack to 7.
#[derive(Datatype, Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Hit {
    pub kind: u8,
    pub id: u32,
    pub cell: u16,
}

/// 32 bytes, so its rows have a gap in local memory.
#[derive(Datatype, Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Particle {
    pub is_alive: bool,
    pub position: [f64; 3],
}

#[derive(Datatype, Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Shape {
    Dot,
    Circle(f32),
    Label { is_bold: bool, letter: char },
}

#[derive(Datatype, Clone, Copy, Debug)]
#[repr(i16)]
pub(crate) enum Sparse {
    Negative = -300,
    Small = 2,
    Large = 9000,
}

#[derive(Datatype, Clone, Copy, Debug)]
#[repr(u128)]
pub(crate) enum Wide {
    Low(u8) = 1,
    High(Shape) = 1 << 100,
}

pub(crate) struct State;

impl BlobKind for State {
    const NAME: &str = "state/1";
    const HOLES: &[Range<usize>] = &[1..3, 9..12];
    type Align = u32;
}

/// Every kind of check, in an order that the compiler chooses.
#[derive(Datatype)]
pub(crate) struct Mixed {
    pub flag: bool,
    pub shapes: [Shape; 2],
    pub sparse: Sparse,
    pub count: NonZero<u128>,
    pub wide: Wide,
    pub hits: [[Hit; 2]; 2],
    pub state: Blob<State, 12>,
    pub nothing: [u32; 0],
    pub id: Option<NonZero<u16>>,
    pub weight: Option<f64>,
    #[layout(padding)]
    pub reserved: [u8; 3],
}

/// An odd size, with nothing aligned.
#[derive(Datatype, Clone, Copy)]
#[repr(C, packed)]
pub(crate) struct Odd {
    pub flag: bool,
    pub hit: Hit,
    pub value: u64,
    pub letter: char,
    pub bytes: [u8; 2],
}

/// Too large for registers.
#[derive(Datatype)]
#[repr(C)]
pub(crate) struct Large {
    pub flag: bool,
    pub samples: [f32; 301],
    pub shapes: [Shape; 70],
    pub blocks: [(u8, [u16; 100]); 2],
    pub wide: Wide,
}

type Eight = (u8, u16, u8, u32, bool, u8, u16, u8);

/// 56 columns, which is more than one kernel takes.
pub(crate) type ManyColumns = (Eight, Eight, Eight, Eight, Eight, Eight, Eight);

#[derive(Datatype, Clone, Copy, Debug)]
#[layout(validate = Interval::is_ordered)]
pub(crate) struct Interval {
    pub start: u32,
    pub end: u32,
}

impl Interval {
    fn is_ordered(&self) -> bool {
        self.start <= self.end
    }
}

/// Names that would break or change a kernel if they reached its source.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
pub(crate) struct Hostile {
    #[layout(rename = "*/ injected; /*")]
    pub first: bool,
    #[layout(rename = "\n#error injected\\")]
    pub second: u32,
}
