//! One `.npy` file for all ranks.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use layout_mpi::{Comm, File, Reader, npy};
use layout_runtime::Datatype;
use layout_runtime::file::npy as serial;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::Communicator;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::support::*;

fn assert_as_one_writer<T: Datatype>(comm: &Comm, path: &Path, records: &[T], shape: &[usize]) {
    let single = path.with_file_name(format!("single-{}.npy", comm.rank()));
    serial::save_shaped(&single, records, shape).unwrap();
    assert!(fs::read(path).unwrap() == fs::read(single).unwrap());
}

#[test]
fn four_ranks_write_what_one_would_and_two_read_it() {
    run_on_ranks(4, |comm, directory| {
        let (path, rank) = (directory.join("all.npy"), comm.rank());
        let (row, column) = (rank / 2 * 2, rank % 2 * 2);
        let own = [0, 1, 4, 5].map(|n| (4 * row + column + n) as i32);
        npy::save_grid(comm, &path, &[4, 4], &[row..row + 2, column..column + 2], &own).unwrap();
        assert_as_one_writer(comm, &path, &(0..16).collect::<Vec<i32>>(), &[4, 4]);

        npy::save(comm, &path, &hits([0..3, 3..3, 3..8, 8..10][rank].clone())).unwrap();
        assert_as_one_writer(comm, &path, &hits(0..10), &[10]);
        let pair = SimpleCommunicator::world().split_by_color(Color::with_value(row as i32));
        if rank < 2 {
            let pair = Comm::new(&pair.unwrap()).unwrap();
            assert_eq!(*npy::load::<Hit>(&pair, &path).unwrap(), hits(5 * rank..5 * rank + 5));
        }
        comm.barrier().unwrap();
    });
}

#[test]
fn uneven_and_empty_blocks_take_several_rounds() {
    run_on_ranks(3, |comm, directory| {
        let (path, rank, shape) = (directory.join("grid.npy"), comm.rank(), [600, 4000]);
        let columns = [0..3990, 7..7, 3990..4000][rank].clone();
        let block_of = |columns: std::ops::Range<usize>| -> Vec<u64> {
            (0..600).flat_map(|row| columns.clone().map(move |n| (row * 4000 + n) as u64)).collect()
        };
        let own = block_of(columns.clone());
        npy::save_grid(comm, &path, &shape, &[0..600, columns], &own).unwrap();
        assert_as_one_writer(comm, &path, &block_of(0..4000), &shape);
        let columns = [5..5, 1..4000, 2..9][rank].clone();
        let read = npy::load_block::<u64>(comm, &path, &[0..600, columns.clone()]).unwrap();
        assert!(*read == block_of(columns));
    });
}

#[test]
fn long_rows_are_accessed_by_their_own_ranks() {
    run_on_ranks(3, |comm, directory| {
        let (path, shape) = (directory.join("grid.npy"), [3, 320_000]);
        // The segments of rank 0 are longer than a stripe.
        let block = [0..3, [0..300_000, 7..7, 300_000..320_000][comm.rank()].clone()];
        let own = list_indices(&shape, &block);
        npy::save_grid(comm, &path, &shape, &block, &own).unwrap();
        assert_as_one_writer(comm, &path, &(0..960_000).collect::<Vec<usize>>(), &shape);
        let block = [1..3, 5..10_000 + 150_000 * comm.rank()];
        let expected = list_indices(&shape, &block);
        assert!(*npy::load_block::<usize>(comm, &path, &block).unwrap() == expected);
        let mut loaded = vec![0_usize; expected.len()];
        let reader = layout_mpi::Reader::open(comm, &path).unwrap();
        reader.read_block_into("", &block, &mut loaded).unwrap();
        assert!(loaded == expected);
    });
}

#[test]
fn reads_match_fields_by_name_and_take_up_dimensions() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank) = (directory.join("a.npy"), comm.rank());
        npy::save(comm, &path, &hits(rank..rank + 1)).unwrap();
        let expected = Reordered { id: rank as u32, kind: rank as u8, cell: rank as u16 };
        assert_eq!(*npy::load::<Reordered>(comm, &path).unwrap(), [expected]);
        assert_fails(npy::load::<Interval>(comm, &path), "low");

        npy::save(comm, &path, &[[rank as f64; 3]]).unwrap();
        assert_as_one_writer(comm, &path, &[[0.0; 3], [1.0; 3]], &[2]);
        assert_eq!(npy::shape::<[f64; 3]>(comm, &path).unwrap(), [2]);
        assert_eq!(*npy::load::<[f64; 3]>(comm, &path).unwrap(), [[rank as f64; 3]]);

        npy::save::<Hit>(comm, &path, &[]).unwrap();
        assert_as_one_writer::<Hit>(comm, &path, &[], &[0]);
        assert!(npy::load::<Hit>(comm, &path).unwrap().is_empty());
    });
}

