//! Non-blocking calls.

use std::mem;

use layout_mpi::Comm;
use layout_runtime::Buffer;
use mpi::topology::SimpleCommunicator;

use crate::support::*;

#[test]
fn a_posted_receive_lets_a_blocking_send_finish() {
    with_and_without_shared_memory(2, |comm| {
        let (other, second) = (1 - comm.rank(), Comm::new(&SimpleCommunicator::world()).unwrap());
        for count in COUNTS {
            let receiving = comm.start_receive(other, 0).unwrap();
            comm.send(other, 0, &hits(other..other + count)).unwrap();
            let mut got = hits(0..count);
            receiving.wait(&mut got).unwrap();
            assert!(got == hits(comm.rank()..comm.rank() + count) && is_clean(&got));

            // Also from within a collective call on another communicator.
            let receiving = comm.start_receive((other == 0).then_some(0), 0).unwrap();
            comm.send((other == 1).then_some(1), 0, &vec![5_u64; count]).unwrap();
            second.barrier().unwrap();
            let mut got = Buffer::<u64>::new();
            receiving.wait(&mut got).unwrap();
            assert_eq!(*got, vec![5; count * comm.rank()]);
        }
    });
}

#[test]
fn messages_keep_their_order_whichever_is_awaited_first() {
    with_and_without_shared_memory(2, |comm| {
        let other = 1 - comm.rank();
        let mut receives = COUNTS.map(|_| comm.start_receive(other, 3).unwrap());
        assert!(!receives[0].is_ready());
        comm.barrier().unwrap();
        let sends = COUNTS.map(|count| comm.start_send(other, 3, &hits(0..count)).unwrap());
        while !receives[6].is_ready() {}
        for (receiving, count) in receives.into_iter().zip(COUNTS).rev() {
            let mut got = Buffer::<Hit>::new();
            receiving.wait(&mut got).unwrap();
            assert_eq!(*got, hits(0..count));
        }
        sends.into_iter().for_each(|sending| sending.wait());
    });
}

#[test]
fn messages_that_wait_in_every_slot_hold_up_no_others() {
    with_and_without_shared_memory(2, |comm| {
        let other = 1 - comm.rank();
        let early: Vec<_> =
            (0..20).map(|n| comm.start_send(other, 0, &[n; 1000]).unwrap()).collect();
        let mut got = hits(1..150_001);
        comm.send_receive(other, &hits(0..150_000), other, &mut got, 1).unwrap();
        assert!(got == hits(0..150_000));
        for n in 0..20 {
            let mut got = [-1; 1000];
            comm.receive(other, 0, &mut got).unwrap();
            assert_eq!(got, [n; 1000]);
        }
        early.into_iter().for_each(|sending| sending.wait());
    });
}

#[test]
fn dropped_and_forgotten_requests_do_no_harm() {
    with_and_without_shared_memory(2, |comm| {
        let comm_of_test = Comm::new(&SimpleCommunicator::world()).unwrap();
        let count = 150_000;
        if comm.rank() == 0 {
            comm.barrier().unwrap();
            comm_of_test.send(1, 2, &hits(0..count)).unwrap();
            comm_of_test.send(1, 3, &hits(0..count)).unwrap();
            comm.barrier().unwrap();
            let mut records = hits(0..count);
            drop(comm_of_test.start_send(1, 1, &records).unwrap());
            mem::forget(comm_of_test.start_send(1, 1, &records).unwrap());
            return records.fill(Hit::default());
        }
        drop(comm_of_test.start_receive(0, 1).unwrap());
        mem::forget(comm_of_test.start_receive(0, 2).unwrap());
        mem::forget(comm_of_test.start_receive(0, 99).unwrap());
        let matched = comm_of_test.start_receive(0, 3).unwrap();
        (0..2).for_each(|_| comm.barrier().unwrap());
        drop(matched);
        for _ in 0..2 {
            let mut got = Buffer::<Hit>::new();
            comm_of_test.receive(0, 1, &mut got).unwrap();
            assert_eq!(*got, hits(0..count));
        }
    });
}
