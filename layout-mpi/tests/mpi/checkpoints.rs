//! Collective checkpoints.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use layout_mpi::npy::share;
use layout_mpi::{Checkpoint, Comm, File, Reader, Region, Result};
use layout_runtime::{Buffer, Datatype, Type, file as serial};
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::Communicator;

use crate::support::*;

const SHAPE: [usize; 2] = [700, 600];
const LIST_LEN: usize = 300_000;

fn select_hits(indices: Vec<usize>) -> Vec<Hit> {
    indices.into_iter().map(|index| hits(index..index + 1)[0]).collect()
}

/// The interior of an array that has a halo of one record around a block of `sizes`.
fn make_interior<T: Datatype>(sizes: [usize; 2]) -> Region<T> {
    tile(sizes.map(|len| len + 2), sizes, [1, 1])
}

#[test]
fn four_ranks_write_the_serial_file_and_three_or_one_read_it() {
    run_on_ranks(4, |comm, directory| {
        let (path, rank) = (directory.join("state.npz"), comm.rank());
        let parameters = BTreeMap::from([("time_step", 0.1)]);
        let own = hits([0..1, 1..1, 1..200_001, 200_001..LIST_LEN][rank].clone());
        let block = [share(SHAPE[0], 2, rank / 2), share(SHAPE[1], 2, rank % 2)];
        let (indices, interior) = (list_indices(&SHAPE, &block), make_interior([350, 300]));
        let mut cells = hits(0..352 * 302);
        let inner = list_indices(&[352, 302], &[1..351, 1..301]);
        inner.into_iter().zip(select_hits(indices.clone())).for_each(|(at, hit)| cells[at] = hit);

        let written = Arc::new(AtomicU64::new(0));
        let counter = written.clone();
        let mut checkpoint = (Checkpoint::create(comm, &path).unwrap())
            .on_progress(move |len| _ = counter.fetch_add(len, Relaxed));
        checkpoint.array("few", &[rank]).unwrap();
        assert_eq!(written.load(Relaxed), 8);
        checkpoint.value("step", &8_u64).unwrap();
        checkpoint.array("list", &own).unwrap();
        checkpoint.columns("columns", &own).unwrap();
        checkpoint.columns::<Hit>("empty", &[]).unwrap();
        checkpoint.grid("cells", &SHAPE, &block, &interior.of(&cells).unwrap()).unwrap();
        checkpoint.grid("indices", &SHAPE, &block, &indices).unwrap();
        checkpoint.json("parameters", &parameters).unwrap();
        checkpoint.attribute("version", 2).unwrap();
        checkpoint.commit().unwrap();

        if rank == 0 {
            let (list, cell_count) = (hits(0..LIST_LEN), SHAPE[0] * SHAPE[1]);
            let mut expected = serial::Checkpoint::in_memory();
            expected.array("few", &[0_usize, 1, 2, 3]).unwrap();
            expected.value("step", &8_u64).unwrap();
            expected.array("list", &list).unwrap();
            expected.columns("columns", &list).unwrap();
            expected.columns::<Hit>("empty", &[]).unwrap();
            expected.shaped("cells", &hits(0..cell_count), &SHAPE).unwrap();
            expected.shaped("indices", &Vec::from_iter(0..cell_count), &SHAPE).unwrap();
            expected.json("parameters", &parameters).unwrap();
            expected.attribute("version", 2);
            assert!(fs::read(&path).unwrap() == expected.into_bytes().unwrap());
        }

        let group = SimpleCommunicator::world().split_by_color(Color::with_value(rank as i32 / 3));
        let group = Comm::new(&group.unwrap()).unwrap();
        check_contents(&group, &Reader::open(&group, &path).unwrap());
    });
}

fn check_contents(comm: &Comm, reader: &Reader<'_>) {
    let own = hits(share(LIST_LEN, comm.size(), comm.rank()));
    assert!(*reader.read_partition::<Hit>("list").unwrap() == own);
    assert!(*reader.read_partition::<Hit>("columns").unwrap() == own);
    assert!(reader.read_partition::<Hit>("empty").unwrap().is_empty());
    assert_eq!(reader.value::<u64>("step").unwrap(), 8);
    assert_eq!(reader.json::<BTreeMap<String, f64>>("parameters").unwrap()["time_step"], 0.1);
    assert_eq!(reader.attributes()["version"], "2");

    /// Has invalid values, and only one of the stored fields.
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Id {
        id: u64,
        #[layout(default)]
        is_marked: bool,
    }

    let block = [0..SHAPE[0], share(SHAPE[1], comm.size(), comm.rank())];
    let [height, width] = [0, 1].map(|axis| block[axis].len());
    let halo = Id { id: 0, is_marked: true };
    let (mut cells, interior) =
        (vec![halo; (height + 2) * (width + 2)], make_interior([height, width]));
    let mut expected = cells.clone();
    let inner = list_indices(&[height + 2, width + 2], &[1..height + 1, 1..width + 1]);
    for (at, id) in inner.into_iter().zip(list_indices(&SHAPE, &block)) {
        expected[at] = Id { id: id as u64, is_marked: false };
    }
    let mut destination = interior.of_mut(&mut cells).unwrap();
    assert_fails(reader.read_block_into("cells", &block, &mut destination), "kind");
    reader.array("cells").unwrap().subset().read_block_into(&block, &mut destination).unwrap();
    assert!(cells == expected);
}

