//! Saving and loading one array.

use std::assert_matches;
use std::fs;

use layout_runtime::ArrayOrder;
use layout_runtime::file::npy::{self, Header};
use layout_runtime::file::{Cause, Reader};
use layout_runtime::{Align8, Datatype, bits_eq, image};
use zip::CompressionMethod;

use crate::samples::{Event, Everything, Hit, everything, hits, wide};
use crate::support::{Scratch, assert_fails, collect_images, encode_npy, encode_npy_with_header};

#[track_caller]
fn assert_round_trip<T: Datatype>(records: &[T]) {
    let scratch = Scratch::new();
    npy::save(scratch.path("a.npy"), records).unwrap();
    assert!(bits_eq(&npy::load::<T>(scratch.path("a.npy")).unwrap(), records));
}

#[test]
fn every_kind_of_record_comes_back() {
    assert_round_trip(&everything());
    assert_round_trip(&hits(30_000));
    assert_round_trip(&wide());
    assert_round_trip::<Hit>(&[]);
    assert_round_trip(&[(); 5]);
    assert_round_trip(&[[(); 3]; 5]);
    assert_round_trip(&[[0_u8; 0]; 5]);
    assert_round_trip(&[f64::NAN, -0.0]);
    assert_round_trip(&[u128::MAX, 1]);
    assert_round_trip(&[['a', 'b'], ['c', '\0']]);
    assert_round_trip(&[[[1_u8, 2], [3, 4]]]);
    assert_round_trip(&[Align8(1_u8), Align8(2)]);
    assert_round_trip(&[Align8([1_u8, 2, 3])]);
    assert_round_trip(&[Event::Nothing, Event::Decay(3)]);
    assert_round_trip(&vec![[7_u8; 300_000]; 2]);
}

#[test]
fn the_file_is_the_header_and_the_images() {
    let scratch = Scratch::new();
    npy::save_shaped(scratch.path("a.npy"), &hits(6), &[2, 3]).unwrap();
    let bytes = fs::read(scratch.path("a.npy")).unwrap();
    assert_eq!(
        bytes,
        [Header::new(Hit::LAYOUT, &[2, 3]).unwrap().to_bytes().unwrap(), image(&hits(6))].concat()
    );
    assert_eq!(bytes[..10], *b"\x93NUMPY\x01\x00\xb6\x00");
    #[cfg(target_endian = "little")]
    assert_eq!(
        str::from_utf8(&bytes[10..192]).unwrap().trim_end(),
        "{'descr': [('kind', '|u1'), ('', '|V7'), ('energy', '<f8'), ('cell', '<u2'), ('', '|V6')], \
         'fortran_order': False, 'shape': (2, 3), }"
    );
}

#[test]
fn stale_memory_stays_out_of_the_file() {
    let mut records = hits(100);
    let start = records.as_mut_ptr();
    for (index, hit) in hits(100).into_iter().enumerate() {
        // SAFETY: the record is in the vector, and any bytes are a `Hit`.
        let record = unsafe {
            start.add(index).cast::<[u8; 24]>().write(*b"secretsecretsecretsecret");
            &mut *start.add(index)
        };
        (record.kind, record.energy, record.cell) = (hit.kind, hit.energy, hit.cell);
    }
    let scratch = Scratch::new();
    npy::save(scratch.path("a.npy"), &records).unwrap();
    scratch.checkpoint("a.npz", |file| file.array("a", &records).and(file.columns("b", &records)));
    for name in ["a.npy", "a.npz"] {
        assert!(!fs::read(scratch.path(name)).unwrap().windows(4).any(|text| text == b"cret"));
    }
}

#[test]
fn padding_from_a_file_is_zeroed() {
    let mut data = image(&hits(3));
    data[1..8].fill(0xBE);
    let header = Header::new(Hit::LAYOUT, &[3]).unwrap().to_bytes().unwrap();
    let scratch = Scratch::new();
    let path = scratch.write("a.npy", &[header, data].concat());
    assert_eq!(npy::load::<Hit>(path).unwrap().as_bytes(), image(&hits(3)));
}

#[test]
fn kinds_that_numpy_lacks_are_named_in_the_header() {
    let scratch = Scratch::new();
    npy::save(scratch.path("a.npy"), &everything()).unwrap();
    let file = Reader::open(scratch.path("a.npy")).unwrap();
    assert_eq!(file.array("").unwrap().layout(), Everything::LAYOUT);
}

#[test]
fn a_shape_must_fit_the_slice() {
    let scratch = Scratch::new();
    assert_fails(
        npy::save_shaped(scratch.path("a.npy"), &hits(5), &[2, 3]),
        &["a.npy", "6 records, not 5"],
    );
    assert!(scratch.list().is_empty());
}

