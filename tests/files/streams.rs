//! Compression, memory, arrays of unknown length, JSON, progress and `AsDatatype`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use layout_runtime::file::{BlockChecksums, Checkpoint, Compression, Reader, Result, Stored, npy};
use layout_runtime::{AsDatatype, Datatype, image};
use serde::{Deserialize, Serialize};

use crate::checkpoint::assert_filled;
use crate::samples::{Hit, fill, hits};
use crate::support::{Scratch, assert_fails, count_bytes_read, encode_npy, unzip};

pub fn write_in_memory(fill: impl FnOnce(&mut Checkpoint) -> Result<()>) -> Vec<u8> {
    let mut checkpoint = Checkpoint::in_memory();
    fill(&mut checkpoint).unwrap();
    checkpoint.into_bytes().unwrap()
}

#[test]
fn memory_holds_the_bytes_of_the_file() {
    let scratch = Scratch::new();
    assert!(write_in_memory(fill) == fs::read(scratch.checkpoint("a.npz", fill)).unwrap());
    npy::save_shaped(scratch.path("a.npy"), &hits(6000), &[2, 3000]).unwrap();
    let bytes = npy::to_bytes(&hits(6000), &[2, 3000]).unwrap();
    assert!(bytes == fs::read(scratch.path("a.npy")).unwrap());
    assert!(Reader::from_bytes(bytes).unwrap().read_vec::<Hit>("").unwrap() == hits(6000));
    assert_fails(Checkpoint::in_memory().commit(), &["into_bytes"]);
    assert_fails(Checkpoint::create(scratch.path("a.npz")).unwrap().into_bytes(), &["commit"]);
}

#[test]
fn compression_changes_no_member() {
    let scratch = Scratch::new();
    let save = |compression| {
        scratch.checkpoint("a.npz", |file| {
            file.set_compression(compression);
            fill(file)
        })
    };
    let plain = unzip(&save(Compression::None));
    let path = save(Compression::Deflate);
    assert_filled(&path);
    assert_eq!(unzip(&path).split_last().unwrap().1, plain.split_last().unwrap().1);
    assert_eq!(scratch.list(), ["a.npz"]);
}

#[test]
fn a_range_of_a_compressed_checkpoint_is_read_without_the_rest() {
    let (scratch, saved) = (Scratch::new(), hits(350_000));
    let path = scratch.checkpoint("a.npz", |file| {
        file.set_compression(Compression::Deflate);
        file.array("r", &saved).and(file.columns("c", &saved[..150_000]))
    });
    let (file, file_len) = (Reader::open(&path).unwrap(), path.metadata().unwrap().len());
    assert!(file_len < size_of_val(&saved[..]) as u64 / 2);
    assert!(file.read_vec::<Hit>("r").unwrap() == saved);
    assert!(file.read_vec::<Hit>("c").unwrap() == saved[..150_000]);
    let (array, before) = (file.array("r").unwrap(), count_bytes_read());
    assert_eq!(*array.read_range::<Hit>(300_000..300_010).unwrap(), saved[300_000..300_010]);
    assert!(count_bytes_read() - before < file_len / 5);

    let mut bytes = fs::read(&path).unwrap();
    bytes[5000] ^= 1;
    let damaged = Reader::from_bytes(bytes).unwrap();
    assert_fails(damaged.read::<Hit>("r"), &["corrupt"]);
    assert!(*damaged.array("r").unwrap().read_range::<Hit>(50_000..).unwrap() == saved[50_000..]);
}

#[test]
fn an_array_of_unknown_length_equals_one_of_known_length() {
    let scratch = Scratch::new();
    for (count, compression) in [0, 1, 100_000].into_iter().flat_map(|count| {
        [Compression::None, Compression::Deflate].map(|compression| (count, compression))
    }) {
        let known = unzip(&scratch.checkpoint("a.npz", |file| file.array("a", &hits(count))));
        let path = scratch.checkpoint("b.npz", |file| {
            file.set_compression(compression);
            let mut array = file.begin_unsized("a")?;
            hits(count).chunks(30_001).try_for_each(|piece| array.append(piece))?;
            array.finish()?;
            file.value("after", &1_u8)
        });
        assert!(unzip(&path)[0] == known[0]);
        let file = Reader::open(path).unwrap();
        assert!(file.read_vec::<Hit>("a").unwrap() == hits(count) && file.verify().is_ok());
    }
}

