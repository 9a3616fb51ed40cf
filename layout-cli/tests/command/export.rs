//! `layout export` and `layout ls`.

use std::fs::{self, File};

use layout_runtime::{Datatype, FixedString};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::directory::{Directory, Hit, hits};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Sample {
    #[layout(rename = "=label")]
    label: FixedString<12>,
    points: [(i8, Option<f32>); 2],
}

fn create_samples(labels: &[&str]) -> Vec<Sample> {
    let create = |label: &&str| Sample {
        label: label.parse().unwrap(),
        points: [(-1, None), (2, Some(0.1))],
    };
    labels.iter().map(create).collect()
}

#[test]
fn csv_has_a_column_for_each_element_and_no_formula() {
    let directory = Directory::new();
    directory.npy("a.npy", &create_samples(&["a,\"é\"", "=1+1", " @cmd", "-2"]));
    directory.expect(0, &["export", "a.npy", "a.CSV"]);
    let expected = [
        "'=label,points[0].0,points[0].1,points[1].0,points[1].1",
        "\"a,\"\"é\"\"\",-1,,2,0.1",
        "'=1+1,-1,,2,0.1",
        "' @cmd,-1,,2,0.1",
        "'-2,-1,,2,0.1",
    ];
    assert_eq!(
        String::from_utf8(directory.read("a.CSV")).unwrap().lines().collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn parquet_holds_the_records() {
    let (directory, samples) = (Directory::new(), create_samples(&["=1+1", "b"].repeat(20_000)));
    directory.checkpoint("a.npz", |checkpoint| {
        checkpoint.array("samples", &samples).unwrap();
        checkpoint.array::<Hit>("empty", &[]).unwrap();
    });
    assert!(directory.expect_error(&["export", "a.npz", "a.parquet"]).contains("`-a NAME`"));
    directory.expect(0, &["export", "a.npz", "-a", "empty", "a.parquet"]);
    directory.expect(0, &["export", "a.npz", "-a", "samples", "a.parquet"]);
    let reader =
        ParquetRecordBatchReaderBuilder::try_new(File::open(directory.path("a.parquet")).unwrap());
    let batches: Vec<_> = reader.unwrap().build().unwrap().map(Result::unwrap).collect();
    assert_eq!(layout_arrow::Decoder::new().decode::<Sample>(&batches).unwrap(), samples);
}

#[test]
fn a_failed_export_keeps_the_previous_output() {
    let directory = Directory::new();
    directory.raw_npy("a.npy", "'|b1'", "'fortran_order': False, 'shape': (2,)", &[1, 7]);
    fs::write(directory.path("a.csv"), "previous").unwrap();
    assert!(
        directory
            .expect_error(&["export", "a.npy", "a.csv"])
            .contains("record 1: 7 is not a valid bool")
    );
    assert_eq!(directory.read("a.csv"), b"previous");
    assert!(directory.expect_error(&["export", "a.npy", "a.xlsx"]).contains(".parquet or .csv"));
    assert_eq!(fs::read_dir(directory.path("")).unwrap().count(), 2);
}

#[test]
fn ls_prints_one_line_for_each_array() {
    let directory = Directory::new();
    directory.checkpoint("a.npz", |checkpoint| {
        checkpoint.shaped("grid", &hits(6), &[2, 3]).unwrap();
        checkpoint.value("step\n", &7_u64).unwrap();
    });
    assert_eq!(
        directory.expect(0, &["ls", "a.npz"]),
        "grid    [2, 3]  Hit  72 B\nstep\\n  []      u64  8 B\n"
    );
    assert!(directory.expect(0, &["completions", "bash"]).contains("export"));
}
