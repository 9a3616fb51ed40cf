//! File views, and collective reads and writes.

use std::fs;

use layout_mpi::{Error, File};
use layout_runtime::{Datatype, Type};

use crate::generate::Generator;
use crate::support::*;

#[test]
fn random_views_select_the_bytes_that_we_would() {
    run_on_ranks(2, |comm, directory| {
        const HALF: usize = 100_000;
        let (path, rank) = (directory.join("12:30 data"), comm.rank());
        let is_view = |ty: &Type| ty.is_ascending(2) && (0..1000).contains(&ty.true_lb());
        let types: Vec<_> =
            (0..400).map(|seed| Generator::new(seed).ty(2)).filter(is_view).collect();
        assert!(types.len() > 100);
        let mut file = File::create(comm, &path).unwrap();
        let mut expected = vec![0_u8; 2 * HALF];
        file.write(0, &expected[..(1 - rank) * 2 * HALF]).unwrap();
        for (round, pair) in types.as_chunks::<2>().0.iter().enumerate() {
            let data =
                |ty: &Type| (0..3 * ty.size()).map(|n| (n + round) as u8).collect::<Vec<_>>();
            for (half, ty) in expected.chunks_mut(HALF).zip(pair) {
                ty.commit().unwrap().unpack_into(&data(ty), half, 5, 3).unwrap();
            }
            let (own, cut) = (data(&pair[rank]), pair[rank].size() / 2);
            file.set_view((rank * HALF + 5) as u64, &pair[rank]).unwrap();
            file.write(cut as u64, &own[cut..]).unwrap();
            file.write(0, &own[..cut]).unwrap();
            file.sync().unwrap();
            assert!(fs::read(&path).unwrap() == expected, "{} and {}", pair[0], pair[1]);
            let read = file.read::<u8>(cut as u64, own.len() - cut).unwrap();
            assert!(*read == own[cut..], "{}", pair[rank]);
        }
    });
}

#[test]
fn regions_and_records_are_stored_packed() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank) = (directory.join("hits"), comm.rank());
        let (column, offset) =
            (tile([2, 2], [2, 1], [0, rank]), (rank * 2 * Hit::PACKED_SIZE) as u64);
        File::replace(comm, &path, |file| file.write_region(offset, &hits(0..4), &column)).unwrap();
        let stored = [0, 2, 1, 3].map(|id| hits(0..4)[id]);
        assert_eq!(fs::read(&path).unwrap(), layout_runtime::pack(&stored));
        let (file, mut grid) = (File::open(comm, &path).unwrap(), hits(10..14));
        file.read_region(offset, &mut grid, &column).unwrap();
        let ids: Vec<_> = grid.iter().map(|hit| hit.id).collect();
        assert_eq!(ids, [[0, 11, 2, 13], [10, 1, 12, 3]][rank]);
    });
}

#[test]
fn an_error_on_one_rank_is_an_error_on_all() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank, int) = (directory.join("flags"), comm.rank(), Type::of::<i32>());
        assert_fails(File::open(comm, &path), "No such file");
        assert_fails(File::open(comm, directory), "not a regular file");
        assert_fails(
            File::create(comm, directory.join(rank.to_string())),
            "disagree about the path",
        );
        assert_fails(File::create(comm, path.join("inside")), "No such file");
        File::replace(comm, &path, |file| file.write(rank as u64, &[7 * rank as u8])).unwrap();

        let mut file = File::open(comm, &path).unwrap();
        assert_fails(file.read::<bool>(rank as u64, 1), "7");
        assert_fails(file.read::<u8>(rank as u64, 2), "has 2 bytes, but the read needs 3");
        assert_fails(file.read::<u64>(0, rank * usize::MAX), "no file can have");
        assert_fails(file.write(0, &[1_u8]), "reading only");
        let descending = Type::indexed_block(1, &[1, 0], &int).unwrap();
        for bad in [descending, Type::resized(0, 2, &int).unwrap()] {
            assert_fails(file.set_view(0, [&int, &bad][rank]), "must ascend");
        }
        assert_eq!(*file.read::<u8>(0, 2).unwrap(), [0, 7]);

        // One rank leaves early, while the other goes on to a collective call.
        if rank == 0 {
            assert_fails(file.size(), "which collective call");
        }
        drop(file);
        let gives_up = File::replace(comm, &path, |file| {
            file.write(0, &[1_u8])?;
            if rank == 1 { Err(Error::Usage("no more".into())) } else { file.write(1, &[1_u8]) }
        });
        assert_fails(gives_up, "no more");
        let ignores_error = File::replace(comm, &path, |file| {
            assert!(file.write(u64::MAX, &[1_u16]).is_err());
            Ok(())
        });
        assert_fails(ignores_error, "an earlier write");
        comm.barrier().unwrap();
        assert_eq!(fs::read(&path).unwrap(), [0, 7]);
        assert_eq!(fs::read_dir(directory).unwrap().count(), 1);
    });
}