#[test]
fn a_record_reader_takes_ranges_in_any_order() {
    let saved = hits(120_000);
    for compression in [Compression::None, Compression::Deflate] {
        let file = Reader::from_bytes(write_in_memory(|file| {
            file.set_compression(compression);
            file.array("r", &saved).and(file.columns("c", &saved))
        }))
        .unwrap();
        for array in file.arrays().map(Result::unwrap) {
            let mut reader = array.record_reader::<Hit>().unwrap();
            for range in
                [5..9, 9..9, 20..44_000, 43_000..43_691, 119_000..120_000, 0..1, 87_381..87_383]
            {
                assert!(*reader.read(range.clone()).unwrap() == saved[range.clone()]);
                let mut target = vec![saved[0]; range.len()];
                reader.read_into(range.clone(), &mut target).unwrap();
                assert!(target == saved[range]);
            }
            let chunks = array.chunks_in::<Hit>(100..50_000, 7000).unwrap();
            assert!(
                chunks.map(|chunk| chunk.unwrap().into_vec()).eq(saved[100..50_000].chunks(7000))
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn a_reserved_array_gives_the_bytes_of_an_ordinary_one() {
    use std::os::unix::fs::FileExt;

    let (scratch, saved) = (Scratch::new(), hits(100_000));
    let path = scratch.checkpoint("a.npz", |checkpoint| {
        checkpoint.value("step", &1_u8)?;
        let reservation =
            checkpoint.reserve("a", Hit::LAYOUT, &[saved.len()], Stored::AsRecords)?;
        let file = fs::File::options().write(true).open(checkpoint.temporary_path().unwrap())?;
        let images = image(&saved);
        let mut checksums = BlockChecksums::new(images.len() as u64);
        for (index, piece) in images.chunks(700_001).enumerate().rev() {
            let position = index as u64 * 700_001;
            file.write_all_at(piece, reservation.members[0].0 + position)?;
            checksums.update(position, piece);
        }
        checkpoint.complete_reserved(&[checksums.into_vec()])
    });
    let expected = write_in_memory(|file| file.value("step", &1_u8).and(file.array("a", &saved)));
    assert!(fs::read(path).unwrap() == expected);
}

#[test]
fn json_keeps_every_value() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    enum Boundary {
        Periodic,
        Wall { height: f32 },
    }
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Parameters {
        title: String,
        seed: u128,
        end_time: Option<f64>,
        restart: Option<f64>,
        boundaries: BTreeMap<i32, Boundary>,
        bytes: std::ffi::CString,
    }
    let parameters = Parameters {
        title: "größe \"'/\0\u{2028}".into(),
        seed: u128::MAX,
        end_time: Some(f64::INFINITY),
        restart: None,
        boundaries: [(-1, Boundary::Periodic), (2, Boundary::Wall { height: f32::NEG_INFINITY })]
            .into(),
        bytes: c"abc".into(),
    };
    let bits =
        (0..20_000_u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15)).chain([1 << 63, 1]);
    let doubles: Vec<f64> = bits.clone().map(f64::from_bits).filter(|it| !it.is_nan()).collect();
    // 7.038531e-26 changes if it is parsed as an `f64` first.
    let singles = bits.map(|bits| f32::from_bits(bits as u32)).chain([7.038531e-26]);
    let singles: Vec<f32> = singles.filter(|it| !it.is_nan()).collect();
    let file = Reader::from_bytes(write_in_memory(|file| {
        file.json("parameters", &parameters)?;
        file.json("floats", &(&doubles, &singles, f64::NAN))?;
        file.value("step", &1_u8)
    }))
    .unwrap();
    assert_eq!(file.json::<Parameters>("parameters").unwrap(), parameters);
    let floats: (Vec<f64>, Vec<f32>, f64) = file.json("floats").unwrap();
    assert!(image(&floats.0) == image(&doubles) && image(&floats.1) == image(&singles));
    assert!(floats.2.is_nan());
    assert_fails(file.json::<u8>("parameters"), &["\"parameters\"", "does not fit"]);
    assert_fails(file.json::<u8>("step"), &["not a single string"]);

    let from_numpy =
        |descr, data: &[u8]| Reader::from_bytes(encode_npy(descr, false, &[], data)).unwrap();
    assert_eq!(from_numpy("'<U2'", b"7\0\0\0\0\0\0\0").json::<u8>("").unwrap(), 7);
    assert_fails(from_numpy("'|S9999'", &[b'['; 9999]).json::<serde_json::Value>(""), &["nested"]);
    let mut checkpoint = Checkpoint::in_memory();
    assert_fails(checkpoint.json("a", &BTreeMap::from([((1, 2), 3)])), &["no JSON form"]);
    assert_fails(checkpoint.into_bytes(), &["cannot be saved"]);
}

#[test]
fn progress_adds_up_to_the_bytes_of_the_records() {
    let total = Arc::new(AtomicU64::new(0));
    let create_callback = || {
        let total = Arc::clone(&total);
        move |byte_count| _ = total.fetch_add(byte_count, Relaxed)
    };
    let mut checkpoint = Checkpoint::in_memory().on_progress(create_callback());
    checkpoint.array("r", &hits(50_000)).unwrap();
    checkpoint.columns("c", &hits(50_000)).unwrap();
    assert_eq!(total.swap(0, Relaxed), 100_000 * size_of::<Hit>() as u64);
    let file = Reader::from_bytes(checkpoint.into_bytes().unwrap())
        .unwrap()
        .on_progress(create_callback());
    file.read::<Hit>("r").unwrap();
    file.array("c").unwrap().read_into(&mut hits(50_000)).unwrap();
    assert_eq!(total.load(Relaxed), 100_000 * size_of::<Hit>() as u64);
}

#[derive(Clone, Debug, PartialEq)]
struct Boxed(Box<u32>);

impl AsDatatype for Boxed {
    type Repr = u32;

    fn to_repr(&self) -> u32 {
        *self.0
    }

    fn from_repr(repr: u32) -> std::result::Result<Self, impl Display> {
        if repr == 290_000 { Err("it is reserved") } else { Ok(Self(repr.into())) }
    }
}

#[test]
fn a_type_with_a_representation_gives_and_reads_the_same_files() {
    let plain: Vec<u32> = (0..300_000).collect();
    let boxed: Vec<Boxed> = plain.iter().map(|&value| Boxed(value.into())).collect();
    let bytes = write_in_memory(|file| file.array("a", &boxed).and(file.value("v", &boxed[7])));
    assert!(bytes == write_in_memory(|file| file.array("a", &plain).and(file.value("v", &7_u32))));
    assert!(
        npy::to_bytes(&boxed, &[300_000]).unwrap() == npy::to_bytes(&plain, &[300_000]).unwrap()
    );

    let file = Reader::from_bytes(bytes).unwrap();
    let array = file.array("a").unwrap();
    assert_eq!(file.value::<Boxed>("v").unwrap(), boxed[7]);
    let mut reader = array.record_reader::<Boxed>().unwrap();
    assert!(reader.read_vec(5..290_000).unwrap() == boxed[5..290_000]);
    assert_fails(reader.read_vec(5..), &["record 290000", "reserved"]);
    let mut target = vec![Boxed(0.into()); plain.len()];
    assert_eq!(array.read_into(&mut target).unwrap_err().records_changed(), 290_000);
    assert!(target[..290_000] == boxed[..290_000] && *target[290_000].0 == 0);
}
