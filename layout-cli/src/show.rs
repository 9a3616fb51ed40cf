//! `layout show`, for people.

use std::io::Write;

use console::style;
use layout_runtime::ArrayOrder;
use layout_runtime::inspect::Value;
use layout_runtime::layout::Escaped;

use crate::input::{Array, Input};
use crate::output::{Output, format_count};
use crate::status::{Result, Status};
use crate::{arrays, map};

pub(crate) fn write_summary(file: &Input, out: &mut Output) -> Result<()> {
    let arrays = format_count(file.names().len(), "array");
    writeln!(out, "{}: {}, {arrays}", arrays::format_path(file), file.format_name())?;
    for (name, text) in file.attributes() {
        writeln!(out, "  {} = {text:?}", Escaped(name))?;
    }
    Ok(())
}

pub(crate) fn write_array(
    file: &Input,
    array: &Array,
    records: usize,
    out: &mut Output,
) -> Result<Status> {
    let (layout, label) = (array.layout(), style(arrays::format_label(file, array.name())).bold());
    write!(out, "\n{label}: {}, shape {:?}", format_count(array.count(), "record"), array.shape())?;
    if array.order() != ArrayOrder::C {
        write!(out, ", Fortran order")?;
    }
    if array.is_columnar() {
        write!(out, ", stored as columns")?;
    }
    writeln!(out, "\n\n{layout}")?;
    map::write_text(layout, out)?;

    let shown = records.min(array.count());
    let width = shown.saturating_sub(1).to_string().len();
    arrays::visit_first_records(array, shown, |index, image| {
        let value = Value::new(layout, image).ok_or("a record is cut short")?;
        let gap = if index == 0 { "\n" } else { "" };
        writeln!(out, "{gap}{} {value}", style(format_args!("[{index:>width$}]")).dim())?;
        Ok(!out.is_closed())
    })?;
    if 0 < shown && shown < array.count() {
        writeln!(out, "... and {} more", array.count() - shown)?;
    }
    Ok(Status::CleanOrEqual)
}
