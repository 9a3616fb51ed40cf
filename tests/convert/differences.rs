//! The list of differences, and the table of a mismatch.

use layout_runtime::Datatype;
use layout_runtime::convert::{Change, Converter, Effect, Matching, differences};
use layout_runtime::layout::{LogicalType, Primitive};

use crate::support::{
    clone_layout, create_foreign_scalar, create_packed_struct, create_padded_struct,
};

#[test]
fn a_mismatch_lists_every_difference_in_one_table() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Old {
        id: u32,
        mass: f32,
        pos: [f32; 2],
        tracks: [(u16, u8); 2],
        spin: i8,
    }
    #[derive(Datatype)]
    #[repr(C)]
    struct New {
        #[layout(alias = "mass")]
        weight: f32,
        id: u32,
        pos: [f32; 3],
        tracks: [(u16, i16); 2],
        charge: i8,
    }
    let mismatch = Converter::<New>::new(Old::LAYOUT, Matching::Exact).unwrap_err();
    insta::assert_snapshot!(mismatch);
    let subset = Converter::<New>::new(Old::LAYOUT, Matching::Subset).unwrap_err();
    assert_eq!(subset.obstacles().map(|row| row.path()).collect::<Vec<_>>(), ["pos", "charge"]);
}

#[test]
fn lossless_differences_are_listed() {
    let stored = create_packed_struct([
        ("a", create_foreign_scalar(Primitive::U16)),
        ("b", clone_layout::<f32>()),
    ]);
    let target =
        create_padded_struct([("a", clone_layout::<u32>()), ("b", clone_layout::<f32>())], 8);
    let found = differences(&stored, &target);
    let rows: Vec<_> = found.iter().map(|row| (row.path(), row.change().clone())).collect();
    assert_eq!(
        rows,
        [
            ("", Change::Padding { from: 0, to: 8 }),
            ("a", Change::Widened),
            ("a", Change::ByteOrder),
            ("b", Change::Moved { from: 2, to: 4 }),
        ]
    );
    assert!(found.iter().all(|row| row.effect() == Effect::Lossless));
}

#[test]
fn times_convert_to_integers_but_not_to_another_unit() {
    let time = |unit: &'static str| {
        clone_layout::<i64>().with_logical_type(LogicalType::DateTime(unit.into()))
    };
    assert!(differences(&time("ns"), i64::LAYOUT).are_allowed_by(Matching::ExactWithGuesses));
    assert!(!differences(&time("ns"), &time("s")).are_allowed_by(Matching::Subset));
}

#[test]
fn names_from_a_file_stay_text() {
    let table = differences(
        &create_packed_struct([("a\x1b[2J\nb", clone_layout::<u8>())]),
        &create_packed_struct([]),
    )
    .to_string();
    assert!(table.contains(r"a\u{1b}[2J\nb"), "{table}");
    assert_eq!(table.lines().count(), 2);
}
