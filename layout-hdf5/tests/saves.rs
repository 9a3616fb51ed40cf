//! Saves under real faults. Each test runs itself again as a child process, which does the saving.
#![cfg(target_os = "linux")]

#[allow(unreachable_pub, reason = "the module is shared with the root package")]
#[path = "../../tests/faults/mod.rs"]
mod faults;

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, thread};

use faults::{ENOSPC, Fault, Operation};
use layout_hdf5::hdf5::File;
use layout_hdf5::{AtomicFile, Records, Result, read, write};

const PATH_VARIABLE: &str = "SAVE_PATH";
const ERROR_EXIT_CODE: i32 = 3;

/// A child inherits the locks on the files that the parent has open, so tests take turns.
static SERIAL: Mutex<()> = Mutex::new(());

type Record = (u32, f64);

fn create_records(seed: u32) -> Vec<Record> {
    (0..2000).map(|index| (index + seed, f64::from(index) / 3.0)).collect()
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Saved,
    Failed,
    Killed,
}

/// In the child, calls `save` and exits. In the parent, returns.
fn save_if_child(save: fn(&Path) -> Result<()>) {
    if let Some(path) = env::var_os(PATH_VARIABLE) {
        let result = save(Path::new(&path));
        // The library must stay usable after an I/O error.
        let other_directory = tempfile::tempdir().unwrap();
        save(&other_directory.path().join("other.h5")).unwrap();
        drop(other_directory);
        process::exit(result.map_or(ERROR_EXIT_CODE, |()| 0));
    }
}

/// Runs `command`, which ends with the test executable, on the current test.
fn run_child(mut command: Command, path: &Path) -> Outcome {
    use std::os::unix::process::ExitStatusExt;
    const SIGKILL: i32 = 9;

    command.args([thread::current().name().unwrap(), "--exact", "--include-ignored"]);
    let output = command.env(PATH_VARIABLE, path).output().unwrap();
    match (output.status.code(), output.status.signal()) {
        (Some(0), _) => Outcome::Saved,
        (Some(ERROR_EXIT_CODE), _) => Outcome::Failed,
        (_, Some(SIGKILL)) => Outcome::Killed,
        _ => panic!("{command:?}: {output:?}"),
    }
}

/// Runs the child with each call of `operation` failing in turn, after `prepare`, and passes every
/// outcome to `check`.
fn sweep_faults(
    operation: Operation,
    configure: fn(Fault) -> Fault,
    prepare: fn(&Path),
    check: fn(&Path, &Outcome),
) {
    let _guard = SERIAL.lock().unwrap_or_else(PoisonError::into_inner);
    for ordinal in 1.. {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("run.h5");
        prepare(&path);
        let fault = configure(Fault::new(directory.path(), operation, ordinal));
        let mut command = Command::new(env::current_exe().unwrap());
        command.envs(fault.environment());
        let outcome = run_child(command, &path);
        println!("{fault:?}: {outcome:?}");
        check(&path, &outcome);
        if !fault.was_injected() {
            assert!(ordinal > 1 && outcome == Outcome::Saved);
            return;
        }
    }
}

fn sweep_in_place_save() {
    let check = |path: &Path, outcome: &Outcome| {
        if *outcome == Outcome::Saved {
            let records = read::<Record>(&File::open(path).unwrap(), "records").unwrap();
            assert!(*records == create_records(1));
        }
    };
    sweep_faults(Operation::Write, |fault| fault, |_| (), check);
    sweep_faults(Operation::Write, |fault| fault.errno(ENOSPC).persistent(), |_| (), check);
}

