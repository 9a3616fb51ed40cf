//! Files written by NumPy and by other projects, beside the answers recorded for them.

use std::fs;
use std::path::PathBuf;

use layout_runtime::ArrayOrder;
use layout_runtime::file::Reader;
use layout_runtime::file::npy::{self, Header};
use layout_runtime::layout::{ByteOrder, Class, Kind, Layout, LogicalType};
use serde_json::{Map, Value, json};

use crate::support::{Scratch, assert_fails, collect_images, get_reference_path, unzip};

fn read_cases(name: &str) -> Vec<(PathBuf, Value)> {
    let directory = get_reference_path(name);
    let expected: Map<_, _> =
        serde_json::from_slice(&fs::read(directory.join("expected.json")).unwrap()).unwrap();
    assert!(!expected.is_empty());
    expected.into_iter().map(|(name, answers)| (directory.join(name), answers)).collect()
}

/// Lists the leaves of `layout` as `expected.json` does.
fn list_leaves(layout: &Layout, path: &str, offset: usize, shape: &[usize], out: &mut Vec<Value>) {
    let (word, class) = match layout.kind() {
        Kind::Struct(fields) if shape.is_empty() => {
            for field in fields.iter() {
                let path = [path, field.name()].join(if path.is_empty() { "" } else { "." });
                list_leaves(field.layout(), &path, offset + field.offset(), &[], out);
            }
            return;
        }
        Kind::Struct(_) => {
            for i in 0..shape[0] {
                list_leaves(layout, &format!("{path}[{i}]"), offset + i * layout.size(), &[], out);
            }
            return;
        }
        Kind::Scalar(scalar) => (*scalar, scalar.primitive.class()),
        Kind::Array(array) => match array.element().kind() {
            Kind::Scalar(unit)
                if layout.logical_type().is_some() || unit.primitive.class() == Class::Raw =>
            {
                (*unit, Class::Raw)
            }
            _ => {
                return list_leaves(
                    array.element(),
                    path,
                    offset,
                    &[shape, &[array.count()]].concat(),
                    out,
                );
            }
        },
        other => panic!("NumPy has no {other:?}"),
    };
    let kind = match (layout.logical_type(), class) {
        (Some(LogicalType::ByteString), _) => "bytes",
        (Some(LogicalType::Utf32String), _) => "unicode",
        (Some(LogicalType::DateTime(_)), _) => "datetime",
        (Some(LogicalType::TimeDelta(_)), _) => "timedelta",
        (_, Class::Bool) => "bool",
        (_, Class::Unsigned) => "uint",
        (_, Class::Signed) => "int",
        (_, Class::Float) => "float",
        (_, Class::Complex) => "complex",
        _ => "void",
    };
    let endianness = match word.order {
        _ if word.size() == 1 => "none",
        ByteOrder::Little => "little",
        ByteOrder::Big => "big",
    };
    out.push(json!({
        "path": path, "kind": kind, "offset": offset, "size": layout.size(), "shape": shape,
        "endianness": endianness,
    }));
}

