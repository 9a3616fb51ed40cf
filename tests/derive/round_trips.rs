//! Every kind of type goes through the operations and comes back the same.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::num::{NonZero, Saturating, Wrapping};

use half::{bf16, f16};
use layout_runtime::{Align2, Align8, Align64, Blob, Datatype};
use layout_runtime::{bits_eq, from_image_strict, image, pack, unpack, unpack_into, zero_padding};
use num_complex::Complex;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::types::*;

/// The packed form that the derive promises: native bytes, in declaration order.
macro_rules! bytes {
    ($($value:expr),*) => { [$(&$value.to_ne_bytes()[..]),*].concat() };
}

pub(crate) use bytes;

/// Repeats `samples` often enough to reach the vector kernels and their tails.
#[track_caller]
pub fn assert_round_trip<T: Datatype + Clone + PartialEq + Debug>(samples: &[T]) {
    for count in [1, samples.len(), 67] {
        let mut values: Vec<T> = samples.iter().cycle().take(count).cloned().collect();
        let packed = pack(&values);
        assert_eq!(packed.len(), count * T::PACKED_SIZE);
        let unpacked = unpack::<T>(&packed).unwrap();
        assert_eq!(*unpacked, *values);
        assert!(bits_eq(&unpacked, &values));

        let mut overwritten: Vec<T> = values.iter().rev().cloned().collect();
        unpack_into(&packed, &mut overwritten).unwrap();
        assert_eq!(overwritten, values);

        let image = image(&values);
        assert_eq!(*from_image_strict::<T>(&image).unwrap(), *values);
        assert_eq!(unpacked.as_bytes(), image);
        assert_eq!(zero_padding(&mut values), image);
        assert_eq!(values, overwritten, "zeroing the padding changed a value");
    }
}

#[track_caller]
pub fn assert_packs_as<T: Datatype + Clone + PartialEq + Debug>(value: T, expected: &[u8]) {
    let value = [value];
    assert_eq!(pack(&value), expected);
    assert_round_trip(&value);
}

fn hit_bytes() -> Vec<u8> {
    bytes![HIT.kind, HIT.id, HIT.cell]
}

