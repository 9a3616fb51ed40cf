//! A damaged checkpoint gives an error or the values that were saved, never others.

use std::fs;
use std::path::Path;

use layout_runtime::file::{Cause, Reader, Result};
use zip::CompressionMethod;

use crate::samples::{Hit, Species, hits};
use crate::support::{Scratch, assert_fails, collect_images, encode_npy, unzip};

/// What each way of reading makes of the small checkpoint below.
fn readings(path: &Path) -> Result<Vec<Result<String>>> {
    let file = Reader::open(path)?;
    let mut readings = vec![
        Ok(format!(
            "{:?} {:?} {:?}",
            file.format(),
            file.names().collect::<Vec<_>>(),
            file.attributes()
        )),
        file.value::<Species>("s").map(|species| format!("{species:?}")),
    ];
    for name in ["r", "c"] {
        let read = |how: &dyn Fn(layout_runtime::file::Array<'_>) -> Result<String>| {
            how(file.array(name)?)
        };
        readings.extend([
            read(&|array| Ok(format!("{:?} {:?}", array.shape(), array.read::<Hit>()?))),
            read(&|array| Ok(format!("{:?}", array.read_range::<Hit>(1..2)?))),
        ]);
    }
    Ok(readings)
}

#[test]
fn at_every_byte_a_flip_or_a_cut_is_an_error_or_harmless() {
    let scratch = Scratch::new();
    let path = scratch.checkpoint("a.npz", |file| {
        file.attribute("k", "v");
        file.array("r", &hits(3))?;
        file.columns("c", &hits(3))?;
        file.value("s", &Species::Ion)
    });
    let original: Vec<String> = readings(&path).unwrap().into_iter().map(Result::unwrap).collect();
    let bytes = fs::read(&path).unwrap();
    let mut detected_count = 0;
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped, &bytes[..at]] {
            let path = scratch.write("damaged.npz", damaged);
            let readings = readings(&path).unwrap_or_else(|error| vec![Err(error)]);
            fs::remove_file(&path).unwrap();
            for (reading, original) in readings.iter().zip(&original) {
                match reading {
                    Ok(values) => assert_eq!(values, original, "byte {at} of {}", damaged.len()),
                    Err(error) => assert_eq!(error.path(), Some(&*path)),
                }
            }
            detected_count += usize::from(readings.iter().any(Result::is_err));
        }
    }
    assert!(
        detected_count > bytes.len() * 3 / 2,
        "only {detected_count} of {} were detected",
        2 * bytes.len()
    );
}

#[test]
fn a_part_is_verified_without_the_rest() {
    let (scratch, saved) = (Scratch::new(), vec![true; 3 << 20]);
    let mut bytes = fs::read(scratch.checkpoint("a.npz", |file| file.array("a", &saved))).unwrap();
    bytes[2 << 20] = 0;
    bytes[3 << 20] = 7;
    let file = Reader::open(scratch.write("a.npz", &bytes)).unwrap();
    let array = || file.array("a").unwrap();
    assert_eq!(*array().read_range::<bool>(5..7).unwrap(), [true, true]);
    let whole = array();
    let given: Vec<bool> =
        whole.chunks::<bool>(400_000).unwrap().map(|chunk| chunk.is_ok()).collect();
    assert_eq!(given, [true, true, false]);
    for start in [1 << 20, (1 << 20) + 5, (3 << 20) - 1000] {
        assert_fails(
            array().read_range::<bool>(start..start + 1000),
            &["a.npz", "\"a\"", "checksum"],
        );
    }
    assert_fails(array().read::<bool>(), &["1048576..2097152", "checksum"]);
    assert_fails(collect_images(array().images().unwrap()), &["checksum"]);
    assert_fails(file.verify(), &["checksum"]);
    assert_fails(file.scrub_to(scratch.path("b.npz"), |_| {}), &["a.npz", "checksum"]);
    // SAFETY: nothing writes to the file.
    assert_fails(unsafe { array().map::<bool>() }, &["checksum"]);
    assert!(array().unverified().read_range::<bool>(1 << 20..2 << 20).unwrap().contains(&false));
    assert_fails(array().unverified().read::<bool>(), &["7 is not a valid bool"]);
}

