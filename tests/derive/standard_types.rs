//! `Option`, `Range`, `Duration` and `FixedString`.

use std::collections::HashSet;
use std::num::NonZero;
use std::ops::Range;
use std::time::Duration;

use layout_runtime::{
    Align32, Datatype, FixedString, FixedStringError, bits_eq, from_image, image, pack, unpack,
    unpack_into,
};

use crate::round_trips::{assert_packs_as, assert_round_trip, bytes};
use crate::types::HIT;

#[test]
fn an_option_packs_as_one_byte_and_its_payload() {
    assert_packs_as(Some(7_u8), &[1, 7]);
    assert_packs_as(Some(0.5_f64), &bytes![1_u8, 0.5_f64]);
    assert_packs_as(None::<f64>, &[0; 9]);
    assert_packs_as(Some(Align32(3_u16)), &bytes![1_u8, 3_u16]);
    assert_packs_as(Some(()), &[1]);
    assert_packs_as(Some([0_u64; 0]), &[1]);
    assert_round_trip(&[Some(u128::MAX), None, Some(0)]);
    assert_round_trip(&[None, Some([1.0_f32, 2.0, 3.0])]);
    assert_round_trip(&[(Some(HIT), [None, Some(1_u16)]), (None, [Some(2), None])]);
    assert!(unpack::<Option<u8>>(&[2, 0]).is_err());
}

#[test]
fn none_does_not_keep_its_old_payload() {
    let mut values = std::hint::black_box([Some(-1.0_f64); 40]);
    values.iter_mut().for_each(|value| *value = None);
    assert_eq!(pack(&values), [0; 40 * 9]);
    assert_eq!(image(&values), [0; 40 * size_of::<Option<f64>>()]);
    assert!(bits_eq(&values, &[None; 40]));
}

#[test]
fn an_option_has_the_schema_of_the_equivalent_enum() {
    #[derive(Datatype)]
    #[repr(u8)]
    enum Mirror {
        None,
        Some(f64),
    }

    let layout = <Option<f64>>::LAYOUT;
    assert_eq!(layout.schema_fingerprint(), Mirror::LAYOUT.schema_fingerprint());
    assert_eq!(Mirror::LAYOUT.option_payload().unwrap().layout(), f64::LAYOUT);
    assert_eq!(layout.type_name().to_string(), "Option<f64>");
    assert_eq!(<Option<NonZero<u32>>>::LAYOUT, u32::LAYOUT);
}

#[test]
fn bytes_after_the_tag_of_an_option_are_zeroed_on_the_way_in() {
    type Record = [Option<u32>; 2];
    let record: Record = [Some(7), None];
    let mut stale_image = image(&[record]);
    assert_eq!(Record::LAYOUT.find_nonzero_required_byte(&stale_image), None);
    stale_image[12..].fill(0xAA);
    assert_eq!(Record::LAYOUT.find_nonzero_required_byte(&stale_image), None);
    stale_image[11] = 0xAA;
    assert_eq!(Record::LAYOUT.find_nonzero_required_byte(&stale_image), Some(11));
    assert_eq!(from_image::<Record>(&stale_image).unwrap().as_bytes(), image(&[record]));
}

#[test]
fn a_range_packs_as_its_bounds() {
    assert_packs_as(3_u16..9, &bytes![3_u16, 9_u16]);
    assert_packs_as(core::range::Range { start: 3_u8, end: 9 }, &[3, 9]);
    assert_round_trip(&[Some(0.5..1.5), None]);
    assert!(unpack::<Range<bool>>(&[0, 2]).is_err());
}

#[test]
fn a_duration_packs_as_seconds_and_nanoseconds() {
    assert_packs_as(Duration::new(5, 7), &bytes![5_u64, 7_u32]);
    assert_round_trip(&[Duration::ZERO, Duration::MAX]);
}

#[test]
fn nanoseconds_out_of_range_are_refused_before_any_write() {
    let packed = bytes![1_u64, 0_u32, 5_u64, 1_000_000_000_u32];
    let mut durations = [Duration::MAX; 2];
    let error = unpack_into(&packed, &mut durations).unwrap_err();
    assert!(error.to_string().contains("`nanos` must be less than 1000000000"), "{error}");
    assert_eq!(durations, [Duration::MAX; 2]);
}

#[test]
fn these_types_can_be_payloads() {
    #[derive(Datatype, Clone, Debug, PartialEq)]
    #[repr(u8)]
    enum Event {
        Wait(Duration, Option<f32>),
        Name(Option<FixedString<3>>, Range<u16>),
    }

    let name = FixedString::new("μ").ok();
    assert_round_trip(&[Event::Wait(Duration::MAX, None), Event::Name(name, 1..2)]);
}

#[test]
fn a_fixed_string_holds_up_to_its_capacity() {
    let parse = |text: &str| text.parse::<FixedString<4>>();
    assert_packs_as(parse("e-").unwrap(), b"e-\0\0");
    assert_packs_as(parse("μμ").unwrap(), "μμ".as_bytes());
    assert_eq!(parse("μμ").unwrap(), "μμ");
    assert_eq!(parse("").unwrap(), FixedString::default());
    assert_eq!(parse("abcμ"), Err(FixedStringError::TooLong { len: 5, capacity: 4 }));
    assert_eq!(parse("ab\0"), Err(FixedStringError::ZeroByte { index: 2 }));
}

#[test]
fn a_fixed_string_compares_hashes_and_prints_as_str() {
    let [short, long, later] = ["a", "ab", "b"].map(|text| FixedString::<4>::new(text).unwrap());
    assert!(short < long && long < later);
    assert!(HashSet::from([long]).contains("ab"));
    assert_eq!(format!("{long:>3} {long:?}"), " ab \"ab\"");
}

#[test]
fn text_is_checked_at_every_index() {
    for (len, index) in (0..=19).flat_map(|len| (0..19).map(move |index| (len, index))) {
        let mut bytes = [0; 19];
        bytes[..len].fill(0x7F);
        for (byte, expected) in [(0, index + 1 >= len), (1, index <= len), (0x80, false)] {
            bytes[index] = byte;
            assert_eq!(unpack::<FixedString<19>>(&bytes).is_ok(), expected, "{bytes:?}");
        }
    }
}

#[test]
fn invalid_text_is_refused() {
    let cases = [
        (b"a\xFF\0\0", "not UTF-8 from byte 1"),
        (b"abc\xCE", "not UTF-8 from byte 3"),
        (b"a\0b\0", "zero byte at index 1"),
    ];
    for (packed, expected) in cases {
        let error = unpack::<FixedString<4>>(packed).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
