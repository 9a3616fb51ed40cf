//! A type of every kind that the derive supports.

use std::marker::PhantomData;
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::Range;

use half::{bf16, f16};
use layout_runtime::{Align2, Align8, Align64, Blob, BlobKind, Datatype};
use num_complex::Complex;
use rand_xoshiro::Xoshiro256PlusPlus;

macro_rules! records {
    ($($item:item)+) => { $(#[derive(Datatype, Clone, Copy, Debug, PartialEq)] $item)+ };
}

records! {
    #[repr(C)]
    pub struct Hit { pub kind: u8, pub id: u32, pub cell: u16 }

    pub struct Reordered { pub kind: u8, pub id: u32, pub cell: u16 }

    #[repr(C)]
    pub struct Pair(pub u16, pub f64);

    pub struct Unit;

    #[repr(C, packed)]
    pub struct Packed { pub flag: u8, pub value: f64 }

    #[repr(C, packed(2))]
    pub struct PackedTo2 { pub flag: u8, pub hit: Hit, pub last: u8 }

    #[repr(C, align(32))]
    pub struct Aligned { pub position: [f64; 3] }

    #[repr(transparent)]
    pub struct Metres(pub PhantomData<str>, pub f32);

    #[repr(C)]
    pub struct Event { pub run: u16, pub first: Hit, pub hits: [[Hit; 2]; 3], pub length: Metres }

    #[repr(C)]
    pub struct Magnet {
        pub k1: f64,
        pub k1s: f64,
        pub length: f64,
        pub num_multipole_kicks: i64,
        pub order: i64,
        pub inv_factorial_order: f64,
        pub knl: [f64; 6],
        pub ksl: [f64; 6],
        pub edge_entry_active: Align8<u8>,
        pub edge_exit_active: Align8<u8>,
        pub sin_rot_s: f64,
        pub cos_rot_s: f64,
        pub shift_x: f64,
        pub shift_y: f64,
        pub shift_s: f64,
    }

    #[repr(C)]
    pub struct Integers(
        pub u8, pub i8, pub u16, pub i16, pub u32, pub i32, pub u64, pub i64, pub usize, pub isize,
        pub u128, pub i128,
    );

    #[repr(C)]
    pub struct Floats(pub f16, pub bf16, pub f32, pub f64, pub Complex<f32>, pub Complex<f64>);

    #[repr(C)]
    pub struct Restricted {
        pub ok: bool,
        pub letter: char,
        pub id: NonZero<u16>,
        pub parent: Option<NonZero<i64>>,
    }

    #[repr(C)]
    pub struct Wrapped {
        pub turns: Wrapping<u8>,
        pub level: Saturating<i16>,
        pub flags: [Align2<bool>; 3],
        pub line: Align64<Hit>,
    }

    #[repr(C)]
    pub struct Tuples { pub one: (u8,), pub three: (u8, u64, (bool, u16)) }

    #[repr(C)]
    pub struct Empties {
        pub before: (),
        pub flag: u8,
        pub aligner: [u32; 0],
        pub value: u64,
        pub unit: Unit,
    }

    #[repr(C)]
    pub struct Spelled {
        pub r#type: Energy,
        #[cfg(any())]
        pub absent: String,
        #[cfg(test)]
        pub größe: u8,
    }

    #[repr(C)]
    pub struct Tagged<T> { pub t: u8, pub v: T }

    #[repr(C)]
    pub struct Samples<'a, 'b, P: Precision, const N: usize = 2> where P::Real: Copy {
        pub count: u8,
        pub values: [P::Real; N],
        pub source: PhantomData<&'a P>,
        pub sink: PhantomData<&'b P>,
    }

    #[repr(i8)]
    pub enum Charge { Negative = -1, Neutral, Positive }

    #[repr(u16, align(4))]
    pub enum Detector { Inner = 1 << 8, Outer = u16::MAX }

    #[repr(u128)]
    pub enum Huge { Least, Most = u128::MAX }

    #[repr(C, u8)]
    pub enum Reading { Empty, Val(u64) }

    #[repr(u8)]
    pub enum Shape { Point, Circle { filled: bool, radius: f32 } = 7, Track(u16, Hit) }

    #[repr(C, i64)]
    pub enum Either<L, R> { Left(L) = -2, Right(R), Neither {} }

    #[repr(C)]
    pub struct Particle { pub charge: Charge, pub shapes: [Shape; 2], pub mass: f64 }

    #[repr(C)]
    pub struct Solver { pub step: u8, pub state: Blob<Lcg, 16> }

    #[repr(C)]
    pub struct Sampler {
        pub id: u8,
        #[layout(unsafe(opaque(name = "gaussian/1", holes = [1..4], check = Self::check_state)))]
        pub state: Gaussian,
    }
}

/// Not `Copy`.
#[derive(Datatype, Clone, Debug, PartialEq)]
#[repr(C)]
pub struct Cell {
    pub cell: u16,
    #[layout(unsafe(opaque(name = "xoshiro256++/1")))]
    pub rng: Xoshiro256PlusPlus,
}

pub type Energy = f32;

pub trait Precision {
    type Real;
}

/// Not a `Datatype`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Double;

impl Precision for Double {
    type Real = f64;
}

/// Stands for another crate's state, with padding and with invalid patterns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Gaussian {
    pub has_spare: bool,
    pub spare: f32,
}

impl Sampler {
    fn check_state(bytes: &[u8]) -> Result<(), &'static str> {
        if bytes[0] <= 1 { Ok(()) } else { Err("has_spare is not a bool") }
    }
}

pub struct Lcg;

impl BlobKind for Lcg {
    const NAME: &str = "lcg/1";
    const HOLES: &[Range<usize>] = &[2..4, 12..16];
    type Align = u32;
}

pub const HIT: Hit = Hit { kind: 1, id: 0x0203_0405, cell: 0x0607 };
