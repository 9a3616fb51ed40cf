//! Records read after their struct has changed.

use std::assert_matches;
use std::num::NonZeroU8;

use layout_runtime::convert::{Conversion, Converter, Matching};
use layout_runtime::{Align8, Buffer, Cause, Datatype, image};

use crate::support::{clone_layout, create_packed_struct, evolve, list_obstacles, read};

#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct OldHit {
    id: u16,
    energy: f32,
    cell: u32,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Hit {
    cell: u8,
    #[layout(alias = "energy")]
    deposit: f64,
    id: Align8<u64>,
    #[layout(default = 2.5)]
    weight: f32,
}

fn old_hits(count: u16) -> Vec<OldHit> {
    (0..count).map(|id| OldHit { id, energy: id.into(), cell: u32::from(id % 200) }).collect()
}

fn hit(id: u16) -> Hit {
    Hit { cell: (id % 200) as u8, deposit: id.into(), id: Align8(id.into()), weight: 2.5 }
}

#[test]
fn fields_move_widen_take_defaults_and_follow_aliases() {
    let expected: Vec<Hit> = (0..3000).map(hit).collect();
    let converter = Converter::<Hit>::new(OldHit::LAYOUT, Matching::Exact).unwrap();
    let stored = image(&old_hits(3000));
    assert_eq!(converter.convert(&stored).unwrap().as_bytes(), image(&expected));

    let mut hits = vec![hit(9); 3000];
    converter.convert_into(&stored, &mut hits).unwrap();
    assert_eq!(hits, expected);
}

#[test]
fn a_value_that_does_not_fit_is_named_and_the_records_before_it_are_delivered() {
    let mut old = old_hits(3000);
    old[2500].cell = 1000;
    let (converter, stored) =
        (Converter::new(OldHit::LAYOUT, Matching::Exact).unwrap(), image(&old));

    let mut appended = Buffer::from([hit(9)]);
    let error = converter.append(&stored, 3000, &mut appended).unwrap_err();
    assert_eq!(error.to_string(), "record 2500 of Hit, field `cell`: 1000 does not fit u8 exactly");
    assert_eq!((appended.len(), appended[2500]), (2501, hit(2499)));

    let mut hits = vec![hit(9); 3000];
    assert_eq!(converter.convert_into(&stored, &mut hits), Err(error.clone()));
    assert_eq!(hits[2499..2502], [hit(2499), hit(9), hit(9)]);

    let untyped = Conversion::new(OldHit::LAYOUT, Hit::LAYOUT, Matching::Exact).unwrap();
    assert_eq!(untyped.convert(&stored, &mut vec![0; size_of_val(&hits[..])]), Err(error));
}

#[test]
fn the_earliest_failed_record_is_reported_whichever_op_finds_it() {
    #[derive(Datatype)]
    struct Record<N, F> {
        a: N,
        b: N,
        flag: F,
    }
    type Old = Record<u16, u8>;
    type New = Record<u8, NonZeroU8>;
    let locate_error = |values: [(u16, u16, u8); 3]| {
        let records = &values.map(|(a, b, flag)| Old { a, b, flag });
        let error = evolve::<Old, New>(records).err().unwrap();
        let untyped = Conversion::new(Old::LAYOUT, New::LAYOUT, Matching::Exact).unwrap();
        assert_eq!(
            untyped.convert(&image(records), &mut vec![0; 3 * records.len()]),
            Err(error.clone())
        );
        (error.record(), error.field().to_owned())
    };
    assert_eq!(locate_error([(0, 0, 1), (0, 300, 1), (300, 0, 1)]), (1, "b".into()));
    assert_eq!(locate_error([(0, 0, 0), (0, 300, 1), (300, 0, 1)]), (0, "flag".into()));
}

#[test]
fn errors_give_the_index_in_short_and_long_arrays() {
    let mut records = [([[0_i32; 2]; 5000],); 3];
    records[2].0[4321][1] = -1;
    let error = evolve::<_, ([[u8; 2]; 5000],)>(&records).unwrap_err();
    assert_eq!((error.record(), error.field()), (2, "0[4321][1]"));
}

#[test]
fn a_plan_does_not_grow_with_the_arrays() {
    // A step for each element would not fit in memory.
    let len = (usize::MAX / 128).isqrt();
    let huge = |element| {
        let rows = layout_runtime::Layout::array(element, len).unwrap();
        layout_runtime::Layout::array(rows, len).unwrap()
    };
    let (stored, target) = (huge(clone_layout::<OldHit>()), huge(clone_layout::<Hit>()));
    let conversion = Conversion::new(&stored, &target, Matching::Exact).unwrap();
    let flat = Conversion::new(OldHit::LAYOUT, Hit::LAYOUT, Matching::Exact).unwrap();
    assert_eq!(conversion.differences().len(), flat.differences().len());
}

#[test]
fn a_stored_field_is_skipped_only_on_request() {
    #[derive(Datatype, Debug, PartialEq)]
    struct X {
        x: i64,
    }
    let stored = create_packed_struct([
        ("x", clone_layout::<i64>()),
        ("y", clone_layout::<i64>()),
        ("c", clone_layout::<u8>()),
    ]);
    let rows = layout_runtime::pack(&[(1_i64, 2_i64, 0_u8), (3, 4, 1)]);
    assert_eq!(list_obstacles::<X>(&stored), ["y: removed", "c: removed"]);
    let subset = Converter::<X>::new(&stored, Matching::Subset).unwrap();
    assert_eq!(*subset.convert(&rows).unwrap(), [X { x: 1 }, X { x: 3 }]);
    let field = Converter::<i64>::of_field(&stored, "x", Matching::Exact).unwrap();
    assert_eq!(*field.convert(&rows).unwrap(), [1, 3]);
}

