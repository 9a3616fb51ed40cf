//! Fields marked `padding`, and the padding fields that bindgen generates.

use std::mem::MaybeUninit;

use layout_runtime::convert::{Converter, Matching};
use layout_runtime::file::{Reader, npy};
use layout_runtime::layout::Kind;
use layout_runtime::{Datatype, bits_eq, from_image, image, pack, unpack, unpack_into};

use crate::round_trips::bytes;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Sample {
    channel: u8,
    __bindgen_padding_0: [u8; 7],
    level: f64,
}

const fn sample(channel: u8, padding: u8, level: f64) -> Sample {
    Sample { channel, __bindgen_padding_0: [padding; 7], level }
}

/// The records in `data/`, which version 0.1.0 wrote with 0xAA and 0xBB in the padding field.
const STORED_SAMPLES: [Sample; 2] = [sample(1, 0, 0.5), sample(2, 0, -4.0)];

#[test]
fn a_bindgen_padding_field_is_neither_compared_nor_stored() {
    let (stale, clean) = ([sample(1, 0xAA, 0.5); 40], [sample(1, 0, 0.5); 40]);
    assert!(bits_eq(&stale, &clean));
    assert_eq!(pack(&stale), bytes![1_u8, 0.5_f64].repeat(40));
    assert_eq!(image(&stale), bytes![1_u8, 0_u8, 0_u16, 0_u32, 0.5_f64].repeat(40));
}

#[test]
fn a_padding_field_is_zero_in_every_created_value() {
    let (stale, clean) = ([sample(1, 0xAA, 0.5); 40], [sample(1, 0, 0.5); 40]);
    assert_eq!(*unpack::<Sample>(&pack(&stale)).unwrap(), clean);
    assert_eq!(Sample::from_packed(&pack(&stale[..1])).unwrap(), clean[0]);

    let mut stale_image = image(&stale);
    stale_image[1..8].fill(0xAA);
    assert_eq!(*from_image::<Sample>(&stale_image).unwrap(), clean);

    let mut overwritten = stale;
    unpack_into(&pack(&clean), &mut overwritten).unwrap();
    assert_eq!(overwritten, clean);
}

#[test]
fn padding_fields_keep_their_names_and_leave_the_others_in_order() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Header<const N: usize>(
        #[layout(padding, rename = "reserved", alias = "spare")] [u8; N],
        #[layout(offset = 2)] u16,
        #[layout(padding, offset = 4)] MaybeUninit<[u8; 3]>,
        bool,
        #[layout(padding)] [MaybeUninit<u8>; 2],
    );

    let Kind::Struct(fields) = Header::<2>::LAYOUT.kind() else { panic!("expected a struct") };
    assert_eq!(fields.padding_names(), ["reserved", "2", "4", "spare"]);
    assert!(fields.iter().map(|field| (field.name(), field.offset())).eq([("1", 2), ("3", 7)]));
    let header = Header([9; 2], 0x0101, MaybeUninit::uninit(), true, [MaybeUninit::uninit(); 2]);
    assert_eq!(image(&[header]), [0, 0, 1, 1, 0, 0, 0, 1, 0, 0]);
}

#[test]
fn a_payload_of_only_padding_counts_as_data() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Reserved(#[layout(padding)] [u8; 3]);

    assert!(<Option<Reserved>>::LAYOUT.has_data_enum());
    let mut values = [None; 2];
    unpack_into(&[1, 0], &mut values).unwrap();
    assert_eq!(values, [Some(Reserved([0; 3])), None]);
}

#[test]
fn files_that_stored_the_padding_field_still_load() {
    let loaded = npy::load::<Sample>("tests/derive/data/bindgen_padding.npy").unwrap();
    assert_eq!(*loaded, STORED_SAMPLES);
    let reader = Reader::open("tests/derive/data/bindgen_padding.npz").unwrap();
    assert_eq!(*reader.read::<Sample>("samples").unwrap(), STORED_SAMPLES);
}

#[test]
#[cfg(target_endian = "little")]
fn packed_streams_that_stored_the_padding_field_convert() {
    #[derive(Datatype)]
    #[repr(C)]
    struct OldSample {
        channel: u8,
        #[layout(rename = "__bindgen_padding_0")]
        padding: [u8; 7],
        level: f64,
    }

    assert_eq!(OldSample::LAYOUT.schema_fingerprint(), 0x8fa5_0f91_8488_b6ee);
    let old = unpack::<OldSample>(include_bytes!("data/bindgen_padding.packed")).unwrap();
    assert_eq!(old[1].padding, [0xBB; 7]);
    let converter = Converter::<Sample>::new(OldSample::LAYOUT, Matching::default()).unwrap();
    assert_eq!(*converter.convert(old.as_bytes()).unwrap(), STORED_SAMPLES);
}
