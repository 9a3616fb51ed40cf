//! Every system call of a save or a load fails in turn.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::process::{Command, Output};
use std::{env, fs};

use layout_runtime::file::{
    Checkpoint, CheckpointStore, Compression, Durability, Reader, Result, npy,
};

use crate::faults::{EIO, ENOSPC, ENOTSUP, Fault, Operation};
use crate::support::Scratch;

const RECORD_COUNT: usize = 300_000;

/// Runs the job that `$LAYOUT_TEST_JOB` names in the working directory.
fn run_job(job: &str) -> Result<()> {
    let durability =
        if job.contains("unsynced") { Durability::Unsynced } else { Durability::Synced };
    let values = vec![2_u64; RECORD_COUNT];
    match job {
        "npy" | "npy unsynced" => npy::save_with("state", &values, &[RECORD_COUNT], durability),
        "checkpoint" | "checkpoint unsynced" => {
            let mut checkpoint = Checkpoint::create("state")?;
            checkpoint.array("values", &values)?;
            checkpoint.columns("pairs", &[(2_u8, 2_u32); 50_000])?;
            checkpoint.commit_with(durability)
        }
        "compressed" => {
            let mut checkpoint = Checkpoint::create("state")?;
            checkpoint.set_compression(Compression::Deflate);
            checkpoint.columns("pairs", &[(2_u8, 2_u32); 20_000])?;
            let mut array = checkpoint.begin_unsized("values")?;
            array.append(&values[..20_000])?;
            array.finish()?;
            checkpoint.commit()
        }
        "store" | "store async" => {
            let store = CheckpointStore::open(".")?.keep_last(1);
            let write = |checkpoint: &mut Checkpoint| checkpoint.array("values", &values);
            match job {
                "store" => store.save(2, write),
                _ => store.save_async(2, write).and(store.close()),
            }
        }
        "scrub" => Reader::open("state")?.scrub_to("state", |_| {}),
        "load" => {
            assert!(*Reader::open("state")?.read::<u64>("values")? == *vec![1; RECORD_COUNT]);
            Ok(())
        }
        _ => panic!("unknown job {job:?}"),
    }
}

/// Not a test: the process that the tests below start.
#[test]
#[ignore = "the child process of the other tests"]
fn child() {
    let Ok(job) = env::var("LAYOUT_TEST_JOB") else { return };
    if let Err(error) = run_job(&job) {
        println!("save failed: {error}");
        std::process::exit(3);
    }
}

fn run_child(scratch: &Scratch, job: &str, fault: Option<&Fault>) -> Output {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", "sweeps::child", "--ignored", "--nocapture"])
        .env("LAYOUT_TEST_JOB", job)
        .envs(fault.map(Fault::environment).unwrap_or_default())
        .current_dir(scratch.path(""))
        .output()
        .unwrap()
}

/// Returns the bytes of the file that `job` replaces, and of the file that it writes.
fn prepare_files(scratch: &Scratch, job: &str) -> [Vec<u8>; 2] {
    let path = scratch.checkpoint("state", |file| file.array("values", &vec![1_u64; RECORD_COUNT]));
    let old = fs::read(&path).unwrap();
    assert!(run_child(scratch, job, None).status.success());
    [old, fs::read(&path).unwrap()]
}

const SAVE_JOBS: [&str; 6] =
    ["npy", "npy unsynced", "checkpoint", "checkpoint unsynced", "compressed", "scrub"];

#[test]
fn a_failed_call_gives_an_error_and_the_old_file_or_else_the_whole_new_file() {
    let scratch = Scratch::new();
    for job in SAVE_JOBS {
        let [old, new] = prepare_files(&scratch, job);
        let mut error_count = 0;
        for ordinal in 1.. {
            let path = scratch.write("state", &old);
            let errno = [EIO, ENOSPC][ordinal % 2];
            let fault = Fault::new(scratch.path(""), Operation::Any, ordinal).errno(errno);
            let output = run_child(&scratch, job, Some(&fault));
            let message = String::from_utf8_lossy(&output.stdout);
            let is_replaced = output.status.success() || message.contains("file was replaced");
            let context = format!("{job}, {fault:?}: {output:?}");
            assert!(matches!(output.status.code(), Some(0 | 3)), "{context}");
            assert!(fs::read(path).unwrap() == *if is_replaced { &new } else { &old }, "{context}");
            assert_eq!(scratch.list(), ["state"], "{context}");
            error_count += usize::from(!output.status.success());
            if !fault.was_injected() {
                break;
            }
        }
        assert!(error_count >= 5, "{job}: only {error_count} calls failed");
    }
}

