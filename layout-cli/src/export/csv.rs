//! Record batches as CSV, with one column for each element of a list.

use std::borrow::Cow;
use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use layout_runtime::layout::path;

use crate::status::Result;

/// The columns that a spreadsheet has. Wider tables belong in Parquet.
const MAX_COLUMN_COUNT: usize = 16_384;

pub(super) struct CsvWriter<W: Write>(csv::Writer<W>);

/// One column of the CSV. Its value in row `r` is at index `r * stride + offset` of `values`.
#[derive(Clone)]
struct Column<'a> {
    name: String,
    values: &'a dyn Array,
    stride: usize,
    offset: usize,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header for batches like `batch`.
    pub(super) fn new(output: W, batch: &RecordBatch) -> Result<Self> {
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(
            list_columns(batch)?.iter().map(|column| escape_formula(&column.name).into_owned()),
        )?;
        Ok(Self(writer))
    }

    pub(super) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let (columns, options) =
            (list_columns(batch)?, FormatOptions::new().with_display_error(false));
        let formatters =
            columns.iter().map(|column| ArrayFormatter::try_new(column.values, &options));
        let (formatters, mut cell) = (formatters.collect::<Result<Vec<_>, _>>()?, String::new());
        for row in 0..batch.num_rows() {
            for (column, formatter) in columns.iter().zip(&formatters) {
                cell.clear();
                formatter.value(row * column.stride + column.offset).write(&mut cell)?;
                let is_number = column.values.data_type().is_primitive();
                self.0.write_field(&*if is_number {
                    Cow::from(&cell)
                } else {
                    escape_formula(&cell)
                })?;
            }
            self.0.write_record(None::<&str>)?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}

fn list_columns(batch: &RecordBatch) -> Result<Vec<Column<'_>>> {
    let mut columns = Vec::new();
    for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        add_columns(
            Column { name: field.name().clone(), values, stride: 1, offset: 0 },
            &mut columns,
        )?;
    }
    Ok(columns)
}

/// Adds `parent` or, if it is a list or a struct, its descendants. These carry its nulls.
fn add_columns<'a>(parent: Column<'a>, columns: &mut Vec<Column<'a>>) -> Result<()> {
    if let Some(list) = parent.values.as_fixed_size_list_opt() {
        let len = list.value_length() as usize;
        (0..len).try_for_each(|index| {
            let name = path::join(&parent.name, &path::format_index(index));
            let (stride, offset) = (parent.stride * len, parent.offset * len + index);
            add_columns(Column { name, values: list.values(), stride, offset }, columns)
        })
    } else if let Some(record) = parent.values.as_struct_opt() {
        record.fields().iter().zip(record.columns()).try_for_each(|(field, values)| {
            add_columns(
                Column { name: path::join(&parent.name, field.name()), values, ..parent },
                columns,
            )
        })
    } else if columns.len() < MAX_COLUMN_COUNT {
        columns.push(parent);
        Ok(())
    } else {
        Err(format!("the CSV would have more than {MAX_COLUMN_COUNT} columns; export to .parquet")
            .into())
    }
}

/// Prefixes an apostrophe to text that a spreadsheet would evaluate as a formula.
fn escape_formula(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}
