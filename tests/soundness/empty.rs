//! Types with no data, whose counts no length bounds.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use layout_runtime::convert::{Converter, Matching};
use layout_runtime::file::npy;
use layout_runtime::{
    Blob, BlobKind, Buffer, Datatype, Error, Type, from_image, image, pack, unpack, unpack_into,
    zero_padding,
};

#[derive(Datatype, Clone, Copy, Debug)]
#[layout(validate = Self::is_allowed)]
struct Forbidden;

impl Forbidden {
    fn is_allowed(&self) -> bool {
        false
    }
}

#[test]
fn no_way_in_skips_the_validator_of_an_empty_type() {
    assert!(Forbidden::from_packed(&[]).is_err());
    assert!(unpack::<(u8, [Forbidden; usize::MAX])>(&[1]).is_err());
    assert!(unpack_into(&[], &mut [Forbidden; usize::MAX]).is_err());

    let mut records = Buffer::<Forbidden>::new();
    assert!(records.extend_with_image::<Error>(usize::MAX, |_| Ok(())).is_err());
    let converter = Converter::new(Forbidden::LAYOUT, Matching::Exact).unwrap();
    assert!(converter.append(&[], 3, &mut records).is_err());
    assert!(records.is_empty());

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("empty.npy");
    npy::save(&path, &[Forbidden; 3]).unwrap();
    assert!(npy::load::<Forbidden>(&path).is_err());
}

#[test]
fn the_length_of_a_buffer_cannot_wrap() {
    let mut records = Buffer::from([(); usize::MAX]);
    assert!(records.try_reserve_exact(1).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| records.push(()))).is_err());
    assert_eq!((records.len(), records.as_bytes().len()), (usize::MAX, 0));
}

#[test]
fn a_plan_finds_no_byte_in_any_number_of_them() {
    let plan = Type::of::<u8>().commit_for::<()>().unwrap();
    for origin in [0, 1, usize::MAX] {
        assert!(plan.pack(&[(); usize::MAX], origin, 1).is_err());
        assert!(plan.unpack_into(&[1], &mut [(); usize::MAX], origin, 1).is_err());
    }
}

#[test]
fn an_endless_empty_array_beside_data() {
    type Record = (u8, [[(); usize::MAX]; usize::MAX], u32);
    let records = unpack::<Record>(&[1; 10]).unwrap();
    assert_eq!(pack(&records), [1; 10]);
    assert_eq!(Type::of::<Record>().size(), 5);
    let converter = Converter::<Record>::new(Record::LAYOUT, Matching::Exact).unwrap();
    assert_eq!(converter.convert(records.as_bytes()).unwrap().as_bytes(), records.as_bytes());
}

#[test]
fn a_type_that_is_all_padding() {
    struct Hollow;

    impl BlobKind for Hollow {
        const NAME: &str = "hollow/1";
        const HOLES: &[Range<usize>] = &[0..3, 3..8];
        type Align = u8;
    }

    let mut records = [Blob::<Hollow, 8>::from_bytes([0xFF; 8]); 100];
    assert_eq!(pack(&records).len(), 0);
    assert_eq!(image(&records), [0; 800]);
    assert_eq!(from_image::<Blob<Hollow, 8>>(&[0xFF; 800]).unwrap().as_bytes(), [0; 800]);
    assert!(Type::of::<u8>().commit_for::<Blob<Hollow, 8>>().is_err());
    assert_eq!(zero_padding(&mut records), [0; 800]);
}
