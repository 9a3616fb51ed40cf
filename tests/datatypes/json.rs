//! Descriptions from elsewhere are checked as strictly as arguments are.

use layout_runtime::Type;

#[test]
fn bad_descriptions() {
    for (text, cause) in [
        (r#""f65""#, "expected the name of a primitive"),
        (r#"{"primitive":"f64"}"#, "unknown variant `primitive`"),
        (r#"{}"#, "expected enum"),
        (r#"{"dup":{"of":"u8"},"resized":{}}"#, "more than one constructor"),
        (r#"{"dup":{"of":"u8","count":1}}"#, "unknown field `count`"),
        (r#"{"contiguous":{"of":"u8"}}"#, "missing field `count`"),
        (r#"{"contiguous":{"count":-1,"of":"u8"}}"#, "integer `-1`"),
        (r#"{"contiguous":{"count":18446744073709551615,"of":"u8"}}"#, "overflow"),
        (r#"{"indexed":{"blocks":[1],"displacements":[],"of":"u8"}}"#, "`displacements` has 0"),
    ] {
        let error = serde_json::from_str::<Type>(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

/// Unlike its parser, `serde_json`'s `Value` sets no limit of its own.
#[test]
fn nesting_is_limited() {
    let nested = |depth: usize| {
        let wrap = |key: &str, inner| {
            serde_json::Value::Object([(key.into(), inner)].into_iter().collect())
        };
        serde_json::from_value::<Type>(
            (0..depth).fold("u8".into(), |of, _| wrap("dup", wrap("of", of))),
        )
    };
    assert_eq!(nested(500).unwrap_err().to_string(), "types are nested more than 160 deep");
    assert_eq!(nested(Type::MAX_DEPTH).unwrap().size(), 1);
}
