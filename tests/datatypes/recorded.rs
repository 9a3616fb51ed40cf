//! Answers recorded from MPICH 5.0.2 and Open MPI 5.0.11; where they differ, the standard's.
//!
//! Each line has a type, its bounds, and CRC-32s of `count` items packed from [`noise`] and
//! unpacked over [`HOLE`]s. No `unpacked_crc32` means that the items overlap; no `external32_crc32`
//! means that none was recorded.

use std::path::Path;

use layout_runtime::{PlanError, Type};
use serde_json::{Value, json};

use crate::{HOLE, noise, on_every_kernel};

#[test]
fn the_committed_sample_matches() {
    assert!(check_lines(include_str!("recorded.jsonl")) > 190);
}

#[test]
#[ignore = "needs ../shared/reference; .ci/datatypes runs it"]
fn the_reference_corpus_matches() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference");
    let check = |name| check_lines(&std::fs::read_to_string(directory.join(name)).unwrap());
    assert_eq!(check("mpi-types.jsonl"), 1500);
    assert_eq!(check("mpi-types-disputed.jsonl"), 343);
}

fn check_lines(lines: &str) -> usize {
    lines.lines().map(|line| check(&serde_json::from_str(line).unwrap())).count()
}

fn check(line: &Value) {
    let id = &line["id"];
    let ty: Type =
        serde_json::from_value(line["type"].clone()).unwrap_or_else(|e| panic!("{id}: {e}"));
    let expect = |key: &str, found: Value| assert_eq!(found, line[key], "{key} of {id}:\n{ty}");
    expect("type", json!(ty));
    expect("size", json!(ty.size()));
    expect("lb", json!(ty.lb()));
    expect("extent", json!(ty.extent()));
    expect("true_lb", json!(ty.true_lb()));
    expect("true_extent", json!(ty.true_extent()));
    expect("elements", json!(ty.elements()));
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let boundaries = line["partial"].as_array().unwrap().iter().map(|pair| number(&pair[0]));
    expect("partial", boundaries.map(|bytes| json!([bytes, ty.elements_in(bytes)])).collect());

    let [count, origin, len] = ["count", "origin", "buffer_len"].map(|key| number(&line[key]));
    let memory = noise(len);
    on_every_kernel(|_| {
        let plan = ty.commit().unwrap();
        let packed = plan.pack(&memory, origin, count).unwrap();
        expect("packed_crc32", json!(crc32fast::hash(&packed)));

        let mut unpacked = vec![HOLE; len];
        match plan.unpack_into(&packed, &mut unpacked, origin, count) {
            Err(PlanError::Overlap { .. }) => expect("unpacked_crc32", Value::Null),
            result => {
                expect("unpacked_crc32", json!(result.map(|_| crc32fast::hash(&unpacked)).unwrap()))
            }
        }
        if !line["external32_crc32"].is_null() {
            let external = ty.commit_external32().unwrap().pack(&memory, origin, count).unwrap();
            expect("external32_crc32", json!(crc32fast::hash(&external)));
        }
    });
}