#[test]
fn every_repr_packs_in_declaration_order() {
    let Hit { kind, id, cell } = HIT;
    assert_packs_as(HIT, &hit_bytes());
    assert_packs_as(Reordered { kind, id, cell }, &hit_bytes());
    assert_packs_as((kind, id, cell), &hit_bytes());
    assert_packs_as(Align64(HIT), &hit_bytes());
    assert_packs_as(Pair(1, 2.5), &bytes![1_u16, 2.5_f64]);
    assert_packs_as(Packed { flag: 1, value: 2.5 }, &bytes![1_u8, 2.5_f64]);
    assert_packs_as(
        PackedTo2 { flag: 8, hit: HIT, last: 9 },
        &[vec![8], hit_bytes(), vec![9]].concat(),
    );
    assert_packs_as(Aligned { position: [1.0, 2.0, 3.0] }, &bytes![1.0_f64, 2.0_f64, 3.0_f64]);
    assert_packs_as(Metres(PhantomData, 1.5), &bytes![1.5_f32]);
    assert_packs_as(Spelled { r#type: 1.5, größe: 2 }, &bytes![1.5_f32, 2_u8]);
}

#[test]
fn scalars() {
    assert_round_trip(&[Integers(1, -2, 3, -4, 5, -6, 7, -8, 9, -10, u128::MAX, i128::MIN)]);
    let (narrow, wide) = (Complex::new(1.0, -2.0), Complex::new(3.0, -4.0));
    assert_round_trip(&[Floats(f16::PI, bf16::E, f32::MAX, f64::MIN_POSITIVE, narrow, wide)]);
    assert_round_trip(&[
        Restricted { ok: true, letter: char::MAX, id: NonZero::<u16>::MAX, parent: None },
        Restricted { ok: false, letter: 'µ', id: NonZero::<u16>::MIN, parent: NonZero::new(-1) },
    ]);
}

#[test]
fn nested_types() {
    let other = Hit { kind: 9, ..HIT };
    let length = Metres(PhantomData, 2.0);
    assert_round_trip(&[Event { run: 1, first: other, hits: [[HIT, other]; 3], length }]);
    let flags = [true, false, true].map(Align2);
    assert_round_trip(&[Wrapped {
        turns: Wrapping(1),
        level: Saturating(-2),
        flags,
        line: Align64(HIT),
    }]);
    assert_round_trip(&[Tuples { one: (1,), three: (2, 3, (true, 4)) }]);
    assert_round_trip(&[Empties { before: (), flag: 1, aligner: [], value: 2, unit: Unit }]);
    assert_round_trip(&[Tagged { t: 1, v: Tagged { t: 2, v: [Align8(3_u8); 2] } }]);
    let (source, sink) = (PhantomData, PhantomData);
    assert_round_trip(&[Samples::<Double> { count: 1, values: [2.0, 3.0], source, sink }]);
}

#[test]
fn zero_sized_types_have_no_bytes() {
    assert!(pack(&[Unit; 3]).is_empty());
    assert!(image(&[((), [0_u64; 0]); 3]).is_empty());
}

#[test]
fn enums() {
    assert_round_trip(&[Charge::Negative, Charge::Neutral, Charge::Positive]);
    assert_round_trip(&[Detector::Inner, Detector::Outer]);
    assert_round_trip(&[Huge::Least, Huge::Most]);
    assert_round_trip(&[Reading::Empty, Reading::Val(u64::MAX)]);
    let shapes = [Shape::Point, Shape::Circle { filled: true, radius: 1.5 }, Shape::Track(2, HIT)];
    assert_round_trip(&shapes);
    assert_round_trip(&[
        Either::Left(shapes[1]),
        Either::Right(Charge::Negative),
        Either::Neither {},
    ]);
    assert_round_trip(&[Particle {
        charge: Charge::Positive,
        shapes: [shapes[2], shapes[0]],
        mass: 1.0,
    }]);
}

#[test]
fn an_enum_assert_packs_as_its_tag_and_the_largest_payload() {
    assert_packs_as(Reading::Empty, &[0; 9]);
    assert_packs_as(Reading::Val(5), &bytes![1_u8, 5_u64]);
    assert_packs_as(
        Shape::Circle { filled: true, radius: 1.5 },
        &bytes![7_u8, 1_u8, 1.5_f32, 0_u32],
    );
    assert_eq!(image(&[Reading::Empty]), [0; 16]);
}

#[test]
fn a_restored_generator_continues_its_sequence() {
    let cell = |index| Cell { cell: index, rng: Xoshiro256PlusPlus::seed_from_u64(index.into()) };
    let cells: Vec<_> = (0..5).map(cell).collect();
    assert_round_trip(&cells);
    let restored = unpack::<Cell>(&pack(&cells)).unwrap();
    assert_eq!(restored[4].rng.clone().next_u64(), cell(4).rng.next_u64());
}

#[test]
fn holes_are_padding() {
    let solver = Solver { step: 1, state: Blob::from_bytes([9; 16]) };
    assert_packs_as(solver, &[1, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9]);
    assert_eq!(image(&[solver]), [1, 0, 0, 0, 9, 9, 0, 0, 9, 9, 9, 9, 9, 9, 9, 9, 0, 0, 0, 0]);
    let sampler = Sampler { id: 2, state: Gaussian { has_spare: true, spare: 0.5 } };
    assert_packs_as(sampler, &bytes![2_u8, 1_u8, 0.5_f32]);
}

#[track_caller]
fn assert_refused<T: Datatype + Debug>(packed: &[u8], words: &[&str]) {
    let message = unpack::<T>(packed).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn an_opaque_check_sees_the_bytes_first() {
    assert_refused::<Sampler>(&bytes![2_u8, 7_u8, 0.5_f32], &["state", "has_spare is not a bool"]);
}

#[test]
fn a_validator_is_reached_through_every_kind_of_container() {
    #[derive(Datatype, Debug)]
    #[repr(transparent)]
    #[layout(validate = Self::check)]
    struct Even(u8);

    impl Even {
        fn check(&self) -> Result<(), String> {
            if self.0.is_multiple_of(2) { Ok(()) } else { Err(format!("{} is odd", self.0)) }
        }
    }

    type Deep = Tagged<Either<(), (Align8<[Wrapping<Even>; 2]>,)>>;
    assert!(unpack::<Deep>(&bytes![0_u8, -1_i64, 2_u8, 4_u8]).is_ok());
    assert_refused::<Deep>(&bytes![0_u8, -1_i64, 2_u8, 5_u8], &["5 is odd"]);
}

#[test]
fn an_enum_is_validated_whatever_its_variant() {
    #[derive(Datatype, Debug)]
    #[repr(u8)]
    #[layout(validate = is_known)]
    enum Level {
        Unknown,
        Known(u8),
    }

    fn is_known(level: &Level) -> bool {
        matches!(level, Level::Known(1..))
    }

    assert!(unpack::<Level>(&pack(&[Level::Known(1)])).is_ok());
    for level in [Level::Unknown, Level::Known(0)] {
        assert_refused::<Level>(&pack(&[level]), &["false"]);
    }
}