#[test]
fn a_rank_that_moves_nothing_may_give_any_offset() {
    run_on_ranks(2, |comm, directory| {
        let (path, rank) = (directory.join("bytes"), comm.rank());
        let (offset, own) = [(0, &[1_u8, 2][..]), (u64::MAX, &[])][rank];
        let mut file = File::create(comm, &path).unwrap();
        file.write(0, &[9_u8; 4][..2 * own.len()]).unwrap();
        file.sync().unwrap();
        file.set_view(0, &Type::resized(0, 2, &Type::of::<u8>()).unwrap()).unwrap();
        file.write(offset, own).unwrap();
        file.sync().unwrap();
        assert_eq!(*file.read::<u8>(offset, own.len()).unwrap(), *own);
        assert_eq!(fs::read(&path).unwrap(), [1, 9, 2, 9]);
    });
}

/// A library may fill the gaps of a collective write from the file, and past its end from its heap.
#[test]
fn gaps_that_nobody_wrote_are_zero() {
    run_on_ranks(2, |comm, directory| {
        let path = directory.join("gaps");
        let tile = Type::resized(0, 4, &Type::of::<u8>()).unwrap();
        for count in [3, 1000, 100_000] {
            for writers in [1, 2] {
                let mut file = File::create(comm, &path).unwrap();
                file.set_view(comm.rank() as u64, &tile).unwrap();
                let own = vec![1_u8; if comm.rank() < writers { count } else { 0 }];
                file.write(0, &own).unwrap();
                // A shorter write must not shorten the file.
                file.write(0, &own[..own.len() / 2]).unwrap();
                file.close().unwrap();
                let expected = (0..4 * (count - 1) + writers).map(|at| u8::from(at % 4 < writers));
                assert!(fs::read(&path).unwrap().into_iter().eq(expected), "{count} {writers}");
            }
        }
    });
}

#[test]
fn views_may_cut_records_and_span_several_batches() {
    run_on_ranks(3, |comm, directory| {
        let (path, rank) = (directory.join("interleaved"), comm.rank());
        // Segments of 1000 bytes, which is no multiple of the 7 of a packed record.
        let segment = Type::contiguous(1000, &Type::of::<u8>()).unwrap();
        let own = hits(0..[1_300_000, 0, 5000][rank]);
        let mut file = File::create(comm, &path).unwrap();
        file.set_view(1000 * rank as u64, &Type::resized(0, 3000, &segment).unwrap()).unwrap();
        file.write(0, &own).unwrap();
        assert!(*file.read::<Hit>(0, own.len()).unwrap() == own);
        let stored = fs::read(&path).unwrap();
        let segments = stored.chunks(1000).skip(rank).step_by(3);
        let mut expected = layout_runtime::pack(&own);
        let actual = segments.collect::<Vec<_>>().concat();
        expected.resize(actual.len(), 0);
        assert!(actual == expected);
    });
}

#[test]
fn ranks_may_mix_packed_and_dense_records_in_segments_of_any_length() {
    run_on_ranks(2, |comm, directory| {
        let (own, rank) = (hits(0..60_000), comm.rank());
        let packed = layout_runtime::pack(&own);
        for (segment_len, gap_len) in [(8, 0), (4000, 0), (4000, 1), (100_000, 50)] {
            let (path, period) = (directory.join("mixed"), 2 * (segment_len + gap_len));
            let segment = Type::contiguous(segment_len, &Type::of::<u8>()).unwrap();
            let tile = Type::resized(0, period as isize, &segment).unwrap();
            let mut file = File::create(comm, &path).unwrap();
            let mut expected = vec![9_u8; packed.len().div_ceil(segment_len) * period];
            file.write(0, &expected[..rank * expected.len()]).unwrap();
            file.set_view((rank * period / 2) as u64, &tile).unwrap();
            if rank == 0 { file.write(0, &own) } else { file.write(0, &packed) }.unwrap();
            match rank {
                0 => assert!(*file.read::<u8>(0, packed.len()).unwrap() == packed),
                _ => assert!(*file.read::<Hit>(0, own.len()).unwrap() == own),
            }
            assert!(*file.read::<u8>(0, packed.len()).unwrap() == packed);
            let sources = packed.chunks(segment_len).flat_map(|source| [source; 2]);
            for (target, source) in expected.chunks_mut(period / 2).zip(sources) {
                target[..source.len()].copy_from_slice(source);
            }
            assert!(fs::read(&path).unwrap() == expected, "{segment_len} and {gap_len}");
        }
    });
}

#[test]
fn a_sparse_view_takes_time_for_its_data_only() {
    run_on_ranks(2, |comm, directory| {
        let mut file = File::create(comm, directory.join("sparse")).unwrap();
        let tile = Type::resized(0, 1 << 38, &Type::of::<usize>()).unwrap();
        file.set_view(100_000 * comm.rank() as u64, &tile).unwrap();
        file.write(0, &[comm.rank() + 1; 4]).unwrap();
        assert_eq!(*file.read::<usize>(0, 4).unwrap(), [comm.rank() + 1; 4]);
        assert_eq!(file.size().unwrap(), (3 << 38) + 100_008);
    });
}