#[test]
fn an_array_type_takes_the_last_dimensions() {
    let scratch = Scratch::new();
    let path = scratch.write("a.npy", &encode_npy("'|u1'", true, &[2, 3], &[1, 4, 2, 5, 3, 6]));
    assert_eq!(*npy::load::<u8>(&path).unwrap(), [1, 2, 3, 4, 5, 6]);
    assert_eq!(*npy::load::<[u16; 3]>(&path).unwrap(), [[1, 2, 3], [4, 5, 6]]);
    assert_eq!(
        Reader::open(&path).unwrap().value::<[[u8; 3]; 2]>("").unwrap(),
        [[1, 2, 3], [4, 5, 6]]
    );
    assert_matches!(npy::load::<[u8; 2]>(&path).unwrap_err().cause(), Cause::Mismatch(_));
}

#[test]
fn the_dimensions_of_an_array_type_count_towards_the_limit() {
    let scratch = Scratch::new();
    let path = scratch.path("a.npy");
    npy::save_shaped(&path, &[[1_u8, 2]], &[1; 63]).unwrap();
    assert_fails(npy::save_shaped(&path, &[[3_u8, 4]], &[1; 64]), &["65 dimensions"]);
    assert_eq!(*npy::load::<[u8; 2]>(&path).unwrap(), [[1, 2]]);
}

/// The row-major index of each record, in column-major order.
fn column_major_indices(shape: &[usize]) -> Vec<u32> {
    let Some((&last, leading)) = shape.split_last() else { return vec![0] };
    let leading = column_major_indices(leading);
    (0..last as u32)
        .flat_map(|i| leading.iter().map(move |index| index * last as u32 + i))
        .collect()
}

#[test]
fn any_range_of_a_column_major_array_is_in_row_major_order() {
    let scratch = Scratch::new();
    for shape in
        [&[2, 3, 4][..], &[5, 1, 3, 2], &[1, 7], &[3, 0], &[2, 1500], &[1500, 2], &[1100, 3, 2]]
    {
        let data: Vec<u8> =
            column_major_indices(shape).iter().flat_map(|i| i.to_be_bytes()).collect();
        let bytes = encode_npy("'>u4'", true, shape, &data);
        let plain = Reader::open(scratch.write("a.npy", &bytes)).unwrap();
        let zipped =
            scratch.zip("a.npz", CompressionMethod::Deflated, "", &[("a.npy".into(), bytes)]);
        let zipped = Reader::open(zipped).unwrap();
        for array in [plain.array("").unwrap(), zipped.array("a").unwrap()] {
            let count = array.count();
            assert_eq!(
                collect_images(array.stored_images(ArrayOrder::Fortran).unwrap()).unwrap(),
                data
            );
            for (start, len) in
                [(0, count), (1, 1), (3, 2), (2, 5), (5, 13), (7, 1000), (count / 2, count)]
            {
                let range = start.min(count)..(start + len).min(count);
                let expected: Vec<u32> = range.clone().map(|index| index as u32).collect();
                assert_eq!(*array.read_range::<u32>(range).unwrap(), *expected, "{shape:?}");
            }
        }
    }
}

#[test]
fn headers_may_be_spelled_as_python_allows() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Record {
        a: u8,
        m: [[u8; 1]; 2],
    }
    let scratch = Scratch::new();
    for descr in [
        "[('a', '|u1'), ('m', '|u1', (2, 1))]",
        "[ (u\"\\x61\",'u1',), ('\\u006d', ('<u1', 1), (2L,)) , ]",
        "[((1.5e-3, 'a'), '=u1'), (({'k': (None, -1, b'x')}, 'm'), '|u1', (2, 1)), ('', '|V0')]",
    ] {
        let path = scratch.write("a.npy", &encode_npy(descr, false, &[], &[1, 2, 3]));
        assert_eq!(*npy::load::<Record>(path).unwrap(), [Record { a: 1, m: [[2], [3]] }]);
    }
}

#[test]
fn a_type_may_be_a_character_or_a_name() {
    let scratch = Scratch::new();
    let load = |descr: &str, data: &[u8]| {
        npy::load::<f64>(scratch.write("a.npy", &encode_npy(descr, false, &[1], data)))
    };
    assert_eq!(*load("'b'", &[255]).unwrap(), [-1.0]);
    assert_eq!(*load("'uint8'", &[255]).unwrap(), [255.0]);
    assert_eq!(*load("'>d'", &0.5_f64.to_be_bytes()).unwrap(), [0.5]);
    assert_eq!(*load("'float32'", &0.5_f32.to_ne_bytes()).unwrap(), [0.5]);
    assert_fails(load("'<l'", &[0; 8]), &["\"<l\" is not known"]);
}

