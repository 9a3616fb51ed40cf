//! Rewriting a file with zero padding.

use std::fs;
use std::io::Write;

use layout_runtime::file::Reader;
use zip::write::FullFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::foreign::replace_bytes;
use crate::samples::{fill, hits};
use crate::support::{Scratch, encode_npy, unzip};

fn padded(padding: u8) -> Vec<u8> {
    encode_npy(
        "[(('title', 'a'), '|u1'), ('', '|V1')]",
        true,
        &[2, 2],
        &[1, padding, 2, 0, 3, padding, 4, padding],
    )
}

#[test]
fn a_clean_checkpoint_stays_byte_for_byte() {
    let scratch = Scratch::new();
    let path =
        scratch.checkpoint("a.npz", |file| fill(file).and(file.array("many", &hits(50_000))));
    let before = fs::read(&path).unwrap();
    Reader::open(&path).unwrap().scrub_to(&path, |_| {}).unwrap();
    assert!(fs::read(&path).unwrap() == before);
}

#[test]
fn an_archive_keeps_its_compression_comment_and_other_members() {
    let members =
        |padding| [("notes.txt".into(), vec![b'x'; 9000]), ("a.npy".into(), padded(padding))];
    let scratch = Scratch::new();
    let path = scratch.zip("a.npz", CompressionMethod::Deflated, "hello", &members(0xBE));
    let mut copied = 0;
    Reader::open(&path).unwrap().scrub_to(&path, |bytes| copied += bytes).unwrap();
    assert_eq!(unzip(&path), members(0));
    assert_eq!(copied as usize, 9000 + padded(0).len());
    let bytes = fs::read(&path).unwrap();
    assert!(bytes.len() < 1000 && bytes.ends_with(b"hello"));
}

#[test]
fn what_follows_the_first_array_is_kept() {
    let content = |padding| [padded(padding), padded(padding), b"the end".into()].concat();
    let scratch = Scratch::new();
    let file = Reader::open(scratch.write("a.npy", &content(0xBE))).unwrap();
    assert!(file.arrays().map(|array| array.unwrap().trailing_len()).eq([0, 7]));
    file.scrub_to(scratch.path("b.npy"), |_| {}).unwrap();
    assert_eq!(fs::read(scratch.path("b.npy")).unwrap(), content(0));
}

/// An archive with everything that a rewrite could lose, whose array `a` has `padding`.
fn build_cluttered_archive(method: CompressionMethod, is_zip64: bool, padding: u8) -> Vec<u8> {
    let mut options = FullFileOptions::default().compression_method(method).large_file(is_zip64);
    options.add_extra_field(0xBEEF, b"extra field", false).unwrap();
    let members = [("a.npy", padded(padding)), ("stop.npy", padded(1)), ("step.npy", padded(0))];
    // A stream has data descriptors.
    let mut zip = ZipWriter::new_stream(Vec::new());
    zip.set_comment("comment").unwrap();
    for (name, bytes) in members {
        zip.start_file(name, options.clone().with_file_comment("note")).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    let mut bytes = zip.finish().unwrap().into_inner();
    replace_bytes(&mut bytes, b"stop.npy", b"step.npy");
    [bytes, padded(2)].concat()
}

#[test]
fn nothing_but_padding_is_lost_from_an_archive() {
    let scratch = Scratch::new();
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        for is_zip64 in [false, true] {
            let path = scratch.write("a.npz", &build_cluttered_archive(method, is_zip64, 0xBE));
            Reader::open(&path).unwrap().scrub_to(&path, |_| {}).unwrap();
            assert_eq!(fs::read(path).unwrap(), build_cluttered_archive(method, is_zip64, 0));
        }
    }
}

#[test]
fn the_manifest_is_copied_as_it_is() {
    let scratch = Scratch::new();
    let json = br#"{"version":1, "attributes":{},"types":[],"arrays":[],"checksums":{},"own":[1]}"#;
    let manifest = encode_npy(&format!("'|S{}'", json.len()), false, &[], json);
    let members =
        |padding| [("__layout__.npy".into(), manifest.clone()), ("a.npy".into(), padded(padding))];
    let path = scratch.zip("a.npz", CompressionMethod::Deflated, "", &members(0xBE));
    Reader::open(&path).unwrap().scrub_to(&path, |_| {}).unwrap();
    assert_eq!(unzip(&path), members(0));
}
