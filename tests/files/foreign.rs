//! Archives as zipfile, ndarray-npy and cnpy write them.

use std::fs;
use std::io::Write;

use layout_runtime::file::Reader;
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use crate::support::{Scratch, assert_fails, count_bytes_read, encode_npy, unzip};

fn encode_bytes(values: &[u8]) -> Vec<u8> {
    encode_npy("'|u1'", false, &[values.len()], values)
}

/// Renames a member in place, which gives names that `ZipWriter` refuses to repeat.
pub fn replace_bytes(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    while let Some(start) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[start..][..new.len()].copy_from_slice(new);
    }
}

#[test]
fn a_member_is_an_array_if_it_starts_with_the_magic_string() {
    let members = [
        ("b".into(), encode_bytes(&[1])),
        ("b.npy".into(), encode_bytes(&[2])),
        ("a".into(), encode_bytes(&[3])),
        ("notes".into(), b"text".into()),
        ("__MACOSX/._b.npy".into(), b"attributes".into()),
    ];
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let file = Reader::open(Scratch::new().zip("a.npz", method, "", &members)).unwrap();
        file.verify().unwrap();
        assert!(file.names().eq(["b", "b.npy", "a"]));
        assert!(file.arrays().map(|array| array.unwrap().value::<u8>().unwrap()).eq(1..=3));
    }
}

#[test]
fn the_last_member_of_a_name_is_read_except_in_a_checkpoint() {
    let scratch = Scratch::new();
    let open_with_repeat = |mut members: Vec<_>| {
        members.push(("stop.npy".into(), encode_bytes(&[8])));
        let mut bytes =
            fs::read(scratch.zip("b.npz", CompressionMethod::Stored, "", &members)).unwrap();
        replace_bytes(&mut bytes, b"stop.npy", b"step.npy");
        Reader::from_bytes(bytes)
    };
    let file = open_with_repeat(vec![("step.npy".into(), encode_bytes(&[7]))]).unwrap();
    assert!(file.names().eq(["step"]));
    assert_eq!(*file.read::<u8>("step").unwrap(), [8]);
    let checkpoint = unzip(&scratch.checkpoint("a.npz", |file| file.value("step", &7_u8)));
    assert_fails(open_with_repeat(checkpoint), &["corrupt", "one name"]);
}

#[test]
fn concatenated_archives_are_not_read_as_the_oldest() {
    let scratch = Scratch::new();
    let archives = [7, 8].map(|step| {
        let members = [("step.npy".into(), encode_bytes(&[step]))];
        fs::read(scratch.zip("a.npz", CompressionMethod::Stored, "", &members)).unwrap()
    });
    assert_fails(Reader::from_bytes(archives.concat()), &["a second archive"]);
}

#[test]
fn the_headers_of_cnpy_and_a_streamed_archive_are_read() {
    // cnpy gives single bytes a byte order, and pads the header to 16 bytes.
    let header = b"{'descr': '<b1', 'fortran_order': False, 'shape': (2,), }            \n";
    let member = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header, &[1, 0]].concat();
    let mut zip = zip::ZipWriter::new_stream(Vec::new());
    zip.start_file("flags.npy", SimpleFileOptions::default()).unwrap();
    zip.write_all(&member).unwrap();
    let file = Reader::from_bytes(zip.finish().unwrap().into_inner()).unwrap();
    assert_eq!(*file.read::<bool>("flags").unwrap(), [true, false]);
    assert!(file.list_extras().unwrap().is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn ranges_of_a_compressed_array_take_linear_time_in_any_order() {
    const RANGE_LEN: usize = 1 << 15;
    let values: Vec<u8> =
        (0..3_u32 << 20).map(|index| (index.wrapping_mul(index) >> 11) as u8).collect();
    let scratch = Scratch::new();
    let members = [("a.npy".into(), encode_bytes(&values))];
    let path = scratch.zip("a.npz", CompressionMethod::Deflated, "", &members);
    let range_count = values.len() / RANGE_LEN;
    for stride in [1, range_count - 1, 37] {
        let (file, before) = (Reader::open(&path).unwrap(), count_bytes_read());
        for start in (0..range_count).map(|index| index * stride % range_count * RANGE_LEN) {
            let range = file.array("a").unwrap().read_range::<u8>(start..start + RANGE_LEN);
            assert!(*range.unwrap() == values[start..][..RANGE_LEN]);
        }
        // The temporary copy is read once, and is not compressed.
        let limit = 6 * path.metadata().unwrap().len() + values.len() as u64;
        assert!(count_bytes_read() - before <= limit, "stride {stride}");
    }
}
