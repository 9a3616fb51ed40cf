//! Unedited output of bindgen, from `build.rs`.

use layout_runtime::layout::{Kind, LogicalType};
use layout_runtime::{Datatype, bits_eq, from_image, image, pack, unpack};

#[allow(warnings, clippy::all)]
mod detector {
    include!(concat!(env!("OUT_DIR"), "/detector.rs"));
}

use detector::{hit, phase};

fn create_hit() -> hit {
    let mut hit = from_image::<hit>(&[0; size_of::<hit>()]).unwrap()[0];
    hit.set_quality(5);
    hit.set_layer(300);
    hit.label[0] = b'x' as _;
    hit.phase = phase::LIQUID;
    hit.channel = detector::channel_LEFT;
    hit.reading.bindgen_union_field.0 = 2.5_f64.to_ne_bytes();
    hit.energy = 0.5;
    hit
}

#[test]
fn bitfields_enums_and_unions_round_trip() {
    let hit = unpack::<hit>(&pack(&[create_hit()])).unwrap()[0];
    assert_eq!((hit.quality(), hit.layer()), (5, 300));
    assert_eq!((hit.phase, hit.channel), (phase::LIQUID, detector::channel_LEFT));
    // SAFETY: `level` is a member of the union, and all bytes are an `f64`.
    assert_eq!(unsafe { *hit.reading.level.as_ref() }, 2.5);
    assert!(bits_eq(&[hit], &[create_hit()]));
}

#[test]
fn text_and_unions_are_bytes() {
    let get_layout = |name| hit::LAYOUT.field(name).unwrap().layout();
    assert_eq!(get_layout("label").logical_type(), Some(&LogicalType::ByteString));
    let storage = get_layout("reading").field("bindgen_union_field").unwrap();
    assert_eq!(storage.layout(), <[u8; 8]>::LAYOUT);
}

#[test]
fn padding_fields_are_not_stored() {
    let Kind::Struct(fields) = hit::LAYOUT.kind() else { panic!("expected a struct") };
    assert_eq!(fields.padding_names(), ["__bindgen_padding_0", "__bindgen_padding_1"]);
    let mut stale = create_hit();
    stale.__bindgen_padding_0.fill(0xAA);
    assert_eq!(image(&[stale]), image(&[create_hit()]));
}

#[test]
fn a_rust_enum_is_checked() {
    let mut bytes = image(&[create_hit()]);
    bytes[std::mem::offset_of!(hit, phase)] = 9;
    assert!(from_image::<hit>(&bytes).is_err());
}
