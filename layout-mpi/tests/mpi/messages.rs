//! Blocking calls between two ranks.

use layout_mpi::{ANY_TAG, Comm, Error, Peer, Region, Status};
use layout_runtime::{Buffer, Datatype, Layout, Type};
use mpi::topology::SimpleCommunicator;

use crate::support::*;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Event {
    Idle,
    Moved(f64),
    Switched { on: bool },
}

fn check_transfer<T: Datatype + Copy + PartialEq>(comm: &Comm, make: impl Fn(usize) -> T) {
    for count in COUNTS {
        let sent: Vec<T> = (0..count).map(&make).collect();
        if comm.rank() == 0 {
            (0..2).for_each(|tag| comm.send(1, tag, &sent).unwrap());
            continue;
        }
        let mut longer = vec![make(1); count + 2];
        let status = comm.receive(Peer::Any, ANY_TAG, &mut longer).unwrap();
        assert_eq!(status, Status { from: Some(0), tag: 0, count });
        assert!(longer[..count] == sent && longer[count..] == [make(1); 2]);
        let mut buffer = Buffer::from([make(2)]);
        comm.receive(0, 1, &mut buffer).unwrap();
        assert!(buffer[0] == make(2) && buffer[1..] == sent);
    }
}

#[test]
fn records_of_every_kind_and_length_arrive() {
    with_and_without_shared_memory(2, |comm| {
        check_transfer(comm, |n| Hit { kind: n as u8, id: n as u32, cell: 3 });
        check_transfer(comm, |n| n as f64);
        check_transfer(comm, |n| n % 3 == 0);
        check_transfer(comm, |n| {
            [Event::Idle, Event::Moved(n as f64), Event::Switched { on: n % 2 == 0 }][n % 3]
        });
    });
}

#[test]
fn a_ring_exchanges_at_once_and_zeroes_padding() {
    with_and_without_shared_memory(3, |comm| {
        let (rank, next, last) = (comm.rank(), (comm.rank() + 1) % 3, (comm.rank() + 2) % 3);
        for count in COUNTS {
            let mut got = hits(9..9 + count);
            comm.send_receive(next, &hits(rank..rank + count), last, &mut got, 0).unwrap();
            assert!(got == hits(last..last + count) && is_clean(&got));
            let mut plain = vec![9; count];
            comm.send_receive(next, &vec![rank; count], last, &mut plain, 0).unwrap();
            assert_eq!(plain, vec![last; count]);
        }
        let mut got = [9];
        let (to, from) = ((rank < 2).then_some(next), rank.checked_sub(1));
        assert_eq!(comm.send_receive(to, &[rank], from, &mut got, 0).unwrap().from, from);
        assert_eq!(got, [from.unwrap_or(9)]);
    });
}

#[test]
fn a_refused_message_is_consumed() {
    with_and_without_shared_memory(2, |comm| {
        for count in [2, 600, 150_000] {
            let mut intervals = vec![Interval { low: 1, high: 2 }; count];
            intervals[count - 1].high = 0;
            if comm.rank() == 0 {
                (0..2).for_each(|_| comm.send(1, 0, &hits(0..count)).unwrap());
                (0..2).for_each(|_| comm.send(1, 0, &vec![1.0; count]).unwrap());
                (0..3).for_each(|_| comm.send(1, 0, &intervals).unwrap());
                comm.send(1, 0, &[count]).unwrap();
                continue;
            }
            assert_fails(comm.receive(0, 0, &mut Buffer::<Reordered>::new()), "Reordered`");
            let mut short = hits(5..4 + count);
            assert_fails(comm.receive(0, 0, &mut short), "the destination expects");
            assert_eq!(short, hits(5..4 + count));
            assert_fails(comm.receive(0, 0, &mut vec![0_u64; count]), "not of `u64`");
            assert_fails(comm.receive(0, 0, &mut [0.0]), "the destination expects");

            let mut buffer = Buffer::from([Interval::default()]);
            assert_fails(comm.receive(0, 0, &mut buffer), &format!("record {}", count - 1));
            assert_eq!(buffer.len(), 1);
            let mut slice = vec![Interval::default(); count];
            let whole = tile([1, count], [1, count], [0, 0]);
            assert_fails(comm.receive(0, 0, &mut whole.of_mut(&mut slice).unwrap()), "far: 0");
            assert!(slice.iter().all(|each| each.high == 0));
            let outcome = comm.receive(0, 0, &mut slice);
            let Err(Error::Invalid { changed, .. }) = outcome else { panic!("{outcome:?}") };
            assert_eq!(slice.iter().filter(|each| each.high == 2).count(), changed);

            let mut next = [0];
            comm.receive(0, 0, &mut next).unwrap();
            assert_eq!(next, [count]);
        }
    });
}

#[test]
fn an_invalid_bool_from_a_peer_is_an_error() {
    with_and_without_shared_memory(2, |comm| {
        // Bytes that are described as bools travel as bools, whatever they hold.
        let bools = Region::<u8>::new(&Type::of::<[bool; 3]>(), 0).unwrap();
        if comm.rank() == 0 {
            return comm.send(1, 0, &bools.of(&[1, 0, 7]).unwrap()).unwrap();
        }
        let mut got = [false; 3];
        let error = comm.receive(0, 0, &mut got).unwrap_err().to_string();
        assert!(error.contains("record 2") && error.contains('7'), "{error}");
        assert_eq!(got, [false; 3]);
    });
}

