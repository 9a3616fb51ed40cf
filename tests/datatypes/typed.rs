//! Types made from structs, and plans over slices of them.

use std::assert_matches;

use layout_runtime::layout::Primitive;
use layout_runtime::{Align8, Datatype, PlanError, Type, TypeError};

use crate::generate::Generator;
use crate::naive::Map;
use crate::on_every_kernel;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Particle {
    alive: bool,
    position: [f64; 3],
    cell: u16,
}

fn create_particles(count: u16) -> Vec<Particle> {
    (0..count)
        .map(|cell| Particle { alive: cell % 2 == 0, position: [cell.into(); 3], cell })
        .collect()
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[layout(validate = Self::is_ordered)]
struct Interval {
    low: u8,
    high: u8,
}

impl Interval {
    fn is_ordered(&self) -> bool {
        self.low <= self.high
    }
}

#[derive(Datatype, Clone, Copy)]
#[repr(u8)]
enum Reading {
    Missing,
    Value(u32),
}

#[test]
fn the_extent_is_the_size_at_every_level() {
    #[derive(Datatype, Clone, Copy)]
    #[repr(C, packed)]
    struct Packed(u8, f64);

    #[derive(Datatype)]
    #[repr(C, align(32))]
    struct OverAligned([Packed; 2], [Align8<u8>; 2]);

    assert_eq!((Type::of::<Packed>().extent(), Type::of::<OverAligned>().extent()), (9, 64));
    let offsets: Vec<isize> =
        Map::of(&Type::of::<OverAligned>()).entries.iter().map(|entry| entry.1).collect();
    assert_eq!(offsets, [0, 1, 9, 10, 24, 32]);
    assert_eq!(Type::of::<OverAligned>().name(), Some("OverAligned"));
}

#[test]
fn some_fields_of_some_records() {
    let fields = Type::of_fields::<Particle>(&["cell", "position[2]"]).unwrap();
    let plan = Type::indexed_block(1, &[3, 1], &fields).unwrap().commit_for::<Particle>().unwrap();
    let (all, mut changed) = (create_particles(6), create_particles(4));
    plan.unpack_into(&plan.pack(&all, 2, 1).unwrap(), &mut changed, 0, 1).unwrap();
    assert_eq!(changed[1], Particle { alive: false, position: [1.0, 1.0, 3.0], cell: 3 });
    assert_eq!(changed[3], Particle { alive: false, position: [3.0, 3.0, 5.0], cell: 5 });
    assert_eq!((changed[0], changed[2]), (all[0], all[2]));

    for path in ["mass", "position[3]", "cell[0]", "position[", "cell.x", ""] {
        assert_eq!(
            Type::of_fields::<Particle>(&[path]),
            Err(TypeError::NoSuchField { path: path.into() })
        );
    }
}

#[test]
fn a_field_name_may_contain_a_dot() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Pixel {
        flux: u8,
        #[layout(rename = "flux.mask")]
        mask: [u8; 2],
    }

    let ty = Type::of_fields::<Pixel>(&["flux.mask[1]", "flux", "flux.mask[0]"]).unwrap();
    let pixels = [Pixel { flux: 1, mask: [2, 3] }];
    assert_eq!(ty.commit_for::<Pixel>().unwrap().pack(&pixels, 0, 1), Ok(vec![3, 1, 2]));
    assert_eq!(Type::of_fields::<Pixel>(&["flux.mask"]).unwrap().size(), 2);
}

#[test]
fn a_type_that_selects_padding_is_rejected() {
    let error = Type::of::<u16>().commit_for::<Particle>().unwrap_err();
    assert_eq!(error.to_string(), "the type touches byte 1 of a record, which is part of padding");

    // One item is on data, but the second would not be.
    let plan = Type::of::<u8>().commit_for::<Particle>().unwrap();
    assert_eq!(plan.pack(&create_particles(1), 0, 1), Ok(vec![1]));
    assert_eq!(
        plan.pack(&create_particles(1), 0, 2),
        Err(PlanError::NotData { offset: 1, what: "padding" })
    );
}

#[test]
fn exactly_the_types_that_avoid_padding_are_accepted() {
    #[derive(Datatype)]
    #[repr(C)]
    struct AlmostDense([u8; 13], [(u8, u8); 3], u16, [u16; 20]);
    let is_data = |at: &isize| at.rem_euclid(62) != 19;

    let mut accepted = 0;
    for seed in 0..500 {
        let ty = Generator::new(seed).ty(1 + seed as usize % 2);
        let fits = Map::of(&ty).bytes(false).iter().all(is_data);
        assert_eq!(ty.commit_for::<AlmostDense>().is_ok(), fits, "{ty}");
        accepted += usize::from(fits);
    }
    assert!((50..450).contains(&accepted), "{accepted}");
}

#[test]
fn an_invalid_value_is_never_written() {
    let alive = Type::of_fields::<Particle>(&["alive"]).unwrap();
    let plan =
        Type::indexed_block(1, &[7, 0, 8], &alive).unwrap().commit_for::<Particle>().unwrap();
    let mut memory = create_particles(10);
    let error = plan.unpack_into(&[0, 1, 7], &mut memory, 1, 1).unwrap_err().to_string();
    assert!(["9", "alive", "7"].iter().all(|word| error.contains(word)), "{error}");
    assert!(plan.incoming(&mut memory, 1, 1).unwrap().unpack_range(1, &[2]).is_err());

    let bytes = Type::vector(3, 1, 2, &Primitive::Bool.into()).unwrap().commit().unwrap();
    let outgoing = bytes.outgoing(&[0, 9, 1, 9, 7], 0, 1).unwrap();
    assert!(outgoing.copy_to(&mut plan.incoming(&mut memory, 1, 1).unwrap()).is_err());
    assert_eq!(memory, create_particles(10));

    plan.unpack_into(&[0, 1, 1], &mut memory, 1, 1).unwrap();
    assert_eq!([8, 1, 9].map(|index| memory[index].alive), [false, true, true]);
}

