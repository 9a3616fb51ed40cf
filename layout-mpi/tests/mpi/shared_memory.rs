//! Communicators that cannot have a shared-memory window.

use layout_mpi::Comm;
use mpi::environment::library_version;
use mpi::topology::SimpleCommunicator;

use crate::support::*;

fn check_exchange(comm: &Comm) {
    let (other, mut received) = (1 - comm.rank(), hits(1..20_001));
    comm.send_receive(other, &hits(0..20_000), other, &mut received, 0).unwrap();
    assert!(received == hits(0..20_000));
}

#[test]
fn a_library_without_shared_windows_still_carries_messages() {
    let is_rank = join_job(|comm, _| {
        // Only Open MPI 4 has a component that lacks them.
        if library_version().unwrap().starts_with("Open MPI v4") {
            assert!(!comm.uses_shared_memory());
        }
        check_exchange(comm);
    });
    if !is_rank {
        let job = Job::new(2, tempfile::tempdir().unwrap().path());
        job.with_environment([("OMPI_MCA_osc", "rdma")]).assert_passes();
    }
}

#[test]
fn communicators_continue_without_shared_memory_when_it_runs_out() {
    let is_rank = join_job(|_, _| {
        let create = |_| Comm::new(&SimpleCommunicator::world()).unwrap();
        let comms: Vec<Comm> = (0..70).map(create).collect();
        assert!(comms[0].uses_shared_memory() && !comms[69].uses_shared_memory());
        comms.iter().for_each(check_exchange);
    });
    if !is_rank {
        let job = Job::new(2, tempfile::tempdir().unwrap().path());
        job.with_tmpfs("/dev/shm".as_ref(), "64m").assert_passes();
    }
}
