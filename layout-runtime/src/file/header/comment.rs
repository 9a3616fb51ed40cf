//! The comment in a header that says what `descr` cannot, such as the names of variants.

use std::collections::HashMap;
use std::format;
use std::string::String;
use std::vec::Vec;

use super::dtype::Dtype;
use crate::file::error::{Error, Result, error};
use crate::file::record_type::RecordType;
use crate::layout::{Field, Fields, Kind, Layout};

const WHOLE: &str = "# layout: ";
const PARTS: &str = "# layout of some fields: ";

/// Describes all of `layout`.
pub(super) fn describe_all(layout: &RecordType) -> String {
    format!("{WHOLE}{}", layout.json())
}

/// Describes only the fields of a wide struct that need it.
pub(super) fn describe_lossy_fields(layout: &RecordType) -> String {
    match layout.kind() {
        Kind::Struct(_) => format!("{PARTS}{}", select_lossy_fields(layout).to_json()),
        _ => describe_all(layout),
    }
}

/// The layout that `comment` gives to records of the `plain` one, unless it is another program's.
pub(super) fn parse(comment: &str, plain: &Layout) -> Result<Option<Layout>> {
    if let Some(json) = comment.strip_prefix(PARTS) {
        let merged = merge_fields(plain, &Layout::from_json(json)?);
        // The writer knew that the other fields are plain, which makes them described too.
        let json = merged.ok_or_else(report_disagreement)?.to_json();
        return Ok(Some(Layout::from_json(&json)?));
    }
    Ok(comment.strip_prefix(WHOLE).map(Layout::from_json).transpose()?)
}

pub(super) fn report_disagreement() -> Error {
    error!(Corrupt, "the header's two descriptions of the type differ")
}

/// `layout` without the fields that `descr` describes in full.
fn select_lossy_fields(layout: &Layout) -> Layout {
    let Kind::Struct(fields) = layout.kind() else { return layout.clone() };
    let lossy = fields.iter().filter(|field| Dtype::of(field.layout().erased()).is_lossy);
    let parts =
        lossy.map(|field| with_layout(field, select_lossy_fields(field.layout()))).collect();
    with_fields(layout, parts).expect("some of the fields fit where all did")
}

/// The inverse of [`select_lossy_fields`], with the other fields taken from `plain`.
fn merge_fields(plain: &Layout, parts: &Layout) -> Option<Layout> {
    let Kind::Struct(described) = parts.kind() else { return Some(parts.clone()) };
    let described: HashMap<&str, &Layout> =
        described.iter().map(|field| (field.name(), field.layout())).collect();
    let fields = plain.fields().iter().map(|field| match described.get(field.name()) {
        Some(part) => Some(with_layout(field, merge_fields(field.layout(), part)?)),
        None => Some(field.clone()),
    });
    with_fields(parts, fields.collect::<Option<_>>()?)
}

fn with_layout(field: &Field, layout: Layout) -> Field {
    Field::owned(String::from(field.name()), field.offset(), layout)
}

fn with_fields(record: &Layout, fields: Vec<Field>) -> Option<Layout> {
    let kind = Kind::Struct(Fields::owned(fields));
    Layout::owned(String::from(record.name()), record.size(), record.align(), kind).ok()
}
