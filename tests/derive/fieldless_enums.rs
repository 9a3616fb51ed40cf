//! Enums without an integer `repr`, and the record of explicit discriminants.

use layout_runtime::layout::{Enum, Kind, Primitive};
use layout_runtime::{Datatype, unpack};

use crate::round_trips::{assert_packs_as, assert_round_trip, bytes};

macro_rules! enums {
    ($($item:item)+) => { $(#[derive(Datatype, Clone, Copy, Debug, PartialEq)] $item)+ };
}

enums! {
    enum Phase { Solid, Liquid {}, #[layout(alias = "Vapour")] Gas() }
    #[repr(u8)]
    enum FixedPhase { Solid, Liquid, Gas }
    enum Byte { Low = 0, High = 255 }
    enum Charge { Negative = -128, Positive = 127 }
    enum Signed { Low = -1, High = 128 }
    enum Wide { Low = 70_000, High }
    #[repr(C)]
    enum Spin { Down = -1, Up = 1 }
    #[repr(C)]
    enum Single { Only }
}

fn get_enum<T: Datatype>() -> &'static Enum {
    let Kind::Enum(description) = T::LAYOUT.kind() else { panic!("expected an enum") };
    description
}

#[test]
fn no_repr_gives_the_smallest_tag() {
    assert_eq!(get_enum::<Byte>().tag().primitive, Primitive::U8);
    assert_eq!(get_enum::<Charge>().tag().primitive, Primitive::I8);
    assert_packs_as(Signed::Low, &bytes![-1_i16]);
    assert_packs_as(Wide::High, &bytes![70_001_u32]);
    assert_round_trip(&[Phase::Solid, Phase::Liquid {}, Phase::Gas()]);
    assert!(unpack::<Phase>(&[3]).is_err());
}

#[test]
fn adding_the_inferred_repr_keeps_the_fingerprint() {
    assert_eq!(Phase::LAYOUT.layout_fingerprint(), FixedPhase::LAYOUT.layout_fingerprint());
}

#[test]
fn repr_c_gives_an_int() {
    assert_eq!(get_enum::<Single>().tag().primitive, Primitive::I32);
    assert_packs_as(Spin::Down, &bytes![-1_i32]);
    assert!(unpack::<Spin>(&[0; 4]).is_err());
}

#[test]
fn discriminants_are_explicit_only_if_all_are_written() {
    enums! {
        #[repr(u8)]
        enum Reading { Missing = 0, Value(u8) = 7 }
    }

    assert!(get_enum::<Reading>().has_explicit_discriminants());
    assert!(get_enum::<Spin>().has_explicit_discriminants());
    assert!(!get_enum::<Wide>().has_explicit_discriminants());
    assert!(!get_enum::<FixedPhase>().has_explicit_discriminants());
}
