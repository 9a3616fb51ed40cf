//! The entry points for records in memory.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{FieldRef, Schema, SchemaRef};
use layout_runtime::__blocks::for_each_block;
use layout_runtime::convert::{self, Columns};
use layout_runtime::layout::{Field, path};
use layout_runtime::{AsDatatype, Datatype, Layout, inspect};

use super::tree::{Leaves, Rows};
use crate::buffers::{AlignedBytes, allocate_leaves, create_struct};
use crate::error::{Error, Result};
use crate::mapping::{Mapping, VALUE_COLUMN, has_named_columns};

/// The schema that [`to_record_batch`] gives records of `layout`.
///
/// ```
/// use layout_runtime::Datatype;
///
/// let schema = layout_arrow::to_schema(<(u8, Option<f64>)>::LAYOUT)?;
/// assert!(schema.field(1).is_nullable());
/// # Ok::<(), layout_arrow::Error>(())
/// ```
///
/// # Errors
///
/// If an array has 2³¹ elements or more.
pub fn to_schema(layout: &Layout) -> Result<SchemaRef> {
    Encoder::new(layout).schema()
}

/// Converts `records` to a batch with one column for each field. Nested structs are struct arrays.
///
/// ```
/// #[derive(layout_runtime::Datatype)]
/// struct Hit { id: u32, energy: Option<f64> }
///
/// let batch = layout_arrow::to_record_batch(&[Hit { id: 7, energy: None }])?;
/// assert_eq!(batch["energy"].null_count(), 1);
/// # Ok::<(), layout_arrow::Error>(())
/// ```
///
/// # Errors
///
/// If a `text` field is not UTF-8, a text column exceeds 2 GiB, or memory cannot be allocated.
pub fn to_record_batch<T: AsDatatype>(records: &[T]) -> Result<RecordBatch> {
    let encoder = Encoder::new(T::Repr::LAYOUT);
    let mut builder = encoder.start_batch(records.len())?;
    for_each_block(records, |_, block| {
        builder.append(block.len(), |leaves| convert::split_into(block, leaves))
    })?;
    builder.finish()
}

/// Converts records that have a [`Layout`] but no Rust type, such as those of a file.
///
/// ```
/// use layout_arrow::Encoder;
/// use layout_runtime::{Datatype, image};
///
/// type Record = (u8, (f32, f32));
/// let encoder = Encoder::new(Record::LAYOUT).flatten().select(&["1.0"])?;
/// let batch = encoder.encode(&image::<Record>(&[(1, (2.0, 3.0))]))?;
/// assert_eq!(batch.schema().field(0).name(), "1.0");
/// # Ok::<(), layout_arrow::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder {
    pub(super) record: Layout,
    /// The record, with the fields that no selected column needs turned into padding.
    layout: Layout,
    columns: Columns,
    is_flat: bool,
    selection: Option<Vec<String>>,
}

impl Encoder {
    /// An encoder for every field of `layout`, with nested structs as struct arrays.
    pub fn new(layout: &Layout) -> Self {
        Self {
            record: layout.clone(),
            layout: layout.clone(),
            columns: Columns::new(layout),
            is_flat: false,
            selection: None,
        }
    }

    /// Replaces each struct column by its children, with dotted names such as `position.x`.
    /// Structs inside lists stay as they are.
    #[must_use]
    pub fn flatten(self) -> Self {
        Self { is_flat: true, ..self }
    }

    /// Keeps only the named columns, in the order given, and implies [`flatten`](Self::flatten).
    /// The name of a struct selects all its columns.
    ///
    /// # Errors
    ///
    /// If a name selects no column, or two names select the same one.
    pub fn select(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().into()).collect();
        let encoder = Self::new(&project(&self.record, "", &names)?);
        let encoder =
            Self { record: self.record, is_flat: true, selection: Some(names), ..encoder };
        encoder.schema()?;
        Ok(encoder)
    }

    /// The schema of every batch.
    ///
    /// # Errors
    ///
    /// If two flattened columns have the same name, or an array has 2³¹ elements or more.
    pub fn schema(&self) -> Result<SchemaRef> {
        Ok(self.start_batch(0)?.finish()?.schema())
    }

    /// Converts the records in `images` to one batch.
    ///
    /// # Errors
    ///
    /// If `images` ends inside a record or holds an invalid value; otherwise as for
    /// [`schema`](Self::schema) and [`to_record_batch`].
    pub fn encode(&self, images: &[u8]) -> Result<RecordBatch> {
        let row_count = images.len().div_ceil(self.layout.size().max(1));
        let mut builder = self.start_batch(row_count)?;
        builder.append_images(images, row_count)?;
        builder.finish()
    }

    pub(super) fn start_batch(&self, row_count: usize) -> Result<BatchBuilder<'_>> {
        let leaves = allocate_leaves(&self.columns, row_count)?;
        Ok(BatchBuilder { encoder: self, leaves, row_count: 0 })
    }
}

