use insta::assert_snapshot;
use layout_runtime::{Align8, Datatype};
use serde_json::{Value, json};

use crate::directory::{Directory, Hit, hits};

#[derive(Datatype, Clone, Copy)]
#[repr(u8)]
enum Signal {
    Quiet,
    Pulse { height: f32 },
}

#[derive(Datatype)]
#[repr(C)]
struct Event {
    flag: bool,
    hits: [Hit; 2],
    signal: Signal,
    samples: [i16; 100],
    energy: f64,
}

fn with_events() -> Directory {
    let hits = [hits(2)[0], hits(2)[1]];
    let event = |signal, energy| Event { flag: true, hits, signal, samples: [-1; 100], energy };
    let events = [event(Signal::Pulse { height: 0.1 }, 1e300), event(Signal::Quiet, f64::INFINITY)];
    let directory = Directory::new();
    directory.checkpoint("run.npz", |run| {
        run.attribute("version", "1.2");
        run.array("events", &events).unwrap();
        run.value("step", &u64::MAX).unwrap();
    });
    directory
}

#[test]
fn text() {
    assert_snapshot!(with_events().expect(0, &["show", "run.npz", "-n", "1"]));
}

#[test]
fn json_holds_whole_values() {
    let text = with_events().expect(0, &["show", "run.npz", "--json"]);
    let file: Value = serde_json::from_str(&text).unwrap();
    let (events, step) = (&file["arrays"][0], &file["arrays"][1]);
    assert_eq!(file["attributes"], json!({"version": "1.2"}));
    assert_eq!((&step["shape"], &step["records"]), (&json!([]), &json!([u64::MAX])));
    let layout: layout_runtime::Layout = serde_json::from_value(events["layout"].clone()).unwrap();
    assert_eq!(&layout, Event::LAYOUT);
    let first = json!({
        "flag": true,
        "hits": [{"kind": 1, "id": 0, "cell": 7}, {"kind": 1, "id": 1, "cell": 7}],
        "signal": {"Pulse": {"height": 0.1}},
        "samples": vec![-1; 100],
        "energy": 1e300,
    });
    assert_eq!(events["records"][0], first);
    assert_eq!(
        [&events["records"][1]["signal"], &events["records"][1]["energy"]],
        ["Quiet", "inf"]
    );
}

#[test]
fn the_map_of_a_huge_record_is_short() {
    let (directory, empty) = (Directory::new(), "'fortran_order': False, 'shape': (0,)");
    let descr = "[('a', '<f8', (9999999,)), ('b', [('c', '|u1'), ('', '|V1')], (9999999,))]";
    directory.raw_npy("huge.npy", descr, empty, &[]);
    let text = directory.expect(0, &["show", "huge.npy"]);
    assert!(text.lines().count() < 50 && text.contains("are not drawn"), "{text}");
    assert!(directory.expect(0, &["show", "huge.npy", "--svg"]).len() < 100_000);
}

#[test]
fn a_header_names_types_after_themselves_or_their_array() {
    let directory = with_events();
    let header = directory.expect(0, &["header", "run.npz"]);
    assert!(header.contains("} Event;") && header.contains("} Step;"));
    assert!(!directory.expect(0, &["header", "run.npz", "-a", "step"]).contains("Event"));
    directory.npy("my hits.npy", &hits(1));
    assert!(
        directory.expect(0, &["header", "my hits.npy"]).contains("ASSERT_TYPE(My_hits, 12, 4)")
    );
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let directory = with_events();
    assert!(directory.expect_error(&["show", "absent.npy"]).contains("absent.npy: "));
    assert_snapshot!(directory.expect_error(&["header", "run.npz", "-a", "absent"]), @r#"error: run.npz: array "absent": the file has no such array"#);
    directory.expect_error(&["show", "run.npz", "--json", "--svg"]);
}

/// To redraw it, run this with `REDRAW=1`.
#[test]
fn the_picture_in_the_docs_is_current() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Magnet {
        k1: f64,
        k1s: f64,
        length: f64,
        num_multipole_kicks: i64,
        order: i64,
        inv_factorial_order: f64,
        knl: [f64; 6],
        ksl: [f64; 6],
        edge_entry_active: Align8<u8>,
        edge_exit_active: Align8<u8>,
        sin_rot_s: f64,
        cos_rot_s: f64,
        shift_x: f64,
        shift_y: f64,
        shift_s: f64,
    }
    let directory = Directory::new();
    directory.npy::<Magnet>("Magnet.npy", &[]);
    let svg = directory.expect(0, &["show", "Magnet.npy", "--svg"]);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/magnet.svg");
    if std::env::var_os("REDRAW").is_some() {
        std::fs::write(path, &svg).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), svg);
}