#[test]
fn a_kill_at_any_call_leaves_a_whole_file_and_the_next_save_removes_the_rest() {
    let scratch = Scratch::new();
    let [old, new] = prepare_files(&scratch, "checkpoint");
    for ordinal in 1.. {
        let path = scratch.write("state", &old);
        let fault = Fault::new(scratch.path(""), Operation::Any, ordinal).kill();
        let output = run_child(&scratch, "checkpoint", Some(&fault));
        assert_eq!(output.status.success(), !fault.was_injected());
        assert!([&old, &new].contains(&&fs::read(&path).unwrap()), "{fault:?}");
        npy::save_with(&path, &[0_u8], &[], Durability::Unsynced).unwrap();
        assert_eq!(scratch.list(), ["state"], "{fault:?}");
        if !fault.was_injected() {
            assert!(ordinal > 8);
            break;
        }
    }
}

#[test]
fn a_store_has_a_whole_step_after_a_failure_or_a_kill_at_any_call() {
    for (job, is_kill) in [("store", false), ("store async", false), ("store async", true)] {
        for ordinal in 1.. {
            let scratch = Scratch::new();
            let store = CheckpointStore::open(scratch.path("")).unwrap().keep_last(1);
            store.save(1, |checkpoint| checkpoint.value("values", &1_u64)).unwrap();
            let fault = Fault::new(scratch.path(""), Operation::Any, ordinal);
            let fault = if is_kill { fault.kill() } else { fault };
            let output = run_child(&scratch, job, Some(&fault));
            let latest = store.open_latest().unwrap().unwrap();
            assert!(latest.skipped.is_empty(), "{fault:?}");
            assert!(latest.step == 2 || !output.status.success(), "{fault:?}");
            assert_eq!(latest.reader.read::<u64>("values").unwrap()[0], latest.step);
            store.save(3, |_| Ok(())).unwrap();
            assert_eq!(scratch.list(), ["step-0000000003.npz"], "{fault:?}");
            if !fault.was_injected() {
                assert!(ordinal > 8 && output.status.success());
                break;
            }
        }
    }
}

#[test]
fn a_failed_read_is_reported_as_an_io_error() {
    let scratch = Scratch::new();
    prepare_files(&scratch, "load");
    for ordinal in 1.. {
        let fault = Fault::new(scratch.path(""), Operation::Read, ordinal).persistent();
        let output = run_child(&scratch, "load", Some(&fault));
        if !fault.was_injected() {
            assert!(ordinal > 5 && output.status.success());
            break;
        }
        let message = String::from_utf8_lossy(&output.stdout);
        assert!(message.contains("Input/output error"), "{fault:?}: {message}");
    }
}

/// A refused `F_FULLFSYNC` reaches the library as a `sync_all` that fails with `ENOTSUP`.
#[test]
fn a_file_system_without_preallocation_or_a_full_flush_is_saved_to() {
    let scratch = Scratch::new();
    let [old, new] = prepare_files(&scratch, "npy");
    for (operation, ordinal) in
        [(Operation::Allocate, 1), (Operation::Flush, 1), (Operation::Flush, 2)]
    {
        let path = scratch.write("state", &old);
        let fault = Fault::new(scratch.path(""), operation, ordinal).errno(ENOTSUP);
        assert!(run_child(&scratch, "npy", Some(&fault)).status.success(), "{fault:?}");
        assert!(fault.was_injected() && fs::read(path).unwrap() == new);
    }
}

#[test]
fn a_directory_that_cannot_be_listed_is_saved_to() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let scratch = Scratch::new();
    let set_mode = |mode| fs::set_permissions(scratch.path(""), PermissionsExt::from_mode(mode));
    let mut child = Command::new("/proc/self/exe");
    child.args(["--exact", "sweeps::child", "--ignored"]).env("LAYOUT_TEST_JOB", "npy");
    if fs::metadata(scratch.path("")).unwrap().uid() == 0 {
        // Permissions do not bind root.
        child.uid(65534).gid(65534);
    }
    set_mode(0o333).unwrap();
    let output = child.current_dir(scratch.path("")).output().unwrap();
    set_mode(0o700).unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(npy::load::<u64>(scratch.path("state")).unwrap().len(), RECORD_COUNT);
}