/// For any type, staging must write each byte at the offset that the real unpack uses.
#[test]
fn the_error_names_the_invalid_record_for_any_type() {
    let mut rejected_count = 0;
    for seed in 0..300 {
        let mut rng = Generator::new(seed);
        let (ty, count) = (rng.ty(1 + seed as usize % 3), rng.next_in(1..=3));
        let (plan, bytes) =
            (ty.commit_for::<[bool; 5]>().unwrap(), Map::of(&ty).times(count).bytes(false));
        let origin = bytes.iter().min().map_or(0, |lowest| lowest.unsigned_abs().div_ceil(5));
        let record = |at: isize| (5 * origin as isize + at) as usize / 5;
        let Some(&highest) = bytes.iter().max() else { continue };
        let mut memory = vec![[false; 5]; record(highest) + 1];
        let Ok(mut incoming) = plan.incoming(&mut memory, origin, count) else { continue };

        let (mut message, bad) = (vec![1; bytes.len()], rng.next_in(0..=bytes.len() - 1));
        message[bad] = 2;
        let Err(PlanError::Invalid(error)) = incoming.unpack_from(&message) else { panic!("{ty}") };
        assert_eq!(error.record(), record(bytes[bad]), "{ty}");
        assert!(!memory.as_flattened().contains(&true), "{ty}");
        rejected_count += 1;
    }
    assert!(rejected_count > 100, "only {rejected_count}");
}

#[test]
fn unselected_records_are_not_validated() {
    let ordered = Interval { low: 0, high: 9 };
    let mut intervals = [ordered, Interval { low: 9, high: 0 }, ordered];
    let low = Type::of_fields::<Interval>(&["low"]).unwrap();
    let plan = Type::resized(0, -4, &low).unwrap().commit_for::<Interval>().unwrap();
    plan.unpack_into(&[1, 2], &mut intervals, 2, 2).unwrap();
    assert_eq!(intervals.map(|interval| interval.low), [2, 9, 1]);
}

/// With enough records to reach the loops that prefetch.
#[test]
fn a_struct_packs_as_its_derive_does() {
    let particles = create_particles(12_001);
    on_every_kernel(|_| {
        let plan = Type::of::<Particle>().commit_for::<Particle>().unwrap();
        let mut packed = plan.pack(&particles, 0, 12_001).unwrap();
        assert!(packed == layout_runtime::pack(&particles));
        let mut back = vec![particles[1]; 12_001];
        plan.unpack_into(&packed, &mut back, 0, 12_001).unwrap();
        assert!(back == particles);
        packed[12_000 * Particle::PACKED_SIZE] = 2;
        let error = plan.unpack_into(&packed, &mut back, 0, 12_001).unwrap_err();
        assert_matches!(error, PlanError::Invalid(error) if error.record() == 12_000);
    });
}

#[test]
fn a_validator_sees_the_whole_record() {
    let plan = Type::of_fields::<Interval>(&["low"]).unwrap().commit_for::<Interval>().unwrap();
    let mut intervals = [Interval { low: 0, high: 9 }, Interval { low: 0, high: 4 }];
    assert_matches!(plan.unpack_into(&[5, 5], &mut intervals, 0, 2), Err(PlanError::Invalid(_)));
    assert_eq!(intervals.map(|interval| interval.low), [0, 0]);
    plan.unpack_into(&[5, 4], &mut intervals, 0, 2).unwrap();
    assert_eq!(intervals.map(|interval| interval.low), [5, 4]);
}

#[test]
fn checked_values_must_be_whole_in_either_byte_order() {
    let plan = Type::of::<char>().commit_external32().unwrap().typed::<char>().unwrap();
    let mut letters = ['a'; 2];
    let mut incoming = plan.incoming(&mut letters, 0, 2).unwrap();
    assert_eq!(incoming.unpack_range(0, &[0; 6]), Err(PlanError::CutValue { position: 6 }));
    assert!(incoming.unpack_range(4, &[0, 0, 0xD8, 0]).is_err());
    incoming.unpack_range(4, &[0, 0, 0, b'z']).unwrap();
    assert_eq!(letters, ['a', 'z']);
}

#[test]
fn a_field_beside_an_enum_with_data_can_be_selected() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Sample {
        reading: Reading,
        sensor: u8,
    }

    assert_eq!(Type::of_fields::<Sample>(&["reading"]), Err(TypeError::DataEnum));
    assert_matches!(Type::of::<u8>().commit_for::<Sample>(), Err(PlanError::NotData { .. }));
    let samples = [
        Sample { reading: Reading::Missing, sensor: 4 },
        Sample { reading: Reading::Value(1), sensor: 5 },
    ];
    let sensors = Type::of_fields::<Sample>(&["sensor"]).unwrap().commit_for::<Sample>().unwrap();
    assert_eq!(sensors.pack(&samples, 0, 2), Ok(vec![4, 5]));
}

#[test]
fn opaque_state_is_bytes_with_no_portable_form() {
    #[derive(Datatype)]
    struct Walker {
        #[layout(unsafe(opaque(name = "splitmix64/1")))]
        rng: rand_xoshiro::SplitMix64,
    }

    let ty = Type::contiguous(2, &Type::of::<Walker>()).unwrap();
    assert_eq!((ty.size(), ty.contains(Primitive::Byte)), (16, true));
    assert_eq!(
        ty.commit_external32().unwrap_err(),
        TypeError::NoExternal32 { what: "opaque state" }
    );
}