#[test]
fn an_invalid_tag_from_a_peer_is_an_error() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(u8)]
    enum Phase {
        Solid,
        Liquid,
    }

    /// A `Phase` as a peer with damaged memory might hold it.
    #[repr(transparent)]
    struct Damaged(u8);

    // SAFETY: it is one byte of data, and any byte is a value.
    unsafe impl Datatype for Damaged {
        const LAYOUT: &'static Layout = Phase::LAYOUT;
    }

    with_and_without_shared_memory(2, |comm| {
        if comm.rank() == 0 {
            return comm.send(1, 0, &[Damaged(0), Damaged(9)]).unwrap();
        }
        let mut got = [Phase::Liquid; 2];
        assert_fails(comm.receive(0, 0, &mut got), "record 1");
        assert_eq!(got, [Phase::Liquid; 2]);
    });
}

#[test]
fn regions_match_slices_and_other_shapes() {
    with_and_without_shared_memory(2, |comm| {
        // Short and long stretches, in a head and in a body.
        for (rows, width) in [(3, 1), (20_000, 1), (3, 100), (500, 100)] {
            let (shape, count) = ([rows, width + 2], rows * width);
            let (left, right) =
                (tile(shape, [rows, width], [0, 0]), tile(shape, [rows, width], [0, 1]));
            let mut grid: Vec<usize> = (0..rows * shape[1]).collect();
            let packed: Vec<_> = grid.iter().copied().filter(|n| n % shape[1] < width).collect();
            if comm.rank() == 0 {
                (0..3).for_each(|_| comm.send(1, 0, &left.of(&grid).unwrap()).unwrap());
                comm.send(1, 0, &packed).unwrap();
                continue;
            }
            let mut slice = vec![0; count];
            assert_eq!(comm.receive(0, 0, &mut slice).unwrap().count, count);
            assert_eq!(slice, packed);
            let wider = tile(shape, [rows, width + 1], [0, 0]);
            assert_fails(
                comm.receive(0, 0, &mut wider.of_mut(&mut grid).unwrap()),
                "the destination expects",
            );
            for _ in 0..2 {
                grid.fill(7);
                comm.receive(0, 0, &mut right.of_mut(&mut grid).unwrap()).unwrap();
                let expected =
                    |n: usize| if (1..=width).contains(&(n % shape[1])) { n - 1 } else { 7 };
                assert!(grid.iter().enumerate().all(|(n, &value)| value == expected(n)));
            }
        }
    });
}

#[test]
fn a_halo_may_hold_options_and_enums_with_data() {
    let make_cell = |n: usize| {
        let event = [Event::Idle, Event::Moved(n as f64), Event::Switched { on: true }][n % 3];
        (Some(n as u32).filter(|n| n % 5 != 0), event)
    };
    with_and_without_shared_memory(2, |comm| {
        let other = 1 - comm.rank();
        for rows in [3, 20_000] {
            let [halo, edge] = [0, 1].map(|column| tile([rows, 2], [rows, 1], [0, column]));
            let sent: Vec<_> = (0..2 * rows).map(make_cell).collect();
            let (mut grid, mut slice) = (sent.clone(), sent[..rows].to_vec());
            let edge_cells = edge.of(&sent).unwrap();
            comm.send_receive(other, &edge_cells, other, &mut halo.of_mut(&mut grid).unwrap(), 0)
                .unwrap();
            assert!(grid.into_iter().eq((0..2 * rows).map(|n| make_cell(n | 1))));
            comm.send_receive(other, &edge_cells, other, &mut slice, 0).unwrap();
            assert!(slice.into_iter().eq((0..rows).map(|n| make_cell(2 * n + 1))));
            assert!(edge.view(&sent).is_err());
        }
    });
}

#[test]
fn a_region_of_fields_changes_only_those_and_padding() {
    with_and_without_shared_memory(2, |comm| {
        let region = |fields: &[&str]| {
            let ty = Type::vector(2, 1, 2, &Type::of_fields::<Hit>(fields).unwrap());
            Region::<Hit>::new(&ty.unwrap(), 1).unwrap()
        };
        let (own, swapped) = (region(&["id", "cell"]), region(&["cell", "id"]));
        if comm.rank() == 0 {
            return (0..2).for_each(|_| comm.send(1, 0, &own.of(&hits(10..14)).unwrap()).unwrap());
        }
        let mut got = hits(0..4);
        assert_fails(comm.receive(0, 0, &mut swapped.of_mut(&mut got).unwrap()), "is not of");
        comm.receive(0, 0, &mut own.of_mut(&mut got).unwrap()).unwrap();
        let fields: Vec<_> = got.iter().map(|hit| (hit.kind, hit.id)).collect();
        assert_eq!(fields, [(0, 0), (1, 11), (2, 2), (3, 13)]);
        assert_eq!([0, 1, 2, 3].map(|n| is_clean(&got[n..=n])), [false, true, false, true]);
        assert_fails(own.of(&got[..3]).map(drop), "a buffer of 36 bytes");
    });
}

#[test]
fn bad_arguments_and_other_threads_are_refused() {
    run_on_ranks(1, |comm, _| {
        assert_fails(comm.send(1, 0, &[0]), "rank 1 is out of range for 1 ranks");
        assert_fails(comm.send(Peer::Any, 0, &[0]), "only a receive");
        assert_fails(comm.receive(0, ANY_TAG - 1, &mut [0]), "above this MPI's limit");
        let elsewhere = std::thread::spawn(|| Comm::new(&SimpleCommunicator::world()).map(drop));
        assert_fails(elsewhere.join().unwrap(), "only the thread that initialised");
    });
}