#[test]
fn mistakes_are_errors_on_all_ranks_and_keep_the_old_file() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank) = (directory.join("a.npy"), comm.rank());
        npy::save(comm, &path, &[Interval { low: rank as u16, high: 0 }]).unwrap();
        let old = fs::read(&path).unwrap();
        let grid = |shape: &[usize], start: usize, records: &[u8]| {
            npy::save_grid(comm, &path, shape, &[0..1, start..start + 2], records)
        };
        assert_fails(grid(&[1, 4], rank, &[0; 2]), "overlap or leave a gap");
        assert_fails(grid(&[1, 4], 3 * rank, &[0; 2]), "is out of bounds");
        assert_fails(grid(&[1, 4 + rank], 2 * rank, &[0; 2]), "disagree about the shape");
        assert_fails(grid(&[1, 4], 2 * rank, &[0; 2][rank..]), "but 1 were given");
        let mixed = match rank {
            0 => npy::save(comm, &path, &[Hit::default()]),
            _ => npy::save(comm, &path, &[Reordered::default()]),
        };
        assert_fails(mixed, "fields differ");
        assert_eq!(fs::read(&path).unwrap(), old);
        assert_fails(npy::load::<Interval>(comm, &path), "record 1");

        for (len, words) in [(old.len() - 1, "bytes of data"), (20, "header")] {
            if rank == 0 {
                fs::write(&path, &old[..len]).unwrap();
            }
            assert_fails(npy::load::<Interval>(comm, &path), words);
        }
    });
}

#[test]
fn a_write_that_fails_on_one_rank_fails_on_all() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank, rows) = (directory.join("a.npy"), comm.rank(), 3000);
        npy::save(comm, &path, &[rank]).unwrap();
        let (old, own) = (fs::read(&path).unwrap(), vec![1_u8; rows * 1000]);
        let limit = libc::rlimit { rlim_cur: 4 << 20, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: plain system calls, which make this process's writes past the limit fail.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
        }
        assert_fails(npy::save(comm, &path, &own), "a.npy");
        let block = [0..rows, 1000 * rank..1000 * (rank + 1)];
        assert_fails(npy::save_grid(comm, &path, &[rows, 2000], &block, &own), "a.npy");
        assert!(fs::read(&path).unwrap() == old);
    });
}

/// Saves `value(n)` for each row-major index `n`, in Fortran order.
fn save_fortran<T: Datatype>(comm: &Comm, path: &Path, shape: [usize; 3], value: fn(usize) -> T) {
    let [a, b, c] = shape;
    if comm.rank() == 0 {
        let row_major = |n: usize| (n % a * b + n / a % b) * c + n / (a * b);
        let stored: Vec<T> = (0..a * b * c).map(row_major).map(value).collect();
        serial::save_shaped(path, &stored, &shape).unwrap();
        let mut bytes = fs::read(path).unwrap();
        let order = bytes.windows(5).position(|word| word == b"False").unwrap();
        bytes[order..][..5].copy_from_slice(b"True ");
        fs::write(path, bytes).unwrap();
    }
    comm.barrier().unwrap();
}

#[test]
fn fortran_order_arrives_row_major() {
    run_on_ranks(3, |comm, directory| {
        let (path, rank) = (directory.join("f.npy"), comm.rank());
        let share = |len: usize| npy::share(len, 3, rank);
        for shape in [[2, 5, 4], [1, 2, 4], [7, 1, 4], [2, 0, 4], [301, 400, 4]] {
            save_fortran(comm, &path, shape, |n| n as u64);
            let all: Vec<u64> = (0..shape.iter().product::<usize>() as u64).collect();
            let rows = all.as_chunks::<4>().0;
            assert!(*npy::load::<u64>(comm, &path).unwrap() == all[share(all.len())]);
            assert!(*npy::load::<[u64; 4]>(comm, &path).unwrap() == rows[share(rows.len())]);
        }

        save_fortran(comm, &path, [2, 3, 2], |n| n as u8);
        let whole = npy::load::<[[[u8; 2]; 3]; 2]>(comm, &path).unwrap();
        assert!(whole.as_bytes().iter().copied().eq(0..[12, 0, 0][rank]));
        let pairs = npy::load_block::<[u16; 2]>(comm, &path, &[0..2, rank..rank + 1]).unwrap();
        assert_eq!(*pairs, [2 * rank as u16, 2 * rank as u16 + 6].map(|n| [n, n + 1]));

        save_fortran(comm, &path, [2, 3, 2], |n| Interval { low: (n == 7).into(), high: 0 });
        assert_fails(npy::load::<Interval>(comm, &path), "record 7");
        save_fortran(comm, &path, [2, 3, 2], |n| hits(n..n + 1)[0]);
        let block = npy::load_block::<Hit>(comm, &path, &[0..2, 1..3, 1..[2, 1, 2][rank]]).unwrap();
        let ids: Vec<u32> = block.iter().map(|hit| hit.id).collect();
        assert_eq!(ids, [3, 5, 9, 11][..[4, 0, 4][rank]]);
    });
}

