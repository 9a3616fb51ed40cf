//! Typed records as columns, and single fields.

use layout_runtime::convert::{self, Change, Columns, Converter, FieldError, Matching};
use layout_runtime::{Align8, Buffer, Cause, Datatype, image};

use crate::support::{clone_layout, create_packed_struct};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Point {
    alive: bool,
    at: [f32; 2],
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Track {
    id: Align8<u16>,
    points: [Point; 3],
}

fn tracks(count: u16) -> Vec<Track> {
    let point = |id: u16, step: u8| Point { alive: step == 1, at: [id.into(), step.into()] };
    let track = |id| Track { id: Align8(id), points: [0, 1, 2].map(|step| point(id, step)) };
    (0..count).map(track).collect()
}

#[test]
fn each_leaf_has_a_path_a_type_and_a_shape() {
    let columns = Columns::new(Track::LAYOUT);
    let found: Vec<_> = columns.iter().map(|of| (of.path(), of.leaf(), of.shape())).collect();
    let expected: [(_, _, &[usize]); 3] = [
        ("id", u16::LAYOUT, &[]),
        ("points.alive", bool::LAYOUT, &[3]),
        ("points.at", f32::LAYOUT, &[3, 2]),
    ];
    assert_eq!(found, expected);
    assert_eq!(columns.find("points.at").unwrap().size(), 24);
}

#[test]
fn records_split_and_join() {
    let tracks = tracks(1000);
    let split = convert::split(&tracks);
    assert_eq!(*split[0], image(&(0..1000_u16).collect::<Vec<_>>()));
    assert_eq!(*split[1], [0, 1, 0].repeat(1000));
    assert_eq!(split[2][24..48], image(&[1.0_f32, 0.0, 1.0, 1.0, 1.0, 2.0]));
    assert_eq!(convert::join::<Track>(&split).unwrap().as_bytes(), image(&tracks));

    let mut reused: Vec<Vec<u8>> = split.iter().map(|column| vec![0xBE; column.len()]).collect();
    convert::split_into(&tracks, &mut reused).unwrap();
    assert!(reused.iter().zip(&split).all(|(reused, fresh)| reused[..] == fresh[..]));
}

/// Compares the typed calls, which plan at compile time where they can, with the untyped ones.
fn check_typed_columns<T: Datatype>(records: &[T]) -> Vec<Buffer<u8>> {
    let (columns, images) = (Columns::new(T::LAYOUT), image(records));
    let create_slices = || -> Vec<Vec<u8>> {
        columns.iter().map(|column| vec![0xBE; column.size() * records.len()]).collect()
    };
    let (mut expected, mut reused) = (create_slices(), create_slices());
    columns.split(&images, &mut expected).unwrap();
    convert::split_into(records, &mut reused).unwrap();
    assert_eq!(reused, expected);

    let split = convert::split(records);
    assert!(split.iter().map(|column| &column[..]).eq(&expected));
    assert_eq!(convert::join::<T>(&split).unwrap().as_bytes(), images);
    let mut joined = vec![0xBE; images.len()];
    columns.join(&split, &mut joined).unwrap();
    assert_eq!(joined, images);

    reused.last_mut().unwrap().push(0);
    let error = convert::split_into(records, &mut reused).unwrap_err();
    assert!(matches!(error.cause(), Cause::WrongLength { .. }), "{error}");
    split
}

#[test]
fn typed_and_untyped_columns_agree() {
    for count in [0, 1, 8, 700] {
        let tracks = tracks(count);
        check_typed_columns(&tracks);
        let with_empty = |it: &Track| (it.points[0], [it.points[1]; 0], (), [[it.id; 2]; 3]);
        check_typed_columns(&tracks.iter().map(with_empty).collect::<Vec<_>>());
        // Too many runs for a constant plan, without and with padding in a leaf.
        check_typed_columns(&tracks.iter().map(|&it| [it; 15]).collect::<Vec<_>>());
        let with_option = |it: &Track| [(it.points[1], (it.id.0 > 3).then_some(it.id.0)); 40];
        check_typed_columns(&tracks.iter().map(with_option).collect::<Vec<_>>());
    }
}

#[test]
fn gaps_of_any_length_and_position_are_zeroed() {
    #[derive(Datatype, Clone, Copy)]
    #[repr(C, align(32))]
    struct Sparse {
        #[layout(padding)]
        _reserved: [u8; 3],
        kind: u8,
        cell: u16,
        position: f64,
        flag: bool,
    }

    let create = |kind| Sparse { _reserved: [9; 3], kind, cell: 7, position: 0.5, flag: true };
    let records: Vec<Sparse> = (0..=255).cycle().take(600).map(create).collect();
    check_typed_columns(&records);
    check_typed_columns(&[(1_u8, [2_u16; 100]); 3]);
    let pairs: Vec<(u8, Sparse)> = records.iter().map(|&record| (1, record)).collect();
    assert_eq!(convert::field::<Sparse, _>(&pairs, "1").unwrap().as_bytes(), image(&records));
}

#[test]
fn options_text_and_time_are_columns_and_padding_is_not() {
    use std::time::Duration;

    use layout_runtime::FixedString;

    #[derive(Datatype, Clone)]
    #[repr(C)]
    struct Event {
        partner: Option<u32>,
        label: FixedString<3>,
        #[layout(padding)]
        _reserved: [u8; 3],
        #[layout(text)]
        codes: [u8; 2],
        #[layout(unit = "kg")]
        mass: f32,
        #[layout(datetime = "ms")]
        created: i64,
        elapsed: Duration,
        cells: std::ops::Range<u8>,
    }

    let events = [(Some(7), "é"), (None, "abc")].map(|(partner, label)| Event {
        partner,
        label: label.parse().unwrap(),
        _reserved: [9; 3],
        codes: *b"ok",
        mass: 1.5,
        created: 5,
        elapsed: Duration::new(1, 2),
        cells: 3..4,
    });
    let columns = Columns::new(Event::LAYOUT);
    let paths: Vec<_> = columns.iter().map(|column| column.path()).collect();
    let expected =
        "partner label codes mass created elapsed.secs elapsed.nanos cells.start cells.end";
    assert_eq!(paths.join(" "), expected);
    assert!(columns.iter().all(|column| column.shape().is_empty()));
    assert!(columns[1..5].iter().all(|column| column.leaf().logical_type().is_some()));

    let split = check_typed_columns(&events);
    assert_eq!((&*split[0], &*split[1]), (&image(&[Some(7_u32), None])[..], "é\0abc".as_bytes()));
    assert_eq!(*convert::field::<Option<u32>, _>(&events, "partner").unwrap(), [Some(7), None]);

    for (index, field) in [(0, "partner"), (1, "label"), (6, "elapsed")] {
        let mut corrupt: Vec<Vec<u8>> = split.iter().map(|column| column.to_vec()).collect();
        corrupt[index][columns[index].size()..].fill(0xFF);
        let error = convert::join::<Event>(&corrupt).err().unwrap();
        assert_eq!((error.record(), error.field()), (1, field));
    }
}

#[test]
fn one_column_is_replaced_and_the_others_stay() {
    let mut records = image(&tracks(2));
    let columns = Columns::new(Track::LAYOUT);
    columns[0].insert(&image(&[7_u16, 8]), &mut records).unwrap();
    let mut expected = tracks(2);
    (expected[0].id, expected[1].id) = (Align8(7), Align8(8));
    assert_eq!(records, image(&expected));
    assert!(columns[0].extract(&records, &mut [0; 6]).is_err());
}

#[test]
fn a_join_checks_the_columns_and_their_values() {
    let mut split: Vec<Vec<u8>> =
        convert::split(&tracks(1000)).into_iter().map(Vec::from).collect();
    split[1][3 * 900 + 2] = 7;
    let error = convert::join::<Track>(&split).unwrap_err();
    assert_eq!((error.record(), error.field()), (900, "points[2].alive"));

    let error = convert::join::<Track>(&split[..2]).unwrap_err();
    assert_eq!(error.cause(), &Cause::WrongColumns { expected: 3, found: 2 });
    split[2].truncate(24 * 999);
    let error = convert::join::<Track>(&split).unwrap_err();
    assert_eq!((error.record(), error.field()), (999, "points.at"));
}

#[test]
fn a_single_field_is_typed() {
    let tracks = tracks(1000);
    let ids: Buffer<u32> = convert::field(&tracks, "id").unwrap();
    assert!(ids.iter().copied().eq(0..1000));
    let last: Buffer<Point> = convert::field(&tracks, "points[2]").unwrap();
    assert_eq!(last[999], tracks[999].points[2]);
    let steps: Buffer<[u8; 3]> = convert::field(&tracks, "points.at[1]").unwrap();
    assert_eq!(*steps, [[0, 1, 2]; 1000]);

    let error = convert::field::<u8, _>(&tracks, "id").unwrap_err();
    assert_eq!(error.to_string(), "record 256, field `id`: 256 does not fit u8 exactly");
    let error = convert::field::<std::num::NonZeroU16, _>(&tracks, "id").unwrap_err();
    assert_eq!(error.to_string(), "record 0, field `id`: 0 is not a valid NonZero<u16>");
}

#[test]
fn a_path_that_leads_nowhere_is_a_mismatch() {
    for path in ["i", "id.x", "id.", "points[3].alive", "points[x]", "points[", "points.alive"] {
        let Err(FieldError::Mismatch(mismatch)) = convert::field::<u16, _>(&tracks(1), path) else {
            panic!("{path} was found");
        };
        assert_eq!(mismatch.differences()[0].change(), &Change::NotFound, "{path}");
    }
}

#[test]
fn a_stored_name_may_hold_a_dot() {
    let stored = create_packed_struct([
        ("a", create_packed_struct([("c", clone_layout::<u8>())])),
        ("a.b", clone_layout::<u8>()),
    ]);
    for (path, expected) in [("a.c", 1), ("a.b", 2)] {
        let field = Converter::<u8>::of_field(&stored, path, Matching::Exact).unwrap();
        assert_eq!(*field.convert(&[1, 2]).unwrap(), [expected]);
    }
}

#[test]
fn a_field_of_the_same_type_is_found_at_any_depth_and_alignment() {
    #[derive(Datatype, Clone, Copy)]
    #[repr(C, packed)]
    struct Odd {
        flag: u8,
        track: [Point; 2],
        #[layout(rename = "track[1].at")]
        shadow: [f32; 2],
    }

    let points = |id: u16| [0.0, 0.5].map(|x| Point { alive: true, at: [x, id.into()] });
    let records = [3, 4].map(|id| Odd { flag: 1, track: points(id), shadow: [9.0; 2] });
    assert_eq!(*convert::field::<f32, _>(&records, "track[0].at[1]").unwrap(), [3.0, 4.0]);
    assert_eq!(*convert::field::<[f32; 2], _>(&records, "track[1].at").unwrap(), [[9.0; 2]; 2]);
    let padded = convert::field::<Point, _>(&records, "track[1]").unwrap();
    assert_eq!(padded.as_bytes(), image(&[points(3)[1], points(4)[1]]));
    assert!(convert::field::<f32, _>(&records, "track[2].at[0]").is_err());
}
