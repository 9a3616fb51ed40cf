//! Conversions that the stored layout cannot confirm need permission; ambiguous ones are rejected.

use layout_runtime::convert::{Converter, Matching};
use layout_runtime::layout::{Enum, Fields, Kind, LogicalType, Primitive, Scalar, Variant};
use layout_runtime::{Datatype, Layout, image};

use crate::support::{
    create_inferred_scalar, create_packed_struct, create_raw_bytes, evolve, list_obstacles, read,
    read_with_guesses,
};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Implicit {
    Electron,
    Proton,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Explicit {
    Electron = 0,
    Proton = 1,
}

#[test]
fn implicit_discriminants_need_permission() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Particle {
        species: Implicit,
    }
    let stored = create_packed_struct([("species", create_inferred_scalar(Primitive::U8))]);
    let message = Converter::<Particle>::new(&stored, Matching::Subset).unwrap_err().to_string();
    for expected in ["! species", "guess: the variants", "`allow_guesses()`"] {
        assert!(message.contains(expected), "{message}");
    }
    let particles = read_with_guesses::<Particle>(&stored, &[1]).unwrap();
    assert_eq!(particles, [Particle { species: Implicit::Proton }]);
}

#[test]
fn explicit_discriminants_need_no_permission() {
    assert_eq!(
        read::<Explicit>(&create_inferred_scalar(Primitive::U8), &[1]).unwrap(),
        [Explicit::Proton]
    );
}

#[test]
fn raw_bytes_need_permission() {
    assert_eq!(
        list_obstacles::<u128>(&create_raw_bytes(16)),
        [": guess: the raw bytes hold this type"]
    );
}

#[test]
fn a_declared_integer_is_no_enum_bool_or_char() {
    let matching = Matching::Subset.allow_guesses();
    assert!(Converter::<Explicit>::new(u32::LAYOUT, matching).is_err());
    assert!(Converter::<bool>::new(u32::LAYOUT, matching).is_err());
    assert_eq!(list_obstacles::<char>(u32::LAYOUT), [": the stored value is a plain integer"]);
}

#[test]
fn a_time_is_read_as_a_plain_number_only_with_permission() {
    let stored = create_inferred_scalar(Primitive::I64)
        .with_logical_type(LogicalType::TimeDelta("s".into()));
    assert_eq!(list_obstacles::<f64>(&stored), [": guess: the number counts the stored time unit"]);
    assert_eq!(read_with_guesses::<i64>(&stored, &image(&[5_i64])).unwrap(), [5]);
}

#[test]
fn positional_fields_only_widen_within_their_kind() {
    let reason = "a positional field only widens within its kind";
    let both = [format!("0: {reason}"), format!("1: {reason}")];
    assert_eq!(list_obstacles::<(f64, u32)>(<(u32, f64)>::LAYOUT), both);
    assert_eq!(list_obstacles::<(u64, u32)>(<(u32, u64)>::LAYOUT), both[1..]);
    assert_eq!(list_obstacles::<([f64; 2], (u8,))>(<([u8; 2], (f64,))>::LAYOUT).len(), 2);
    assert_eq!(evolve::<_, (i64, f64)>(&[(7_u32, 0.5_f32)]).unwrap(), [(7, 0.5)]);
    let foreign = create_packed_struct([
        ("0", create_inferred_scalar(Primitive::F64)),
        ("1", create_inferred_scalar(Primitive::U8)),
    ]);
    assert_eq!(
        list_obstacles::<(u8, u8)>(&foreign),
        ["0: guess: the positional fields are in the same order"]
    );
    // A single field has nothing to be swapped with.
    assert_eq!(evolve::<_, (u8,)>(&[(7.0_f64,)]).unwrap(), [(7,)]);
}

/// An enum as HDF5 describes it.
fn create_inferred_enum(names: &[&'static str]) -> Layout {
    let variants =
        names.iter().zip(0..).map(|(&name, tag)| Variant::owned(name, tag, Fields::NONE));
    let description = Enum::owned(Scalar::native(Primitive::U8), variants.collect());
    Layout::owned("", 1, 1, Kind::Enum(description)).unwrap()
}

#[test]
fn an_inferred_enum_is_read_as_its_integer_or_as_a_bool() {
    let stored = create_inferred_enum(&["TRUE", "false", "NA"]);
    assert_eq!(read::<u16>(&stored, &[1, 9]).unwrap(), [1, 9]);
    assert_eq!(read::<bool>(&stored, &[0, 1]).unwrap(), [true, false]);
    assert!(read::<bool>(&stored, &[2]).is_err());
    assert_eq!(list_obstacles::<bool>(&create_inferred_enum(&["off", "on"])).len(), 1);
    assert!(read::<u16>(Implicit::LAYOUT, &[9]).is_err());
}
