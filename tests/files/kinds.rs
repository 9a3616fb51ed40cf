//! Options, text, units, times and padding fields, and the format version that they need.

use std::path::Path;
use std::time::Duration;

use layout_runtime::file::{Checkpoint, Compression, Reader, Result, npy};
use layout_runtime::{Datatype, FixedString};

use crate::samples::hits;
use crate::streams::write_in_memory;
use crate::support::{assert_fails, encode_npy};

/// `v2.npz` and `kinds.py` depend on these values.
#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Sample {
    partner: Option<u32>,
    label: FixedString<8>,
    #[layout(text)]
    code: [u8; 4],
    #[layout(padding)]
    _reserved: [u8; 4],
    #[layout(unit = "kg")]
    mass: f64,
    #[layout(datetime = "ms")]
    created: i64,
    #[layout(timedelta = "s")]
    lifetime: i64,
    elapsed: Duration,
}

pub fn create_samples() -> [Sample; 2] {
    [(Some(7), "größe"), (None, "")].map(|(partner, label)| Sample {
        partner,
        label: label.parse().unwrap(),
        code: *b"AB\0\0",
        _reserved: [0; 4],
        mass: 2.5,
        created: 86_400_001,
        lifetime: 90,
        elapsed: Duration::new(3, 4),
    })
}

pub fn fill_version_2(checkpoint: &mut Checkpoint) -> Result<()> {
    checkpoint.array("records", &create_samples())?;
    checkpoint.json("parameters", &(0.1, f64::INFINITY, "größe"))?;
    checkpoint.set_compression(Compression::Deflate);
    checkpoint.columns("columns", &create_samples())?;
    let mut counts = checkpoint.begin_unsized("counts")?;
    (0..3).try_for_each(|value| counts.append(&vec![value as u8; 800_000]))?;
    counts.finish()
}

/// `v2.npz` is never regenerated: users' files of version 2 must stay readable.
#[test]
#[cfg(target_endian = "little")]
fn version_2_is_still_read() {
    let sample = Reader::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/v2.npz"));
    for file in [sample, Reader::from_bytes(write_in_memory(fill_version_2))].map(Result::unwrap) {
        file.verify().unwrap();
        for name in ["records", "columns"] {
            assert_eq!(*file.read::<Sample>(name).unwrap(), create_samples());
            assert_eq!(file.array(name).unwrap().layout().to_json(), Sample::LAYOUT.to_json());
        }
        assert_eq!(file.json("parameters").ok(), Some((0.1, f64::INFINITY, String::from("größe"))));
        let counts = file.array("counts").unwrap();
        assert_eq!(*counts.read_range::<u8>(1_599_999..1_600_001).unwrap(), [1, 2]);
    }
}

#[derive(Datatype, Debug)]
struct Pounds {
    #[layout(unit = "lb")]
    mass: f64,
}

#[test]
fn only_new_descriptions_raise_the_version() {
    let has_version = |bytes: Vec<u8>, version: u8| {
        String::from_utf8_lossy(&bytes).contains(&format!("{{\"version\":{version},"))
    };
    let old_kinds = write_in_memory(|file| {
        file.set_compression(Compression::Deflate);
        file.array("hits", &hits(3)).and(file.value("partner", &Some(1_u8))).and(file.json("a", &1))
    });
    assert!(has_version(old_kinds, 1));
    assert!(has_version(write_in_memory(|file| file.value("a", &Some(Pounds { mass: 1.0 }))), 2));
    assert!(has_version(write_in_memory(|file| file.value("a", &create_samples()[0].label)), 2));
}

#[test]
fn a_npy_file_keeps_units_and_text() {
    let file = Reader::from_bytes(npy::to_bytes(&create_samples(), &[2]).unwrap()).unwrap();
    assert_eq!(*file.read::<Sample>("").unwrap(), create_samples());
    assert_fails(file.array("").unwrap().subset().read::<Pounds>(), &["kg", "lb"]);

    let read_text = |bytes| Reader::from_bytes(encode_npy("'|S2'", false, &[], bytes))?.value("");
    let text: Result<FixedString<4>> = read_text("é".as_bytes());
    assert_eq!(&*text.unwrap(), "é");
    assert_fails(read_text(b"\xE9a"), &["UTF-8"]);
}

#[test]
fn a_padding_field_that_was_stored_as_data_is_skipped() {
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(C)]
    struct Generated {
        flag: u8,
        __bindgen_padding_0: [u8; 3],
    }
    let descr = "[('flag', '|u1'), ('__bindgen_padding_0', '|u1', (3,))]";
    let file = Reader::from_bytes(encode_npy(descr, false, &[], &[1, 9, 9, 9])).unwrap();
    assert_eq!(file.value("").ok(), Some(Generated { flag: 1, __bindgen_padding_0: [0; 3] }));
}

#[test]
fn an_option_with_dirty_bytes_after_its_tag_is_read_but_not_mapped() {
    let mut bytes = npy::to_bytes(&[Some(1.5_f64)], &[1]).unwrap();
    let tag_offset = bytes.len() - 16;
    bytes[tag_offset + 1] = 1;
    let file = Reader::open(crate::support::Scratch::new().write("a.npy", &bytes)).unwrap();
    assert_eq!(file.value("").ok(), Some(Some(1.5)));
    // SAFETY: nothing writes to the file.
    assert_fails(unsafe { file.array("").unwrap().map::<Option<f64>>() }, &["record 0"]);
}
