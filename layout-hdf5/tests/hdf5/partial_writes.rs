//! A write of some records or some fields leaves the others as they were.

use std::assert_matches;

use layout_hdf5::hdf5::dataset::AllocTime;
use layout_hdf5::{Cause, Records, write};
use layout_runtime::Datatype;

use crate::support::{EVERYTHING, Everything, Hit, TestFile, create_hits};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Sample {
    #[layout(default)]
    id: u32,
    weights: [f32; 2],
}

#[derive(Datatype, Clone, Copy)]
struct Weights {
    weights: [f32; 2],
}

#[test]
fn absent_fields_keep_their_values() {
    let file = TestFile::new();
    let created = write(&file, "x", &[Sample { id: 7, weights: [0.0; 2] }]).unwrap();
    for (dataset, weight) in [(created, 1.0), (Records::open(&file, "x").unwrap(), 2.0)] {
        dataset.write(&[Weights { weights: [weight; 2] }]).unwrap();
        assert_eq!(*dataset.read::<Sample>().unwrap(), [Sample { id: 7, weights: [weight; 2] }]);
    }
}

#[test]
fn absent_fields_keep_their_values_inside_arrays_and_under_aliases() {
    #[derive(Datatype, Clone, Copy)]
    struct Energy {
        #[layout(alias = "energy")]
        kinetic: f32,
    }
    #[derive(Datatype)]
    struct Update {
        hits: [Energy; 2],
    }
    let file = TestFile::new();
    let dataset = write(&file, "x", &[EVERYTHING; 2]).unwrap();
    dataset.write_slice(1..2, &[Update { hits: [Energy { kinetic: 9.0 }; 2] }]).unwrap();
    dataset.write_field(..1, "hits[1].id", &[77_u8]).unwrap();

    let mut expected = [EVERYTHING; 2];
    expected[0].hits[1].id = 77;
    expected[1].hits.iter_mut().for_each(|hit| hit.energy = 9.0);
    assert_eq!(*dataset.read::<Everything>().unwrap(), expected);
}

#[test]
fn one_field_is_written_across_blocks() {
    let (file, mut hits) = (TestFile::new(), create_hits(0..200_000));
    let dataset = write(&file, "x", &hits).unwrap();
    let ids: Vec<u32> = (0..200_000).rev().collect();
    dataset.write_field(.., "id", &ids).unwrap();
    hits.iter_mut().zip(ids).for_each(|(hit, id)| hit.id = id);
    assert!(*dataset.read::<Hit>().unwrap() == hits);
}

#[test]
fn a_field_without_a_counterpart_is_named() {
    let file = TestFile::new();
    write(&file, "weights", &[Weights { weights: [1.0; 2] }]).unwrap();
    let dataset = Records::open(&file, "weights").unwrap().subset();
    let error = dataset.write(&[Sample { id: 1, weights: [2.0; 2] }]).unwrap_err();
    assert!(error.to_string().ends_with("id: the dataset has no such field"), "{error}");
    assert_matches!(dataset.write_field(.., "id", &[1]).unwrap_err().cause(), Cause::Request(_));

    Records::create::<Sample>(file.new_dataset_builder().chunk(4), "log", 0..).unwrap();
    let log = Records::open(&file, "log").unwrap();
    let error = log.append(&[Weights { weights: [1.0; 2] }]).unwrap_err();
    assert!(error.to_string().ends_with("id: the records have no such field"), "{error}");
    assert_eq!(log.dataset().shape(), [0]);
}

/// A file with free space that holds the data of an unlinked dataset.
fn create_file_with_deleted_data(len: usize) -> TestFile {
    let file = TestFile::new();
    write(&file, "deleted", &vec![u64::MAX; len]).unwrap();
    write(&file, "later", &vec![1_u64; 1000]).unwrap();
    file.unlink("deleted").unwrap();
    file
}

#[test]
fn unwritten_records_never_hold_deleted_data() {
    let file = create_file_with_deleted_data(10_000);
    let dataset = Records::create::<u64>(file.new_dataset_builder(), "x", (100, 100)).unwrap();
    dataset.write_slice((50, 50), &[7_u64]).unwrap();
    assert_eq!(dataset.read::<u64>().unwrap().iter().filter(|&&value| value != 0).count(), 1);

    let file = create_file_with_deleted_data(10_000);
    let builder = file.new_dataset_builder().alloc_time(Some(AllocTime::Early));
    let dataset = Records::create::<u64>(builder, "x", 10_000).unwrap();
    assert!(dataset.read::<u64>().unwrap().iter().all(|&value| value == 0));
}

#[test]
fn unwritten_fields_never_hold_deleted_data() {
    let file = create_file_with_deleted_data(600_000);
    let dataset = Records::create::<(u64, u64)>(file.new_dataset_builder(), "x", 300_000).unwrap();
    dataset.write_field(.., "0", &vec![7_u64; 300_000]).unwrap();
    assert!(dataset.read::<(u64, u64)>().unwrap().iter().all(|&pair| pair == (7, 0)));
}

#[test]
fn a_partial_write_keeps_a_fill_value_and_leaves_a_new_file_sparse() {
    let file = TestFile::new();
    let filled =
        Records::create::<u32>(file.new_dataset_builder().fill_value(9_u32), "x", 3).unwrap();
    filled.write_slice(1..2, &[1_u32]).unwrap();
    assert_eq!(*filled.read::<u32>().unwrap(), [9, 1, 9]);

    let large = Records::create::<u8>(file.new_dataset_builder(), "large", 1 << 30).unwrap();
    large.write_slice(5..6, &[1_u8]).unwrap();
    #[cfg(unix)]
    {
        let metadata = std::fs::metadata(file.filename()).unwrap();
        assert!(std::os::unix::fs::MetadataExt::blocks(&metadata) < 1 << 10);
    }
}
