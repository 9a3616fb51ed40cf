//! Raw files, HDF5 files, and several files at once.

use std::fs;

use layout_runtime::{Datatype, image};

use crate::directory::{Directory, Hit, hits};

#[test]
fn every_command_reads_a_raw_file_with_its_layout() {
    let directory = Directory::new();
    let json = Hit::LAYOUT.to_json();
    let utf16: Vec<u8> =
        format!("\u{feff}{json}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(directory.path("hit.json"), utf16).unwrap();
    fs::write(directory.path("a.bin"), image(&hits(3))).unwrap();
    directory.poke_hit("a.bin", 3, 2, 1);
    directory.npy("b.npy", &hits(3));
    let run = |status, arguments: &[&str]| {
        directory.expect(status, &[arguments, &["--layout", "hit.json"]].concat())
    };

    assert!(run(0, &["show", "a.bin"]).contains("id: 2"));
    assert!(run(1, &["check", "a.bin"]).contains("record 2, bytes 1..4"));
    assert!(run(0, &["diff", "a.bin", "b.npy"]).contains("padding alone differs in 1"));
    run(0, &["export", "a.bin", "a.csv"]);
    assert!(directory.read("a.csv").ends_with(b"1,2,7\n"));
    run(0, &["scrub", "a.bin", "a.bin"]);
    assert_eq!(directory.read("a.bin"), image(&hits(3)));

    assert!(directory.expect_error(&["show", "a.bin"]).contains("a.bin"));
    fs::write(directory.path("a.bin"), [0; 13]).unwrap();
    let message = directory.expect_error(&["ls", "a.bin", "--layout", "hit.json"]);
    assert!(
        message.contains("13 bytes are not a whole number of records of 12 bytes"),
        "{message}"
    );
}

#[test]
fn check_reads_every_file_and_exits_with_the_worst_status() {
    let directory = Directory::new();
    directory.npy("a.npy", &hits(2));
    directory.npy("b.npy", &hits(2));
    directory.poke_hit("a.npy", 2, 0, 1);
    let report = directory.expect(1, &["check", "a.npy", "b.npy"]);
    assert!(report.contains("a.npy:\n") && report.contains("b: clean"), "{report}");
    let outcome = directory.run(&["check", "absent.npy", "b.npy"]);
    assert!(outcome.status == 2 && outcome.stdout.contains("b: clean"), "{}", outcome.stderr);
}

#[cfg(not(feature = "hdf5"))]
#[test]
fn an_hdf5_file_is_recognised() {
    let directory = Directory::new();
    fs::write(directory.path("a.h5"), [&[0; 512][..], b"\x89HDF\r\n\x1A\n"].concat()).unwrap();
    assert!(
        directory
            .expect_error(&["ls", "a.h5"])
            .contains("HDF5 file; install this command with `--features hdf5`")
    );
}

#[cfg(feature = "hdf5")]
#[test]
fn every_command_reads_an_hdf5_file() {
    use layout_hdf5::{Records, hdf5};

    let (directory, records) = (Directory::new(), hits(120_000));
    for (name, step) in [("a.h5", 1), ("b.h5", 2)] {
        let file = hdf5::File::create(directory.path(name)).unwrap();
        let group = file.create_group("run").unwrap();
        let dataset =
            Records::create::<Hit>(group.new_dataset_builder(), "hits", (30, 40, 100)).unwrap();
        dataset.write(&records).unwrap();
        group.new_attr::<i32>().create("step").unwrap().write_scalar(&step).unwrap();
        group.link_hard("/run", "cycle").unwrap();
    }
    directory.checkpoint("a.npz", |checkpoint| {
        checkpoint.shaped("run/hits", &records, &[30, 40, 100]).unwrap();
        checkpoint.attribute("run@step", "[1]");
    });
    assert!(directory.expect(0, &["ls", "a.h5"]).starts_with("run/hits  [30, 40, 100]"));
    assert!(directory.expect(0, &["show", "a.h5"]).contains("id: 4"));
    assert!(directory.expect(0, &["check", "a.h5"]).contains("clean"));
    assert!(directory.expect(0, &["diff", "a.h5", "a.npz"]).contains("equal; 120000 records"));
    assert!(directory.expect(1, &["diff", "a.h5", "b.h5"]).contains("attribute run@step"));
    directory.expect(0, &["export", "a.h5", "a.csv"]);
    assert!(directory.read("a.csv").ends_with(b"1,119999,7\n"));
}