fn run_on_full_disk() -> Outcome {
    let _guard = SERIAL.lock().unwrap_or_else(PoisonError::into_inner);
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new("unshare");
    command.args(["-rm", "sh", "-c", r#"mount -t tmpfs -o size=16k tmpfs "$0" && exec "$@""#]);
    command.arg(directory.path()).arg(env::current_exe().unwrap());
    run_child(command, &directory.path().join("run.h5"))
}

fn write_and_close(path: &Path) -> Result<()> {
    let file = File::create(path)?;
    write(&file, "records", &create_records(1))?;
    file.flush()?;
    Ok(file.close()?)
}

fn append_and_close(path: &Path) -> Result<()> {
    let file = File::create(path)?;
    let log = Records::create::<Record>(file.new_dataset_builder().chunk(800), "records", 0..)?;
    create_records(1).chunks(1000).try_for_each(|records| log.append(records))?;
    drop(log);
    Ok(file.close()?)
}

#[test]
fn write_reports_every_failed_system_call() {
    save_if_child(write_and_close);
    sweep_in_place_save();
}

#[test]
fn append_reports_every_failed_system_call() {
    save_if_child(append_and_close);
    sweep_in_place_save();
}

#[test]
#[ignore = "needs a private mount namespace"]
fn write_reports_a_full_disk() {
    save_if_child(write_and_close);
    assert_eq!(run_on_full_disk(), Outcome::Failed);
}

#[test]
#[ignore = "needs a private mount namespace"]
fn append_reports_a_full_disk() {
    save_if_child(append_and_close);
    assert_eq!(run_on_full_disk(), Outcome::Failed);
}

/// Writes one dataset through this crate and two through `hdf5-metno`, and leaves one open.
fn replace_file(path: &Path, seed: u32) -> Result<()> {
    let file = AtomicFile::create(path)?;
    let _open_dataset = write(&file, "records", &create_records(seed))?;
    file.new_dataset_builder().with_data(&[seed; 100]).create("contiguous")?;
    file.new_dataset_builder().deflate(1).with_data(&[seed; 100]).create("compressed")?;
    file.commit()
}

fn read_seed(path: &Path) -> u32 {
    let file = File::open(path).unwrap();
    let records = read::<Record>(&file, "records").unwrap();
    let seed = records[0].0;
    assert!(*records == create_records(seed));
    for name in ["contiguous", "compressed"] {
        assert_eq!(*read::<u32>(&file, name).unwrap(), [seed; 100]);
    }
    seed
}

fn list_directory(path: &Path) -> Vec<PathBuf> {
    fs::read_dir(path.parent().unwrap()).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_failed_replacement_leaves_the_old_file() {
    save_if_child(|path| replace_file(path, 2));
    let check = |path: &Path, outcome: &Outcome| {
        assert_eq!(read_seed(path), if *outcome == Outcome::Saved { 2 } else { 1 });
        assert_eq!(list_directory(path), [path]);
    };
    let prepare = |path: &Path| replace_file(path, 1).unwrap();
    sweep_faults(Operation::Write, |fault| fault.errno(ENOSPC).persistent(), prepare, check);
    for operation in [Operation::Write, Operation::Close, Operation::Rename] {
        sweep_faults(operation, |fault| fault, prepare, check);
    }
}

#[test]
fn a_commit_closes_datasets_and_is_refused_while_the_file_has_a_clone() {
    let _guard = SERIAL.lock().unwrap_or_else(PoisonError::into_inner);
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.h5");
    let file = AtomicFile::create(&path).unwrap();
    let _clone = File::clone(&file);
    assert!(file.commit().unwrap_err().to_string().contains("another `File` handle"));
    assert!(list_directory(&path).is_empty());

    let file = AtomicFile::create(&path).unwrap();
    let dataset = write(&file, "x", &[1_u8]).unwrap();
    file.commit().unwrap();
    assert!(dataset.write(&[2_u8]).is_err());
    assert_eq!(*read::<u8>(&File::open(path).unwrap(), "x").unwrap(), [1]);
}

#[test]
fn a_killed_replacement_leaves_one_whole_file() {
    save_if_child(|path| replace_file(path, 2));
    let check = |path: &Path, _: &Outcome| assert!([1, 2].contains(&read_seed(path)));
    sweep_faults(Operation::Any, Fault::kill, |path| replace_file(path, 1).unwrap(), check);
}
