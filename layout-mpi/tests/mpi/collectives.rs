//! Calls that all ranks make.

use layout_mpi::{Comm, Error, Region};
use layout_runtime::Type;
use mpi::topology::SimpleCommunicator;

use crate::support::*;

#[test]
fn records_with_varying_counts() {
    with_and_without_shared_memory(3, |comm| {
        let (rank, counts, all) = (comm.rank(), [3, 0, 200_000], hits(0..200_003));
        let own = hits([0..3, 3..3, 3..200_003][rank].clone());
        for root in [1, 2] {
            let at_root = if rank == root { &all[..] } else { &[] };
            assert_eq!(*comm.broadcast(root, at_root).unwrap(), all);
            assert_eq!(*comm.scatter(root, at_root, &counts).unwrap(), own);
            let gathered = comm.gather(root, &own).unwrap();
            assert_eq!(*gathered.records, *at_root);
            assert!(rank != root || gathered.counts == counts);
        }
        let share = |from: usize, to: usize| hits(from..from + [0, 2, 9000][(from + 2 * to) % 3]);
        let shares = [0, 1, 2].map(|to| share(rank, to));
        let got = comm.all_to_all(&shares.concat(), &shares.each_ref().map(Vec::len)).unwrap();
        assert_eq!(got.iter().collect::<Vec<_>>(), [0, 1, 2].map(|from| share(from, rank)));
    });
}

#[test]
fn regions_of_a_matrix() {
    with_and_without_shared_memory(2, |comm| {
        for n in [2, 600] {
            let (rank, half) = (comm.rank(), n / 2);
            let matrix: Vec<usize> = (0..n * n).collect();
            let halves = [0, 1].map(|rank| tile([n, n], [n, half], [0, rank * half]));
            let is_own = |value: &usize| value % n / half == rank;
            let columns: Vec<_> = matrix.iter().copied().filter(is_own).collect();

            let (mut own, all_of_it) = (vec![0; n * half], tile([n, half], [n, half], [0, 0]));
            comm.scatter_regions(1, (&matrix, &halves), (&mut own, &all_of_it)).unwrap();
            assert_eq!(own, columns);
            let mut whole = vec![0; n * n];
            comm.gather_regions(0, (&own, &all_of_it), (&mut whole, &halves)).unwrap();
            assert_eq!(whole == matrix, rank == 0);
            comm.broadcast_region(0, &mut whole, &halves[1]).unwrap();
            assert!((0..n * n).all(|i| whole[i] == if rank == 0 || is_own(&i) { i } else { 0 }));

            // From columns to rows.
            let sent = [0, 1].map(|to| tile([n, half], [half, half], [to * half, 0]));
            let places = [0, 1].map(|from| tile([half, n], [half, half], [0, from * half]));
            let mut rows = vec![0; half * n];
            comm.all_to_all_regions((&own, &sent), (&mut rows, &places)).unwrap();
            assert_eq!(rows, matrix[rank * half * n..][..half * n]);
        }
    });
}

#[test]
fn a_mistake_on_one_rank_is_an_error_on_all() {
    with_and_without_shared_memory(2, |comm| {
        let (rank, two) = (comm.rank(), hits(0..2));
        let outcome = comm.scatter(1, &two, &[1, 2]);
        assert_eq!(matches!(outcome, Err(Error::RemoteRank { rank: 1, .. })), rank == 0);
        assert_fails(outcome, "add up to 3, but there are 2");
        assert_fails(comm.all_to_all(&two, &[1, 1][rank..]), "1 counts for 2 ranks");
        assert_fails(comm.gather(rank * 5, &two), "rank 5 is out of range");
        assert_fails(comm.broadcast(rank, &two), "disagree about the root");
        let mixed = if rank == 0 { comm.barrier() } else { comm.gather(0, &two).map(drop) };
        assert_fails(mixed, "which collective call");
        let region = tile([2, 2], [1, 2], [1, 0]);
        assert_fails(
            comm.broadcast_region(0, &mut [0; 4][rank..], &region),
            "a buffer of 12 bytes",
        );
        assert_eq!(comm.gather(0, &two).unwrap().records.len(), 4 - 4 * rank);
    });
}

#[test]
fn different_structs_are_found_on_every_call_and_communicator() {
    run_on_ranks(2, |_, _| {
        for _ in 0..2 {
            // The second is likely to get the handles of the first.
            let comm = Comm::new(&SimpleCommunicator::world()).unwrap();
            let hit = || comm.broadcast(0, &[Hit::default()]).map(drop);
            let reordered = || comm.broadcast(0, &[Reordered::default()]).map(drop);
            for _ in 0..2 {
                assert_fails(if comm.rank() == 0 { hit() } else { reordered() }, "fields differ");
                hit().and(reordered()).unwrap();
            }
        }
    });
}

#[test]
fn a_refused_share_leaves_nothing_behind() {
    with_and_without_shared_memory(2, |comm| {
        let (rank, good) = (comm.rank(), Interval { low: 1, high: 2 });
        let own = vec![Interval { low: 1, high: rank as u64 }; 9000];
        assert_eq!(comm.gather(0, &own).is_err(), rank == 0);
        assert!(comm.all_to_all(&own, &[4500, 4500]).is_err());
        assert!(comm.broadcast(0, &own).is_err());
        assert_eq!(*comm.all_to_all(&[good; 2], &[1, 1]).unwrap().records, [good; 2]);

        let run =
            |len| Region::new(&Type::contiguous(len, &Type::of::<i32>()).unwrap(), 0).unwrap();
        let (sent, places) = ([run(0), run(1)], [run(1), run(1)]);
        let outcome = comm.all_to_all_regions((&[1], &sent), (&mut [0], &places));
        assert_eq!(matches!(outcome, Err(Error::WrongLength { size: 0, capacity: 4 })), rank == 0);
    });
}
