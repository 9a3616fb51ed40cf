//! A save that fails or is killed leaves the previous file whole.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::{env, thread};

use layout_runtime::file::{Checkpoint, Durability, Reader, Replacement, npy};

use crate::support::{Scratch, assert_fails};

const LEN: usize = 300_000;

/// Not a test: the process that the tests below start. It saves to its directory until it is stopped.
#[test]
#[ignore = "started by other tests"]
fn writer() {
    if env::var_os("LAYOUT_TEST_WRITER").is_none() {
        return;
    }
    for round in 1..=u64::MAX {
        let mut checkpoint = Checkpoint::create("state.npz").unwrap();
        checkpoint.value("round", &round).unwrap();
        println!("\nwriting");
        checkpoint.array("values", &vec![round; LEN]).unwrap();
        checkpoint.commit().unwrap();
    }
}

fn start_writer(scratch: &Scratch, setup: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .arg("-c")
        .arg(format!("{setup} exec \"$0\" --exact atomic::writer --ignored --nocapture"));
    command
        .arg(env::current_exe().unwrap())
        .env("LAYOUT_TEST_WRITER", "1")
        .current_dir(scratch.path(""));
    command
}

fn save_round_zero(scratch: &Scratch) {
    scratch.checkpoint("state.npz", |file| {
        file.value("round", &0_u64).and(file.array("values", &vec![0_u64; LEN]))
    });
}

fn read_complete_round(scratch: &Scratch) -> u64 {
    let file = Reader::open(scratch.path("state.npz")).unwrap();
    let round = file.value("round").unwrap();
    assert!(*file.read::<u64>("values").unwrap() == *vec![round; LEN]);
    round
}

#[test]
fn a_killed_writer_leaves_a_whole_checkpoint_and_the_next_save_removes_its_files() {
    let scratch = Scratch::new();
    save_round_zero(&scratch);
    let mut abandoned = 0;
    for attempt in 0..8 {
        let mut writer = start_writer(&scratch, "").stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(writer.stdout.as_mut().unwrap()).lines();
        lines.filter(|line| line.as_ref().unwrap() == "writing").nth(attempt % 2).unwrap().unwrap();
        thread::sleep(std::time::Duration::from_millis(attempt as u64 * attempt as u64));
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!(read_complete_round(&scratch) >= attempt as u64 % 2);
        assert!(scratch.list().len() <= 3, "temporary files pile up: {:?}", scratch.list());
        abandoned += scratch.list().len() - 1;
    }
    assert!(abandoned > 0, "no writer was killed during a save");
    save_round_zero(&scratch);
    assert_eq!(scratch.list(), ["state.npz"]);
}

#[test]
fn a_write_that_fails_midway_leaves_the_old_checkpoint() {
    let scratch = Scratch::new();
    save_round_zero(&scratch);
    let writer = start_writer(&scratch, "trap '' XFSZ; ulimit -f 1000;").output().unwrap();
    let message = String::from_utf8_lossy(&writer.stderr);
    assert!(message.contains("state.npz: array \"values\": File too large"), "{message}");
    assert_eq!((read_complete_round(&scratch), scratch.list()), (0, vec!["state.npz".into()]));
}

#[test]
fn simultaneous_saves_do_not_mix() {
    let scratch = Scratch::new();
    let [mut first, mut second] =
        [(); 2].map(|()| Checkpoint::create(scratch.path("a.npz")).unwrap());
    first.value("n", &1_u8).unwrap();
    second.value("n", &2_u8).unwrap();
    for (checkpoint, expected) in [(second, 2), (first, 1)] {
        checkpoint.commit().unwrap();
        assert_eq!(
            Reader::open(scratch.path("a.npz")).unwrap().value::<u8>("n").unwrap(),
            expected
        );
    }
    assert_eq!(scratch.list(), ["a.npz"]);
}

