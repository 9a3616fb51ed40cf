//! `layout ls`.

use std::io::Write;

use console::{Alignment, measure_text_width, pad_str};
use indicatif::BinaryBytes;

use crate::arrays;
use crate::input::Input;
use crate::output::Output;
use crate::selection::Selection;
use crate::status::{Result, Status};

/// A longer cell misaligns its own row instead of widening the column.
const MAX_COLUMN_WIDTH: usize = 48;

/// Prints the name, the shape, the record type and the size of each array.
pub(crate) fn list_arrays(file: &Input, selection: &Selection, out: &mut Output) -> Result<Status> {
    let mut rows = Vec::new();
    let status = selection.visit_arrays(file, out, |array, _| {
        let cells = [
            arrays::format_label(file, array.name()),
            format!("{:?}", array.shape()),
            array.layout().type_name().to_string(),
        ];
        rows.push((cells, BinaryBytes(arrays::count_bytes(array))));
        Ok(Status::CleanOrEqual)
    });
    let widths = [0, 1, 2].map(|column| {
        rows.iter()
            .map(|(cells, _)| measure_text_width(&cells[column]))
            .max()
            .unwrap_or(0)
            .min(MAX_COLUMN_WIDTH)
    });
    for (cells, size) in &rows {
        for (cell, width) in cells.iter().zip(widths) {
            write!(out, "{}  ", pad_str(cell, width, Alignment::Left, None))?;
        }
        writeln!(out, "{size}")?;
    }
    Ok(status)
}
