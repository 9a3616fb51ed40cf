//! Types that other programs write.

use std::assert_matches;
use std::path::{Path, PathBuf};

use layout_hdf5::hdf5::datatype::{
    ByteOrder, CompoundMember, EnumVariant, IntegerLayout, StringPadding,
};
use layout_hdf5::hdf5::types::TypeDescriptor;
use layout_hdf5::hdf5::{self, File};
use layout_hdf5::{Cause, Records, read};
use layout_runtime::Datatype;
use num_complex::Complex;

use crate::support::{Species, TestFile, run_python};

fn get_reference_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/reference/foreign").join(name)
}

#[test]
#[ignore = "needs the reference data"]
fn pytables_bools_and_times_are_read() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Flag {
        id: u8,
        fired: bool,
    }
    #[derive(Datatype, Debug, PartialEq)]
    struct Time {
        id: i32,
        stamp: f64,
    }
    let file = File::open(get_reference_path("pytables.h5")).unwrap();
    let flags = [Flag { id: 7, fired: true }, Flag { id: 8, fired: false }];
    assert_eq!(*read::<Flag>(&file, "flags").unwrap(), flags);
    assert_eq!(*read::<bool>(&file, "mask").unwrap(), [true, false]);
    assert_eq!(*read::<Time>(&file, "times").unwrap(), [Time { id: 1, stamp: 1_500_000_000.5 }]);
}

#[test]
#[ignore = "needs the reference data and PyTables"]
fn pytables_reads_what_is_appended_to_its_tables() {
    #[derive(Datatype)]
    struct Row {
        id: i32,
        label: [u8; 8],
    }
    #[derive(Datatype)]
    struct Flag {
        id: u8,
        fired: bool,
    }
    #[derive(Datatype)]
    struct Time {
        id: i32,
        stamp: f64,
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("pytables.h5");
    std::fs::write(&path, std::fs::read(get_reference_path("pytables.h5")).unwrap()).unwrap();
    let file = File::open_rw(&path).unwrap();
    let open = |name: &str| Records::open(&file, name).unwrap();
    open("table").append(&[Row { id: 2, label: *b"second\0\0" }]).unwrap();
    assert_eq!(*open("table").field::<[u8; 6]>(.., "label").unwrap(), [*b"first\0", *b"second"]);
    open("table").append(&[Row { id: 3, label: *b"eight ch" }]).unwrap();
    open("flags").append(&[Flag { id: 9, fired: true }]).unwrap();
    open("times").append(&[Time { id: 2, stamp: -1.25 }]).unwrap();
    let error = open("times").append(&[Time { id: 3, stamp: 1e10 }]).unwrap_err();
    assert_matches!(error.cause(), Cause::Encoding { record: 0, field, .. } if field == "stamp");
    file.close().unwrap();
    run_python("check_pytables", &path);
}

#[test]
#[ignore = "needs the reference data"]
fn foreign_enums_and_floats_are_read() {
    let file = File::open(get_reference_path("foreign_types.h5")).unwrap();
    assert_eq!(*read::<bool>(&file, "lower_case").unwrap(), [true, false]);
    assert_eq!(*read::<bool>(&file, "logical_na").unwrap(), [true, false]);
    assert_eq!(*read::<u8>(&file, "unnamed_value").unwrap(), [1, 9]);
    assert_eq!(*read::<f32>(&file, "nbit_float").unwrap(), [0.5, 3.0]);
}

#[test]
#[ignore = "needs HDF5 2 and h5py"]
fn hdf5_2_native_complex_numbers_are_read_and_written() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("complex.h5");
    run_python("write_native_complex", &path);
    let dataset = Records::open(&File::open_rw(path).unwrap(), "waves").unwrap();
    dataset.write_slice(1..2, &[Complex::new(3.0_f32, 4.0)]).unwrap();
    let expected = [Complex::new(1.0, -2.0), Complex::new(3.0, 4.0)];
    assert_eq!(*dataset.read::<Complex<f64>>().unwrap(), expected);
}

