//! Records that the tests share. `v1.npz` and `exchange.py` depend on their values.

use std::num::{NonZero, Wrapping};

use half::{bf16, f16};
use layout_runtime::file::{Checkpoint, Result};
use layout_runtime::{Align8, Datatype};
use num_complex::Complex;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Hit {
    pub kind: u8,
    pub energy: f64,
    pub cell: u16,
}

pub fn hits(count: usize) -> Vec<Hit> {
    (0..count)
        .map(|i| Hit { kind: i as u8, energy: i as f64 / 2.0, cell: (i * 7) as u16 })
        .collect()
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(i16)]
pub enum Species {
    Electron = -1,
    Ion = 300,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C, u8)]
pub enum Event {
    Nothing,
    Decay(u64),
    Scatter { angle: f32, elastic: bool },
}

#[derive(Datatype, Clone, Debug, PartialEq)]
#[repr(C)]
pub struct Everything {
    pub flag: bool,
    pub letter: char,
    pub unsigned: (u8, u16, u32, u64),
    pub signed: (i8, i16, i32, i64),
    pub wide: i128,
    pub half: f16,
    pub brain: bf16,
    pub single: f32,
    pub wave: Complex<f64>,
    pub id: NonZero<u32>,
    pub turns: Wrapping<u16>,
    pub slot: Align8<u8>,
    pub slots: [Align8<i16>; 2],
    pub matrix: [[i16; 3]; 2],
    pub hits: [Hit; 2],
    pub species: Species,
    pub event: Event,
    pub nothing: (),
    pub none: [f64; 0],
    #[layout(rename = "größe 'Δ'\n")]
    pub odd_name: u8,
    #[layout(unsafe(opaque(name = "xoshiro256++/1")))]
    pub rng: Xoshiro256PlusPlus,
}

pub fn everything() -> Vec<Everything> {
    let events = [Event::Nothing, Event::Decay(77), Event::Scatter { angle: 0.5, elastic: true }];
    let record = |(i, event): (u8, Event)| Everything {
        flag: i % 2 == 1,
        letter: ['a', 'é', '🦀'][usize::from(i)],
        unsigned: (i, 60_000, 4_000_000_000, u64::MAX),
        signed: (-1, -300, -70_000, i64::MIN + i64::from(i)),
        wide: -(1 << 100) + i128::from(i),
        half: f16::from_f32(1.5),
        brain: bf16::from_f32(-2.0),
        single: f32::from(i) + 0.25,
        wave: Complex::new(1.0, -f64::from(i)),
        id: NonZero::new(u32::from(i) + 1).unwrap(),
        turns: Wrapping(9),
        slot: Align8(i + 10),
        slots: [Align8(-5), Align8(i.into())],
        matrix: [[1, 2, 3], [4, 5, i.into()]],
        hits: [hits(3)[1], hits(3)[usize::from(i)]],
        species: if i == 0 { Species::Electron } else { Species::Ion },
        event,
        nothing: (),
        none: [],
        odd_name: 42,
        rng: Xoshiro256PlusPlus::from_seed([i + 1; 32]),
    };
    (0..).zip(events).map(record).collect()
}

/// Every way to put something in a checkpoint.
pub fn fill(checkpoint: &mut Checkpoint) -> Result<()> {
    checkpoint.array("records", &everything())?;
    checkpoint.columns("columns", &everything())?;
    checkpoint.shaped("grid/électrons", &hits(6), &[2, 3])?;
    checkpoint.array("points", &[[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]])?;
    checkpoint.array::<Hit>("empty", &[])?;
    checkpoint.value("step", &1234_u64)?;
    checkpoint.attribute("code", "demo \"1\"\n");
    Ok(())
}

macro_rules! eightfold {
    ($name:ident of $part:ty) => {
        #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
        pub struct $name(
            pub $part,
            pub $part,
            pub $part,
            pub $part,
            pub $part,
            pub $part,
            pub $part,
            pub $part,
        );

        impl From<$part> for $name {
            fn from(part: $part) -> Self {
                Self(part, part, part, part, part, part, part, part)
            }
        }
    };
}

eightfold!(Eight of Hit);
eightfold!(SixtyFour of Eight);
eightfold!(Wide of SixtyFour);

/// Records of 1,536 leaves, whose header NumPy would refuse.
pub fn wide() -> Vec<Wide> {
    hits(3).into_iter().map(|hit| SixtyFour::from(Eight::from(hit)).into()).collect()
}
