//! Shapes, chunks, compression and selections.

use layout_hdf5::hdf5::dataset::FillTime;
use layout_hdf5::hdf5::{Extents, Hyperslab, Selection, SliceOrIndex};
use layout_hdf5::{Records, write};

use crate::support::{Hit, TestFile, create_hit, create_hits};

#[test]
fn compressed_chunks_are_read_in_part() {
    let file = TestFile::new();
    let builder = file.new_dataset_builder().chunk(5000).shuffle().deflate(1).fletcher32();
    Records::create::<Hit>(builder, "hits", 200_000)
        .unwrap()
        .write(&create_hits(0..200_000))
        .unwrap();

    let stored = Records::open(&file, "hits").unwrap();
    assert!(stored.dataset().storage_size() < 200_000 * 24 / 10);
    assert_eq!(*stored.read::<Hit>().unwrap(), create_hits(0..200_000));
    assert_eq!(*stored.read_slice::<Hit>(4999..155_001).unwrap(), create_hits(4999..155_001));
    let mut three = [create_hit(0); 3];
    stored.read_into(7..10, &mut three).unwrap();
    assert_eq!(three[..], create_hits(7..10));
}

#[test]
fn boxes_with_steps_are_cut_into_pieces_in_row_major_order() {
    // A plane is more than one piece.
    const SHAPE: [usize; 3] = [3, 300, 900];
    let all: Vec<u64> = (0..SHAPE.iter().product::<usize>() as u64).collect();
    let boxes =
        [[(0, 1); 3], [(1, 1), (3, 1), (5, 1)], [(0, 2), (1, 1), (0, 1)], [(0, 1), (7, 2), (1, 1)]];
    for chunk in [None, Some([1, 64, 50]), Some([2, 7, 900]), Some([3, 300, 100])] {
        let file = TestFile::new();
        let builder = file.new_dataset_builder();
        let builder = chunk.into_iter().fold(builder, |builder, chunk| builder.chunk(chunk));
        let stored = Records::create::<u64>(builder, "grid", SHAPE).unwrap();
        stored.write(&all).unwrap();
        for axes in boxes {
            let slab = Hyperslab::from(
                axes.map(|(start, step)| SliceOrIndex::Unlimited { start, step, block: 1 })
                    .to_vec(),
            );
            let expected =
                stored.dataset().read_slice::<u64, _, ndarray::Ix3>(slab.clone()).unwrap();
            let found = stored.read_slice::<u64>(slab).unwrap();
            assert!(found.iter().eq(&expected), "{axes:?} in chunks of {chunk:?}");
        }
        assert!(stored.dataset().read_raw::<u64>().unwrap() == all, "chunks of {chunk:?}");
    }
}

#[test]
fn points_blocks_and_nothing_are_selections_too() {
    let file = TestFile::new();
    let stored = write(&file, "hits", &create_hits(0..10)).unwrap();
    assert_eq!(*stored.read_slice::<Hit>(vec![7, 2]).unwrap(), create_hits([7, 2]));
    let pairs = SliceOrIndex::SliceCount { start: 1, step: 4, count: 2, block: 2 };
    assert_eq!(*stored.read_slice::<Hit>(pairs).unwrap(), create_hits([1, 2, 5, 6]));
    assert_eq!(*stored.read_slice::<Hit>(4..4).unwrap(), []);
    let no_points = Selection::Points(ndarray::Array2::zeros((0, 0)));
    assert_eq!(*stored.read_slice::<Hit>(no_points).unwrap(), []);
    assert!(stored.read_slice::<Hit>(5..11).is_err());
}

#[test]
fn a_scalar_dataset_is_one_record_and_a_null_one_none() {
    let file = TestFile::new();
    let scalar = Records::create::<Hit>(file.new_dataset_builder(), "one", ()).unwrap();
    scalar.write(&[create_hit(3)]).unwrap();
    assert_eq!(*scalar.read::<Hit>().unwrap(), [create_hit(3)]);
    let null = Records::create::<Hit>(file.new_dataset_builder(), "none", Extents::Null).unwrap();
    assert_eq!(*null.read::<Hit>().unwrap(), []);
}

