//! Records as NumPy, HDF5 or a C program describe them.

use std::marker::PhantomData;

use half::{bf16, f16};
use layout_runtime::convert::{Conversion, Converter, Matching};
use layout_runtime::layout::{ByteOrder, Kind, LogicalType, Opaque, Primitive};
use layout_runtime::{Align8, Datatype, Layout, image, pack};
use num_complex::Complex;

use crate::support::{
    FOREIGN, clone_layout, create_foreign_scalar, create_inferred_scalar, create_packed_struct,
    create_padded_struct, create_raw_bytes, evolve, list_obstacles, read, read_with_guesses,
};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Species {
    Electron = 1,
    Ion = 5,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Slot {
    Empty,
    Full(u16),
}

#[derive(Datatype, Debug, PartialEq)]
struct Generator {
    // SAFETY: an array of integers has no padding and no invalid patterns.
    #[layout(unsafe(opaque(name = "lcg/1")))]
    state: [u32; 2],
}

fn string(len: usize) -> Layout {
    Layout::array(create_inferred_scalar(Primitive::U8), len)
        .unwrap()
        .with_logical_type(LogicalType::ByteString)
}

#[test]
fn integers_become_bools_chars_and_tags_if_they_are_valid() {
    use Primitive::{I32, I64, U16};
    let stored = create_packed_struct([
        ("0", create_inferred_scalar(I64)),
        ("1", create_inferred_scalar(U16)),
        ("2", create_inferred_scalar(I32)),
    ]);
    let convert =
        |record: (i64, u16, i32)| read::<(bool, char, Species)>(&stored, &pack(&[record]));
    assert_eq!(convert((1, 0xE9, 5)).unwrap(), [(true, 'é', Species::Ion)]);
    let message = |invalid| convert(invalid).unwrap_err().to_string();
    assert_eq!(message((7, 0, 1)), "record 0, field `0`: 7 is not a valid bool");
    assert_eq!(message((256, 0, 1)), "record 0, field `0`: 256 does not fit bool exactly");
    assert_eq!(message((0, 0xD800, 1)), "record 0, field `1`: 55296 is not a valid char");
    assert_eq!(message((0, 0, 257)), "record 0, field `2`: 257 does not fit Species exactly");
    assert_eq!(message((0, 0, 2)), "record 0, field `2`: 2 is not a valid tag of Species");
}

#[test]
fn bools_and_tags_become_integers_if_they_are_valid() {
    let numbers: Vec<(i32, u64)> =
        evolve(&[(true, Species::Ion), (false, Species::Electron)]).unwrap();
    assert_eq!(numbers, [(1, 5), (0, 1)]);
    assert!(read::<u8>(bool::LAYOUT, &[7]).is_err());
    assert_eq!(list_obstacles::<f32>(bool::LAYOUT), [": different kinds of value"]);
    assert_eq!(list_obstacles::<Slot>(u32::LAYOUT), [": different kinds of value"]);
}

#[test]
fn strings_are_arrays_of_any_length_that_holds_them() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Titled {
        n: i64,
        title: [u8; 8],
    }
    let titled = |text: &[u8]| {
        let stored =
            create_packed_struct([("n", clone_layout::<i64>()), ("title", string(text.len()))]);
        read::<Titled>(&stored, &[&3_i64.to_ne_bytes(), text].concat())
    };
    for text in [&b"ions\0\0\0\0"[..], b"ions", b"ions\0\0\0\0\0\0"] {
        assert_eq!(titled(text).unwrap(), [Titled { n: 3, title: *b"ions\0\0\0\0" }]);
    }
    assert_eq!(
        titled(b"electrons\0").unwrap_err().to_string(),
        "record 0 of Titled, field `title`: a string of 9 bytes does not fit 8 bytes exactly"
    );
    assert_eq!(read::<[i8; 2]>(&string(2), "é".as_bytes()).unwrap(), [[-61, -87]]);
    assert_eq!(list_obstacles::<[u8; 8]>(&clone_layout::<[u8; 4]>()), [": different lengths"]);

    let letter = Layout::array(create_inferred_scalar(Primitive::U32), 1)
        .unwrap()
        .with_logical_type(LogicalType::Utf32String);
    assert_eq!(read::<char>(&letter, &image(&['λ'])).unwrap(), ['λ']);
}

#[test]
fn raw_bytes_are_read_as_the_kinds_that_other_formats_lack() {
    assert_eq!(read_with_guesses::<i128>(&create_raw_bytes(16), &image(&[-5_i128])).unwrap(), [-5]);
    assert_eq!(
        read_with_guesses::<bf16>(&create_raw_bytes(2), &image(&[bf16::ONE])).unwrap(),
        [bf16::ONE]
    );
    assert_eq!(read::<[u8; 2]>(&create_raw_bytes(2), &[1, 200]).unwrap(), [[1, 200]]);
    let generators = read_with_guesses::<Generator>(
        &create_packed_struct([("state", create_raw_bytes(8))]),
        &image(&[1_u32, 2]),
    );
    assert_eq!(generators.unwrap(), [Generator { state: [1, 2] }]);

    let slots = [Slot::Full(9), Slot::Empty];
    for stored in [
        create_raw_bytes(4),
        create_packed_struct([("tag", clone_layout::<u8>()), ("data", create_raw_bytes(3))]),
    ] {
        assert_eq!(read_with_guesses::<Slot>(&stored, &image(&slots)).unwrap(), slots);
        assert!(read_with_guesses::<Slot>(&stored, &[2, 0, 0, 0]).is_err());
    }
}