/// Whether `path` is `prefix` or lies inside it.
fn is_within(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// `layout`, which is at `prefix`, without the fields of structs that none of `names` needs.
fn project(layout: &Layout, prefix: &str, names: &[String]) -> Result<Layout> {
    let Mapping::Struct(fields) = Mapping::of(layout) else { return Ok(layout.clone()) };
    let mut selected = Vec::new();
    for field in fields {
        let path = path::join(prefix, field.name());
        if names.iter().any(|name| is_within(&path, name)) {
            selected.push(field.clone());
        } else if names.iter().any(|name| is_within(name, &path)) {
            let inner = project(field.layout(), &path, names)?;
            selected.push(Field::owned(field.name().to_owned(), field.offset(), inner));
        }
    }
    if let Mapping::Newtype(_) = Mapping::of_fields(&selected) {
        // An empty field keeps the first element of a tuple under its name.
        selected.push(Field::owned("", 0, <()>::LAYOUT.clone()));
    }
    create_struct(selected, layout.size())
}

/// The leaf columns of one batch, filled a block of rows at a time.
pub(super) struct BatchBuilder<'a> {
    encoder: &'a Encoder,
    leaves: Vec<AlignedBytes>,
    row_count: usize,
}

impl BatchBuilder<'_> {
    /// Passes the next `row_count` rows of each leaf to `split`.
    fn append(
        &mut self,
        row_count: usize,
        split: impl FnOnce(&mut [&mut [u8]]) -> Result<(), layout_runtime::Error>,
    ) -> Result<()> {
        let leaves = self.leaves.iter_mut().zip(self.encoder.columns.iter());
        let mut slices: Vec<_> = leaves
            .map(|(leaf, column)| {
                &mut leaf.as_mut()[self.row_count * column.size()..][..row_count * column.size()]
            })
            .collect();
        split(&mut slices).map_err(|error| error.offset_by(self.row_count))?;
        self.row_count += row_count;
        Ok(())
    }

    pub(super) fn append_images(&mut self, images: &[u8], row_count: usize) -> Result<()> {
        let Encoder { layout, columns, .. } = self.encoder;
        self.append(row_count, |leaves| {
            inspect::check(layout, images)?;
            columns.split(images, leaves)
        })
    }

    pub(super) fn finish(self) -> Result<RecordBatch> {
        let Encoder { layout, is_flat, selection, .. } = self.encoder;
        let rows = Rows { count: self.row_count, nulls: None };
        let mut columns = match Leaves::new(self.leaves).encode(VALUE_COLUMN, layout, rows)? {
            Some((_, record)) if has_named_columns(layout) => get_children(&record).collect(),
            value => Vec::from_iter(value.map(|(field, array)| (Arc::new(field), array))),
        };
        if *is_flat {
            columns = flatten_columns(columns, selection.as_deref())?;
        }
        let (fields, arrays): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let options = RecordBatchOptions::new().with_row_count(Some(self.row_count));
        Ok(RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)?)
    }
}

fn get_children(parent: &ArrayRef) -> impl DoubleEndedIterator<Item = (FieldRef, ArrayRef)> {
    let parent = parent.as_struct();
    parent.fields().iter().cloned().zip(parent.columns().iter().cloned())
}

/// Replaces structs by their children, which already carry the nulls of their parents.
fn flatten_columns(
    mut pending: Vec<(FieldRef, ArrayRef)>,
    selection: Option<&[String]>,
) -> Result<Vec<(FieldRef, ArrayRef)>> {
    let mut columns = Vec::with_capacity(pending.len());
    pending.reverse();
    while let Some((parent, array)) = pending.pop() {
        if array.as_struct_opt().is_none() {
            columns.push((parent, array));
            continue;
        }
        pending.extend(get_children(&array).rev().map(|(field, child)| {
            let name = path::join(parent.name(), field.name());
            (Arc::new(field.as_ref().clone().with_name(name)), child)
        }));
    }
    if let Some(names) = selection {
        let all = std::mem::take(&mut columns);
        for name in names {
            let previous_len = columns.len();
            columns.extend(all.iter().filter(|(field, _)| is_within(field.name(), name)).cloned());
            if columns.len() == previous_len {
                return Err(Error::ColumnNotFound(name.clone()));
            }
        }
    }
    let mut names = HashSet::new();
    match columns.iter().find(|(field, _)| !names.insert(field.name())) {
        Some((field, _)) => Err(Error::DuplicateColumn(field.name().clone())),
        None => Ok(columns),
    }
}