#[test]
fn any_disagreement_fails_on_all_ranks_and_prevents_the_commit() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank) = (directory.join("state.npz"), comm.rank());
        let check = |expected_text: &str, add: &dyn Fn(&mut Checkpoint<'_>) -> Result<()>| {
            let mut checkpoint = Checkpoint::create(comm, &path).unwrap();
            checkpoint.value("step", &1).unwrap();
            assert_fails(add(&mut checkpoint), expected_text);
            assert_fails(checkpoint.commit(), "an earlier call failed");
        };
        check("the name", &|it| it.array(["a", "b"][rank], &[0]));
        check("the type", &|it| {
            if rank == 0 { it.array("a", &[0]) } else { it.array("a", &[0.0]) }
        });
        check("columns", &|it| if rank == 0 { it.array("a", &[0]) } else { it.columns("a", &[0]) });
        check("which collective call", &|it| {
            if rank == 0 { it.array("a", &[0]) } else { it.value("a", &0) }
        });
        check("the shape", &|it| it.grid("a", &[1, 2 + rank], &[0..1, rank..rank + 1], &[0]));
        check("overlap or leave a gap", &|it| it.grid("a", &[1, 2], &[0..1, 0..1], &[0]));
        check("the value", &|it| it.value("a", &[0.0, -0.0][rank]));
        check("the value", &|it| it.json("a", &rank));
        check("the value", &|it| it.attribute("a", rank));
        check("already", &|it| it.array("step", &[0]));
        let ids = Region::<Hit>::new(&Type::of_fields::<Hit>(&["id"]).unwrap(), 0).unwrap();
        check("whole records", &|it| {
            it.grid("a", &[1, 2], &[0..1, rank..rank + 1], &ids.of(&hits(0..1))?)
        });
        comm.barrier().unwrap();
        assert_eq!(fs::read_dir(directory).unwrap().count(), 0);
    });
}

#[test]
fn a_rank_that_leaves_early_fails_the_others() {
    run_on_ranks(3, |comm, directory| {
        let path = directory.join("state.npz");
        let mut checkpoint = Checkpoint::create(comm, &path).unwrap();
        if comm.rank() != 1 {
            assert_fails(
                checkpoint.array("a", &[0]),
                "on rank 1: its `Checkpoint` has been dropped",
            );
            assert!(checkpoint.commit().is_err());
        } else {
            drop(checkpoint);
        }

        // The ranks reach the ends of two objects in different orders.
        let file = File::create(comm, directory.join("log")).unwrap();
        let checkpoint = Checkpoint::create(comm, &path).unwrap();
        if comm.rank() != 1 {
            assert!(file.close().is_err() && checkpoint.commit().is_err());
        } else {
            drop((checkpoint, file));
        }
        comm.barrier().unwrap();
        assert!(!path.exists());
    });
}

#[test]
fn a_flipped_bit_or_a_bad_request_is_an_error_on_all_ranks() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank) = (directory.join("state.npz"), comm.rank());
        let (block, own) = ([0..1000, 300 * rank..300 * (rank + 1)], vec![1.0; 300_000]);
        let mut checkpoint = Checkpoint::create(comm, &path).unwrap();
        checkpoint.grid("field", &[1000, 600], &block, &own).unwrap();
        checkpoint.array("ranks", &[rank]).unwrap();
        checkpoint.commit().unwrap();
        if rank == 0 {
            let mut bytes = fs::read(&path).unwrap();
            bytes[4_500_000] ^= 1;
            fs::write(&path, bytes).unwrap();
        }
        let reader = Reader::open(comm, &path).unwrap();
        assert_fails(reader.read_partition::<f64>("field"), "checksum");
        assert_fails(reader.read_block::<f64>("field", &block), "checksum");
        assert_eq!(*reader.read_block::<f64>("field", &[0..3, 0..1]).unwrap(), [1.0; 3]);

        let corner = [0..2, 0..1];
        assert_fails(reader.read_block_into("field", &corner, &mut [0.0; 3]), "expects 24 bytes");
        assert_fails(
            reader.read_block_into("field", &corner, &mut Buffer::<f64>::new()),
            "read_block",
        );
        assert_fails(reader.read_block::<f64>("field", &[0..1, 0..600 + rank]), "out of bounds");
        assert_fails(reader.array(["field", "ranks"][rank]), "the name of the array");
        assert_fails(reader.array("absent"), "no such array");
    });
}
