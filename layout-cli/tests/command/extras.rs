//! What an archive holds besides its arrays, and the kinds that only a description has.

use std::fs::{self, File};
use std::io::Write;

use layout_runtime::{Datatype, FixedString};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::directory::{Directory, hits};

fn write_archive(directory: &Directory, name: &str, comment: &str, members: &[(&str, &[u8])]) {
    let mut zip = ZipWriter::new(File::create(directory.path(name)).unwrap());
    zip.set_comment(comment).unwrap();
    for (name, bytes) in members {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn archives_differ_if_anything_in_them_does() {
    let directory = Directory::new();
    let [one, two] = [1, 2].map(|count| {
        directory.npy("hits.npy", &hits(count));
        directory.read("hits.npy")
    });
    let manifest = |extra: &str| {
        let json = format!(
            r#"{{"version":1,"attributes":{{}},"types":[],"arrays":[],"checksums":{{}}{extra}}}"#
        );
        let descr = format!("'|S{}'", json.len());
        directory.raw_npy("m", &descr, "'fortran_order': False, 'shape': ()", json.as_bytes());
        directory.read("m")
    };
    let write = |name, comment, array: &[u8], notes: &str, extra| {
        let members =
            [("a", array), ("notes", notes.as_bytes()), ("__layout__.npy", &manifest(extra))];
        write_archive(&directory, name, comment, &members);
    };
    write("a.npz", "", &one, "text", "");
    directory.expect(0, &["diff", "a.npz", "a.npz"]);
    let cases = [
        ("", &two, "text", "", "a: different"),
        ("", &one, "next", "", "member notes: different"),
        ("", &one, "text.", "", "member notes: different"),
        ("hello", &one, "text", "", "archive comment: only in b.npz"),
        ("", &one, "text", r#","own":1"#, "manifest key own: only in b.npz"),
    ];
    for (comment, array, notes, extra, expected) in cases {
        write("b.npz", comment, array, notes, extra);
        let report = directory.expect(1, &["diff", "a.npz", "b.npz"]);
        assert!(report.contains(expected), "{report}");
    }
}

#[test]
fn an_array_after_an_archive_is_reported_and_kept() {
    let directory = Directory::new();
    directory.npy("hits.npy", &hits(2));
    directory.checkpoint("a.npz", |file| file.array("hits", &hits(3)).unwrap());
    let bytes = [directory.read("a.npz"), directory.read("hits.npy")].concat();
    fs::write(directory.path("b.npz"), &bytes).unwrap();
    assert!(directory.expect(1, &["check", "b.npz"]).contains("stray bytes"));
    assert!(directory.expect(1, &["diff", "a.npz", "b.npz"]).contains("stray bytes"));
    directory.expect(0, &["scrub", "b.npz", "b.npz"]);
    assert_eq!(directory.read("b.npz"), bytes);
}

#[test]
fn equal_numbers_with_different_units_are_different() {
    #[derive(Datatype)]
    struct Mass(#[layout(unit = "kg")] f64);

    let directory = Directory::new();
    directory.npy("kg.npy", &[Mass(5.0)]);
    directory.npy("plain.npy", &[(5.0_f64,)]);
    directory.expect(1, &["diff", "kg.npy", "plain.npy"]);
    let codes = ["<i8", "<m8[s]", "<m8[ns]", "<M8[s]", "|S8", "|V8"];
    for (index, code) in codes.iter().enumerate() {
        let rest = "'fortran_order': False, 'shape': (1,)";
        directory.raw_npy(&index.to_string(), &format!("'{code}'"), rest, &5_i64.to_le_bytes());
        for other in 0..index {
            directory.expect(1, &["diff", &index.to_string(), &other.to_string()]);
        }
    }
}

#[test]
fn text_is_shown_as_text() {
    #[derive(Datatype)]
    struct Sample {
        label: FixedString<12>,
        #[layout(text)]
        code: [u8; 4],
    }

    let directory = Directory::new();
    directory.npy("a.npy", &[Sample { label: "größe\x1b".parse().unwrap(), code: *b"AB\0\0" }]);
    let text = directory.expect(0, &["show", "a.npy"]);
    assert!(text.contains(r#""größe\u{1b}""#) && text.contains(r#""AB""#), "{text}");
    let json: serde_json::Value =
        serde_json::from_str(&directory.expect(0, &["show", "a.npy", "--json"])).unwrap();
    let expected = serde_json::json!({"label": "größe\x1b", "code": "AB"});
    assert_eq!(json["arrays"][0]["records"][0], expected);
}

#[test]
#[cfg(target_os = "linux")]
fn headers_of_deep_sub_arrays_are_compared_or_refused_within_1_gib() {
    let directory = Directory::new();
    let write = |name, code, field_count: usize| {
        let lengths = "1,".repeat(60);
        let fields: String =
            (0..field_count).map(|index| format!("('{index}','{code}',({lengths})),")).collect();
        let rest = "'fortran_order': False, 'shape': (1,)";
        directory.raw_npy(name, &format!("[{fields}]"), rest, &vec![0; field_count]);
    };
    // Just within the limits of `diff` on parts, of a header on parts, and of a header on length.
    let cases = [(3270, "i1", 1), (8590, "i1", 1), (8590, "u1", 0), (29_000, "u1", 2)];
    for (field_count, code, expected_status) in cases {
        write("a", "u1", field_count);
        write("b", code, field_count);
        let output = std::process::Command::new("sh")
            .args(["-c", "ulimit -v 1048576; exec \"$0\" diff a b", env!("CARGO_BIN_EXE_layout")])
            .current_dir(directory.path(""))
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(expected_status), "{message}");
        assert_eq!(message.contains("limit"), expected_status == 2, "{message}");
    }
}
