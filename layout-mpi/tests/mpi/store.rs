//! The collective store of checkpoints.

use std::fs;
use std::path::Path;

use layout_mpi::{Checkpoint, CheckpointStore, Comm, Error, Result};
use layout_runtime::file as serial;

use crate::support::*;

const OWN_LEN: usize = 200_000;

fn write_step(checkpoint: &mut Checkpoint<'_>, step: u64) -> Result<()> {
    checkpoint.array("values", &vec![step; OWN_LEN])
}

/// The latest step, whose content is checked, and the steps that were skipped.
fn open_latest(store: &CheckpointStore<'_>) -> (u64, Vec<u64>) {
    let latest = store.open_latest().unwrap().unwrap();
    assert!(*latest.reader.read_partition::<u64>("values").unwrap() == [latest.step; OWN_LEN]);
    (latest.step, latest.skipped.iter().map(|(step, _)| *step).collect())
}

fn damage_step(comm: &Comm, directory: &Path, step: u64, damage: fn(&mut Vec<u8>)) {
    if comm.rank() == 0 {
        let path = serial::CheckpointStore::open(directory).unwrap().path_of(step);
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(path, bytes).unwrap();
    }
}

#[test]
fn the_newest_step_that_verifies_is_opened() {
    run_on_ranks(3, |comm, directory| {
        let store = CheckpointStore::open(comm, directory).unwrap().keep_last(3);
        assert!(store.open_latest().unwrap().is_none());
        (1..=4).for_each(|step| store.save(step, |it| write_step(it, step)).unwrap());
        assert_eq!(store.steps().unwrap(), [2, 3, 4]);
        assert_eq!(open_latest(&store), (4, vec![]));
        let serial_store = serial::CheckpointStore::open(directory).unwrap();
        assert_eq!(serial_store.open_latest().unwrap().unwrap().step, 4);
        comm.barrier().unwrap();

        // Only the last rank verifies this block.
        damage_step(comm, directory, 4, |bytes| bytes[4_700_000] ^= 1);
        damage_step(comm, directory, 3, |bytes| bytes.truncate(1000));
        assert_eq!(open_latest(&store), (2, vec![4, 3]));
        damage_step(comm, directory, 2, |bytes| bytes[1000] ^= 1);
        assert_fails(store.open_latest(), "no checkpoint verifies");
    });
}

#[test]
fn a_failed_save_removes_nothing() {
    run_on_ranks(2, |comm, directory| {
        let store = CheckpointStore::open(comm, directory).unwrap().keep_last(1);
        store.save(1, |it| write_step(it, 1)).unwrap();
        assert_fails(store.save(2 + comm.rank() as u64, |_| Ok(())), "disagree about the step");
        let fail_on_rank_1 = |checkpoint: &mut Checkpoint<'_>| match comm.rank() {
            1 => Err(Error::Usage("no state".into())),
            _ => write_step(checkpoint, 2),
        };
        assert_fails(store.save(2, fail_on_rank_1), "no state");
        assert_fails(store.save_async(2, fail_on_rank_1), "no state");
        assert_eq!(open_latest(&store), (1, vec![]));
        assert_eq!(fs::read_dir(directory).unwrap().count(), 1);
    });
}

#[test]
fn a_background_save_holds_the_state_at_its_start() {
    run_on_ranks(2, |comm, directory| {
        let store = CheckpointStore::open(comm, directory).unwrap();
        let mut values = vec![1_u64; OWN_LEN];
        let pending = store.save_async(1, |it| it.array("values", &values)).unwrap();
        values.fill(9);
        assert!(store.steps().unwrap().is_empty());
        pending.wait().unwrap();
        assert_eq!(open_latest(&store), (1, vec![]));

        store.save_async(2, |it| write_step(it, 2)).unwrap();
        while !store.poll().unwrap() {}
        assert_eq!(store.steps().unwrap(), [1, 2]);
        (3..=4).for_each(|step| _ = store.save_async(step, |it| write_step(it, step)).unwrap());
        drop(store);
        assert_eq!(CheckpointStore::open(comm, directory).unwrap().steps().unwrap(), [1, 2, 3, 4]);
    });
}

#[test]
fn without_threads_a_background_save_commits_at_once() {
    let is_rank = join_job(|comm, directory| {
        let store = CheckpointStore::open(comm, directory).unwrap();
        let pending = store.save_async(1, |it| write_step(it, 1)).unwrap();
        assert_eq!(store.steps().unwrap(), [1]);
        pending.wait().unwrap();
    });
    if !is_rank {
        let directory = tempfile::tempdir().unwrap();
        Job::new(2, directory.path())
            .with_environment([(SINGLE_THREAD_VARIABLE, "")])
            .assert_passes();
    }
}
