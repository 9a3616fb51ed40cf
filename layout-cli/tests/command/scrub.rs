use std::fs;

use crate::directory::{Directory, hits};

#[test]
fn scrubbing_gives_the_clean_file_in_place_or_elsewhere() {
    let directory = Directory::new();
    directory.npy("hits.npy", &hits(30_000));
    let clean = directory.read("hits.npy");
    directory.poke_hit("hits.npy", 30_000, 29_000, 2);
    assert_eq!(directory.expect(0, &["scrub", "hits.npy", "copy.npy"]), "");
    assert!(directory.read("copy.npy") == clean && directory.read("hits.npy") != clean);
    directory.expect(0, &["scrub", "hits.npy", "hits.npy"]);
    assert!(directory.read("hits.npy") == clean);
}

#[test]
fn a_damaged_input_replaces_nothing() {
    let directory = Directory::new();
    directory.checkpoint("run.npz", |run| run.array("hits", &hits(10_000)).unwrap());
    let mut damaged = directory.read("run.npz");
    damaged[60_000] ^= 1;
    fs::write(directory.path("run.npz"), &damaged).unwrap();
    assert!(directory.expect_error(&["scrub", "run.npz", "run.npz"]).contains("checksum"));
    assert!(directory.read("run.npz") == damaged);
    assert_eq!(fs::read_dir(directory.path("")).unwrap().count(), 1);
}
