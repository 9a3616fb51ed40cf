//! Reductions and `all_gather`.

use layout_mpi::{Comm, Native};
use layout_runtime::Datatype;
use mpi::collective::SystemOperation;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives};
use num_complex::Complex64;

use crate::support::*;

/// Runs `test` on communicators of 1 to 5 ranks.
fn run_on_each_size(test: impl Fn(&Comm)) {
    run_on_ranks(5, |comm, _| {
        for size in [1, 2, 5] {
            let color = Color::with_value((comm.rank() < size).into());
            test(&Comm::new(&SimpleCommunicator::world().split_by_color(color).unwrap()).unwrap());
        }
    });
}

#[test]
fn reductions_combine_adjacent_ranges_in_a_fixed_tree() {
    /// The ranks `start..end`, and a hash of the order in which they were combined.
    #[derive(Datatype, Debug, PartialEq)]
    struct Span {
        start: u8,
        end: u8,
        hash: u64,
    }

    fn combine(left: &Span, right: &Span) -> Span {
        assert_eq!(left.end, right.start);
        Span { start: left.start, end: right.end, hash: 31 * left.hash + 7 * right.hash }
    }

    /// The left subtree has the largest power of two of ranks that leaves the right one any.
    fn reduce_serially(start: u8, end: u8) -> Span {
        let Some(level) = (end - start - 1).checked_ilog2() else {
            return Span { start, end, hash: end.into() };
        };
        let middle = start + (1 << level);
        combine(&reduce_serially(start, middle), &reduce_serially(middle, end))
    }

    run_on_each_size(|comm| {
        let own = reduce_serially(comm.rank() as u8, comm.rank() as u8 + 1);
        let expected = reduce_serially(0, comm.size() as u8);
        assert_eq!(comm.all_reduce(&own, combine).unwrap(), expected);
        for root in [0, comm.size() - 1] {
            let result = comm.reduce(root, &own, combine).unwrap();
            assert_eq!(result.as_ref(), (comm.rank() == root).then_some(&expected));
        }
        for count in [0, 150_000] {
            let own: Vec<usize> = (0..count).map(|index| index << comm.rank()).collect();
            let sums = comm.all_reduce_each(&own, |left, right| left + right).unwrap();
            assert!(sums.into_iter().eq((0..count).map(|index| (index << comm.size()) - index)));
        }
    });
}

#[test]
fn all_gather_gives_every_rank_all_shares() {
    run_on_each_size(|comm| {
        let edges = [0, 3, 3, 20_000, 20_001, 20_001];
        let all = comm.all_gather(&hits(edges[comm.rank()]..edges[comm.rank() + 1])).unwrap();
        assert!(*all.records == hits(0..edges[comm.size()]));
        assert_eq!(all.counts, [3, 0, 19_997, 1, 0][..comm.size()]);
    });
}

#[test]
fn a_failed_reduction_is_an_error_on_all_ranks() {
    run_on_ranks(4, |comm, _| {
        let rank = comm.rank();
        let add = |left: &usize, right: &usize| left + right;
        assert_fails(comm.all_reduce_each(&vec![0; rank / 3], add), "the number of records");
        assert_fails(comm.reduce(rank / 3, &0, add), "the root");
        assert_fails(comm.reduce(4, &0, add), "rank 4 is out of range");
        let panic_on_rank_2 = |left: &usize, _: &usize| {
            assert!(*left != 2, "overflow");
            *left
        };
        assert_fails(comm.all_reduce(&rank, panic_on_rank_2), "panicked: overflow");
        let make_invalid = |_: &Interval, _: &Interval| Interval { low: 1, high: 0 };
        assert_fails(comm.all_reduce(&Interval::default(), make_invalid), "Interval");
        assert_eq!(comm.all_reduce(&rank, add).unwrap(), 6);
    });
}

#[test]
fn native_numbers_take_the_predefined_operations() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Charge(i16);

    fn reduce<T: Datatype + Copy>(own: [T; 2], operation: SystemOperation) -> [T; 2] {
        let (world, mut results) = (SimpleCommunicator::world(), own);
        world.all_reduce_into(Native::slice(&own), Native::slice_mut(&mut results), operation);
        results
    }

    run_on_ranks(2, |comm, _| {
        let rank = comm.rank() as i16;
        assert_eq!(reduce([0.5, f64::from(rank)], SystemOperation::sum()), [1.0, 1.0]);
        assert_eq!(reduce([Charge(-rank); 2], SystemOperation::min()), [Charge(-1); 2]);
        let product = reduce([Complex64::I; 2], SystemOperation::product());
        assert_eq!(product, [Complex64::new(-1.0, 0.0); 2]);
    });
}

#[test]
fn agree_takes_any_error_and_debug_prints_the_message() {
    run_on_ranks(2, |comm, directory| {
        let text = ["7", "seven"][comm.rank()];
        let error = comm.agree(text.parse::<u8>()).unwrap_err();
        let expected =
            ["on rank 1: invalid digit found in string", "invalid digit found in string"];
        assert_eq!(format!("{error:?}"), expected[comm.rank()]);

        let missing = layout_runtime::file::npy::load::<u8>(directory.join("missing.npy"));
        assert!(matches!(comm.agree(missing), Err(layout_mpi::Error::File(_))));
        assert_fails(comm.agree(Err::<(), Box<dyn std::error::Error>>("boxed".into())), "boxed");
    });
}
