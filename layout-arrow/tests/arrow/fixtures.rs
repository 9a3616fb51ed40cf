//! A record with every kind of field.

use std::marker::PhantomData;
use std::num::NonZeroU16;

use half::{bf16, f16};
use layout_runtime::{Align8, Datatype, FixedString};
use num_complex::Complex;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(i16)]
pub(crate) enum Phase {
    Solid = -5,
    #[layout(alias = "Fluid")]
    Liquid = 300,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub x: f32,
    pub is_fixed: bool,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Event {
    Idle,
    Hit { energy: f64, phase: Phase },
    Named(FixedString<6>),
    Pair(char, Option<u8>),
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Partner {
    pub x: f32,
    pub rank: u8,
}

/// The layout that `AsDatatype` gives an `Option<Option<u32>>`.
#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Maybe {
    None,
    Some(Option<u32>),
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mass(#[layout(unit = "kg")] pub f64);

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Everything {
    pub id: NonZeroU16,
    pub mass: Mass,
    pub marker: PhantomData<u8>,
    pub empty: [f64; 0],
    pub halves: (f16, bf16),
    pub wide: i128,
    pub wave: Complex<f32>,
    pub points: [Point; 2],
    pub slots: [[Align8<u8>; 2]; 2],
    pub phase: Phase,
    pub event: Event,
    pub partner: Option<Partner>,
    pub maybe: [Maybe; 2],
    pub corner: Option<[f32; 2]>,
    pub label: FixedString<5>,
    #[layout(datetime = "ms")]
    pub created: i64,
    #[layout(datetime = "D")]
    pub day: i64,
    #[layout(timedelta = "h")]
    pub age: i64,
    // SAFETY: an array of integers has no padding and no invalid patterns.
    #[layout(unsafe(opaque(name = "lcg/1")))]
    pub state: [u32; 2],
}

pub(crate) fn create_records(count: u16) -> Vec<Everything> {
    let create = |index: u16| {
        let (byte, float) = (index as u8, f32::from(index));
        let point = Point { x: float, is_fixed: index.is_multiple_of(3) };
        let phase = [Phase::Solid, Phase::Liquid][usize::from(index % 2)];
        let events = [
            Event::Idle,
            Event::Hit { energy: -f64::from(index) / 7.0, phase },
            Event::Named("é".parse().unwrap()),
            Event::Pair('λ', None),
            Event::Pair('\0', Some(byte)),
        ];
        let maybes = [Maybe::None, Maybe::Some(None), Maybe::Some(Some(index.into()))];
        Everything {
            id: NonZeroU16::MIN.saturating_add(index),
            mass: Mass(float.into()),
            marker: PhantomData,
            empty: [],
            halves: (f16::from_f32(float), bf16::from_f32(float)),
            wide: -i128::from(index) << 70,
            wave: Complex::new(float, -1.0),
            points: [point, Point { x: -1.0, is_fixed: true }],
            slots: [[byte, 1].map(Align8), [2, 3].map(Align8)],
            phase,
            event: events[usize::from(index % 5)],
            partner: (!index.is_multiple_of(4)).then_some(Partner { x: float, rank: byte }),
            maybe: [maybes[usize::from(index % 3)], Maybe::None],
            corner: (!index.is_multiple_of(7)).then_some([float, 0.5]),
            label: index.to_string().parse().unwrap(),
            created: i64::from(index) * 1000,
            day: -i64::from(index),
            age: index.into(),
            state: [index.into(), 7],
        }
    };
    (0..count).map(create).collect()
}
