//! Pairs the arrays of two files, and compares their shapes and layouts.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::io::Write;

use clap::Args;
use console::style;
use layout_runtime::convert::{self, Change, Difference};
use layout_runtime::layout::{Escaped, path};

use super::common_layout::{count_parts, find_common_layout, have_same_logical_types};
use super::records::{RecordComparison, RecordCounts};
use super::tolerance::Tolerance;
use crate::arrays;
use crate::extras::{compare_extras, have_same_bytes};
use crate::input::{Array, Input};
use crate::output::{Output, format_count};
use crate::status::{Result, Status};

/// Matching and converting two different layouts takes about 2 KiB of memory for each part.
const MAX_PART_COUNT: usize = 200_000;

#[derive(Args)]
pub(crate) struct DiffOptions {
    /// Pair records by the value of this field, and not by position
    #[arg(long, value_name = "FIELD")]
    key: Option<String>,
    #[command(flatten)]
    tolerance: Tolerance,
}

pub(crate) fn compare_files(
    files: [&Input; 2],
    options: &DiffOptions,
    limit: usize,
    out: &mut Output,
) -> Result<Status> {
    let mut status = compare_attributes(files, out)?;
    status =
        status.max(compare_extras(files, out).unwrap_or_else(|error| out.report_error(&*error)));
    let names = files.map(Input::names);
    let pairs = match names.each_ref().map(Vec::as_slice) {
        // The array of a `.npy` file has no name to go by.
        [&[a], &[b]] if files.iter().any(|file| file.is_nameless()) => vec![[a, b]],
        [a, _] => {
            let sets = names.each_ref().map(|names| names.iter().collect::<HashSet<_>>());
            for (side, file) in files.into_iter().enumerate() {
                for name in names[side].iter().filter(|name| !sets[1 - side].contains(name)) {
                    let label = arrays::format_label(file, name);
                    writeln!(out, "{label}: only in {}", arrays::format_path(file))?;
                    status = Status::DirtyOrDifferent;
                }
            }
            a.iter().filter(|name| sets[1].contains(name)).map(|&name| [name; 2]).collect()
        }
    };
    if let Some(key) = &options.key {
        let has_key = |&[name, _]: &[&str; 2]| {
            files[0].array(name).is_ok_and(|array| path::locate(array.layout(), key).is_some())
        };
        if !pairs.iter().any(has_key) {
            return Err(format!("the key `{}` is not a field of any array", Escaped(key)).into());
        }
    }
    for names in pairs {
        let mut compare = || {
            let arrays = [&files[0].array(names[0])?, &files[1].array(names[1])?];
            Pair { files, arrays, label: arrays::format_label(files[0], names[0]), options, limit }
                .compare(out)
        };
        status = status.max(compare().unwrap_or_else(|error| out.report_error(&*error)));
    }
    Ok(status)
}

fn compare_attributes(files: [&Input; 2], out: &mut Output) -> Result<Status> {
    let [a, b] = files.map(Input::attributes);
    for name in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
        let [left, right] = [a, b].map(|side| side.get(name));
        if left != right {
            let text = |value: Option<_>| value.map_or("none".into(), |text| format!("{text:?}"));
            writeln!(out, "attribute {}: {} != {}", Escaped(name), text(left), text(right))?;
        }
    }
    let unreadable = files.iter().flat_map(|file| file.unreadable_attributes());
    if let Some(name) = unreadable.min() {
        let error = format!(
            "attribute {} is not compared: it holds neither numbers nor text",
            Escaped(name)
        );
        return Ok(out.report_error(&error));
    }
    Ok(Status::from_findings(a != b))
}

/// The library describes a change as a step of a conversion; here neither side is the target.
fn describe_difference(difference: &Difference) -> String {
    let location = match difference.path() {
        "" => "layout".into(),
        path => format!("layout of `{}`", Escaped(path)),
    };
    let (a, b) = (difference.stored(), difference.target());
    match (difference.change(), a, b) {
        (Change::VariantRemoved, ..) | (_, _, None) => {
            format!("{location}: only in the first file")
        }
        (Change::VariantAdded, ..) | (_, None, _) => format!("{location}: only in the second file"),
        (change @ (Change::Reordered | Change::Retagged { .. }), ..) => {
            format!("{location}: {change}")
        }
        (change, Some(a), Some(b)) if a == b || is_padding(change) => {
            format!("{location}: {change}")
        }
        (_, Some(a), Some(b)) => format!("{location}: {a} != {b}"),
    }
}

