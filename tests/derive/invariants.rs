//! No operation creates an invalid `Option`, `Duration` or `FixedString`, or leaves a padding field
//! uninitialised.

use std::fs;
use std::time::Duration;

use layout_runtime::convert::{self, Converter, Matching};
use layout_runtime::file::{Reader, npy};
use layout_runtime::{Buffer, Datatype, FixedString, Type, image, pack};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Timer {
    timeout: Duration,
    name: FixedString<2>,
}

const TIMER: Timer = Timer { timeout: Duration::new(1, 2), name: FixedString::EMPTY };
const INVALID_NANOS: [u8; 4] = 1_000_000_000_u32.to_ne_bytes();

#[test]
fn a_plan_that_writes_part_of_a_value_validates_the_whole() {
    let mut timers = [TIMER];
    for (path, message) in [("timeout.nanos", &INVALID_NANOS[..]), ("name[0]", &[0xCE])] {
        let plan = Type::of_fields::<Timer>(&[path]).unwrap().commit_for::<Timer>().unwrap();
        assert!(plan.unpack_into(message, &mut timers, 0, 1).is_err(), "{path}");
        assert_eq!(timers, [TIMER]);
    }
}

#[test]
fn joined_columns_are_validated() {
    let mut columns = convert::split(&[TIMER]);
    assert_eq!(*convert::join::<Timer>(&columns).unwrap(), [TIMER]);
    columns[1] = Buffer::from(INVALID_NANOS);
    assert!(convert::join::<Timer>(&columns).is_err());
}

#[test]
fn a_conversion_from_plain_numbers_is_validated() {
    #[derive(Datatype)]
    struct Unchecked {
        nanos: u64,
        secs: u32,
    }

    let converter = Converter::<Duration>::new(Unchecked::LAYOUT, Matching::default()).unwrap();
    let convert = |nanos| converter.convert(&image(&[Unchecked { nanos, secs: 1 }]));
    assert_eq!(*convert(2).unwrap(), [Duration::new(1, 2)]);
    assert!(convert(1_000_000_000).is_err());
}

#[test]
fn a_field_with_a_validator_is_validated_when_extracted_from_plain_bytes() {
    #[derive(Datatype)]
    struct Raw {
        #[layout(text)]
        name: [u8; 2],
    }

    let extract = |name| convert::field::<FixedString<2>, Raw>(&[Raw { name }], "name");
    assert_eq!(extract(*b"a\0").unwrap()[0], "a");
    assert!(extract([0xCE, 0]).is_err());
}

#[test]
fn a_plan_that_changes_a_tag_zeroes_the_padding_fields_of_the_payload() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Reserved(u8, #[layout(padding)] [u8; 3]);

    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(u8)]
    enum Slot {
        Bytes([u8; 4]),
        Reserved(Reserved),
    }

    let mut slots = [Slot::Bytes([0xAA; 4]); 2];
    let expected = [Slot::Reserved(Reserved(7, [0; 3])); 2];
    let plan = Type::of::<Slot>().commit_for::<Slot>().unwrap();
    plan.unpack_into(&pack(&expected), &mut slots, 0, 2).unwrap();
    assert_eq!(slots, expected);
}

#[test]
fn a_file_with_bytes_after_the_tag_of_an_option_is_read_but_not_mapped() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("options.npy");
    npy::save(&path, &[Some(7_u32)]).unwrap();
    let map_first = || {
        let reader = Reader::open(&path).unwrap();
        // SAFETY: the file is not modified while the mapping exists.
        let mapped = unsafe { reader.arrays().next().unwrap().unwrap().map::<Option<u32>>() };
        mapped.map(|records| records.len())
    };
    assert_eq!(map_first().unwrap(), 1);

    let mut bytes = fs::read(&path).unwrap();
    let tag_offset = bytes.len() - size_of::<Option<u32>>();
    bytes[tag_offset + 1] = 0xAA;
    fs::write(&path, bytes).unwrap();
    assert_eq!(*npy::load::<Option<u32>>(&path).unwrap(), [Some(7)]);
    assert!(map_first().is_err());
}