#[test]
fn rows_are_appended_or_the_length_stays() {
    let file = TestFile::new();
    let builder = file.new_dataset_builder().chunk((3, 2));
    let stored = Records::create::<Hit>(builder, "hits", (0.., 2)).unwrap();
    stored.append(&create_hits(0..4)).unwrap();
    stored.append::<Hit>(&[]).unwrap();
    stored.append(&create_hits(4..10)).unwrap();
    let message = stored.append(&create_hits(0..3)).unwrap_err().to_string();
    assert!(message.ends_with("3 records are not whole rows of [5, 2]"), "{message}");
    assert!(stored.append(&[1.0, 2.0]).is_err());
    assert_eq!(stored.dataset().shape(), [5, 2]);
    assert_eq!(*stored.read::<Hit>().unwrap(), create_hits(0..10));
    assert_eq!(*stored.read_slice::<Hit>((.., 1)).unwrap(), create_hits([1, 3, 5, 7, 9]));
}

#[test]
fn the_last_axes_may_be_arrays_in_each_record() {
    let file = TestFile::new();
    let all: Vec<u32> = (0..600_000).collect();
    let stored = Records::create::<u32>(file.new_dataset_builder(), "x", (200_000, 3)).unwrap();
    stored.write(&all).unwrap();
    assert!(stored.read::<[u32; 3]>().unwrap().as_flattened() == all);
    assert_eq!(*stored.read_slice::<[f64; 2]>((1..3, 1..)).unwrap(), [[4.0, 5.0], [7.0, 8.0]]);
    assert!(stored.read::<[u32; 2]>().unwrap_err().to_string().contains("different lengths"));
}

#[test]
fn records_that_were_never_written_are_zero() {
    let file = TestFile::new();
    let builder = file.new_dataset_builder().chunk(1000).fill_time(FillTime::Never);
    let stored = Records::create::<u32>(builder, "x", 800_000).unwrap();
    stored.write_slice(..1000, &[7_u32; 1000]).unwrap();
    assert_eq!(stored.read::<u32>().unwrap().iter().sum::<u32>(), 7000);
    assert_eq!(stored.read::<u64>().unwrap().iter().sum::<u64>(), 7000);
}

#[test]
fn arrays_take_up_the_last_axes_in_writes_as_in_reads() {
    let file = TestFile::new();
    let stored = Records::create::<f64>(file.new_dataset_builder(), "x", (1.., 3)).unwrap();
    stored.write(&[[1.0_f32, 2.0, 3.0]]).unwrap();
    stored.append(&[[4.0_f64, 5.0, 6.0]]).unwrap();
    assert_eq!(*stored.read::<[u8; 3]>().unwrap(), [[1, 2, 3], [4, 5, 6]]);
    assert!(stored.append(&[[7.0_f64; 2]]).is_err());
    assert_eq!(stored.dataset().shape(), [2, 3]);
}

#[test]
fn a_padded_array_takes_up_no_axis() {
    let (file, records) = (TestFile::new(), [layout_runtime::Align8([1_u8, 2, 3]); 3]);
    let dataset = write(&file, "x", &records).unwrap().dataset().clone();
    let read = Records::without_manifest(dataset).unwrap().read().unwrap();
    assert!(layout_runtime::bits_eq(&read, &records));
}

#[test]
fn only_a_type_that_hdf5_cannot_spell_has_a_manifest() {
    let file = TestFile::new();
    let attributes = |records: Records| records.dataset().attr_names().unwrap().len();
    assert_eq!(attributes(write(&file, "plain", &create_hits(0..1)).unwrap()), 0);
    assert_eq!(attributes(write(&file, "wide", &[1_u128]).unwrap()), 2);
}
