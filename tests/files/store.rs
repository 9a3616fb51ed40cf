//! A directory of numbered checkpoints.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use layout_runtime::file::{Checkpoint, CheckpointStore, Compression, Reader, Result};

use crate::samples::{fill, hits};
use crate::support::{Scratch, assert_fails};

fn save_step(store: &CheckpointStore, step: u64) -> Result<()> {
    store.save(step, |checkpoint| checkpoint.array("values", &[step; 1000]))
}

fn flip_data_bit(store: &CheckpointStore, step: u64) {
    let mut bytes = fs::read(store.path_of(step)).unwrap();
    bytes[4000] ^= 1;
    fs::write(store.path_of(step), bytes).unwrap();
}

#[test]
fn the_last_steps_are_kept_and_the_newest_is_opened() {
    let scratch = Scratch::new();
    let store = CheckpointStore::open(scratch.path("new/run")).unwrap().keep_last(3);
    assert!(store.open_latest().unwrap().is_none());
    for step in [0, 9, 10, 200, u64::MAX] {
        save_step(&store, step).unwrap();
    }
    assert_eq!(store.steps().unwrap(), [10, 200, u64::MAX]);
    let latest = store.open_latest().unwrap().unwrap();
    assert_eq!((latest.step, latest.skipped.len()), (u64::MAX, 0));
    assert_eq!(latest.reader.read::<u64>("values").unwrap()[0], u64::MAX);
}

#[test]
fn a_failed_save_removes_nothing() {
    let scratch = Scratch::new();
    let store = CheckpointStore::open(scratch.path("")).unwrap().keep_last(1);
    save_step(&store, 1).unwrap();
    assert_fails(store.save(2, |checkpoint| checkpoint.value("", &1_u8)), &["needs a name"]);
    let ignoring_an_error = |checkpoint: &mut Checkpoint| checkpoint.value("", &1_u8).or(Ok(()));
    assert_fails(store.save(2, ignoring_an_error), &["cannot be saved"]);
    assert_fails(store.save_async(2, ignoring_an_error), &["cannot be saved"]);
    assert_eq!(scratch.list(), ["step-0000000001.npz"]);
}

#[test]
fn damaged_steps_are_skipped_and_named_until_none_is_left() {
    let scratch = Scratch::new();
    let store = CheckpointStore::open(scratch.path("")).unwrap();
    (1..=3).try_for_each(|step| save_step(&store, step)).unwrap();
    flip_data_bit(&store, 2);
    fs::write(store.path_of(3), b"").unwrap();
    let latest = store.open_latest().unwrap().unwrap();
    assert_eq!(latest.step, 1);
    assert!(latest.skipped.iter().map(|skipped| skipped.0).eq([3, 2]));
    assert!(latest.skipped[1].1.to_string().contains("checksum"));
    flip_data_bit(&store, 1);
    assert_fails(store.open_latest(), &["no checkpoint verifies", "step-0000000001.npz"]);
}

#[test]
fn a_resumed_run_keeps_its_new_step_despite_later_damaged_ones() {
    let scratch = Scratch::new();
    let store = CheckpointStore::open(scratch.path("")).unwrap();
    [1, 8, 9].into_iter().try_for_each(|step| save_step(&store, step)).unwrap();
    [8, 9].into_iter().for_each(|step| flip_data_bit(&store, step));
    let store = store.keep_last(1);
    save_step(&store, 2).unwrap();
    assert_eq!(store.open_latest().unwrap().unwrap().step, 2);
}

#[test]
fn no_file_of_another_origin_is_removed_or_replaced() {
    let scratch = Scratch::new();
    let store = CheckpointStore::open(scratch.path("")).unwrap().keep_last(1);
    save_step(&store, 4).unwrap();
    fs::copy(store.path_of(4), store.path_of(1)).unwrap();
    scratch.checkpoint("step-0000000002.npz", fill);
    fs::write(store.path_of(3), b"notes").unwrap();
    scratch.write("step-4.npz", b"notes");
    save_step(&store, 5).unwrap();
    assert_eq!(store.steps().unwrap(), [1, 2, 3, 5]);
    assert_fails(save_step(&store, 2), &["did not write"]);
    save_step(&store, 3).unwrap();
    assert_eq!(fs::read(scratch.path("step-0000000003.npz.damaged1")).unwrap(), b"notes");
    assert!(scratch.path("step-4.npz").exists());
}

#[test]
fn a_background_save_writes_the_same_file_from_the_state_at_its_start() {
    for compression in [Compression::None, Compression::Deflate] {
        let scratch = Scratch::new();
        let store = CheckpointStore::open(scratch.path("")).unwrap().with_compression(compression);
        let mut state = hits(100_000);
        let write = |checkpoint: &mut Checkpoint| {
            fill(checkpoint)?;
            checkpoint.array("state", &state)?;
            checkpoint.json("parameters", &[0.1, 0.2])?;
            let mut events = checkpoint.begin_unsized("events")?;
            state[..9000].chunks(1000).try_for_each(|piece| events.append(piece))?;
            events.finish()
        };
        store.save(1, write).unwrap();
        let expected = fs::read(store.path_of(1)).unwrap();
        fs::remove_file(store.path_of(1)).unwrap();
        let pending = store.save_async(1, write).unwrap();
        state.reverse();
        pending.wait().unwrap();
        assert!(fs::read(store.path_of(1)).unwrap() == expected);
    }
}

#[test]
fn background_saves_of_changing_sizes_share_their_memory() {
    let scratch = Scratch::new();
    let store = CheckpointStore::open(scratch.path("")).unwrap();
    // The largest state fills more than one chunk, which its records do not divide.
    for (step, count) in [(1, 10), (2, 33_000), (3, 0), (4, 7)] {
        let state = vec![[step as u8; 1021]; count];
        let write = |checkpoint: &mut Checkpoint| {
            checkpoint.value("step", &step)?;
            checkpoint.array("state", &state)
        };
        store.save_async(step, write).unwrap().wait().unwrap();
        let file = Reader::open(store.path_of(step)).unwrap();
        assert_eq!(file.value::<u64>("step").unwrap(), step);
        assert!(file.read::<[u8; 1021]>("state").unwrap() == state);
    }
}

#[test]
fn the_error_of_a_background_save_is_never_lost() {
    let scratch = Scratch::new();
    let open = || CheckpointStore::open(scratch.path("")).unwrap();
    let start_failing_save = |store: &CheckpointStore| {
        store.save_async(7, |checkpoint| checkpoint.value("/absolute", &1_u8)).unwrap()
    };
    let expected = ["step-0000000007.npz", "slash"];

    let store = open();
    assert_fails(start_failing_save(&store).wait(), &expected);
    save_step(&store, 1).unwrap();

    let pending = start_failing_save(&store);
    assert_fails(save_step(&store, 2), &expected);
    assert_fails(pending.wait(), &expected);

    start_failing_save(&store);
    assert_fails(store.close(), &expected);

    let dropped = catch_unwind(AssertUnwindSafe(|| drop(start_failing_save(&open()))));
    assert!(dropped.unwrap_err().downcast::<String>().unwrap().contains("slash"));
    assert_eq!(open().steps().unwrap(), [1]);
    Reader::open(open().path_of(1)).unwrap().verify().unwrap();
}
