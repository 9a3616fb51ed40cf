//! The errors for invalid input, and the state of the destination after one.

use std::num::NonZeroU16;

use layout_runtime::{self as layout, Cause, Datatype};

use crate::fixtures::{Event, Hit};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[layout(validate = Span::check)]
struct Span {
    open: bool,
    low: u32,
    high: u32,
}

impl Span {
    fn check(&self) -> Result<(), String> {
        assert!(std::ptr::from_ref(self).is_aligned());
        match self.low <= self.high {
            true => Ok(()),
            false => Err(format!("{} is above {}", self.low, self.high)),
        }
    }
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
struct Query {
    id: u8,
    spans: [Span; 2],
}

#[test]
fn a_wrong_length_names_where_the_bytes_end() {
    let packed = layout::pack(&[Hit::default(); 3]);
    assert_eq!(
        layout::unpack::<Hit>(&packed[..17]).unwrap_err().to_string(),
        "record 2 of Hit, field `id`: the input has 17 bytes where 21 are expected"
    );
    let error = layout::unpack_into(&packed, &mut [Hit::default(); 2]).unwrap_err();
    assert_eq!(error.cause(), &Cause::WrongLength { expected: 14, found: 21 });
}

#[test]
fn a_short_output_is_not_written() {
    let mut output = [9; 13];
    assert_eq!(
        layout::pack_into(&[Hit::default(); 2], &mut output).unwrap_err().to_string(),
        "record 1 of Hit, field `cell`: the output has 13 bytes where 14 are needed"
    );
    assert!(layout::image_into(&[Hit::default(); 2], &mut output).is_err());
    assert_eq!(output, [9; 13]);
    assert_eq!(Hit::default().pack_into(&mut output), Ok(7));
    assert_eq!(output[6..8], [0, 9]);
}

#[test]
fn an_invalid_value_is_in_the_message() {
    fn get_message<T: Datatype>(bytes: &[u8]) -> String {
        T::from_packed(bytes).err().unwrap().to_string()
    }
    assert_eq!(
        get_message::<char>(&0xD800u32.to_ne_bytes()),
        "record 0: 55296 is not a valid char"
    );
    assert_eq!(
        get_message::<[NonZeroU16; 2]>(&[1, 1, 0, 0]),
        "record 0, field `[1]`: 0 is not a valid NonZero<u16>"
    );
    assert_eq!(get_message::<Event>(&[3; 10]), "record 0 of Event: 3 is not a valid tag of Event");
    assert_eq!(
        get_message::<Event>(&[2; 10]),
        "record 0 of Event, field `Flag.on`: 2 is not a valid bool"
    );
}

#[test]
fn every_decoding_function_runs_the_validator() {
    let valid = Span { open: true, low: 1, high: 2 };
    let before = [Query { id: 1, spans: [valid; 2] }; 3];
    let mut invalid = before;
    invalid[2].spans[1].low = 5;
    let (packed, image) = (layout::pack(&invalid), layout::image(&invalid));
    let mut records = before;
    let errors = [
        layout::unpack::<Query>(&packed).unwrap_err(),
        layout::unpack_into(&packed, &mut records).unwrap_err(),
        layout::from_image::<Query>(&image).unwrap_err(),
        layout::from_image_strict::<Query>(&image).unwrap_err(),
        layout::from_image_into(&image, &mut records).unwrap_err(),
        layout::check_image::<Query>(&image).unwrap_err(),
        Query::from_packed(&packed[38..]).unwrap_err().offset_by(2),
        records[0].unpack_from(&packed[38..]).unwrap_err().offset_by(2),
    ];
    for error in errors {
        assert_eq!(
            error.to_string(),
            "record 2 of Query, field `spans[1]`: refused by its validator: 5 is above 2"
        );
    }
    assert!(layout::read_packed::<Query>(&packed[..]).is_err());
    assert_eq!(records, before);
}

#[test]
fn bit_patterns_are_checked_before_the_validator() {
    let mut packed = layout::pack(&[Span { open: true, low: 5, high: 2 }]);
    packed[0] = 2;
    assert_eq!(Span::from_packed(&packed).unwrap_err().field(), "open");
}

#[test]
fn a_strict_read_refuses_dirty_padding() {
    let mut image = layout::image(&[Hit { kind: 1, id: 2, cell: 3 }; 4]);
    assert_eq!(layout::from_image_strict::<Hit>(&image).unwrap().len(), 4);
    image[2 * 12 + 11] = 0xBE;
    assert_eq!(
        layout::from_image_strict::<Hit>(&image).unwrap_err().to_string(),
        "record 2 of Hit: the padding at offset 11 holds 0xbe, not zero"
    );
}