#[test]
fn random_blocks_of_grids_round_trip() {
    run_on_ranks(4, |comm, directory| {
        let (path, rank) = (directory.join("grid.npy"), comm.rank());
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
        let mut roll = |end: usize| rng.next_u64() as usize % end;
        let make_hits = |indices: Vec<usize>| -> Vec<Hit> {
            indices.into_iter().map(|n| Hit { kind: 1, id: n as u32, cell: 2 }).collect()
        };
        for max_len in [2, 3, 5, 5, 9, 9, 30, 100, 110] {
            // Two cuts along different dimensions make four blocks, of which some may be empty.
            let shape = [(); 3].map(|()| max_len / 2 + roll(max_len / 2 + 1));
            let (mut block, uncut) = (shape.map(|len| 0..len), roll(3));
            for bit in 0..2 {
                let dimension = (uncut + 1 + bit) % 3;
                let cut = roll(shape[dimension] + 1);
                block[dimension] = [0..cut, cut..shape[dimension]][rank >> bit & 1].clone();
            }
            let own = make_hits(list_indices(&shape, &block));
            npy::save_grid(comm, &path, &shape, &block, &own).unwrap();
            let all = make_hits((0..shape.iter().product()).collect());
            assert_as_one_writer(comm, &path, &all, &shape);

            let blocks =
                [(); 4].map(|()| shape.map(|len| roll(len / 2 + 1)..len - roll(len / 2 + 1)));
            let loaded = npy::load_block::<Hit>(comm, &path, &blocks[rank]).unwrap();
            assert!(*loaded == make_hits(list_indices(&shape, &blocks[rank])), "{blocks:?}");
        }
    });
}

#[test]
fn concurrent_saves_of_two_communicators_never_mix() {
    run_on_ranks(4, |comm, directory| {
        let group = comm.rank() / 2;
        let pair = SimpleCommunicator::world().split_by_color(Color::with_value(group as i32));
        let pair = Comm::new(&pair.unwrap()).unwrap();
        let own_path = directory.join(format!("{}-{group}.npy", "x".repeat(56)));
        let common_path = directory.join("common.npy");
        for round in 0..150 {
            let stamp = 2 * round + group;
            npy::save(&pair, &own_path, &[stamp; 100]).unwrap();
            assert_eq!(*npy::load::<usize>(&pair, &own_path).unwrap(), [stamp; 100]);
            npy::save(&pair, &common_path, &[stamp; 100]).unwrap();
            let all = pair.all_gather(&npy::load::<usize>(&pair, &common_path).unwrap()).unwrap();
            assert_eq!(*all.records, [all.records[0]; 200]);
        }
        comm.barrier().unwrap();
        assert_eq!(fs::read_dir(directory).unwrap().count(), 3);
    });
}

/// An NFS client caches a name for seconds, and would write to the file that had it before.
#[test]
fn temporary_names_are_never_reused() {
    run_on_ranks(2, |comm, directory| {
        let (path, mut names) = (directory.join("state"), HashSet::new());
        for _ in 0..3 {
            let record_names = |_: &mut File<'_>| {
                let temporary = list_temporary_files(directory);
                assert!(!temporary.is_empty() && temporary.into_iter().all(|it| names.insert(it)));
                Ok(())
            };
            File::replace(comm, &path, record_names).unwrap();
        }
    });
}

#[test]
fn paths_may_be_long_and_hold_colons() {
    let is_rank = join_job(|comm, directory| {
        for name in ["12:30".into(), "d".repeat(248 - directory.as_os_str().len()), "e".repeat(255)]
        {
            let path = directory.join(name).join("a.npy");
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            npy::save(comm, &path, &[comm.rank()]).unwrap();
            assert_eq!(*npy::load::<usize>(comm, &path).unwrap(), [comm.rank()]);
        }
    });
    for component in ["ompio", "romio321"].into_iter().filter(|_| !is_rank) {
        let directory = tempfile::tempdir().unwrap();
        Job::new(2, directory.path())
            .with_environment([("OMPI_MCA_io", component)])
            .assert_passes();
    }
}

#[test]
fn appended_arrays_and_guesses_are_refused_as_by_the_serial_reader() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(u8)]
    enum Species {
        Electron,
        Proton,
    }

    run_on_ranks(2, |comm, directory| {
        let (path, rank) = (directory.join("a.npy"), comm.rank());
        npy::save(comm, &path, &[rank as u8]).unwrap();
        assert_fails(npy::load::<Species>(comm, &path), "allow_guesses");
        let reader = Reader::open(comm, &path).unwrap();
        let guessed = reader.array("").unwrap().allow_guesses().read_partition::<Species>();
        assert_eq!(*guessed.unwrap(), [[Species::Electron, Species::Proton][rank]]);

        if rank == 0 {
            fs::write(&path, fs::read(&path).unwrap().repeat(2)).unwrap();
        }
        comm.barrier().unwrap();
        let expected = serial::load::<u8>(&path).unwrap_err().to_string();
        assert_fails(npy::load::<u8>(comm, &path), &expected);
    });
}