/// The CRC-32 of the bytes that the recorded leaves cover, and how many records have others set.
fn packed_crc32_and_dirty(images: &[u8], expected: &Value) -> (u32, usize) {
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let (mut hasher, mut dirty) = (crc32fast::Hasher::new(), 0);
    for record in images.chunks(number(&expected["itemsize"])) {
        let mut padding = record.to_vec();
        for leaf in expected["fields"].as_array().unwrap() {
            let count: usize = leaf["shape"].as_array().unwrap().iter().map(number).product();
            let bytes = &mut padding[number(&leaf["offset"])..][..count * number(&leaf["size"])];
            hasher.update(bytes);
            bytes.fill(0);
        }
        dirty += usize::from(padding.iter().any(|&byte| byte != 0));
    }
    (hasher.finalize(), dirty)
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_npy_file_gives_its_recorded_values() {
    for (path, expected) in [read_cases("npy"), read_cases("public/npy")].concat() {
        println!("{}", path.display());
        let file = Reader::open(&path).unwrap();
        let array = file.array("").unwrap();
        let (_, data_offset) = Header::read_from(fs::File::open(&path).unwrap()).unwrap();
        assert_eq!(data_offset, expected["data_offset"]);
        assert_eq!(json!(array.shape()), expected["shape"]);
        assert_eq!(array.order() == ArrayOrder::Fortran, expected["fortran_order"]);
        assert_eq!(array.layout().size(), expected["itemsize"]);
        assert_eq!(array.layout().packed_size(), expected["packed_itemsize"]);

        let (mut leaves, mut recorded) =
            (Vec::new(), expected["fields"].as_array().unwrap().clone());
        list_leaves(array.layout(), "", 0, &[], &mut leaves);
        for leaf in &mut recorded {
            leaf.as_object_mut().unwrap().retain(|key, _| key != "descr" && key != "title");
        }
        assert_eq!(leaves, recorded);

        let stored = collect_images(array.stored_images(array.order()).unwrap()).unwrap();
        assert_eq!(
            json!(packed_crc32_and_dirty(&stored, &expected)),
            json!([expected["packed_crc32"], expected["records_with_nonzero_padding"]])
        );
        let clean = collect_images(array.images().unwrap()).unwrap();
        assert_eq!(
            json!(packed_crc32_and_dirty(&clean, &expected)),
            json!([expected["packed_c_order_crc32"], 0])
        );
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_header_survives_being_written_again() {
    for (path, _) in read_cases("npy") {
        let (header, _) = Header::read_from(fs::File::open(&path).unwrap()).unwrap();
        assert_eq!(
            Header::read_from(&header.to_bytes().unwrap()[..]).unwrap().0,
            header,
            "{path:?}"
        );
        assert_eq!(Layout::from_json(&header.layout().to_json()).unwrap(), *header.layout());
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn scrubbing_changes_only_padding() {
    let scratch = Scratch::new();
    for (path, expected) in read_cases("npy") {
        Reader::open(&path).unwrap().scrub_to(scratch.path("clean.npy"), |_| {}).unwrap();
        let (old, new) = (fs::read(&path).unwrap(), fs::read(scratch.path("clean.npy")).unwrap());
        let start = expected["data_offset"].as_u64().unwrap() as usize;
        assert_eq!((old.len(), &old[..start]), (new.len(), &new[..start]), "{path:?}");
        assert_eq!(
            json!(packed_crc32_and_dirty(&new[start..], &expected)),
            json!([expected["packed_crc32"], 0])
        );
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_bad_file_is_refused_for_its_reason() {
    for (path, _) in [read_cases("npy/refuse"), read_cases("public/npy/refuse")].concat() {
        let name = path.file_name().unwrap().to_str().unwrap();
        let reason = match name {
            "bad_magic.npy" => "not a .npy file",
            "shape_overflows.npy" => "more than any file can hold",
            "shape_exceeds_file.npy" | "truncated_data.npy" => "bytes of data, but there are only",
            "truncated_header.npy" => "ends inside the header",
            _ => "pickle",
        };
        assert_fails(Reader::open(&path).and_then(|file| file.verify()), &[name, reason]);
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn old_archives_give_what_their_members_hold() {
    let directory = get_reference_path("public/npz");
    for name in ["gendare_20170120_data.npz", "bug-1310.npz", "fftpack-test.npz"] {
        let (file, members) =
            (Reader::open(directory.join(name)).unwrap(), unzip(&directory.join(name)));
        file.verify().unwrap();
        assert_eq!(file.names().len(), members.len());
        for (array, (member, bytes)) in file.arrays().map(Result::unwrap).zip(members) {
            assert_eq!(format!("{}.npy", array.name()), member);
            let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
            assert_eq!(
                collect_images(array.stored_images(array.order()).unwrap()).unwrap(),
                bytes[start..]
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn archives_of_zipfile_give_what_numpy_gives() {
    let open = |name| Reader::open(get_reference_path("foreign").join(name)).unwrap();
    assert_eq!(*open("repeated_member.npz").read::<i64>("step").unwrap(), [8]);
    assert!(open("no_suffix.npz").names().eq(["a"]));
    assert!(open("two_archives.npz").names().eq(["second"]));
}

#[test]
#[ignore = "needs ../shared/reference"]
fn dates_and_text_keep_their_dtypes() {
    #[derive(layout_runtime::Datatype)]
    #[repr(C, packed)]
    struct Sale {
        #[layout(datetime = "D")]
        day: i64,
        #[layout(text)]
        code: [u8; 4],
        count: i64,
    }
    let path = get_reference_path("foreign/dated.npy");
    let sales = npy::load::<Sale>(&path).unwrap();
    assert_eq!(npy::to_bytes(&sales, &[1]).unwrap(), fs::read(path).unwrap());
}