#[test]
fn bytes_that_may_be_something_else_are_refused() {
    let unrelated = [": different kinds of value"];
    assert_eq!(list_obstacles::<u128>(&create_raw_bytes(8)), [": raw bytes of another size"]);
    assert_eq!(list_obstacles::<u128>(&clone_layout::<[u8; 16]>()), unrelated);
    assert_eq!(list_obstacles::<u128>(&string(16)), unrelated);
    assert_eq!(list_obstacles::<f64>(&create_raw_bytes(8)), unrelated);
    assert_eq!(
        list_obstacles::<Slot>(&create_packed_struct([
            ("tag", clone_layout::<u16>()),
            ("data", create_raw_bytes(2))
        ])),
        unrelated
    );
    assert_eq!(
        list_obstacles::<Slot>(&create_padded_struct(
            [("tag", clone_layout::<u8>()), ("data", create_raw_bytes(2))],
            1
        )),
        unrelated
    );
    assert_eq!(
        list_obstacles::<f16>(u16::LAYOUT),
        [": these may be numbers or the bits of floats"]
    );
    let swapped = create_packed_struct([
        ("0", create_foreign_scalar(Primitive::U32)),
        ("1", create_raw_bytes(16)),
    ]);
    assert!(Converter::<u128>::of_field(&swapped, "1", Matching::ExactWithGuesses).is_err());
    assert_eq!(
        list_obstacles::<(u32, u128)>(&swapped),
        ["1: raw bytes in a record of another byte order"]
    );
}

#[test]
fn opaque_state_has_to_agree_in_name_size_and_order() {
    let stored = |name: &'static str, size, order| {
        let opaque = Kind::Opaque(Opaque::owned(name, vec![], order));
        create_packed_struct([("state", Layout::owned("", size, 1, opaque).unwrap())])
    };
    let native = ByteOrder::NATIVE;
    assert_eq!(read::<Generator>(&stored("lcg/1", 8, native), &[0; 8]).unwrap().len(), 1);
    let refusal = |stored| list_obstacles::<Generator>(&stored).concat();
    assert_eq!(refusal(stored("lcg/2", 8, native)), "state: opaque state of another name");
    assert_eq!(refusal(stored("lcg/1", 16, native)), "state: opaque state of another size");
    assert_eq!(refusal(stored("lcg/1", 8, FOREIGN)), "state: opaque state in another byte order");
}

#[test]
fn a_struct_of_one_field_stands_for_a_padded_wrapper() {
    let slots = |inner: Layout| {
        let padding = 8 - inner.size();
        Layout::array(create_padded_struct([("value", inner)], padding), 2).unwrap()
    };
    let bytes = [1, 9, 9, 9, 9, 9, 9, 9, 2, 9, 9, 9, 9, 9, 9, 9];
    assert_eq!(
        read::<[Align8<u8>; 2]>(&slots(clone_layout::<u8>()), &bytes).unwrap(),
        [[Align8(1), Align8(2)]]
    );

    // The wrapped struct may itself have one field of that very name.
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Inner {
        value: u8,
    }
    let expected = [[1, 2].map(|value| Align8(Inner { value }))];
    for stored in [slots(clone_layout::<Inner>()), slots(clone_layout::<u8>())] {
        assert_eq!(read::<[Align8<Inner>; 2]>(&stored, &bytes).unwrap(), expected);
    }
}

#[test]
fn a_complex_number_and_a_struct_of_its_parts_are_alike() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Parts {
        im: f64,
        re: f64,
    }
    let (number, parts) = (Complex::new(1.0_f32, 2.0), Parts { re: 1.0, im: 2.0 });
    assert_eq!(evolve::<_, Parts>(&[number]).unwrap(), [parts]);
    assert_eq!(evolve::<_, Complex<f32>>(&[parts]).unwrap(), [number]);
}

#[test]
fn fields_without_data_need_not_be_stored() {
    let stored = create_packed_struct([
        ("0", clone_layout::<u8>()),
        ("nothing", clone_layout::<[f64; 0]>()),
    ]);
    assert_eq!(read::<(u8, PhantomData<f32>)>(&stored, &[4]).unwrap(), [(4, PhantomData)]);
}

#[test]
fn only_ascii_converts_between_text_and_bytes() {
    let text = clone_layout::<[u32; 2]>().with_logical_type(LogicalType::Utf32String);
    assert_eq!(read::<[u8; 3]>(&text, &image(&['a', '\x7f'])).unwrap(), [*b"a\x7f\0"]);
    let error = read::<[u8; 3]>(&text, &image(&['h', 'é'])).unwrap_err();
    assert!(error.to_string().contains("does not fit ASCII"), "{error}");

    let bytes = string(2);
    assert_eq!(read::<[char; 2]>(&bytes, b"a\x7f").unwrap(), [['a', '\x7f']]);
    assert!(read::<[char; 2]>(&bytes, "é".as_bytes()).is_err());
}

#[test]
fn a_long_double_is_read_as_its_bytes() {
    let (stored, bytes) = (create_foreign_scalar(Primitive::LongDouble), *b"0123456789abcdef");
    assert_eq!(read::<[u8; 16]>(&stored, &bytes).unwrap(), [bytes]);
    assert!(!list_obstacles::<[u8; 10]>(&stored).is_empty());
}

#[test]
fn records_before_an_invalid_one_have_zero_padding() {
    #[derive(Datatype)]
    #[repr(u8)]
    enum Reading {
        Absent,
        Present(u16),
    }
    let layout = Reading::LAYOUT;
    let conversion = Conversion::new(layout, layout, Matching::Exact).unwrap();
    let stored = [[0, 9, 9, 9], [1, 9, 5, 6], [2, 9, 9, 9]];
    let mut images = [0xBE; 12];
    let error = conversion.convert(stored.as_flattened(), &mut images).unwrap_err();
    assert_eq!((error.record(), &images[..8]), (2, &[0, 0, 0, 0, 1, 0, 5, 6][..]));
}
