//! Bad files and bad calls.

use std::assert_matches;

use layout_hdf5::hdf5::types::VarLenUnicode;
use layout_hdf5::{Cause, Records, read, write};
use layout_runtime::layout::{Field, Fields, Kind};
use layout_runtime::{Datatype, Layout, image};

use crate::support::{Hit, Slot, Species, TestFile, create_hit, create_hits};

/// The error for `records`, read after the byte at `offset` in their image was set to 7.
fn damaged<T: Datatype + std::fmt::Debug>(records: &[T], offset: usize) -> String {
    let file = TestFile::new();
    let start = write(&file, "x", records).unwrap().dataset().offset().unwrap() as usize;
    let (_directory, path) = file.close();
    let mut bytes = std::fs::read(&path).unwrap();
    assert!(bytes[start..].starts_with(&image(records)));
    bytes[start + offset] = 7;
    std::fs::write(&path, bytes).unwrap();
    let error = read::<T>(&layout_hdf5::hdf5::File::open(path).unwrap(), "x").unwrap_err();
    error.cause().to_string()
}

#[test]
fn an_invalid_bool_or_tag_is_an_error() {
    assert_eq!(
        damaged(&create_hits(0..100_000), 24 * 99_000),
        "record 99000 of Hit, field `alive`: 7 is not a valid bool"
    );
    assert_eq!(damaged(&[Slot::Empty; 2], 4), "record 1 of Slot: 7 is not a valid tag of Slot");
    assert!(damaged(&[Species::Ion], 0).ends_with("is not a valid tag of Species"));
}

#[test]
fn a_type_past_the_limit_says_so_and_any_below_it_comes_back() {
    let with_fields = |count: usize, name_len: usize| {
        let name = |index: usize| format!("{index:00$}", if index == 0 { name_len } else { 5 });
        let fields = (0..count).map(|index| Field::owned(name(index), index, u8::LAYOUT.clone()));
        Layout::owned("", count, 1, Kind::Struct(Fields::owned(fields.collect()))).unwrap()
    };
    let is_accepted = |layout: Layout| {
        let file = TestFile::new();
        if let Err(error) = Records::create_as(&layout, file.new_dataset_builder(), "x", 1) {
            assert_matches!(error.cause(), Cause::TypeTooLarge);
            assert!(file.is_empty());
            return false;
        }
        let (_directory, path) = file.close();
        let file = layout_hdf5::hdf5::File::open(path).unwrap();
        assert_eq!(Records::open(&file, "x").unwrap().layout(), &layout);
        true
    };
    assert!(is_accepted(with_fields(1200, 5)));
    assert!(!is_accepted(with_fields(1300, 5)));
    assert!(!is_accepted(with_fields(50_000, 5)));
    // Every size at the very limit.
    let outcomes: Vec<bool> =
        (65_400..65_520).step_by(4).map(|len| is_accepted(with_fields(1, len))).collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn a_manifest_that_cannot_be_read_is_named() {
    let file = TestFile::new();
    let dataset = write(&file, "hits", &['a', 'b']).unwrap().dataset().clone();
    let refusal = |json: &str| {
        let json: VarLenUnicode = json.parse().unwrap();
        dataset.attr("layout_type").unwrap().write_scalar(&json).unwrap();
        let error = read::<char>(&file, "hits").unwrap_err();
        let Cause::Manifest(reason) = error.cause() else { panic!("{error}") };
        reason.clone()
    };
    assert!(refusal("{").starts_with("cannot be read"));
    dataset.attr("layout_version").unwrap().write_scalar(&99).unwrap();
    assert_eq!(refusal(&char::LAYOUT.to_json()), "has version 99, and this library reads 1 to 2");
    assert_eq!(*Records::without_manifest(dataset).unwrap().read::<char>().unwrap(), ['a', 'b']);
}

#[test]
fn bad_calls_change_nothing() {
    let file = TestFile::new();
    let stored = write(&file, "hits", &create_hits(0..2)).unwrap();
    assert!(write(&file, "hits", &[1_u8]).unwrap_err().to_string().ends_with("the name is in use"));
    let taken = Records::create::<u8>(file.new_dataset_builder(), "hits", 1).unwrap_err();
    assert!(!taken.to_string().contains("unknown"), "{taken}");
    let message = stored.write(&create_hits(5..8)).unwrap_err().to_string();
    assert!(message.ends_with("the slice has 3 records where 2 are selected"), "{message}");
    assert!(stored.read_into(.., &mut [create_hit(0)]).is_err());
    assert!(stored.append(&create_hits(0..1)).is_err());
    assert_eq!(*read::<Hit>(&file, "hits").unwrap(), create_hits(0..2));

    assert_matches!(write(&file, "units", &[()]).unwrap_err().cause(), Cause::Unsupported(_));
    let message = read::<Hit>(&file, "no\x1bsuch").unwrap_err().to_string();
    assert!(message.contains(r"dataset `no\u{1b}such`") && !message.contains('\x1b'), "{message}");
    assert_eq!(file.member_names().unwrap(), ["hits"]);
}

#[test]
fn a_shape_that_memory_cannot_hold_is_an_error() {
    let file = TestFile::new();
    let stored = Records::create::<Hit>(file.new_dataset_builder().chunk(8), "x", 1 << 59).unwrap();
    assert_matches!(stored.read::<Hit>().unwrap_err().cause(), Cause::OutOfMemory(_));
    assert_eq!(stored.read_slice::<Hit>(..2).unwrap().as_bytes(), [0; 48]);
}
