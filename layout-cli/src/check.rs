//! `layout check`.

use std::io::Write;

use console::style;
use layout_runtime::inspect;

use crate::arrays::{self, count_unequal, to_row_major_index};
use crate::extras::check_extras;
use crate::input::{Array, Input};
use crate::output::{self, Output, format_count};
use crate::selection::Selection;
use crate::status::{Result, Status};

pub(crate) fn check_file(
    file: &Input,
    selection: &Selection,
    limit: usize,
    out: &mut Output,
) -> Result<Status> {
    let status =
        selection.visit_arrays(file, out, |array, out| check_array(file, array, limit, out));
    Ok(if selection.is_whole_file() { status.max(check_extras(file, out)?) } else { status })
}

fn check_array(file: &Input, array: &Array, limit: usize, out: &mut Output) -> Result<Status> {
    let (layout, label) = (array.layout(), arrays::format_label(file, array.name()));
    let index_of = |position| to_row_major_index(position, array.shape(), array.order());
    let progress = output::create_progress_bar(arrays::count_bytes(array));
    let (mut dirty, mut unlisted, mut scrubbed) = (0, limit, Vec::new());

    let mut images = array.stored_images(array.order())?;
    while let Some(chunk) = images.next_chunk()? {
        if let Err(error) = inspect::check(layout, chunk.bytes) {
            // Damage would explain the value, so it is the better thing to report.
            array.verify()?;
            let size = layout.size();
            let alone = |at| inspect::check(layout, &chunk.bytes[at * size..][..size]).err();
            let error = arrays::renumber_error(error, |at| index_of(chunk.first + at), alone);
            return Err(format!("{}: array \"{label}\": {error}", arrays::format_path(file)).into());
        }
        if inspect::dirty_padding(layout, chunk.bytes)?.next().is_some() {
            arrays::reserve(&mut scrubbed, chunk.bytes.len())?;
            chunk.bytes.clone_into(&mut scrubbed);
            inspect::scrub(layout, &mut scrubbed)?;
            dirty += count_unequal(chunk.bytes, &scrubbed, layout.size());
            for mut padding in inspect::dirty_padding(layout, chunk.bytes)?.take(unlisted) {
                padding.record = index_of(chunk.first + padding.record);
                out.print_finding(&progress, format_args!("{label}: {padding}"))?;
                unlisted -= 1;
            }
        }
        progress.inc(chunk.bytes.len() as u64);
    }
    // This reads only what the records did not cover.
    array.verify()?;
    drop(progress);

    let records = format_count(array.count(), "record");
    let checksums = if array.has_checksums() { "checksums match" } else { "no checksums" };
    let mut faults = Vec::new();
    if dirty > 0 {
        faults.push(format!("{} in {dirty} of {records}", style("dirty padding").red()));
    }
    if let len @ 1.. = array.trailing_len() {
        faults.push(format!("{}, {len} of them, after {records}", style("stray bytes").red()));
    }
    let summary = match faults.is_empty() {
        true => format!("{}, {records}", style("clean").green()),
        false => faults.join("; "),
    };
    writeln!(out, "{label}: {summary}; {checksums}")?;
    out.flush()?;
    Ok(Status::from_findings(!faults.is_empty()))
}
