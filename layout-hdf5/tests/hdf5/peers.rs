//! Files exchanged with h5py, h5dump and a C program.

use std::assert_matches;
use std::process::Command;

use half::f16;
use layout_hdf5::hdf5::File;
use layout_hdf5::{Cause, Records, read, write};
use layout_runtime::{Datatype, image};
use num_complex::Complex;

use crate::support::{
    EVERYTHING, Everything, Hit, Species, TEST_DIRECTORY, TestFile, create_hits, run_command,
    run_python,
};

fn create_h5py_file() -> (tempfile::TempDir, File) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("h5py.h5");
    run_python("write", &path);
    (directory, File::open(path).unwrap())
}

fn create_our_file() -> (tempfile::TempDir, std::path::PathBuf) {
    let file = TestFile::new();
    write(&file, "all", &[EVERYTHING; 2]).unwrap();
    let builder = file.new_dataset_builder().chunk((10, 4)).shuffle().deflate(4);
    Records::create::<Hit>(builder, "hits", (25, 4)).unwrap().write(&create_hits(0..100)).unwrap();
    file.close()
}

#[test]
#[ignore = "needs h5py"]
fn h5py_reads_ours_and_we_read_its_copy() {
    let (directory, path) = create_our_file();
    run_python("check_and_copy", &path);
    let copy = File::open(directory.path().join("copy.h5")).unwrap();
    for name in ["with_attributes", "repacked", "big_endian_letter"] {
        assert_eq!(read::<Everything>(&copy, name).unwrap().as_bytes(), image(&[EVERYTHING; 2]));
    }
    let guessed = Records::open(&copy, "without").unwrap().allow_guesses().read::<Everything>();
    assert_eq!(guessed.unwrap().as_bytes(), image(&[EVERYTHING; 2]));
    assert_eq!(Records::open(&copy, "with_attributes").unwrap().layout(), Everything::LAYOUT);
}

#[test]
#[ignore = "needs h5dump"]
fn h5dump_reads_ours() {
    let (_directory, path) = create_our_file();
    let dump = run_command(Command::new("h5dump").arg("--noindex").arg(path));
    let dump = dump.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        r#""FALSE" 0; "TRUE" 1; } "alive""#,
        r#"H5T_ARRAY { [2][3] H5T_STD_I16LE } "matrix""#,
        r#"H5T_OPAQUE { OPAQUE_TAG ""; } "state""#,
        "[ 1, 2, 3, 4, 5, -6 ]",
        "Electron,",
        "{ TRUE, 49.5, 99 }",
        "lcg/1",
    ] {
        assert!(dump.contains(expected), "no {expected} in {dump}");
    }
}

#[derive(Datatype, Debug, PartialEq)]
struct Sample {
    n: i64,
    title: [u8; 8],
    ok: bool,
    species: Species,
    wave: Complex<f64>,
    half: f16,
    matrix: [[f64; 2]; 2],
    inner: Inner,
}

#[derive(Datatype, Debug, PartialEq)]
struct Inner {
    x: i64,
}

#[test]
#[ignore = "needs h5py"]
fn we_read_h5py_packed_aligned_swapped_and_compressed() {
    let (_directory, file) = create_h5py_file();
    let sample = |n: i64| Sample {
        n,
        title: *b"ions\0\0\0\0",
        ok: n == 1,
        species: Species::Electron,
        wave: Complex::new(1.0, -2.0),
        half: f16::from_f32(1.5),
        matrix: [[1.0, 2.0], [3.0, 4.0]],
        inner: Inner { x: -n },
    };
    for name in ["packed", "aligned", "big_endian", "compressed"] {
        assert_eq!(*read::<Sample>(&file, name).unwrap(), [0, 1, 2].map(sample), "{name}");
    }
    assert_eq!(*read::<u16>(&file, "lzf").unwrap(), [0; 1000]);
    let message = read::<u8>(&file, "unknown_filter").unwrap_err().to_string();
    assert!(message.contains("filter 400"), "{message}");
    assert_eq!(*read::<[f32; 3]>(&file, "positions").unwrap(), [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]);
}

#[test]
#[ignore = "needs h5py"]
fn only_x_is_read_from_wider_rows() {
    let (_directory, file) = create_h5py_file();
    for name in ["rows", "rows_with_text"] {
        let rows = Records::open(&file, name).unwrap();
        assert_matches!(rows.read::<Inner>().unwrap_err().cause(), Cause::Mismatch(_));
        assert_eq!(*rows.field::<i64>(.., "x").unwrap(), [1, 3]);
        assert_eq!(*rows.subset().read::<Inner>().unwrap(), [Inner { x: 1 }, Inner { x: 3 }]);
    }
    let text = Records::open(&file, "rows_with_text").unwrap().field::<[u8; 8]>(.., "note");
    assert!(text.unwrap_err().to_string().contains("variable-length string"));
    assert_matches!(read::<u64>(&file, "text").unwrap_err().cause(), Cause::Unsupported(_));
}

