//! The error of every conversion to or from Arrow.

use std::fmt;

use arrow_schema::ArrowError;
use layout_runtime::convert::Mismatch;
use layout_runtime::layout::{Escaped, path};
use layout_runtime::{OutOfMemory, file};

/// The result of a conversion to or from Arrow.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why records could not become a table, or a table records.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A field that is not an `Option` is null.
    #[error(
        "row {row}, field `{}`: the value is null, but the field is not an `Option`",
        Escaped(field)
    )]
    Null {
        /// The index of the row.
        row: usize,
        /// The path of the field.
        field: String,
    },
    /// A value has no equivalent on the other side.
    #[error("row {row}, field `{}`: {reason}", Escaped(field))]
    Value {
        /// The index of the row.
        row: usize,
        /// The path of the field.
        field: String,
        /// What is wrong with the value.
        reason: String,
    },
    /// A selected column does not exist.
    #[error("there is no column `{}`", Escaped(.0))]
    ColumnNotFound(String),
    /// Two columns have the same name.
    #[error("two columns are named `{}`", Escaped(.0))]
    DuplicateColumn(String),
    /// The columns do not match the fields.
    #[error(transparent)]
    Mismatch(#[from] Mismatch),
    /// A value is invalid, does not fit its field or is rejected by a validator.
    #[error(transparent)]
    Record(#[from] layout_runtime::Error),
    /// The description of the columns exceeds a limit.
    #[error(transparent)]
    Layout(#[from] layout_runtime::layout::LayoutError),
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] file::Error),
    /// A column could not be allocated.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// Arrow rejected an array.
    #[error(transparent)]
    Arrow(#[from] ArrowError),
}

impl Error {
    pub(crate) fn value(row: usize, reason: impl fmt::Display) -> Self {
        Self::Value { row, field: String::new(), reason: reason.to_string() }
    }

    /// Adds `first_row` to the row index, for an error in one batch of a longer table.
    #[must_use]
    pub fn offset_by(mut self, first_row: usize) -> Self {
        match &mut self {
            Self::Null { row, .. } | Self::Value { row, .. } => *row += first_row,
            Self::Record(error) => *error = error.clone().offset_by(first_row),
            _ => {}
        }
        self
    }

    /// Prepends `name` to the field path.
    pub(crate) fn within_field(mut self, name: &str) -> Self {
        if let Self::Null { field, .. } | Self::Value { field, .. } = &mut self {
            *field = path::join(name, field);
        }
        self
    }

    /// Converts an index among the elements of lists of `list_len` to a row and a path segment.
    pub(crate) fn within_list(mut self, list_len: usize) -> Self {
        let (Self::Null { row, .. } | Self::Value { row, .. }) = &mut self else { return self };
        let index = *row % list_len;
        *row /= list_len;
        self.within_field(&path::format_index(index))
    }
}

/// Prints the message, since `unwrap` and `main` use `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
