//! The lists and strings of arrayvec and heapless.

use arrayvec::{ArrayString, ArrayVec};
use layout_runtime::convert::{Converter, Matching};
use layout_runtime::{AsDatatype, Datatype, Error, FixedString, image, pack, unpack_vec};

fn unpack_record<T: AsDatatype>(bytes: &[u8]) -> Result<T, Error> {
    Ok(unpack_vec(bytes)?.pop().unwrap())
}

#[track_caller]
fn assert_round_trip<T: AsDatatype + std::fmt::Debug + PartialEq>(record: T) {
    let records = [record];
    assert_eq!(unpack_vec::<T>(&pack(&records)).unwrap(), records);
}

#[test]
fn a_list_stores_its_length_and_no_removed_item() {
    let mut list = ArrayVec::from([7_u8, 8, 9]);
    list.pop();
    let bytes = pack(&[list.clone()]);
    assert_eq!(bytes, [&2_u32.to_ne_bytes()[..], &[7, 8, 0]].concat());
    assert_eq!(unpack_record::<heapless::Vec<u8, 3, u8>>(&bytes).unwrap(), [7, 8]);
    assert_round_trip(list);
    assert_round_trip(heapless::Vec::<ArrayString<2>, 2>::from([ArrayString::from("é").unwrap()]));
}

#[test]
fn a_length_past_the_capacity_is_an_error() {
    let error =
        unpack_record::<ArrayVec<u8, 1>>(&[&2_u32.to_ne_bytes()[..], &[7]].concat()).unwrap_err();
    assert_eq!(error.field(), "len");
    assert!(error.to_string().ends_with("a length of 2 exceeds the capacity of 1"), "{error}");
}

#[test]
fn a_list_is_read_with_a_higher_capacity() {
    let stored = image(&[ArrayVec::from([7_u8, 8])]);
    let converter =
        Converter::new(<ArrayVec<u8, 2> as AsDatatype>::Repr::LAYOUT, Matching::Exact).unwrap();
    let repr = converter.convert(&stored).unwrap().pop().unwrap();
    assert_eq!(ArrayVec::<u16, 5>::from_repr(repr).ok().unwrap()[..], [7, 8]);
}

#[test]
fn a_string_has_the_schema_of_a_fixed_string() {
    assert_eq!(<ArrayString<4> as AsDatatype>::Repr::LAYOUT, FixedString::<4>::LAYOUT);
    assert_eq!(pack(&[ArrayString::<4>::from("μ+").unwrap()]), b"\xCE\xBC+\0");
    assert!(unpack_record::<heapless::String<2>>(b"\xCE+").is_err());
}

#[test]
fn every_string_comes_back() {
    for text in ["", "full", "a\0b", "a\0", "\0\0\0\0", "λλ"] {
        assert_round_trip(ArrayString::<4>::from(text).unwrap());
        assert_round_trip(heapless::String::<4>::try_from(text).unwrap());
    }
}

#[test]
fn a_string_of_every_length_is_padded_with_zeros() {
    for len in 0..=19 {
        let text = &"abcdefghijklmnopqrs"[..len];
        let string = ArrayString::<19>::from(text).unwrap();
        assert_eq!(pack(&[string]), format!("{text:\0<19}").as_bytes());
        assert_round_trip(string);
    }
}