#[test]
fn a_save_never_commits_the_temporary_file_of_another() {
    let scratch = Scratch::new();
    let first = Replacement::create(scratch.path("a")).unwrap();
    fs::remove_file(first.temporary_path()).unwrap();
    let second = Replacement::create(scratch.path("a")).unwrap();
    assert_fails(first.commit(Durability::Unsynced), &["was removed"]);
    second.commit(Durability::Unsynced).unwrap();
}

#[test]
fn links_are_followed_and_permissions_kept() {
    let scratch = Scratch::new();
    let (link, target) = (scratch.path("latest.npy"), scratch.path("runs/a.npy"));
    fs::create_dir(scratch.path("runs")).unwrap();
    symlink("runs/a.npy", &link).unwrap();
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;

    npy::save(&link, &[1_u8]).unwrap();
    assert_eq!(mode(target.clone()), mode(scratch.write("ordinary", b"")));
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    npy::save(&link, &[2_u8]).unwrap();
    assert!(link.is_symlink());
    assert_eq!((npy::load::<u8>(&target).unwrap()[0], mode(target)), (2, 0o640));
}

#[test]
fn long_names_work_and_bad_paths_are_named() {
    let scratch = Scratch::new();
    npy::save(scratch.path(&"🦀".repeat(63)), &[1_u8]).unwrap();
    assert_fails(npy::save(scratch.path(""), &[1_u8]), &["only a regular file"]);
    assert_fails(npy::save(scratch.path("absent/a.npy"), &[1_u8]), &["absent/a.npy"]);
    symlink("loop", scratch.path("loop")).unwrap();
    assert_fails(npy::save(scratch.path("loop"), &[1_u8]), &["symbolic links"]);
}

#[test]
fn temporary_names_are_never_reused_and_may_be_locked() {
    let scratch = Scratch::new();
    let mut names = std::collections::HashSet::new();
    for _ in 0..100 {
        let replacement = Replacement::create(scratch.path("a")).unwrap();
        fs::File::open(replacement.temporary_path()).unwrap().try_lock().unwrap();
        assert!(names.insert(replacement.temporary_path().to_owned()));
        replacement.commit(Durability::Unsynced).unwrap();
    }
}

#[test]
fn concurrent_saves_to_one_path_or_to_similar_names_all_succeed() {
    let scratch = Scratch::new();
    let paths = [0, 0, 1, 2].map(|suffix| scratch.path(&format!("{}{suffix}", "n".repeat(60))));
    thread::scope(|scope| {
        for path in &paths {
            let name = path.as_os_str().as_encoded_bytes();
            scope.spawn(move || {
                for _ in 0..300 {
                    npy::save_with(path, name, &[name.len()], Durability::Unsynced).unwrap();
                    assert_eq!(*npy::load::<u8>(path).unwrap(), *name);
                }
            });
        }
    });
    assert_eq!(scratch.list().len(), 3);
}

#[test]
fn a_temporary_file_of_an_unknown_host_is_removed_only_when_it_is_idle() {
    for lock_content in ["0000000000000007 another-host\n", ""] {
        let scratch = Scratch::new();
        let prefix = format!(".a.{:08x}.1", crc32fast::hash(b"a"));
        scratch.write(&format!("{prefix}.lock"), lock_content.as_bytes());
        let partial = scratch.write(&format!("{prefix}.0000000000000007.partial"), b"data");
        npy::save(scratch.path("a"), &[1_u8]).unwrap();
        assert_eq!(scratch.list().len(), 3);
        fs::File::open(partial).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        npy::save(scratch.path("a"), &[1_u8]).unwrap();
        assert_eq!(scratch.list(), ["a"]);
    }
}

#[test]
fn a_failed_write_stops_the_commit_even_if_its_error_is_ignored() {
    let scratch = Scratch::new();
    let replacement = Replacement::create(scratch.path("a")).unwrap();
    assert!(replacement.write_at(u64::MAX - 9, b"data").is_err());
    assert_fails(replacement.commit(Durability::Unsynced), &["an earlier write"]);
    assert!(scratch.list().is_empty());
}
