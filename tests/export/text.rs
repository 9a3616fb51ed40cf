//! What a header says, checked with no compiler.

use insta::assert_snapshot;
use layout_runtime::export::CHeader;
use layout_runtime::layout::{Enum, Field, Fields, Kind, LogicalType, Primitive, Scalar, Variant};
use layout_runtime::{Datatype, Layout};

use crate::samples::*;

/// The header without the part that every header has.
fn definitions(layouts: &[&Layout]) -> String {
    header_of(layouts).strip_prefix(&header_of(&[])).unwrap().trim().into()
}

#[cfg(all(target_endian = "little", target_pointer_width = "64"))]
#[test]
fn snapshots() {
    assert_snapshot!("whole", header_of(&[Hit::LAYOUT]));
    assert_snapshot!("alignment", definitions(&[Packed::LAYOUT, OverAligned::LAYOUT]));
    assert_snapshot!("enum_with_data", definitions(&[Reading::LAYOUT]));
    assert_snapshot!("kinds", definitions(&[Kinds::LAYOUT]));
    assert_snapshot!("from_a_file", definitions(&[&from_a_file()]));
    let awkward = definitions(&[&awkward_members()]);
    assert_snapshot!("awkward_members", awkward.split("LAYOUT_FUNCTION void").next().unwrap());
}

#[test]
fn instances_of_a_generic_type_get_names_of_their_own() {
    let mut header = CHeader::new();
    let layouts = [Tagged::<u16>::LAYOUT, Tagged::<f64>::LAYOUT, Tagged::<u16>::LAYOUT];
    assert_eq!(layouts.map(|layout| header.add(layout).unwrap()), ["Tagged", "Tagged_2", "Tagged"]);
    assert_eq!(header.to_string().matches("typedef struct").count(), 2);
}

#[test]
fn a_chosen_name_is_used_by_later_types() {
    let mut header = CHeader::new();
    assert_eq!(header.add_as("Short", Tagged::<u16>::LAYOUT).unwrap(), "Short");
    assert_eq!(header.add(Tagged::<Tagged<u16>>::LAYOUT).unwrap(), "Tagged");
    assert!(header.to_string().contains("struct Short v;"));
}

#[test]
fn a_type_of_no_size_is_not_declared() {
    assert_eq!(CHeader::new().add(<()>::LAYOUT), None);
    assert!(!header_of(&[<[Hit; 0]>::LAYOUT]).contains("typedef struct"));
}

#[test]
fn a_wrapper_around_nothing_is_all_padding() {
    let nothing = r#"{"struct": {"name": "", "size": 0, "align": 1, "fields": []}}"#;
    let fields = format!(r#"[{{"name": "0", "offset": 0, "type": {nothing}}}]"#);
    let wrapper = format!(r#"{{"name": "W", "size": 2, "align": 2, "fields": {fields}}}"#);
    let wrapper = Layout::from_json(&format!(r#"{{"wrapper": {wrapper}}}"#)).unwrap();
    for layout in [structure("Outer", 2, [("slot", 0, wrapper.clone())]), wrapper] {
        let text = definitions(&[&layout]);
        assert_eq!(text.matches("typedef struct").count(), 1, "{text}");
        assert!(text.contains("uint8_t padding_0[2];"), "{text}");
    }
}

#[test]
fn a_long_array_is_a_loop() {
    let text = definitions(&[<[Hit; 1_000_000]>::LAYOUT]);
    assert!(text.contains("i < 1000000") && text.len() < 2000, "{text}");
}

#[test]
fn no_name_leaves_its_identifier_or_comment() {
    for &name in AWKWARD_NAMES {
        let field = scalar(Primitive::U8);
        let text = definitions(&[&structure(name, 1, [(name, 0, field)]), &structure(name, 0, [])]);
        assert!(text.chars().all(|c| matches!(c, '\n' | ' '..='~')), "{text}");
        assert!(!text.contains("??"), "{text}");
        for line in text.lines() {
            let (code, comment) = line.split_once("/* ").unwrap_or((line, "*/"));
            assert!(!comment.strip_suffix("*/").unwrap().contains('*'), "{line}");
            let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            assert!(
                !words.any(|word| word == "error") && !code.contains(['\\', '"', '/']),
                "{line}"
            );
        }
    }
}

/// In quadratic time this would hash 300 million variants.
#[test]
fn an_enum_of_many_variants_is_declared() {
    let variants = (0..30_000).map(|tag| {
        let fields = Fields::owned(vec![Field::owned("0", 4, scalar(Primitive::U8))]);
        Variant::owned(format!("V{tag}"), tag, if tag % 3 == 0 { fields } else { Fields::NONE })
    });
    let description = Enum::owned(Scalar::native(Primitive::U32), variants.collect());
    let layout = Layout::owned("Many", 8, 4, Kind::Enum(description)).unwrap();
    assert_eq!(definitions(&[&layout]).matches("typedef struct").count(), 10_000);
}

#[test]
fn byte_strings_are_arrays_of_char() {
    let text = <[u8; 4]>::LAYOUT.clone().with_logical_type(LogicalType::Utf8String);
    let header = definitions(&[&structure("Labelled", 4, [("label", 0, text)])]);
    assert!(header.contains("    char label[4];"), "{header}");
}