#[test]
fn a_name_goes_before_an_alias() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Renamed {
        #[layout(alias = "old")]
        new: u8,
    }
    let both = create_packed_struct([("old", clone_layout::<u8>()), ("new", clone_layout::<u8>())]);
    assert_eq!(list_obstacles::<Renamed>(&both), ["old: removed"]);
    let subset = Converter::<Renamed>::new(&both, Matching::Subset).unwrap();
    assert_eq!(*subset.convert(&[1, 2]).unwrap(), [Renamed { new: 2 }]);
}

#[derive(Datatype, Clone, Copy)]
#[repr(u8)]
enum OldShape {
    Point,
    Disc { radius: f32 },
    Box { width: u16, height: u16 },
    Line(u8),
}

#[derive(Datatype, Debug, PartialEq)]
#[repr(C, u16)]
enum Shape {
    Ring,
    #[layout(alias = "Box")]
    Rectangle {
        width: u8,
        height: u32,
    },
    Disc {
        #[layout(default = 3)]
        colour: u8,
        radius: f64,
    },
    Point,
}

#[test]
fn variants_are_matched_by_name() {
    let old =
        [OldShape::Box { width: 1, height: 2 }, OldShape::Point, OldShape::Disc { radius: 0.5 }];
    let new = [
        Shape::Rectangle { width: 1, height: 2 },
        Shape::Point,
        Shape::Disc { colour: 3, radius: 0.5 },
    ];
    assert_eq!(evolve::<_, Shape>(&old).unwrap(), new);

    let message = |old| evolve::<_, Shape>(&[OldShape::Point, old]).unwrap_err().to_string();
    assert_eq!(
        message(OldShape::Line(1)),
        "record 1 of Shape: the variant `Line` does not fit Shape exactly"
    );
    assert_eq!(
        message(OldShape::Box { width: 256, height: 0 }),
        "record 1 of Shape, field `Rectangle.width`: 256 does not fit u8 exactly"
    );
}

#[test]
fn an_invalid_stored_tag_does_not_become_an_added_variant() {
    #[derive(Datatype)]
    #[repr(u8)]
    enum Old {
        A,
    }
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(u8)]
    enum New {
        A,
        B,
    }
    assert_eq!(evolve::<_, New>(&[Old::A]).unwrap(), [New::A]);
    let error = read::<New>(Old::LAYOUT, &[0, New::B as u8]).unwrap_err();
    assert_eq!(error.to_string(), "record 1 of New: 1 is not a valid value of the stored type");
}

#[test]
fn validators_see_converted_records_and_equal_ones() {
    #[derive(Datatype, Debug)]
    #[layout(validate = Even::is_even)]
    struct Even(u32);

    impl Even {
        fn is_even(&self) -> bool {
            self.0.is_multiple_of(2)
        }
    }
    let mut halves = vec![(2_u16,); 9000];
    halves[8000].0 = 3;
    let equal: Vec<(u32,)> = evolve(&halves).unwrap();
    for error in [evolve::<_, Even>(&halves).unwrap_err(), evolve::<_, Even>(&equal).unwrap_err()] {
        assert_matches!(error.cause(), Cause::Refused { .. });
        assert_eq!(error.record(), 8000);
    }
}

#[test]
fn equal_layouts_are_an_identity_that_still_cleans_padding() {
    let converter = Converter::<OldHit>::new(OldHit::LAYOUT, Matching::Exact).unwrap();
    assert!(converter.is_identity());
    let cleaned = converter.convert(&[0xBE; 12]).unwrap();
    assert_eq!(cleaned.as_bytes()[..5], [0xBE, 0xBE, 0, 0, 0xBE]);
    // The same size and offsets, but the stored padding is no part of the wider number.
    assert!(!Converter::<u64>::new(Align8::<u8>::LAYOUT, Matching::Exact).unwrap().is_identity());
}

#[test]
fn wrong_lengths_are_errors() {
    let converter = Converter::<Hit>::new(OldHit::LAYOUT, Matching::Exact).unwrap();
    let cause = Cause::WrongLength { expected: 24, found: 13 };
    assert_eq!(converter.convert(&[0; 13]).unwrap_err().cause(), &cause);
    assert_eq!(converter.convert_into(&[0; 13], &mut [hit(0); 2]).unwrap_err().cause(), &cause);
    let untyped = Conversion::new(u8::LAYOUT, u16::LAYOUT, Matching::Exact).unwrap();
    assert!(untyped.convert(&[0; 2], &mut [0; 5]).is_err());
    assert!(untyped.convert(&[0; 2], &mut [0; 6]).is_err());
}

#[test]
fn records_without_bytes_are_counted_by_the_caller() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Grown {
        #[layout(default = 4)]
        added: u8,
    }
    let mut grown = Buffer::<Grown>::new();
    Converter::new(&create_packed_struct([]), Matching::Exact)
        .unwrap()
        .append(&[], 2, &mut grown)
        .unwrap();
    assert_eq!(grown.as_bytes(), [4, 4]);
    let mut units = Buffer::<()>::new();
    Converter::new(&create_packed_struct([]), Matching::Exact)
        .unwrap()
        .append(&[], 3, &mut units)
        .unwrap();
    assert_eq!(units.len(), 3);
}
