//! Real faults. Each save fails on all ranks and keeps the old file, or writes the whole new one.

use std::cell::Cell;
use std::fs;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use layout_mpi::{Checkpoint, CheckpointStore, Comm, File, Result, npy};
use layout_runtime::{Type, file as serial};

use crate::faults::{self, ENOSPC, Fault, Operation};
use crate::support::*;

/// Just over 2 MiB, so that two ranks write for all.
const SHAPE: [usize; 2] = [520, 512];

/// This rank's columns of the array, and their values.
fn make_block(comm: &Comm) -> ([Range<usize>; 2], Vec<usize>) {
    let block = [0..SHAPE[0], npy::share(SHAPE[1], comm.size(), comm.rank())];
    let values = list_indices(&SHAPE, &block);
    (block, values)
}

/// Runs `test` in jobs of 1, 3 and 4 ranks, with faults on the first rank, the last, and all.
fn run_with_faults(test: impl FnOnce(&Comm, &Path)) {
    if join_job(test) {
        return;
    }
    for (rank_count, failing_rank) in
        [(1, None), (3, Some(0)), (3, None), (4, Some(1)), (4, Some(3))]
    {
        let directory = tempfile::tempdir().unwrap();
        let fault = Fault::new(&directory, Operation::Any, usize::MAX);
        let fault = match failing_rank {
            Some(rank) => fault.rank(rank),
            None => fault.errno(ENOSPC).persistent(),
        };
        Job::new(rank_count, directory.path())
            .with_environment(fault.environment())
            .assert_passes();
        assert!(fault.was_injected());
    }
}

/// Makes each file operation of `attempt` fail in turn, and passes each outcome to `check`.
fn sweep_faults<R>(comm: &Comm, attempt: impl Fn() -> Result<R>, mut check: impl FnMut(Result<R>)) {
    let mut error_count = 0;
    for ordinal in 1.. {
        faults::rearm(ordinal);
        let outcome = attempt();
        let own = (faults::rearm(usize::MAX), outcome.is_ok());
        let all = comm.all_gather(&[own]).unwrap().records;
        assert!(all.iter().all(|&(_, is_ok)| is_ok == own.1), "operation {ordinal}: {all:?}");
        error_count += usize::from(!own.1);
        check(outcome);
        if all.iter().all(|&(was_injected, _)| !was_injected) {
            return assert!(own.1 && error_count > 0);
        }
    }
}

/// Sweeps a save over the file at `path`, which is alone in its directory.
fn sweep_save(comm: &Comm, path: &Path, save: impl Fn() -> Result<()>) {
    const OLD: &[u8] = b"the old file";
    let is_root = comm.rank() == 0;
    save().unwrap();
    let new = fs::read(path).unwrap();
    let restore = || {
        comm.barrier().unwrap();
        is_root.then(|| fs::write(path, OLD).unwrap());
    };
    restore();
    sweep_faults(comm, save, |outcome| {
        // After the rename only the flush of the directory can fail, and the error says so.
        let is_new = outcome.err().is_none_or(|error| error.to_string().contains("was replaced"));
        assert!(!is_root || fs::read(path).unwrap() == if is_new { &new } else { OLD });
        assert!(!is_root || fs::read_dir(path.parent().unwrap()).unwrap().count() == 1);
        restore();
    });
}

#[test]
fn every_fault_in_a_save_keeps_a_whole_file() {
    run_with_faults(|comm, directory| {
        let (path, (block, values)) = (directory.join("state"), make_block(comm));
        sweep_save(comm, &path, || npy::save(comm, &path, &values));
        sweep_save(comm, &path, || npy::save_grid(comm, &path, &SHAPE, &block, &values));
        // Segments so long that each rank writes its own.
        let shape = [2, 8192 * comm.size()];
        let block = [0..2, npy::share(shape[1], comm.size(), comm.rank())];
        sweep_save(comm, &path, || npy::save_grid(comm, &path, &shape, &block, &values[..16_384]));
        let tile = Type::resized(0, 40, &Type::of::<usize>()).unwrap();
        let write_with_gaps = |file: &mut File<'_>| {
            file.set_view(8 * comm.rank() as u64, &tile)?;
            // Not even an ignored error may lead to the rename.
            _ = file.write(0, &values[..5000]);
            Ok(())
        };
        sweep_save(comm, &path, || File::replace(comm, &path, write_with_gaps));
    });
}

#[test]
fn every_fault_in_a_load_is_an_error_on_all_ranks() {
    run_with_faults(|comm, directory| {
        let (path, (block, values)) = (directory.join("state"), make_block(comm));
        npy::save_grid(comm, &path, &SHAPE, &block, &values).unwrap();
        let load_block = || npy::load_block::<usize>(comm, &path, &block);
        sweep_faults(comm, load_block, |loaded| {
            assert!(loaded.ok().is_none_or(|it| *it == values))
        });
        let share = npy::share(SHAPE[0] * SHAPE[1], comm.size(), comm.rank());
        sweep_faults(
            comm,
            || npy::load::<usize>(comm, &path),
            |loaded| assert!(loaded.ok().is_none_or(|it| it.into_iter().eq(share.clone()))),
        );
    });
}

