//! The Arrow data that one field is read from.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, FieldRef, Fields, Metadata};

use crate::error::{Error, Result};

/// An Arrow array with its name relative to the struct that is being read.
#[derive(Clone)]
pub(super) struct Column {
    field: FieldRef,
    /// The length of the dotted prefix of the name that enclosing structs have consumed.
    prefix_len: usize,
    pub array: ArrayRef,
}

impl Column {
    pub(super) fn new(field: FieldRef, array: ArrayRef) -> Self {
        Self { field, prefix_len: 0, array }
    }

    /// One column for each of `arrays`.
    pub(super) fn zip(fields: &Fields, arrays: &[ArrayRef]) -> Vec<Self> {
        fields
            .iter()
            .zip(arrays)
            .map(|(field, array)| Self::new(field.clone(), array.clone()))
            .collect()
    }

    pub(super) fn name(&self) -> &str {
        &self.field.name()[self.prefix_len..]
    }

    pub(super) fn metadata(&self) -> &Metadata {
        self.field.metadata()
    }
}

/// One array, or the columns of a struct.
pub(super) enum Source {
    Array(Column),
    Group(Vec<Column>),
}

impl Source {
    /// Removes the column called `name` from `columns`.
    pub(super) fn take_column(columns: &mut Vec<Column>, name: &str) -> Option<Self> {
        let index = columns.iter().position(|column| column.name() == name)?;
        Some(Self::Array(columns.remove(index)))
    }

    /// Removes the columns of the flattened struct `name` from `columns`.
    pub(super) fn take_group(columns: &mut Vec<Column>, name: &str) -> Option<Self> {
        let members = columns.extract_if(.., |column| {
            column.name().strip_prefix(name).is_some_and(|suffix| suffix.starts_with('.'))
        });
        let members: Vec<_> = members
            .map(|column| Column { prefix_len: column.prefix_len + name.len() + 1, ..column })
            .collect();
        (!members.is_empty()).then_some(Self::Group(members))
    }

    /// Removes the column or the flattened struct with the first of `names` that `columns` has.
    pub(super) fn take_any(columns: &mut Vec<Column>, names: &[&str]) -> Option<Self> {
        names.iter().find_map(|name| {
            Self::take_column(columns, name).or_else(|| Self::take_group(columns, name))
        })
    }

    /// The columns of a struct, or else the array.
    pub(super) fn into_children(self) -> Result<Vec<Column>, Column> {
        match self {
            Self::Group(columns) => Ok(columns),
            Self::Array(column) => match column.array.as_struct_opt() {
                Some(parent) => Ok(Column::zip(parent.fields(), parent.columns())),
                None => Err(column),
            },
        }
    }

    /// The null rows. A flattened struct is null where all its columns are.
    pub(super) fn get_nulls(&self) -> Option<NullBuffer> {
        match self {
            Self::Array(column) => column.array.logical_nulls(),
            Self::Group(columns) => {
                let validities =
                    columns.iter().map(|column| Some(column.array.logical_nulls()?.into_inner()));
                validities.reduce(|left, right| Some(&left? | &right?))?.map(NullBuffer::new)
            }
        }
    }

    /// Whether this is an array of Arrow's `Null` type, which pandas gives a column of `None`.
    pub(super) fn is_untyped(&self) -> bool {
        matches!(self, Self::Array(column) if *column.array.data_type() == DataType::Null)
    }
}

/// The rows that are being decoded.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub count: usize,
    /// Masks the rows whose values do not matter, because they hold another variant.
    pub mask: Option<&'a NullBuffer>,
}

impl Rows<'_> {
    pub(super) fn is_active(self, row: usize) -> bool {
        self.mask.is_none_or(|mask| mask.is_valid(row))
    }

    /// The first unmasked row that `nulls` marks.
    pub(super) fn find_null(self, nulls: Option<&NullBuffer>) -> Option<usize> {
        let is_null = !nulls.filter(|nulls| nulls.null_count() > 0)?.inner();
        let is_null = self.mask.map_or(is_null.clone(), |mask| &is_null & mask.inner());
        is_null.set_indices().next()
    }

    /// Fails if an unmasked row of `source` is null. A group has no nulls of its own.
    pub(super) fn check_not_null(self, source: &Source) -> Result<()> {
        let Source::Array(column) = source else { return Ok(()) };
        let row = self.find_null(column.array.logical_nulls().as_ref());
        row.map_or(Ok(()), |row| Err(Error::Null { row, field: String::new() }))
    }
}
