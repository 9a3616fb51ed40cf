//! Every command on files that NumPy wrote.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::directory::Directory;

fn get_reference_path(directory: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/reference").join(directory)
}

fn list_files(directory: &str) -> Vec<String> {
    let entries =
        fs::read_dir(get_reference_path(directory)).expect("the reference data is missing");
    let paths = entries.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    let files: Vec<_> =
        paths.filter(|path| path.ends_with(".npy") || path.ends_with(".npz")).collect();
    assert!(!files.is_empty());
    files
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_file_is_shown_and_scrubs_to_an_equal_clean_one() {
    let directory = Directory::new();
    for file in ["npy", "public/npy", "public/npz"].into_iter().flat_map(list_files) {
        directory.expect(0, &["show", &file]);
        directory.expect(0, &["header", &file]);
        serde_json::from_str::<Value>(&directory.expect(0, &["show", &file, "--json"])).unwrap();
        roxmltree::Document::parse(&directory.expect(0, &["show", &file, "--svg"])).unwrap();
        directory.expect(0, &["scrub", &file, "copy"]);
        directory.expect(0, &["check", "copy"]);
        directory.expect(0, &["diff", &file, "copy"]);
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn dirty_records_are_counted_as_numpy_counted_them() {
    for file in list_files("npy") {
        let expected = fs::read(get_reference_path("npy/expected.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let name = Path::new(&file).file_name().unwrap().to_str().unwrap();
        let dirty = expected[name]["records_with_nonzero_padding"].as_u64().unwrap();
        let report = Directory::new().expect(i32::from(dirty > 0), &["check", &file]);
        assert!(dirty == 0 || report.contains(&format!("in {dirty} of")), "{report}");
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn bad_files_are_refused_by_name() {
    let directory = Directory::new();
    for file in ["npy/refuse", "public/npy/refuse"].into_iter().flat_map(list_files) {
        let commands: [&[&str]; 5] = [
            &["show", &file],
            &["check", &file],
            &["header", &file],
            &["diff", &file, &file],
            &["scrub", &file, "copy"],
        ];
        for arguments in commands {
            assert!(directory.expect_error(arguments).contains(&file));
        }
        assert!(!directory.path("copy").exists());
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn archives_of_zipfile_are_compared_checked_and_scrubbed_whole() {
    let directory = Directory::new();
    let [a, b, repeated, concatenated] =
        ["no_suffix", "no_suffix_other", "repeated_member", "two_archives"].map(|name| {
            get_reference_path(&format!("foreign/{name}.npz")).to_str().unwrap().to_owned()
        });
    directory.expect(1, &["diff", &a, &b]);
    for file in [repeated, concatenated] {
        assert!(directory.expect(1, &["check", &file]).contains("stray bytes"));
        directory.expect(0, &["scrub", &file, "copy"]);
        assert_eq!(directory.read("copy"), fs::read(file).unwrap());
    }
}