#[test]
fn bad_headers_are_refused_with_their_cause() {
    let scratch = Scratch::new();
    let typed = |descr: &str| encode_npy(descr, false, &[1], &[0; 16]);
    let nested = |depth| "[('a', ".repeat(depth) + "'|u1'" + &")]".repeat(depth);
    for (bytes, cause) in [
        (vec![], "empty"),
        (b"\x93NUM".into(), "ends inside the header"),
        (b"\x93NUMPY\x04\x00\0\0\0\0".into(), "version 4.0"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".into(), "the limit is 4194304"),
        (encode_npy_with_header("[]", &[]), "not a dictionary"),
        (encode_npy_with_header("{'descr': '<f8', 'shape': ()}", &[]), "lacks \"fortran_order\""),
        (
            encode_npy_with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}", &[]),
            "negative",
        ),
        (encode_npy_with_header("{'descr' '\x1b[2J'}", &[]), "\\u{1b}[2J"),
        (encode_npy_with_header(&"(".repeat(1_000_000), &[]), "nested more than 64"),
        (encode_npy("'|u1'", false, &[1; 65], &[0]), "65 dimensions"),
        (typed(&nested(65)), "nested more than 64"),
        (typed("'<f3'"), "\"<f3\" is not known"),
        (typed("[('a', '|u1'), ('a', '|u1')]"), "two fields have one name"),
        (typed("[('a', '<f8', (4294967296, 4294967296))]"), "more than memory can hold"),
        (typed("'|V2000000000'"), "there are only 16"),
    ] {
        assert_fails(npy::load::<u8>(scratch.write("bad.npy", &bytes)), &["bad.npy", cause]);
    }
    Reader::open(scratch.write("deep.npy", &typed(&nested(64)))).unwrap().verify().unwrap();
    assert_fails(npy::load::<u8>(scratch.path("absent.npy")), &["absent.npy"]);
}

#[test]
fn countless_empty_records_take_no_time() {
    #[derive(Datatype, Debug)]
    struct Empty {}
    let scratch = Scratch::new();
    let path = scratch.write("a.npy", &encode_npy("[]", false, &[1 << 60], &[]));
    assert_eq!(npy::load::<Empty>(&path).unwrap().len(), 1 << 60);
    let file = Reader::open(&path).unwrap();
    assert_eq!(collect_images(file.array("").unwrap().images().unwrap()).unwrap(), b"");
    file.scrub_to(&path, |_| {}).unwrap();
}

#[test]
fn arrays_saved_one_after_another_are_all_there() {
    let scratch = Scratch::new();
    let arrays = [&[1_u8, 2][..], &[], &[3]];
    let bytes = arrays.map(|data| encode_npy("'|u1'", false, &[data.len()], data)).concat();
    let path = scratch.write("log.npy", &bytes);
    assert_fails(npy::load::<u8>(&path), &["log.npy", "3 arrays", "`Reader`"]);
    let file = Reader::open(&path).unwrap();
    assert!(file.names().eq(["", "1", "2"]));
    assert!(file.names().zip(arrays).all(|(name, data)| *file.read::<u8>(name).unwrap() == *data));
    for name in ["0", "01", "3", "x"] {
        assert_fails(file.array(name), &["no such array"]);
    }
}

#[test]
fn a_cut_array_after_whole_ones_is_listed_and_refused() {
    let (scratch, data) = (Scratch::new(), [7; 20_000]);
    let array = encode_npy("'|u1'", false, &[data.len()], &data);
    for kept in [6, 30, array.len() - 1] {
        let bytes = [&array, &array, &array[..kept]].concat();
        let file = Reader::open(scratch.write("log.npy", &bytes)).unwrap();
        assert!(file.names().eq(["", "1", "2"]));
        assert_eq!(*file.read::<u8>("1").unwrap(), data);
        assert_fails(file.array("2"), &["corrupt"]);
    }
}

/// Names of variants must survive where the whole description is more than NumPy would read.
#[test]
fn a_wide_struct_keeps_the_names_of_its_variants() {
    use layout_runtime::layout::{Field, Fields, Kind, Layout};

    #[derive(Datatype)]
    #[repr(u8)]
    enum Spin {
        Up,
        Down,
    }

    let record = |fields: Vec<(String, &Layout)>| {
        let mut size = 0;
        let fields = fields.into_iter().map(|(name, layout)| {
            size += layout.size();
            Field::owned(name, size - layout.size(), layout.clone())
        });
        let fields = Fields::owned(fields.collect());
        Layout::owned("", size, 1, Kind::Struct(fields)).unwrap()
    };
    for (count, fits_numpy) in [(250, true), (600, false)] {
        let numbers = (0..count).map(|index| (format!("number_{index}"), u16::LAYOUT));
        let inner = record(numbers.chain([("spin".into(), Spin::LAYOUT)]).collect());
        let layout = record(vec![("letter".into(), char::LAYOUT), ("inner".into(), &inner)]);
        let bytes = npy::Header::new(&layout, &[2]).unwrap().to_bytes().unwrap();
        assert_eq!(bytes.len() <= 10_000, fits_numpy);
        assert!(*npy::Header::read_from(&bytes[..]).unwrap().0.layout() == layout);
    }
}

#[test]
fn a_bad_value_in_a_column_names_its_field() {
    let scratch = Scratch::new();
    let path = scratch.checkpoint("a.npz", |file| file.columns("a", &[(1_u8, (2_u8, 1000_u16))]));
    let file = Reader::open(path).unwrap();
    assert_fails(file.array("a").unwrap().field::<u8>("1.1"), &["record 0", "`1.1`", "1000"]);
}
