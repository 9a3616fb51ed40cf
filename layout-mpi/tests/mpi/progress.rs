//! MPI's progress rule: a send completes once its receive has started, with no further call.

use std::time::Duration;
use std::{fs, thread};

use layout_mpi::Comm;
use layout_runtime::{Buffer, Datatype};
use mpi::topology::SimpleCommunicator;
use mpi::traits::CommunicatorCollectives;

use crate::support::*;

/// Rank 1 starts a receive, and then waits in the `mpi` crate for the end of rank 0's send.
fn check_send_before_barrier<T: Datatype + PartialEq>(comm: &Comm, records: &[T]) {
    let sends: [&dyn Fn(); 3] = [
        &|| comm.send(1, 0, records).unwrap(),
        &|| comm.start_send(1, 0, records).unwrap().wait(),
        &|| _ = comm.send_receive(1, records, None, &mut [0], 0).unwrap(),
    ];
    for send in sends {
        let receiving = comm.start_receive((comm.rank() == 1).then_some(0), 0).unwrap();
        if comm.rank() == 0 {
            send();
        }
        SimpleCommunicator::world().barrier();
        let mut received = Buffer::<T>::new();
        receiving.wait(&mut received).unwrap();
        assert!(comm.rank() == 0 || *received == *records);
    }
}

#[test]
fn a_send_completes_while_its_receiver_is_in_another_library() {
    with_and_without_shared_memory(2, |comm| {
        for size in [8 << 10, 100 << 10, 1 << 20, 3 << 20] {
            check_send_before_barrier(comm, &(0..size / 8).collect::<Vec<usize>>());
            check_send_before_barrier(comm, &hits(0..size / Hit::PACKED_SIZE));
        }
    });
}

#[test]
fn a_buffered_message_arrives_if_the_universe_is_dropped_first() {
    let output = run_with_universe(2, |universe, comm, _| {
        let records = hits(0..500_000);
        let receiving = comm.start_receive((comm.rank() == 1).then_some(0), 0).unwrap();
        comm.send((comm.rank() == 0).then_some(1), 0, &records).unwrap();
        universe.world().barrier();
        let mut received = Buffer::<Hit>::new();
        receiving.wait(&mut received).unwrap();
        assert!(comm.rank() == 0 || *received == records);
        drop(universe);
    });
    assert!(output.as_ref().is_none_or(|output| output.status.success()), "{output:?}");
}

#[test]
fn a_sender_does_not_buffer_without_bound_for_an_absent_receiver() {
    run_on_ranks(2, |comm, directory| {
        let (marker, mut records) = (directory.join("receiving"), hits(0..140_000));
        if comm.rank() == 0 {
            (0..3).for_each(|_| comm.send(1, 0, &records).unwrap());
            return assert!(marker.exists());
        }
        thread::sleep(Duration::from_millis(300));
        fs::write(marker, "").unwrap();
        (0..3).for_each(|_| _ = comm.receive(0, 0, &mut records).unwrap());
    });
}

/// The number of polls that this takes is tested beside the poll queue.
#[test]
fn thousands_of_receives_may_be_outstanding() {
    with_and_without_shared_memory(2, |comm| {
        let make_message = |tag: u32| vec![tag; if tag.is_multiple_of(50) { 20_000 } else { 1 }];
        if comm.rank() == 0 {
            comm.barrier().unwrap();
            (0..3000).for_each(|tag| comm.start_send(1, tag, &make_message(tag)).unwrap().wait());
            return comm.barrier().unwrap();
        }
        let receives: Vec<_> = (0..3000).map(|tag| comm.start_receive(0, tag).unwrap()).collect();
        (0..2).for_each(|_| comm.barrier().unwrap());
        for (tag, receiving) in (0..).zip(receives) {
            let mut received = Buffer::<u32>::new();
            receiving.wait(&mut received).unwrap();
            assert_eq!(*received, make_message(tag));
        }
    });
}