fn is_padding(change: &Change) -> bool {
    matches!(change, Change::Moved { .. } | Change::Padding { .. })
}

struct Pair<'a> {
    files: [&'a Input; 2],
    arrays: [&'a Array<'a>; 2],
    label: String,
    options: &'a DiffOptions,
    limit: usize,
}

impl Pair<'_> {
    fn compare(&self, out: &mut Output) -> Result<Status> {
        let ([a, b], label) = (self.arrays, &self.label);
        let mut findings = Vec::new();
        let mut is_different = a.shape() != b.shape();
        if is_different {
            findings.push(format!("shape {:?} != {:?}", a.shape(), b.shape()));
        }

        let is_same_layout = a.layout() == b.layout();
        if !is_same_layout && count_parts(a.layout()).max(count_parts(b.layout())) > MAX_PART_COUNT
        {
            let reason = format!("they have more than {MAX_PART_COUNT} fields and array lengths");
            let summary = style("different").red();
            writeln!(out, "{label}: {summary}; the layouts differ, and are not matched: {reason}")?;
            return Ok(Status::DirtyOrDifferent);
        }
        let changes = convert::differences(a.layout(), b.layout());
        if !changes.is_empty() {
            changes
                .iter()
                .try_for_each(|change| writeln!(out, "{label}: {}", describe_difference(change)))?;
            let is_padding_only = changes.iter().all(|it| is_padding(it.change()));
            is_different |= !is_padding_only;
            findings.push(match is_padding_only {
                true => "the layouts differ in padding alone".into(),
                false => "the layouts differ".into(),
            });
        }

        drop(changes);
        // A conversion accepts a unit or a text encoding on one side only.
        if !is_different && !have_same_logical_types(a.layout(), b.layout()) {
            is_different = true;
            findings.push("the units or the kinds of text or time differ".into());
        }

        let mut uncompared_paths = Vec::new();
        let common = match is_same_layout {
            true => Some(Cow::Borrowed(a.layout())),
            false => find_common_layout(a.layout(), b.layout(), "", &mut uncompared_paths)
                .map(Cow::Owned),
        };
        is_different |= common.is_none() || !uncompared_paths.is_empty();
        for path in uncompared_paths.iter().filter(|path| !path.is_empty()) {
            writeln!(
                out,
                "{label}: field `{}` is not compared: no type holds both",
                Escaped(path)
            )?;
        }
        // With other row lengths, equal indices are different coordinates.
        let rows_match = a.shape().get(1..) == b.shape().get(1..);
        match common.filter(|common| rows_match && (common.size() > 0 || !is_different)) {
            None => findings.push("the records cannot be compared".into()),
            Some(common) => {
                let sides = [(self.files[0], a), (self.files[1], b)];
                let limits = (self.options.tolerance, self.limit);
                let comparison = RecordComparison::new(sides, &common, limits, label, out)?;
                // An array without the key, such as a step number or a grid, has no order to undo.
                let key =
                    self.options.key.as_deref().filter(|key| path::locate(&common, key).is_some());
                let RecordCounts { compared, different, padding_only, unmatched } = match key {
                    Some(key) => comparison.compare_by_key(key)?,
                    None => comparison.compare_by_index()?,
                };
                let records = format_count(compared, "record");
                findings.push(match (different, is_different) {
                    (0, false) => records,
                    (0, true) => format!("{records} equal in all that was compared"),
                    _ => format!("fields differ in {different} of {records}"),
                });
                if padding_only > 0 {
                    findings.push(format!("padding alone differs in {padding_only}"));
                }
                if unmatched > 0 {
                    findings.push(format!("{} in one file only", format_count(unmatched, "key")));
                }
                is_different |= different > 0 || unmatched > 0;
            }
        }

        if !have_same_bytes(a.trailing_bytes()?, b.trailing_bytes()?)? {
            is_different = true;
            let (a, b) = (a.trailing_len(), b.trailing_len());
            findings.push(format!("the stray bytes after the records differ, {a} and {b} of them"));
        }

        let summary = if is_different { style("different").red() } else { style("equal").green() };
        writeln!(out, "{label}: {summary}; {}", findings.join("; "))?;
        out.flush()?;
        Ok(Status::from_findings(is_different))
    }
}
