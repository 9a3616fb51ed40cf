//! The attributes `text`, `unit`, `datetime`, `timedelta` and `allow_rounding`.

use std::ffi::c_char;
use std::ops::Range;

use layout_runtime::Datatype;

use crate::round_trips::assert_round_trip;

#[derive(Datatype, Clone, Debug, PartialEq)]
#[repr(C)]
struct Labeled<T, const N: usize> {
    #[layout(datetime = "ms")]
    created: i64,
    #[layout(timedelta = "ns")]
    lifetime: Option<i64>,
    #[layout(unit = "m/s", allow_rounding)]
    velocity: [T; 2],
    #[layout(unit = "K")]
    window: Range<u16>,
    #[layout(text, default = [0x41; N])]
    code: [c_char; N],
    #[layout(text)]
    names: [[u8; 4]; 2],
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_logical_type_is_on_each_number_and_string() {
    insta::assert_snapshot!(Labeled::<f32, 4>::LAYOUT);
    let fields = Labeled::<f32, 4>::LAYOUT.fields();
    assert!(fields.iter().all(|field| field.allows_rounding() == (field.name() == "velocity")));
    assert_eq!(fields[4].default_image().unwrap(), b"AAAA");
}

#[test]
fn logical_types_do_not_change_fingerprints() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Plain {
        created: i64,
        lifetime: Option<i64>,
        velocity: [f32; 2],
        window: Range<u16>,
        code: [u8; 4],
        names: [[u8; 4]; 2],
    }

    let layout = Labeled::<f32, 4>::LAYOUT;
    assert_eq!(layout.schema_fingerprint(), Plain::LAYOUT.schema_fingerprint());
    assert_eq!(layout.layout_fingerprint(), Plain::LAYOUT.layout_fingerprint());
}

#[test]
fn labeled_fields_round_trip_in_structs_and_variants() {
    #[derive(Datatype, Clone, Debug, PartialEq)]
    #[repr(u8)]
    enum Event {
        Decay(#[layout(unit = "eV")] Option<f64>, #[layout(text)] [i8; 2]),
        Record(Labeled<u8, 1>),
    }

    let record = Labeled {
        created: -1,
        lifetime: Some(2),
        velocity: [3, 4],
        window: 5..6,
        code: [0x37],
        names: [*b"a\xFF\0b", *b"full"],
    };
    assert_round_trip(&[Event::Decay(Some(1.5), [-1, 0]), Event::Record(record)]);
}