#[test]
fn a_full_disk_is_an_error_on_all_ranks() {
    let is_rank = join_job(|comm, directory| {
        let (path, (block, values)) = (directory.join("state.npy"), make_block(comm));
        npy::save(comm, &path, &[comm.rank()]).unwrap();
        assert_fails(npy::save_grid(comm, &path, &SHAPE, &block, &values), "No space left");
        let offset = (comm.rank() * size_of_val(&values[..])) as u64;
        assert_fails(
            File::replace(comm, &path, |file| file.write(offset, &values)),
            "No space left",
        );
        assert_eq!(*npy::load::<usize>(comm, &path).unwrap(), [comm.rank()]);
    });
    for rank_count in [1, 3, 4].into_iter().filter(|_| !is_rank) {
        let directory = tempfile::tempdir().unwrap();
        Job::new(rank_count, directory.path()).with_tmpfs(directory.path(), "2m").assert_passes();
    }
}

fn write_state(checkpoint: &mut Checkpoint<'_>, step: u64) -> Result<()> {
    checkpoint.columns("list", &[(step, true); 3])?;
    checkpoint.value("step", &step)
}

#[test]
fn every_fault_in_a_checkpoint_keeps_the_last_complete_one() {
    run_with_faults(|comm, directory| {
        let (path, (block, values)) = (directory.join("state"), make_block(comm));
        sweep_save(comm, &path, || {
            let mut checkpoint = Checkpoint::create(comm, &path)?;
            // Not even an ignored error may lead to the rename.
            _ = checkpoint.grid("grid", &SHAPE, &block, &values);
            _ = write_state(&mut checkpoint, 1);
            checkpoint.commit()
        });

        let store = CheckpointStore::open(comm, directory.join("store")).unwrap().keep_last(1);
        let (step, mut saved_step) = (Cell::new(0), 0);
        let write = |checkpoint: &mut Checkpoint<'_>| write_state(checkpoint, step.get());
        store.save(0, write).unwrap();
        // The handle is dropped, so the store must report the error.
        let save = || {
            step.update(|step| step + 1);
            store.save_async(step.get(), write)?;
            while !store.poll()? {}
            Ok(())
        };
        sweep_faults(comm, save, |outcome| {
            let latest = store.open_latest().unwrap().unwrap();
            assert!(latest.skipped.is_empty());
            assert!(latest.step == step.get() || outcome.is_err() && latest.step == saved_step);
            saved_step = latest.reader.value("step").unwrap();
        });
    });
}

#[test]
fn a_background_error_is_reported_by_the_handle_the_next_save_or_the_end() {
    let is_rank = join_job(|comm, directory| {
        let write = |checkpoint: &mut Checkpoint<'_>| checkpoint.array("ranks", &[comm.rank()]);
        let open = || CheckpointStore::open(comm, directory).unwrap();
        let (store, closed, dropped) = (open(), open(), open());
        assert_fails(store.save_async(1, write).unwrap().wait(), "No space left");
        assert!(store.poll().unwrap());
        let pending = store.save_async(2, write).unwrap();
        assert_fails(store.save(3, write), "step-0000000002");
        assert_fails(pending.wait(), "No space left");
        closed.save_async(4, write).unwrap();
        assert_fails(closed.close(), "No space left");
        dropped.save_async(5, write).unwrap();
        assert!(panic::catch_unwind(AssertUnwindSafe(|| drop(dropped))).is_err());
        assert!(store.steps().unwrap().is_empty());
    });
    if !is_rank {
        let directory = tempfile::tempdir().unwrap();
        let fault = Fault::new(&directory, Operation::Write, 1).errno(ENOSPC).persistent().rank(1);
        Job::new(2, directory.path()).with_environment(fault.environment()).assert_passes();
    }
}

#[test]
fn a_kill_at_any_operation_keeps_the_last_complete_checkpoint() {
    let is_rank = join_job(|comm, directory| {
        let store = CheckpointStore::open(comm, directory).unwrap().keep_last(1);
        let step = store.steps().unwrap().last().map_or(0, |step| step + 1);
        store.save(step, |checkpoint| checkpoint.array("steps", &[step])).unwrap();
    });
    for (rank_count, killed_rank) in [(1, 0), (3, 0), (4, 3)].into_iter().filter(|_| !is_rank) {
        let directory = tempfile::tempdir().unwrap();
        let store = serial::CheckpointStore::open(&directory).unwrap();
        Job::new(rank_count, directory.path()).assert_passes();
        // The other operations change nothing on disk, so a kill there adds no case.
        for operation in [Operation::Write, Operation::Flush, Operation::Rename] {
            for ordinal in 1.. {
                let old_step = *store.steps().unwrap().last().unwrap();
                let fault = Fault::new(&directory, operation, ordinal).kill().rank(killed_rank);
                let job = Job::new(rank_count, directory.path());
                let status = job.with_environment(fault.environment()).run().status;
                assert_ne!(status.code(), Some(TIMEOUT_EXIT_CODE));
                assert_eq!(status.success(), !fault.was_injected());
                let latest = store.open_latest().unwrap().unwrap();
                assert!(
                    latest.skipped.is_empty()
                        && latest.step >= old_step + u64::from(status.success())
                );
                assert_eq!(
                    *latest.reader.read::<u64>("steps").unwrap(),
                    vec![latest.step; rank_count]
                );
                if status.success() {
                    assert_eq!(store.steps().unwrap(), [latest.step]);
                    assert!(list_temporary_files(directory.path()).is_empty());
                    break;
                }
            }
        }
    }
}
