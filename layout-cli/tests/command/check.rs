use std::process::Stdio;
use std::{fs, io};

use insta::assert_snapshot;

use crate::directory::{Directory, hits};

#[test]
fn dirty_padding_is_listed_up_to_a_limit_and_counted_in_full() {
    let directory = Directory::new();
    directory.npy("hits.npy", &hits(50_000));
    assert_snapshot!(directory.expect(0, &["check", "hits.npy"]), @"hits: clean, 50000 records; no checksums");
    for (record, offset) in [(3, 2), (40_000, 1), (40_000, 11), (49_999, 10)] {
        directory.poke_hit("hits.npy", 50_000, record, offset);
    }
    assert_snapshot!(directory.expect(1, &["check", "hits.npy", "-n", "3"]), @r"
    hits: record 3, bytes 1..4 (padding of `kind`): 00 be 00
    hits: record 40000, bytes 1..4 (padding of `kind`): be 00 00
    hits: record 40000, bytes 10..12 (padding of `cell`): 00 be
    hits: dirty padding in 3 of 50000 records; no checksums
    ");
}

#[test]
fn records_of_a_fortran_array_are_numbered_in_row_major_order() {
    let (directory, rest) = (Directory::new(), "'fortran_order': True, 'shape': (2, 3)");
    let descr = "[('ok', '|b1'), ('', '|V1')]";
    // The second record in the file is [1, 0].
    directory.raw_npy("dirty.npy", descr, rest, &[0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0]);
    directory.raw_npy("invalid.npy", descr, rest, &[0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert!(directory.expect(1, &["check", "dirty.npy"]).contains("record 3,"));
    assert_snapshot!(directory.expect_error(&["check", "invalid.npy"]), @r#"error: invalid.npy: array "invalid": record 3, field `ok`: 7 is not a valid bool"#);
}

#[test]
fn damage_to_one_array_is_an_error_and_the_others_are_still_checked() {
    let directory = Directory::new();
    directory.checkpoint("run.npz", |run| {
        run.array("big", &hits(10_000)).unwrap();
        run.columns("small", &hits(2)).unwrap();
    });
    directory.expect(0, &["check", "run.npz"]);
    let mut bytes = directory.read("run.npz");
    bytes[60_000] ^= 1;
    fs::write(directory.path("run.npz"), bytes).unwrap();
    let outcome = directory.run(&["check", "run.npz"]);
    assert_eq!(outcome.status, 2);
    assert!(outcome.stderr.contains("\"big\"") && outcome.stderr.contains("checksum"));
    assert_snapshot!(outcome.stdout, @"small: clean, 2 records; checksums match");
    directory.expect(0, &["check", "run.npz", "--array", "small"]);
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let directory = Directory::new();
    directory.npy("clean.npy", &hits(1000));
    directory.npy("dirty.npy", &hits(1000));
    directory.poke_hit("dirty.npy", 1000, 0, 1);
    let cases: [(&[&str], i32); 6] = [
        (&["check", "dirty.npy"], 1),
        (&["diff", "clean.npy", "dirty.npy"], 0),
        (&["show", "clean.npy", "-n", "1000"], 0),
        (&["show", "clean.npy", "-n", "1000", "--json"], 0),
        (&["show", "clean.npy", "--svg"], 0),
        (&["header", "clean.npy"], 0),
    ];
    for (arguments, status) in cases {
        let (_, unread) = io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        let output = directory.command(arguments).stdout(Stdio::from(unread)).output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(status), &[][..]),
            "{arguments:?}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let directory = Directory::new();
    directory.npy("hits.npy", &hits(1));
    let full = fs::File::create("/dev/full").unwrap();
    let output = directory.command(&["header", "hits.npy"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn endless_records_of_no_size_take_no_time() {
    let directory = Directory::new();
    directory.raw_npy("void.npy", "[]", "'fortran_order': False, 'shape': (2000000000,)", &[]);
    assert!(directory.expect(0, &["check", "void.npy"]).contains("2000000000 records"));
    directory.expect(0, &["diff", "void.npy", "void.npy"]);
    directory.expect(0, &["show", "void.npy"]);
}

#[test]
fn every_array_that_was_appended_is_checked_compared_and_scrubbed() {
    let directory = Directory::new();
    directory.npy("one", &hits(3));
    let one = directory.read("one");
    let with_tail = |name: &str, tail: &[u8]| {
        std::fs::write(directory.path(name), [&one[..], tail].concat()).unwrap();
    };
    with_tail("two", &one);
    assert!(directory.expect(0, &["check", "two"]).contains("two #1: clean, 3 records"));
    assert!(directory.expect(1, &["diff", "one", "two"]).contains("two #1: only in two"));

    with_tail("dirty", &one);
    directory.poke_hit("dirty", 3, 1, 2);
    assert!(directory.expect(1, &["check", "dirty"]).contains("dirty #1: dirty padding in 1 of 3"));
    directory.expect(0, &["scrub", "dirty", "dirty"]);
    assert!(directory.read("dirty") == directory.read("two"));
    directory.poke_hit("dirty", 3, 1, 0);
    assert!(directory.expect(1, &["diff", "two", "dirty"]).contains("#1: record 1, field `kind`"));

    with_tail("cut", &one[..one.len() - 1]);
    for arguments in [&["check", "cut"][..], &["diff", "cut", "cut"], &["scrub", "cut", "cut"]] {
        assert!(
            directory.expect_error(arguments).contains("cut: array \"1\": the file is corrupt")
        );
    }

    with_tail("stray", b"abc");
    with_tail("other", b"abd");
    assert!(directory.expect(1, &["check", "stray"]).contains("stray bytes, 3 of them"));
    directory.expect(0, &["diff", "stray", "stray"]);
    directory.expect(1, &["diff", "stray", "other"]);
    directory.expect(1, &["diff", "stray", "one"]);
}

#[test]
fn a_damaged_member_that_is_no_array_is_found() {
    let directory = Directory::new();
    directory.checkpoint("run.npz", |run| run.array("notes", b"some text").unwrap());
    // Without its mark, its names and the magic string, it is an archive of other members.
    let mut bytes = directory.read("run.npz");
    let mut replace = |old: &[u8], new: &[u8]| {
        while let Some(at) = bytes.windows(old.len()).position(|found| found == old) {
            bytes[at..][..new.len()].copy_from_slice(new);
        }
    };
    replace(b"layout checkpoint", b"L");
    replace(b".npy", b".txt");
    replace(b"NUMPY", b"PLAIN");
    replace(b"some text", b"same");
    std::fs::write(directory.path("run.npz"), bytes).unwrap();
    assert!(directory.expect_error(&["check", "run.npz"]).contains("fails its checksum"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_dirty_record_that_fits_in_memory_only_once_is_an_error() {
    let (directory, size) = (Directory::new(), 64 << 20);
    let descr = format!("[('a', '|u1'), ('', '|V{}')]", size - 1);
    directory.raw_npy("a.npy", &descr, "'fortran_order': False, 'shape': ()", &vec![1; size]);
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -v 122880 && exec "$0" check "$1""#, env!("CARGO_BIN_EXE_layout")])
        .arg(directory.path("a.npy"))
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.contains("cannot allocate 67108864 bytes for a copy"), "{message}");
}
