//! `layout export`.

mod csv;

use std::io::BufWriter;
use std::path::Path;

use arrow_array::RecordBatch;
use layout_arrow::Encoder;
use layout_runtime::file::{Durability, Replacement};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use self::csv::CsvWriter;
use crate::input::Array;
use crate::status::Result;
use crate::{arrays, output};

/// The records of one Parquet row group, which the writer holds in memory.
const ROW_GROUP_BYTES: usize = 32 << 20;

/// Writes `array` as a table in the format that the extension of `path` names.
pub(crate) fn export_array(array: &Array, path: &Path) -> Result<()> {
    let is_csv = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csv") => true,
        Some("parquet") => false,
        _ => return Err(format!("{path:?} must end in .parquet or .csv").into()),
    };
    let encoder = Encoder::new(array.layout()).flatten();
    let schema = encoder.schema()?;
    if schema.fields().is_empty() {
        return Err("the records hold no data, so the table would have no column".into());
    }
    let replacement = Replacement::create(path)?;
    let file = BufWriter::new(replacement.file());
    if is_csv {
        let mut writer = CsvWriter::new(file, &RecordBatch::new_empty(schema))?;
        for_each_batch(array, &encoder, |batch| writer.write(batch))?;
        writer.finish()?;
    } else {
        let row_count = (ROW_GROUP_BYTES / array.layout().size()).max(1);
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        let properties = properties.set_max_row_group_row_count(Some(row_count)).build();
        let mut writer = ArrowWriter::try_new(file, schema, Some(properties))?;
        for_each_batch(array, &encoder, |batch| Ok(writer.write(batch)?))?;
        writer.into_inner()?.into_inner().map_err(|error| error.into_error())?;
    }
    Ok(replacement.commit(Durability::Synced)?)
}

fn for_each_batch(
    array: &Array,
    encoder: &Encoder,
    mut write: impl FnMut(&RecordBatch) -> Result<()>,
) -> Result<()> {
    let (progress, mut images) =
        (output::create_progress_bar(arrays::count_bytes(array)), array.images()?);
    while let Some(chunk) = images.next_chunk()? {
        write(&encoder.encode(chunk.bytes).map_err(|error| error.offset_by(chunk.first))?)?;
        progress.inc(chunk.bytes.len() as u64);
    }
    Ok(())
}
