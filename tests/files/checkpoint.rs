//! Writing checkpoints, and the ways to read them.

use std::assert_matches;
use std::fs;
use std::path::Path;

use layout_runtime::file::{Cause, Checkpoint, Format, Reader, Stored};
use layout_runtime::{Align64, Datatype, image};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use zip::CompressionMethod;

use crate::samples::{Everything, Hit, Wide, everything, fill, hits, wide};
use crate::support::{Scratch, assert_fails, collect_images, encode_npy, unzip};

#[track_caller]
pub fn assert_filled(path: &Path) {
    let file = Reader::open(path).unwrap();
    file.verify().unwrap();
    assert_eq!(file.format(), Format::Checkpoint);
    assert!(file.names().eq(["records", "columns", "grid/électrons", "points", "empty", "step"]));
    assert_eq!(*file.read::<Everything>("records").unwrap(), *everything());
    assert_eq!(*file.read::<Everything>("columns").unwrap(), *everything());
    assert_eq!(*file.read::<Hit>("grid/électrons").unwrap(), *hits(6));
    assert_eq!(file.array("grid/électrons").unwrap().shape(), [2, 3]);
    assert_eq!(*file.read::<[f32; 3]>("points").unwrap(), [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert!(file.read::<Hit>("empty").unwrap().is_empty());
    assert_eq!(file.value::<u64>("step").unwrap(), 1234);
    assert_eq!(file.attributes()["code"], "demo \"1\"\n");
}

#[test]
fn everything_comes_back() {
    assert_filled(&Scratch::new().checkpoint("a.npz", fill));
}

/// `v1.npz` is never regenerated: users' files of version 1 must stay readable.
#[test]
#[cfg(target_endian = "little")]
fn version_1_is_still_read_and_written() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/v1.npz");
    assert_filled(&path);
    assert!(fs::read(Scratch::new().checkpoint("a.npz", fill)).unwrap() == fs::read(path).unwrap());
}

#[test]
fn equal_values_give_identical_files() {
    let scratch = Scratch::new();
    let whole = scratch.checkpoint("a.npz", |file| file.array("hits", &hits(50_000)));
    let in_pieces = scratch.checkpoint("b.npz", |file| {
        let mut array = file.begin("hits", &[50_000], Stored::AsRecords)?;
        hits(50_000).chunks(777).try_for_each(|piece| array.append(piece))?;
        array.finish()
    });
    assert!(fs::read(&whole).unwrap() == fs::read(in_pieces).unwrap());
    let mut zip = zip::ZipArchive::new(fs::File::open(whole).unwrap()).unwrap();
    assert_eq!(zip.by_index(0).unwrap().last_modified().unwrap().year(), 1980);
}

#[test]
fn generators_go_on_where_they_stopped() {
    #[derive(Datatype)]
    struct Walker {
        cell: u16,
        #[layout(unsafe(opaque(name = "xoshiro256++/1")))]
        rng: Xoshiro256PlusPlus,
    }
    let walker = |cell: u16| Walker { cell, rng: Xoshiro256PlusPlus::seed_from_u64(cell.into()) };
    let saved: Vec<Walker> = (0..100).map(walker).collect();
    let scratch = Scratch::new();
    let path = scratch.checkpoint("a.npz", |file| file.array("walkers", &saved));
    let restored = Reader::open(&path).unwrap().read::<Walker>("walkers").unwrap().into_vec();
    let draws = |mut it: Walker| (it.cell, [(); 10].map(|()| it.rng.next_u64()));
    assert!(restored.into_iter().map(draws).eq(saved.into_iter().map(draws)));
    let manifest = unzip(&path).pop().unwrap().1;
    assert!(String::from_utf8_lossy(&manifest).contains(r#"{"name":"xoshiro256++/1","size":32,"#));
}

#[test]
fn all_ways_to_read_agree() {
    let (scratch, saved) = (Scratch::new(), hits(140_000));
    let path =
        scratch.checkpoint("a.npz", |file| file.array("r", &saved).and(file.columns("c", &saved)));
    let file = Reader::open(path).unwrap();
    for array in file.arrays().map(Result::unwrap) {
        assert_eq!(array.is_columnar(), array.name() == "c");
        assert!(*array.read::<Hit>().unwrap() == *saved);
        for range in [0..0, 5..6, 43_000..44_000, 131_072..140_000, 140_000..140_000] {
            assert_eq!(*array.read_range::<Hit>(range.clone()).unwrap(), saved[range]);
        }
        let chunks = array.chunks::<Hit>(33_333).unwrap().map(|chunk| chunk.unwrap().into_vec());
        assert!(chunks.eq(saved.chunks(33_333)));
        let mut target = vec![saved[1]; saved.len()];
        array.read_into(&mut target).unwrap();
        assert!(target == saved);
        assert!(
            array
                .field::<u32>("cell")
                .unwrap()
                .into_iter()
                .eq(saved.iter().map(|hit| u32::from(hit.cell)))
        );
        assert!(collect_images(array.images().unwrap()).unwrap() == image(&saved));

        assert_fails(array.read_range::<Hit>(..140_001), &["0..140001", "140000 records"]);
        assert_fails(array.read_into(&mut target[1..]), &["140000 records", "139999"]);
        assert_fails(array.value::<Hit>(), &["not a single value"]);
        assert_fails(array.field::<u32>("sell"), &["sell"]);
    }
    assert_matches!(file.array("absent").unwrap_err().cause(), Cause::NotFound);
}

#[test]
fn a_type_too_wide_for_numpy_is_stored_as_columns() {
    let scratch = Scratch::new();
    let file =
        Reader::open(scratch.checkpoint("a.npz", |file| file.array("wide", &wide()))).unwrap();
    assert!(file.array("wide").unwrap().is_columnar());
    assert!(*file.read::<Wide>("wide").unwrap() == *wide());
}

#[test]
fn thousands_of_arrays_share_one_description() {
    let scratch = Scratch::new();
    let path = scratch
        .checkpoint("a.npz", |file| (0..3000_u32).try_for_each(|i| file.value(&i.to_string(), &i)));
    let file = Reader::open(&path).unwrap();
    assert!(file.arrays().map(|array| array.unwrap().value::<u32>().unwrap()).eq(0..3000));
    let manifest = unzip(&path).pop().unwrap().1;
    assert_eq!(String::from_utf8_lossy(&manifest).matches("description").count(), 1);
}

#[test]
fn after_any_failed_call_nothing_is_saved() {
    let scratch = Scratch::new();
    let attempt = |fail: &dyn Fn(&mut Checkpoint)| {
        let mut checkpoint = Checkpoint::create(scratch.path("a.npz")).unwrap();
        checkpoint.columns("a", &hits(2)).unwrap();
        fail(&mut checkpoint);
        assert_fails(checkpoint.commit(), &["a.npz", "cannot be saved"]);
        assert!(scratch.list().is_empty());
    };
    for name in ["a", "a/cell", "a/cell.npy", "__layout__"] {
        attempt(&|file| assert_fails(file.value(name, &1_u8), &["already taken"]));
    }
    for name in ["/b", "c:b", "../b", "b/../../b"] {
        attempt(&|file| assert_fails(file.value(name, &1_u8), &["zip archive cannot"]));
    }
    attempt(&|file| assert_fails(file.columns("..", &hits(1)), &["zip archive cannot"]));
    attempt(&|file| assert_fails(file.value("", &1_u8), &["needs a name"]));
    attempt(&|file| assert_fails(file.value("b\0", &1_u8), &["NUL"]));
    attempt(&|file| assert_fails(file.value(&"b".repeat(70_000), &1_u8), &["70000 bytes"]));
    attempt(&|file| assert_fails(file.shaped("b", &hits(5), &[2, 2]), &["4 records, not 5"]));
    attempt(&|file| assert_fails(file.shaped("b", &hits(3), &[2, 2]), &["4 records, not 3"]));
    attempt(&|file| drop(file.begin::<u8>("b", &[1], Stored::AsRecords).unwrap()));
}

#[test]
fn a_checkpoint_that_was_zipped_again_reads_the_same() {
    let scratch = Scratch::new();
    let mut members = unzip(&scratch.checkpoint("a.npz", fill));
    members.reverse();
    members.push(("notes.txt".into(), b"not an array".into()));
    assert_filled(&scratch.zip("b.npz", CompressionMethod::Deflated, "", &members));
}

#[test]
fn arrays_may_be_changed_and_dropped_in_numpy() {
    let scratch = Scratch::new();
    let mut members = unzip(&scratch.checkpoint("a.npz", fill));
    members.retain(|(name, _)| name != "points.npy" && name != "step.npy");
    members.push(("step.npy".into(), encode_npy("'|u1'", false, &[2], &[7, 8])));
    let file = Reader::open(scratch.zip("b.npz", CompressionMethod::Stored, "", &members)).unwrap();
    assert_eq!(*file.read::<u64>("step").unwrap(), [7, 8]);
    assert_eq!(file.array("records").unwrap().layout(), Everything::LAYOUT);
    assert!(file.names().all(|name| name != "points"));
}

#[test]
fn a_pickle_does_not_hide_the_other_arrays() {
    let member = |name: &str, descr| (name.into(), encode_npy(descr, false, &[1], &[5]));
    let scratch = Scratch::new();
    let members = [member("objects.npy", "'|O'"), member("n.npy", "'|u1'")];
    let file = Reader::open(scratch.zip("a.npz", CompressionMethod::Stored, "", &members)).unwrap();
    assert_eq!((file.format(), file.value::<u8>("n").unwrap()), (Format::Npz, 5));
    assert_fails(file.array("objects"), &["a.npz", "\"objects\"", "pickle"]);
}

#[test]
fn records_are_mapped_where_layout_and_alignment_match() {
    let scratch = Scratch::new();
    let path = scratch.checkpoint("a.npz", |file| {
        fill(file)?;
        file.array("odd name", &[Align64(1_u8), Align64(2)])
    });
    let file = Reader::open(&path).unwrap();
    let array = |name| file.array(name).unwrap();
    let misaligned = scratch.write("b.npy", &encode_npy("'=u2' ", false, &[1], &[0; 2]));
    // SAFETY: nothing writes to these files in place.
    unsafe {
        let mapped = array("records").map::<Everything>().unwrap();
        scratch.checkpoint("a.npz", |_| Ok(()));
        assert_eq!(*mapped, *everything());
        assert_eq!(array("odd name").map::<Align64<u8>>().unwrap()[1].0, 2);
        assert!(array("empty").map::<Hit>().unwrap().is_empty());
        assert_fails(array("columns").map::<Everything>(), &["columns cannot be mapped"]);
        assert_fails(array("points").map::<[f64; 3]>(), &["another layout"]);
        assert_fails(
            Reader::open(misaligned).unwrap().array("").unwrap().map::<u16>(),
            &["alignment of 2"],
        );
        let invalid =
            Reader::open(scratch.write("c.npy", &encode_npy("'|b1'", false, &[2], &[1, 7])))
                .unwrap();
        assert_fails(invalid.array("").unwrap().map::<bool>(), &["record 1", "7"]);
    }
}
