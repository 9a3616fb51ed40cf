//! Entries and the lookup of fields, at compile time and at run time.

use layout_runtime::layout::{ByteOrder, Entries, Kind, Opaque, Part};
use layout_runtime::{Align64, Datatype, Layout};

use crate::stored::{record, scalar};
use crate::types::*;

fn format_entries(entries: Entries<'_>) -> String {
    let words = entries.map(|entry| {
        let name = match entry.part {
            Part::Field(field) => field.name(),
            Part::Tag(_) => "tag",
            Part::Value(_) => "value",
            Part::Padding => "_",
        };
        format!("{name}@{}+{}", entry.offset, entry.size)
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn padding_has_entries_of_its_own() {
    assert_eq!(format_entries(Hit::LAYOUT.entries()), "kind@0+1 _@1+3 id@4+4 cell@8+2 _@10+2");
    assert_eq!(format_entries(Reading::LAYOUT.variant_entries(0)), "tag@0+1 _@1+15");
    assert_eq!(format_entries(Reading::LAYOUT.variant_entries(1)), "tag@0+1 _@1+7 0@8+8");
}

#[test]
fn a_wrapper_only_lengthens_the_last_gap() {
    assert_eq!(
        format_entries(Align64::<Hit>::LAYOUT.entries()),
        "kind@0+1 _@1+3 id@4+4 cell@8+2 _@10+54"
    );
    assert_eq!(format_entries(Align64::<u8>::LAYOUT.entries()), "value@0+1 _@1+63");
}

#[test]
fn trailing_bytes_are_kept() {
    let float = || scalar(layout_runtime::layout::Primitive::F32);
    let layout = record(16, [("y", 8, float()), ("x", 0, float())]);
    assert_eq!(format_entries(layout.entries()), "x@0+4 _@4+4 y@8+4 _@12+4");
}

#[test]
fn an_empty_field_does_not_split_a_gap() {
    let expected = "before@0+0 flag@0+1 aligner@4+0 _@1+7 value@8+8 unit@16+0";
    assert_eq!(format_entries(Empties::LAYOUT.entries()), expected);
}

#[test]
fn adjacent_holes_are_one_gap() {
    let opaque = Opaque::owned("state", vec![0..1, 3..4, 4..6], ByteOrder::NATIVE);
    let layout = Layout::owned("", 8, 1, Kind::Opaque(opaque)).unwrap();
    assert_eq!(format_entries(layout.entries()), "_@0+1 value@1+2 _@3+3 value@6+2");
}

#[test]
fn entries_and_fields_can_be_read_in_const() {
    const GAPS: usize = {
        let (mut entries, mut gaps) = (Hit::LAYOUT.entries(), 0);
        while let Some(entry) = entries.next_entry() {
            gaps += matches!(entry.part, Part::Padding) as usize;
        }
        gaps
    };
    const KSL: usize = Magnet::LAYOUT.field("ksl").unwrap().offset();
    assert_eq!((GAPS, KSL), (2, 96));
}

#[test]
fn a_field_is_found_by_its_whole_name() {
    assert_eq!(Magnet::LAYOUT.field("k1s").unwrap().offset(), 8);
    assert_eq!(Spelled::LAYOUT.field("type").unwrap().offset(), 0);
    for name in ["", "k", "k1ss", "kxl"] {
        assert!(Magnet::LAYOUT.field(name).is_none(), "{name}");
    }
}
