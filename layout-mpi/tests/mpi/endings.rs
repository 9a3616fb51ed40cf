//! One rank gives up, and the others do not wait for ever.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::{mem, thread};

use layout_mpi::{Comm, Error, npy};
use layout_runtime::{Buffer, Datatype};
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;

use crate::support::*;

#[test]
fn a_panic_on_one_rank_ends_the_job() {
    let ended = run_with_universe(2, |_universe, comm, _| {
        assert!(comm.rank() == 0, "rank 1 gives up");
        comm.receive(1, 0, &mut [0]).unwrap();
    });
    if let Some(output) = ended {
        assert_eq!(output.status.code(), Some(101), "{output:?}");
    }
}

#[test]
fn a_caught_panic_withdraws_its_receive() {
    run_on_ranks(1, |comm, _| {
        let interrupted = panic::catch_unwind(AssertUnwindSafe(|| {
            let _receiving = comm.start_receive(0, 0).unwrap();
            panic!("while a receive is posted");
        }));
        assert!(interrupted.is_err());
        let mut got = [0];
        comm.send_receive(0, &[7], 0, &mut got, 0).unwrap();
        assert_eq!(got, [7]);
    });
}

#[test]
fn a_forgotten_receive_does_not_outlive_a_comm_that_a_panic_dropped() {
    run_on_ranks(2, |comm, _| {
        let doomed = Comm::new(&SimpleCommunicator::world()).unwrap();
        if comm.rank() == 0 {
            mem::forget(doomed.start_receive(1, 0).unwrap());
        } else {
            comm.barrier().unwrap();
            doomed.send(0, 0, &[1]).unwrap();
        }
        let interrupted = panic::catch_unwind(AssertUnwindSafe(move || {
            let _doomed = doomed;
            panic!("while the `Comm` is alive");
        }));
        assert!(interrupted.is_err());
        if comm.rank() == 0 {
            comm.barrier().unwrap();
        }
        assert_eq!(*comm.broadcast(1, &[comm.rank()]).unwrap(), [1]);
    });
}

#[test]
fn a_rank_that_leaves_early_fails_the_collective_calls_of_the_others() {
    run_on_ranks(3, |_, _| {
        for new in [Comm::new, Comm::without_shared_memory] {
            let comm = new(&SimpleCommunicator::world()).unwrap();
            if comm.rank() == 1 {
                continue;
            }
            for count in COUNTS {
                drop(comm.start_send(1, 0, &hits(0..count)).unwrap());
            }
            assert_fails(comm.barrier(), "on rank 1: its `Comm` has been dropped");
            assert_fails(comm.gather(0, &[1]), "on rank 1");
        }
    });
}

#[test]
fn ranks_must_agree_about_shared_memory() {
    run_on_ranks(2, |comm, _| {
        let new = [Comm::new, Comm::without_shared_memory][comm.rank()];
        assert_fails(new(&SimpleCommunicator::world()), "whether to use shared memory");
    });
}

/// MPICH 4.0 would hand them to the next communicator, and MPICH 5 would end the job.
#[test]
fn messages_that_nobody_received_do_not_reach_a_later_comm() {
    run_on_ranks(2, |_, _| {
        for round in 0..10_u64 {
            let comm = Comm::new(&SimpleCommunicator::world()).unwrap();
            let other = 1 - comm.rank();
            let mut got = Buffer::<u64>::new();
            comm.send_receive(other, &[round], other, &mut got, 0).unwrap();
            assert_eq!(*got, [round]);
            for len in [2000, 500].into_iter().chain([1; 3000]).filter(|_| other == 0) {
                drop(comm.start_send(other, 0, &vec![u64::MAX; len]).unwrap());
            }
        }
    });
}

#[derive(Datatype, Clone, Copy, Debug)]
#[layout(validate = Self::check)]
struct Touchy(u64);

impl Touchy {
    fn check(&self) -> bool {
        assert!(self.0 != 0, "the validator gives up");
        true
    }
}

#[test]
fn a_validator_that_panics_leaves_no_message_unfinished() {
    const PANIC: &str = "panicked: the validator gives up";
    with_and_without_shared_memory(2, |comm| {
        let other = 1 - comm.rank();
        for count in [1, 1000, 150_000] {
            let mut bad = vec![Touchy(1); count];
            bad[count / 2] = Touchy(0);
            let mut buffer = Buffer::from([Touchy(2)]);
            assert_fails(comm.send_receive(other, &bad, other, &mut buffer, 0), PANIC);
            assert_eq!(buffer.len(), 1);

            let mut slice = vec![Touchy(2); count];
            let whole = tile([1, count], [1, count], [0, 0]);
            let mut part = whole.of_mut(&mut slice).unwrap();
            assert_fails(comm.send_receive(other, &bad, other, &mut part, 0), PANIC);
            assert!(slice.iter().all(|each| each.0 == 2));

            let error = comm.send_receive(other, &bad, other, &mut slice, 0).unwrap_err();
            let Error::Panicked { changed, .. } = error else { panic!("{error}") };
            assert_eq!(slice.iter().filter(|each| each.0 == 1).count(), changed);

            assert_fails(comm.broadcast(0, &bad), PANIC);
            assert_fails(comm.all_to_all(&bad.repeat(2), &[count; 2]), PANIC);
            assert_eq!(*comm.broadcast(1, &[count]).unwrap(), [count]);
        }
    });
}

#[test]
fn a_validator_that_panics_on_one_rank_fails_a_load_on_all() {
    run_on_ranks(2, |comm, directory| {
        let path = directory.join("touchy.npy");
        npy::save(comm, &path, &[Touchy(comm.rank() as u64)]).unwrap();
        assert_fails(npy::load::<Touchy>(comm, &path), "the validator gives up");
    });
}

const STILL_IN_USE: &str = "the `Universe` was dropped while";

#[test]
fn another_thread_cannot_finalise_under_a_comm() {
    let ended = run_with_universe(1, |universe, _comm, _| {
        thread::spawn(move || drop(universe)).join().unwrap();
    });
    let output = ended.expect("the rank is aborted");
    assert!(String::from_utf8_lossy(&output.stderr).contains(STILL_IN_USE), "{output:?}");
}

thread_local!(static UNIVERSE: Cell<Option<Universe>> = const { Cell::new(None) });

#[derive(Datatype, Clone, Copy)]
#[layout(validate = Self::finalise)]
struct Fatal(u64);

impl Fatal {
    fn finalise(&self) -> bool {
        drop(UNIVERSE.take());
        true
    }
}

#[test]
fn a_validator_cannot_free_the_shared_memory_that_it_reads() {
    let ended = run_with_universe(2, |universe, comm, _| {
        let mut records = [Fatal(1); 1000];
        if comm.rank() == 0 {
            UNIVERSE.set(Some(universe));
            comm.receive(1, 0, &mut records).unwrap();
        } else {
            comm.send(0, 0, &records).unwrap();
            comm.barrier().unwrap();
        }
    });
    let output = ended.expect("the ranks are aborted");
    assert!(String::from_utf8_lossy(&output.stderr).contains(STILL_IN_USE), "{output:?}");
}
