//! Input at a limit works, and input past it is refused with the name of that limit.

use std::assert_matches;

use layout_runtime::file::npy::{self, Header};
use layout_runtime::file::{Cause, Checkpoint, Reader, Result};
use layout_runtime::{Datatype, Layout};
use serde_json::{Value, json};
use zip::CompressionMethod;

use crate::samples::hits;
use crate::support::{
    Scratch, assert_fails, collect_images, count_bytes_read, encode_npy, encode_npy_with_header,
    unzip,
};

#[track_caller]
fn assert_exceeds_limit<T: std::fmt::Debug>(result: Result<T>, limit: &str) {
    let error = result.unwrap_err();
    assert_matches!(error.cause(), Cause::Unsupported(it) if it.contains(limit));
}

/// The description of `leaf`, of `size` bytes, inside `depth` structs.
fn nested(depth: usize, leaf: &str, size: usize) -> Value {
    (0..depth).fold(leaf.into(), |inner: Value, _| {
        let fields = json!([{"name": "a", "offset": 0, "type": inner}]);
        json!({"struct": {"name": "", "size": size, "align": 1, "fields": fields}})
    })
}

/// Opens a checkpoint whose one member is `a/b.npy`, and whose manifest lists one type and array.
fn open_listing(description: Value, array: Value) -> Result<Reader> {
    let ty =
        json!({"schema_fingerprint": "", "layout_fingerprint": "", "description": description});
    let manifest =
        json!({"version": 1, "attributes": {}, "types": [ty], "arrays": [array], "checksums": {}})
            .to_string();
    let manifest = encode_npy(&format!("'|S{}'", manifest.len()), false, &[], manifest.as_bytes());
    let members = [
        ("a/b.npy".into(), encode_npy("'|u1'", false, &[], &[7])),
        ("__layout__.npy".into(), manifest),
    ];
    let scratch = Scratch::new();
    Reader::open(scratch.zip("a.npz", CompressionMethod::Stored, "layout checkpoint", &members))
}

#[test]
fn a_type_that_is_too_deep_or_too_large_is_not_called_corrupt() {
    let open = |description| open_listing(description, json!({"name": "a/b", "type": 0}));
    assert_eq!(open(nested(64, "u8", 1)).unwrap().value::<u8>("a/b").unwrap(), 7);
    assert_exceeds_limit(open(nested(65, "u8", 1)), "nested more than 64 deep");
    assert_exceeds_limit(open(nested(1, "u8", usize::MAX)), "more than memory can hold");

    let dictionary = "{'descr': '|u1', 'fortran_order': False, 'shape': ()}";
    let file =
        encode_npy_with_header(&format!("{dictionary} # layout: {}", nested(65, "u8", 1)), &[]);
    assert_exceeds_limit(Header::read_from(&file[..]), "nested more than 64 deep");
}

#[test]
fn no_header_is_written_that_is_too_deep_to_read() {
    let header = |depth, leaf, size| {
        Header::new(&Layout::from_json(&nested(depth, leaf, size).to_string())?, &[1])
    };
    for header in [header(64, "u8", 1).unwrap(), header(63, "u128", 16).unwrap()] {
        assert_eq!(Header::read_from(&header.to_bytes().unwrap()[..]).unwrap().0, header);
    }
    assert_exceeds_limit(header(64, "u128", 16).unwrap().to_bytes(), "nested more than 64 deep");
}

#[test]
fn a_manifest_past_the_limit_is_refused() {
    let (scratch, len) = (Scratch::new(), (32 << 20) + 1);
    let manifest = encode_npy(&format!("'|S{len}'"), false, &[], &vec![b' '; len]);
    let members = [("__layout__.npy".into(), manifest)];
    let path = scratch.zip("a.npz", CompressionMethod::Stored, "layout checkpoint", &members);
    assert_fails(Reader::open(path), &["the manifest has 33554433 bytes", "limit"]);
}

#[test]
fn a_name_with_its_column_may_have_16_kib() {
    let (scratch, most) = (Scratch::new(), 16 << 10);
    let [records, columns] = [most, most - "/energy".len()].map(|len| "n".repeat(len));
    let path = scratch.checkpoint("a.npz", |file| {
        file.array(&records, &hits(1))?;
        file.columns(&columns, &hits(1))
    });
    let file = Reader::open(&path).unwrap();
    assert!(file.names().eq([&records, &columns]) && file.verify().is_ok());

    let refusal = "16385 bytes, and the limit is 16384";
    let create = || Checkpoint::create(&path).unwrap();
    let [records, columns] = [records + "n", columns + "n"];
    assert_exceeds_limit(create().array(&records, &hits(1)), refusal);
    assert_exceeds_limit(create().columns(&columns, &hits(1)), refusal);
    assert_exceeds_limit(open_listing("u8".into(), json!({"name": records, "type": 0})), refusal);
}

#[test]
fn columns_cannot_stand_for_endless_padding() {
    let read = |size: usize| {
        let fields = json!([{"name": "b", "offset": 0, "type": "u8"}]);
        let record = json!({"struct": {"name": "", "size": size, "align": 1, "fields": fields}});
        let file = open_listing(record, json!({"name": "a", "type": 0, "columns": ["b"]}))?;
        collect_images(file.array("a")?.images()?)
    };
    assert_eq!(read(4096).unwrap(), [&[7][..], &[0; 4095]].concat());
    assert_exceeds_limit(read(4097), "4096 times");
    assert_exceeds_limit(read(isize::MAX as usize / 2), "4096 times");
}

#[test]
fn a_type_that_is_too_sparse_for_columns_is_stored_as_records() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(C, align(8192))]
    struct Sparse {
        flag: u8,
    }

    let (scratch, records) = (Scratch::new(), [Sparse { flag: 1 }, Sparse { flag: 2 }]);
    let file = Reader::open(scratch.checkpoint("a.npz", |it| it.columns("a", &records))).unwrap();
    let array = file.array("a").unwrap();
    assert!(!array.is_columnar());
    assert_eq!(array.read::<Sparse>().unwrap()[..], records);
}

#[test]
fn a_manifest_lists_each_member_once() {
    let array = json!({"name": "a", "type": 0, "columns": ["b", "b"]});
    assert_fails(open_listing("u8".into(), array), &["\"a/b.npy\" twice"]);
}

#[test]
#[cfg(unix)]
fn a_save_follows_40_links() {
    let scratch = Scratch::new();
    let link = |index: usize| scratch.path(&index.to_string());
    (0..=40).for_each(|index| std::os::unix::fs::symlink(link(index), link(index + 1)).unwrap());
    npy::save(link(40), &[1_u8]).unwrap();
    assert_fails(npy::save(link(41), &[2_u8]), &["more than 40 symbolic links"]);
    assert_eq!(*npy::load::<u8>(link(0)).unwrap(), [1]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_compressed_checkpoint_is_not_inflated_again_for_each_block() {
    let (scratch, saved) = (Scratch::new(), vec![7_u8; 6 << 20]);
    let members = unzip(&scratch.checkpoint("a.npz", |file| file.array("a", &saved)));
    let path = scratch.zip("b.npz", CompressionMethod::Deflated, "", &members);
    let file = Reader::open(&path).unwrap();
    let (array, before) = (file.array("a").unwrap(), count_bytes_read());
    assert!(collect_images(array.images().unwrap()).unwrap() == saved);
    let passes = (count_bytes_read() - before) / path.metadata().unwrap().len();
    assert!(passes <= 2, "the file was read {passes} times");
}
