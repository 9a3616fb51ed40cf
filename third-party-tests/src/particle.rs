//! A record of everyday field types, in a checkpoint.

use std::ops::Range;
use std::time::Duration;

use layout_runtime::file::{Checkpoint, Reader};
use layout_runtime::{Datatype, FixedString};
use ordered_float::OrderedFloat;
use uom::si::f64::Mass;
use uom::si::mass::kilogram;

use crate::flags::Flags;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
enum Phase {
    Solid,
    Liquid,
}

#[derive(Datatype, Clone, Debug, PartialEq)]
struct Particle {
    position: nalgebra::Vector3<f64>,
    velocity: glam::Vec3A,
    mass: Mass,
    id: uuid::Uuid,
    partner: Option<u32>,
    #[layout(unit = "eV")]
    energy: Option<f64>,
    label: FixedString<12>,
    #[layout(text)]
    code: [u8; 4],
    flags: Flags,
    phase: Phase,
    age: Duration,
    cells: Range<u32>,
    weight: OrderedFloat<f32>,
    #[layout(datetime = "ms")]
    created: i64,
}

fn create_particle(index: u16) -> Particle {
    let is_even = index.is_multiple_of(2);
    Particle {
        position: nalgebra::Vector3::repeat(index.into()),
        velocity: glam::Vec3A::splat(index.into()),
        mass: Mass::new::<kilogram>(index.into()),
        id: uuid::Uuid::from_u128(index.into()),
        partner: is_even.then_some(index.into()),
        energy: (!is_even).then_some(index.into()),
        label: format!("μ{index}").parse().unwrap(),
        code: *b"ab\0\0",
        flags: Flags::from_bits_truncate(index as u8),
        phase: if is_even { Phase::Solid } else { Phase::Liquid },
        age: Duration::from_millis(index.into()),
        cells: 0..index.into(),
        weight: OrderedFloat(index.into()),
        created: -i64::from(index),
    }
}

#[test]
fn a_particle_survives_a_checkpoint() {
    let particles: Vec<Particle> = (0..1500).map(create_particle).collect();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("state.npz");
    let mut checkpoint = Checkpoint::create(&path).unwrap();
    checkpoint.array("particles", &particles).unwrap();
    checkpoint.commit().unwrap();
    assert_eq!(*Reader::open(&path).unwrap().read::<Particle>("particles").unwrap(), *particles);
}