#[test]
#[ignore = "needs h5py"]
fn bad_values_from_h5py_are_errors() {
    let (_directory, file) = create_h5py_file();
    let bad = Records::open(&file, "bad").unwrap();
    let causes = [
        bad.field::<u8>(.., "n").unwrap_err(),
        bad.field::<bool>(.., "ok").unwrap_err(),
        bad.field::<Species>(.., "species").unwrap_err(),
    ];
    assert_eq!(
        causes.map(|error| error.cause().to_string()),
        [
            "record 1, field `n`: 1000 does not fit u8 exactly",
            "record 1, field `ok`: 7 is not a valid bool",
            "record 1, field `species`: 3 is not a valid tag of Species",
        ]
    );
}

#[test]
#[ignore = "needs h5cc"]
fn we_read_a_c_program() {
    let directory = tempfile::tempdir().unwrap();
    run_command(
        Command::new("h5cc")
            .args([&format!("{TEST_DIRECTORY}/peer.c"), "-o", "peer"])
            .current_dir(&directory),
    );
    run_command(Command::new(directory.path().join("peer")).current_dir(&directory));
    let file = File::open_rw(directory.path().join("c.h5")).unwrap();

    #[derive(Datatype, Debug, PartialEq)]
    struct Row {
        id: u32,
        value: f64,
    }
    assert_eq!(read::<Row>(&file, "row").unwrap().as_bytes(), image(&[Row { id: 7, value: 1.5 }]));
    for name in ["terminated", "space_padded"] {
        assert_eq!(*read::<[u8; 6]>(&file, name).unwrap(), [*b"ion\0\0\0"], "{name}");
    }
    let narrow = Records::open(&file, "twelve_bits").unwrap();
    assert_eq!(*narrow.read::<i16>().unwrap(), [-5]);
    assert_matches!(narrow.write(&[5000_i16]).unwrap_err().cause(), Cause::Encoding { .. });
}

#[test]
#[ignore = "needs h5py"]
fn a_manifest_applies_to_the_fields_that_h5py_kept() {
    #[derive(Datatype)]
    #[repr(u8)]
    enum OldKind {
        Electron,
        Proton,
    }
    #[derive(Datatype)]
    struct Old {
        kind: OldKind,
        removed: char,
        // SAFETY: an integer has no padding and no invalid patterns.
        #[layout(unsafe(opaque(name = "lcg/1")))]
        state: u64,
    }
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(u8)]
    enum NewKind {
        Photon,
        Electron,
        Proton,
    }
    #[derive(Datatype, Debug)]
    struct OtherGenerator {
        // SAFETY: an integer has no padding and no invalid patterns.
        #[layout(unsafe(opaque(name = "pcg/1")))]
        state: u64,
    }
    let file = TestFile::new();
    let records =
        [OldKind::Electron, OldKind::Proton].map(|kind| Old { kind, removed: 'x', state: 1 });
    write(&file, "original", &records).unwrap();
    let (_directory, path) = file.close();
    run_python("reshape_columns", &path);

    let file = File::open(path).unwrap();
    let reshaped = Records::open(&file, "reshaped").unwrap().subset().allow_guesses();
    assert_eq!(
        *reshaped.field::<NewKind>(.., "kind").unwrap(),
        [NewKind::Electron, NewKind::Proton]
    );
    assert_eq!(*reshaped.field::<f32>(.., "added").unwrap(), [0.5; 2]);
    let error = reshaped.read::<OtherGenerator>().unwrap_err();
    assert!(error.to_string().contains("opaque state of another name"), "{error}");

    let undescribed = Records::without_manifest(reshaped.dataset().clone()).unwrap();
    let message = undescribed.field::<NewKind>(.., "kind").unwrap_err().to_string();
    assert!(message.contains("kind") && message.contains("allow_guesses"), "{message}");
}

#[test]
#[ignore = "needs h5py"]
fn a_write_preserves_variable_length_members() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("h5py.h5");
    run_python("write", &path);
    let rows = Records::open(&File::open_rw(&path).unwrap(), "rows_with_text").unwrap();
    rows.write(&[Inner { x: 10 }, Inner { x: 30 }]).unwrap();
    drop(rows);
    run_python("check_rows_with_text", &path);
}