fn create_dataset(file: &TestFile, datatype: hdf5::Datatype, len: usize) -> Records {
    let dataset = file.new_dataset_builder().empty_as(datatype).shape(len).create("x");
    Records::new(dataset.unwrap()).unwrap()
}

/// A signed integer in bits 2 to 13 of two bytes.
fn create_12_bit_type() -> hdf5::Datatype {
    let format = IntegerLayout::builder()
        .size(2)
        .bit_offset(2)
        .bit_precision(12)
        .signed(true)
        .byte_order(ByteOrder::BigEndian)
        .build();
    hdf5::Datatype::from_integer_layout(&format.unwrap()).unwrap()
}

#[test]
fn an_integer_with_unused_bits_takes_only_values_that_fit() {
    let file = TestFile::new();
    let dataset = create_dataset(&file, create_12_bit_type(), 2);
    dataset.write(&[-2048, 2047]).unwrap();
    let error = dataset.write(&[0, 2048]).unwrap_err();
    assert_matches!(error.cause(), Cause::Encoding { record: 1, .. });
    assert_eq!(dataset.dataset().read_raw::<i32>().unwrap(), [-2048, 2047]);
    assert_eq!(*dataset.read::<i16>().unwrap(), [-2048, 2047]);
}

#[test]
fn an_enum_with_unused_bits_is_matched_by_name() {
    let variants = [("Electron", -3), ("Ion", 1000)];
    let variants = variants.map(|(name, value)| EnumVariant { name: name.into(), value });
    let file = TestFile::new();
    let datatype = hdf5::Datatype::enumeration(&create_12_bit_type(), &variants).unwrap();
    let dataset = create_dataset(&file, datatype, 2);
    dataset.write(&[Species::Ion, Species::Electron]).unwrap();
    assert_eq!(*dataset.read::<Species>().unwrap(), [Species::Ion, Species::Electron]);
    assert_eq!(*dataset.read::<i32>().unwrap(), [1000, -3]);
}

#[test]
fn a_float_with_unused_bits_takes_only_exact_values() {
    let mut format =
        hdf5::Datatype::from_type::<f32>().unwrap().float_layout().unwrap().to_builder();
    format.bit_offset(7).bit_precision(20).sign_position(26).mantissa_position(7).mantissa_size(13);
    format.exponent_position(20).exponent_size(6).exponent_bias(31);
    let datatype = hdf5::Datatype::from_float_layout(&format.build().unwrap()).unwrap();
    let file = TestFile::new();
    let dataset = create_dataset(&file, datatype, 2);
    dataset.write(&[-3.5_f32, f32::NAN]).unwrap();
    assert_matches!(dataset.write(&[0.1_f32, 0.0]).unwrap_err().cause(), Cause::Encoding { .. });
    assert_matches!(dataset.read::<f32>().unwrap()[..], [-3.5, nan] if nan.is_nan());
}

#[test]
fn a_string_is_written_only_if_its_padding_preserves_it() {
    for (padding, rejected) in
        [(StringPadding::NullTerminated, b"full"), (StringPadding::SpacePadded, b"ab \0")]
    {
        let string = hdf5::Datatype::from_descriptor(&TypeDescriptor::FixedAscii(4)).unwrap();
        let datatype = string.with_string_padding(padding).unwrap();
        let member = CompoundMember { name: "label".into(), offset: 1, datatype };
        let file = TestFile::new();
        let dataset =
            create_dataset(&file, hdf5::Datatype::compound_with_size(6, &[member]).unwrap(), 2);
        dataset.write_field(.., "label", &[*b"a b\0", [0; 4]]).unwrap();
        let error = dataset.write_field(.., "label", &[[0; 4], *rejected]).unwrap_err();
        assert!(error.to_string().contains("record 1, field `label"), "{error}");
        assert_eq!(*dataset.field::<[u8; 4]>(.., "label").unwrap(), [*b"a b\0", [0; 4]]);
    }
}