#[test]
fn a_damaged_or_missing_manifest_is_corruption() {
    let scratch = Scratch::new();
    let members = unzip(&scratch.checkpoint("a.npz", |file| file.value("a", &1_u8)));
    let with_manifest = |json: Option<&str>| {
        let manifest = json.map(|json| {
            let descr = format!("'|S{}'", json.len());
            ("__layout__.npy".into(), encode_npy(&descr, false, &[], json.as_bytes()))
        });
        let members: Vec<_> = members[..1].iter().cloned().chain(manifest).collect();
        Reader::open(scratch.zip("b.npz", CompressionMethod::Stored, "layout checkpoint", &members))
    };
    for json in [None, Some("{"), Some(r#"{"version":1}"#)] {
        assert!(
            matches!(with_manifest(json).unwrap_err().cause(), Cause::Corrupt(it) if it.contains("manifest"))
        );
    }
    assert_fails(with_manifest(Some(r#"{"version":3,"arrays":7}"#)), &["version 3"]);
}

#[test]
fn a_cut_checkpoint_does_not_open_as_one_stored_inside_it() {
    let scratch = Scratch::new();
    let inner =
        fs::read(scratch.checkpoint("inner.npz", |file| file.value("step", &1_u8))).unwrap();
    let outer =
        fs::read(scratch.checkpoint("outer.npz", |file| file.array("previous", &inner))).unwrap();
    assert_fails(Reader::open(scratch.write("cut.npz", &outer[..outer.len() - 100])), &["corrupt"]);
}

#[test]
fn a_compressed_member_is_held_to_its_declared_size() {
    let scratch = Scratch::new();
    let declaring = |count: usize, real: usize, size: u32| {
        let member = ("a.npy".into(), encode_npy("'|u1'", false, &[count], &vec![0; real]));
        let mut bytes =
            fs::read(scratch.zip("a.npz", CompressionMethod::Deflated, "", &[member])).unwrap();
        let directory = bytes.windows(4).rposition(|magic| magic == b"PK\x01\x02").unwrap();
        bytes[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        Reader::open(scratch.write("a.npz", &bytes))?.read::<u8>("a")
    };
    assert_fails(declaring(4_000_000_000, 10, 4_000_001_000), &["claims to hold 4000001000"]);
    assert_fails(declaring(5000, 10, 6000), &["ends early"]);
    assert_fails(declaring(10, 1 << 20, 200), &["checksum"]);
}

#[test]
fn read_into_writes_only_verified_records() {
    let (scratch, saved) = (Scratch::new(), hits(250_000));
    let records = scratch.checkpoint("r.npz", |file| file.array("a", &saved));
    let from_numpy = scratch.zip("n.npz", CompressionMethod::Stored, "", &unzip(&records)[..1]);
    let columns = scratch.checkpoint("c.npz", |file| file.columns("a", &saved));
    for path in [records, from_numpy, columns] {
        for offset in [5000, 1_200_000, 2_100_000] {
            let mut bytes = fs::read(&path).unwrap();
            bytes[offset..][..24].iter_mut().for_each(|byte| *byte ^= 1);
            let untouched = Hit { kind: 9, energy: -1.0, cell: 9 };
            let mut target = vec![untouched; saved.len()];
            let file = Reader::from_bytes(bytes).unwrap();
            let error = file.array("a").unwrap().read_into(&mut target).unwrap_err();
            let (changed, rest) = target.split_at(error.records_changed());
            assert!(saved.starts_with(changed) && rest.iter().all(|hit| *hit == untouched));
        }
    }
}
