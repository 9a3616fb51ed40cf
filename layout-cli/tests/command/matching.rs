//! `layout diff` by key and within a tolerance.

use layout_runtime::Datatype;

use crate::directory::{Directory, hits};

#[test]
fn records_are_paired_by_key() {
    let (directory, mut records) = (Directory::new(), hits(100_000));
    directory.npy("a.npy", &records);
    records.reverse();
    directory.npy("b.npy", &records);
    let arguments = ["diff", "a.npy", "b.npy", "--key", "id"];
    directory.expect(1, &arguments[..3]);
    assert_eq!(directory.expect(0, &arguments), "a: equal; 100000 records\n");

    (records[0].cell, records[1].id) = (8, 200_000);
    directory.npy("b.npy", &records);
    let expected = [
        "a: id = 99998: only in the first file",
        "a: record 99999, field `cell`: 7 != 8",
        "a: id = 200000: only in the second file",
        "a: different; fields differ in 1 of 99999 records; 2 keys in one file only",
    ];
    assert_eq!(directory.expect(1, &arguments).lines().collect::<Vec<_>>(), expected);
    assert!(
        directory.expect_error(&["diff", "a.npy", "b.npy", "--key", "kind"]).contains("not unique")
    );
    assert!(
        directory
            .expect_error(&["diff", "a.npy", "b.npy", "--key", "name"])
            .contains("not a field")
    );
}

#[test]
fn a_tolerance_applies_to_finite_floats_only() {
    #[derive(Datatype)]
    struct State {
        count: u32,
        values: [Option<f32>; 2],
    }
    let directory = Directory::new();
    directory.npy("a.npy", &[State { count: 1000, values: [Some(100.0), Some(0.0)] }]);
    let compare = |status, count, values, options: &[&str]| {
        directory.npy("b.npy", &[State { count, values }]);
        directory.expect(status, &[&["diff", "a.npy", "b.npy"], options].concat())
    };
    let close = [Some(100.5), Some(1e-9)];
    compare(1, 1000, close, &[]);
    assert!(compare(1, 1000, close, &["--rtol", "0.01"]).contains("values[1]"));
    compare(0, 1000, close, &["--rtol", "0.01", "--atol", "1e-6"]);
    compare(1, 1001, close, &["--atol", "9"]);
    compare(1, 1000, [Some(f32::INFINITY), Some(0.0)], &["--rtol", "9"]);
    compare(1, 1000, [Some(100.0), None], &["--atol", "9"]);
    assert_eq!(directory.run(&["diff", "a.npy", "b.npy", "--rtol=nan"]).status, 2);
}
