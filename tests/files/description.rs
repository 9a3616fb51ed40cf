//! Layouts as JSON.

use layout_runtime::{Datatype, Layout};

use crate::samples::{Everything, Hit};
use crate::support::assert_fails;

#[test]
fn a_description_gives_the_same_layout_and_fingerprints() {
    let layout = Layout::from_json(&Everything::LAYOUT.to_json()).unwrap();
    assert_eq!(layout, *Everything::LAYOUT);
    assert_eq!(layout.layout_fingerprint(), Everything::LAYOUT.layout_fingerprint());
    assert_eq!(layout.to_string(), Everything::LAYOUT.to_string());
}

#[test]
#[cfg(all(target_endian = "little", target_pointer_width = "64"))]
fn the_form_is_as_specified() {
    assert_eq!(
        Hit::LAYOUT.to_json(),
        r#"{"struct":{"name":"Hit","size":24,"align":8,"fields":[{"name":"kind","offset":0,"type":"u8"},{"name":"energy","offset":8,"type":"f64"},{"name":"cell","offset":16,"type":"u16"}]}}"#
    );
}

#[test]
fn the_deepest_layout_is_read_and_deeper_ones_are_refused() {
    let enums = |depth: usize| {
        (1..=depth).fold(r#""u8""#.into(), |inner: String, level| {
            format!(
                r#"{{"enum":{{"name":"","size":{},"align":1,"tag":"u8","variants":[{{"name":"A","discriminant":0,"fields":[{{"name":"0","offset":1,"type":{inner}}}]}}]}}}}"#,
                level + 1
            )
        })
    };
    assert_eq!(Layout::from_json(&enums(64)).unwrap().to_json(), enums(64));
    assert_fails(Layout::from_json(&enums(65)), &["more than 64"]);
    assert_fails(Layout::from_json(&r#"{"byte_string":"#.repeat(100_000)), &["more than 64"]);
    assert_fails(Layout::from_json(&r#"{"byte_string":"#.repeat(390)), &["EOF"]);
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    assert_fails(Layout::from_json(r#""u24""#), &["unknown type \"u24\""]);
    assert_fails(Layout::from_json(&Hit::LAYOUT.to_json().replace(":16", ":15")), &["overlap"]);
    assert_fails(
        Layout::from_json(&Hit::LAYOUT.to_json().replace("24", "17")),
        &["outside its record"],
    );
}
