use insta::assert_snapshot;
use layout_runtime::Datatype;
use layout_runtime::file::npy;

use crate::directory::{Directory, Hit, hits};

const DIFF: [&str; 3] = ["diff", "a", "b"];

fn diff_of<A: Datatype, B: Datatype>(status: i32, a: &[A], b: &[B]) -> String {
    let directory = Directory::new();
    directory.checkpoint("a", |file| file.array("x", a).unwrap());
    directory.checkpoint("b", |file| file.array("x", b).unwrap());
    directory.expect(status, &["diff", "b", "a"]);
    directory.expect(status, &DIFF)
}

#[test]
fn padding_alone_is_said_to_be_so_and_counts_as_equal() {
    let directory = Directory::new();
    directory.npy("a", &hits(30_000));
    directory.npy("b", &hits(30_000));
    assert_snapshot!(directory.expect(0, &DIFF), @"a: equal; 30000 records");
    directory.poke_hit("b", 30_000, 20_000, 1);
    assert_snapshot!(directory.expect(0, &DIFF), @"a: equal; 30000 records; padding alone differs in 1");
    directory.poke_hit("b", 30_000, 29_999, 0);
    directory.poke_hit("b", 30_000, 29_999, 3);
    assert_snapshot!(directory.expect(1, &DIFF), @r"
    a: record 29999, field `kind`: 1 != 190
    a: different; fields differ in 1 of 30000 records; padding alone differs in 1
    ");
}

#[test]
fn a_packed_struct_equals_its_padded_twin() {
    #[derive(Datatype)]
    #[repr(C, packed)]
    struct Packed {
        kind: u8,
        id: u32,
        cell: u16,
    }
    assert_snapshot!(diff_of(0, &hits(1), &[Packed { kind: 1, id: 0, cell: 7 }]), @r"
    x: layout: padding of 5 bytes is now 0
    x: layout of `id`: moved from offset 4 to 1
    x: layout of `cell`: moved from offset 8 to 5
    x: equal; the layouts differ in padding alone; 1 record
    ");
    assert!(diff_of(1, &hits(1), &[Packed { kind: 1, id: 0, cell: 8 }]).contains("`cell`: 7 != 8"));
}

#[test]
fn changed_layouts_are_compared_in_the_fields_that_both_have() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Old {
        id: u32,
        gone: u8,
        hits: [Hit; 1],
        odd: u8,
    }
    #[derive(Datatype)]
    #[repr(C)]
    struct NewHit {
        kind: u16,
        id: u32,
    }
    #[derive(Datatype)]
    #[repr(C)]
    struct New {
        id: i32,
        hits: [NewHit; 1],
        odd: [u8; 2],
        added: f32,
    }
    let old = Old { id: u32::MAX, gone: 0, hits: [hits(1)[0]], odd: 0 };
    let new = New { id: -1, hits: [NewHit { kind: 257, id: 0 }], odd: [0; 2], added: 0.0 };
    assert_snapshot!(diff_of(1, &[old], &[new]), @r"
    x: layout: padding of 6 bytes is now 2
    x: layout of `id`: u32 != i32
    x: layout of `hits`: moved from offset 8 to 4
    x: layout of `hits[]`: padding of 5 bytes is now 2
    x: layout of `hits[].kind`: u8 != u16
    x: layout of `hits[].cell`: only in the first file
    x: layout of `odd`: moved from offset 20 to 12
    x: layout of `odd`: u8 != [u8; 2]
    x: layout of `added`: only in the second file
    x: layout of `gone`: only in the first file
    x: field `odd` is not compared: no type holds both
    x: record 0, field `id`: 4294967295 != -1
    x: record 0, field `hits[0].kind`: 1 != 257
    x: different; the layouts differ; fields differ in 1 of 1 record
    ");
}

#[test]
fn variants_are_matched_by_name() {
    #[derive(Datatype)]
    #[repr(u8)]
    enum Old {
        On,
        Off,
    }
    #[derive(Datatype)]
    #[repr(u8)]
    enum New {
        Broken,
        On,
        Off,
    }
    assert_snapshot!(diff_of(1, &[Old::On, Old::Off], &[New::On, New::Broken]), @r"
    x: layout of `Broken`: only in the second file
    x: layout of `On`: tag 0 is now 1
    x: layout of `Off`: tag 1 is now 2
    x: record 1: Off != Broken
    x: different; the layouts differ; fields differ in 1 of 2 records
    ");
}

#[test]
fn floats_are_compared_by_their_bits() {
    diff_of(0, &[f64::NAN], &[f64::NAN]);
    assert!(diff_of(1, &[0.0f64], &[-0.0f64]).contains("0.0 != -0.0"));
    assert_snapshot!(diff_of(1, &[1.5f32], &[1.5f64]), @r"
    x: layout: f32 != f64
    x: different; the layouts differ; 1 record equal in all that was compared
    ");
}

#[test]
fn shapes_arrays_and_attributes_count() {
    assert_snapshot!(diff_of(1, &hits(2), &hits(3)), @"x: different; shape [2] != [3]; 2 records equal in all that was compared");
    let directory = Directory::new();
    directory.checkpoint("a", |file| {
        file.attribute("step", 1);
        file.shaped("grid", &[0u8; 6], &[2, 3]).unwrap();
        file.array("hits", &hits(2)).unwrap();
        file.value("old", &1u8).unwrap();
    });
    directory.checkpoint("b", |file| {
        file.attribute("step", 2);
        file.shaped("grid", &[0u8; 6], &[3, 2]).unwrap();
        file.columns("hits", &hits(2)).unwrap();
        file.value("new", &1u8).unwrap();
    });
    assert_snapshot!(directory.expect(1, &DIFF), @r#"
    attribute step: "1" != "2"
    old: only in a
    new: only in b
    grid: different; shape [2, 3] != [3, 2]; the records cannot be compared
    hits: equal; 2 records
    "#);
}

#[test]
fn the_way_of_storing_does_not_count() {
    let (directory, fortran) = (Directory::new(), "'fortran_order': True, 'shape': (2, 3)");
    npy::save_shaped(directory.path("a"), &[0u8, 1, 2, 3, 4, 5], &[2, 3]).unwrap();
    directory.raw_npy("b", "'|u1'", fortran, &[0, 3, 1, 4, 2, 5]);
    directory.checkpoint("c", |file| file.shaped("x", &[0u8, 1, 2, 3, 4, 5], &[2, 3]).unwrap());
    directory.expect(0, &DIFF);
    directory.expect(0, &["diff", "b", "c"]);
    directory.raw_npy("d", "'|u1'", fortran, &[0, 9, 1, 4, 2, 5]);
    for other in ["a", "b"] {
        assert!(directory.expect(1, &["diff", other, "d"]).contains("record 3: 3 != 9"));
    }
}

#[test]
fn equal_bytes_of_another_meaning_differ() {
    let (directory, one) = (Directory::new(), "'fortran_order': False, 'shape': (1,)");
    directory.raw_npy("a", "'<M8[s]'", one, &[1; 8]);
    for other in ["'<M8[ns]'", "'<m8[s]'", "'<i8'", "'>M8[s]'", "'|S8'"] {
        directory.raw_npy("b", other, one, &[1; 8]);
        directory.expect(1, &DIFF);
    }
}

#[test]
fn an_invalid_value_that_cannot_be_converted_is_an_error() {
    let (directory, fortran) = (Directory::new(), "'fortran_order': True, 'shape': (2, 3)");
    directory.raw_npy("a", "[('ok', '|b1'), ('', '|V1')]", fortran, &[0; 12]);
    directory.raw_npy("b", "[('ok', '|b1')]", fortran, &[0, 7, 0, 0, 0, 0]);
    let message = directory.expect_error(&DIFF);
    assert!(
        message.starts_with("error: b: ") && message.contains("record 3, field `ok`"),
        "{message}"
    );
}
