//! The entry points from record batches to records.

use std::borrow::Cow;

use arrow_array::RecordBatch;
use layout_runtime::__blocks::Collector;
use layout_runtime::convert::{self, Columns, Converter, Effect, Matching};
use layout_runtime::layout::{Field, Kind};
use layout_runtime::{AsDatatype, Buffer, Datatype, Layout};

use super::source::{Column, Rows, Source};
use super::tree::Leaves;
use crate::error::Result;
use crate::mapping::{VALUE_COLUMN, has_named_columns};

/// The stored records that are joined and converted at a time, so that they stay in cache.
const BLOCK_BYTES: usize = 64 << 10;

/// Converts the rows of `batch` to records, matching columns to fields by name.
///
/// ```
/// use std::sync::Arc;
///
/// use arrow_array::{ArrayRef, Int64Array, RecordBatch};
///
/// #[derive(layout_runtime::Datatype, Debug, PartialEq)]
/// struct Hit { id: u32 }
///
/// let ids: ArrayRef = Arc::new(Int64Array::from(vec![7]));
/// let batch = RecordBatch::try_from_iter([("id", ids)])?;
/// assert_eq!(layout_arrow::from_record_batch::<Hit>(&batch)?, [Hit { id: 7 }]);
/// # Ok::<(), layout_arrow::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Decoder::decode`].
pub fn from_record_batch<T: AsDatatype>(batch: &RecordBatch) -> Result<Vec<T>> {
    Decoder::new().decode([batch])
}

/// Options for converting a table, which is a sequence of batches, to records.
///
/// ```
/// #[derive(layout_runtime::Datatype)]
/// struct Hit { id: u32, energy: f64 }
///
/// #[derive(layout_runtime::Datatype)]
/// struct Id { id: u64 }
///
/// let batch = layout_arrow::to_record_batch(&[Hit { id: 7, energy: 0.5 }])?;
/// let ids: Vec<Id> = layout_arrow::Decoder::new().subset().decode([&batch, &batch])?;
/// assert_eq!(ids.len(), 2);
/// # Ok::<(), layout_arrow::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Decoder {
    matching: Matching,
}

impl Decoder {
    /// A decoder that skips no column and guesses no type.
    pub fn new() -> Self {
        Self::default()
    }

    /// Skips the columns that match no field.
    #[must_use]
    pub fn subset(self) -> Self {
        Self { matching: self.matching.allow_subset() }
    }

    /// Reads a column as its field's type where the table cannot confirm that type.
    #[must_use]
    pub fn allow_guesses(self) -> Self {
        Self { matching: self.matching.allow_guesses() }
    }

    /// Converts the rows of all `batches` to records, which pass the checks and validators of `T`.
    ///
    /// # Errors
    ///
    /// If the columns do not match the fields; or if a value is invalid, does not fit its field
    /// exactly, or is null in a field that is not an `Option`. Rows count from the first batch.
    pub fn decode<'a, T: AsDatatype>(
        self,
        batches: impl IntoIterator<Item = &'a RecordBatch>,
    ) -> Result<Vec<T>> {
        let (mut collector, mut first_row) = (Collector::new(), 0);
        for batch in batches {
            collector.append_block(|records| {
                self.append(batch, records).map_err(|error| error.offset_by(first_row))
            })?;
            first_row += batch.num_rows();
        }
        Ok(collector.into_vec())
    }

    fn append<T: Datatype>(self, batch: &RecordBatch, records: &mut Buffer<T>) -> Result<()> {
        let row_count = batch.num_rows();
        let skips_unmatched = self.matching.allows(Effect::Dropped) && !has_dotted_alias(T::LAYOUT);
        let mut leaves = Leaves { buffers: Vec::new(), skips_unmatched };
        let rows = Rows { count: row_count, mask: None };
        let stored = leaves.decode(to_source(batch, T::LAYOUT), Some(T::LAYOUT), rows)?;
        let slices: Vec<&[u8]> = leaves.buffers.iter().map(|buffer| buffer.as_slice()).collect();
        if matches!(stored, Cow::Borrowed(_)) && records.is_empty() && size_of::<T>() > 0 {
            *records = convert::join(&slices)?;
            return Ok(());
        }

        let converter = Converter::<T>::new(&stored, self.matching)?;
        let (columns, mut images) = (Columns::new(&stored), Vec::new());
        let block_len = (BLOCK_BYTES / stored.size().max(1)).max(1);
        records.reserve(row_count);
        for start in (0..row_count).step_by(block_len) {
            let len = block_len.min(row_count - start);
            let block = slices
                .iter()
                .zip(columns.iter())
                .map(|(bytes, column)| &bytes[start * column.size()..][..len * column.size()]);
            images.resize(len * stored.size(), 0);
            columns.join(&block.collect::<Vec<_>>(), &mut images)?;
            converter.append(&images, len, records).map_err(|error| error.offset_by(start))?;
        }
        Ok(())
    }
}

fn to_source(batch: &RecordBatch, target: &Layout) -> Source {
    let mut columns = Column::zip(batch.schema_ref().fields(), batch.columns());
    // pandas stores an unnamed index under such a name. It is not data of the records.
    columns.retain(|column| !column.name().starts_with("__index_level_"));
    if has_named_columns(target) {
        return Source::Group(columns);
    }
    let mut others = columns.clone();
    match (Source::take_group(&mut others, VALUE_COLUMN), others.len()) {
        (Some(flattened), 0) => flattened,
        (None, 1) => Source::Array(others.remove(0)),
        _ => Source::Group(columns),
    }
}

/// Whether a field of `layout` can take a column that its own struct does not name.
fn has_dotted_alias(layout: &Layout) -> bool {
    let search = |fields: &[Field]| {
        fields.iter().any(|field| {
            field.aliases().iter().any(|alias| alias.contains('.'))
                || has_dotted_alias(field.layout())
        })
    };
    match layout.erased().kind() {
        Kind::Array(array) => has_dotted_alias(array.element()),
        Kind::Enum(description) => {
            description.variants().iter().any(|variant| search(variant.fields()))
        }
        _ => search(layout.fields()),
    }
}
