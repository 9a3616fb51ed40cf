//! The error type of this crate.

use std::fmt;

use layout_runtime::convert::Mismatch;
use layout_runtime::layout::{Escaped, LayoutError};
use layout_runtime::{OutOfMemory, file};

/// The result of reading or writing a dataset.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A [`Cause`], with the names of the file and the dataset.
pub struct Error {
    cause: Box<Cause>,
    /// The prefix of the message.
    context: String,
}

/// The kind of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// An HDF5 call failed, as on an I/O error.
    // HDF5's messages quote names from the file.
    #[error("{}", Escaped(&.0.to_string()))]
    Hdf5(#[from] hdf5::Error),
    /// The temporary file of an [`AtomicFile`](crate::AtomicFile) could not be created or committed.
    #[error("{0}")]
    File(#[from] file::Error),
    /// The type exceeds HDF5's limit of 64 KiB for a description, or of 4 GiB for a record.
    #[error(
        "the type is too large for HDF5, which allows 64 KiB for its description (about 1,200 \
         fields) and 4 GiB for a record; use arrays, or several datasets"
    )]
    TypeTooLarge,
    /// A Rust type has no HDF5 equivalent, or the reverse.
    #[error("{0}")]
    Unsupported(String),
    /// The manifest cannot be parsed, or has an unknown version.
    #[error(
        "the manifest in the attribute `layout_type` {0}\n\
         help: `Records::without_manifest` reads the dataset by its HDF5 type alone"
    )]
    Manifest(String),
    /// The stored type does not convert to the Rust type.
    #[error("{0}")]
    Mismatch(#[from] Mismatch),
    /// The Rust type does not convert to the stored type. It is the "stored" side of the
    /// [`Mismatch`], and the dataset is the "target".
    #[error("the records do not convert to the type of the dataset:{}", format_obstacles(.0))]
    WriteMismatch(Mismatch),
    /// A value is invalid, fails a validator, or does not fit. The record index counts from the
    /// start of the selection.
    #[error("{0}")]
    Value(#[from] layout_runtime::Error),
    /// A value fits the size of its stored type, but not its encoding, such as a 12-bit integer.
    #[error("record {record}, field `{}`: the value does not fit {encoding}", Escaped(field))]
    Encoding {
        /// The index of the record, from the start of the selection.
        record: usize,
        /// The path of the field; empty for the record as a whole.
        field: String,
        /// A description of the stored type.
        encoding: String,
    },
    /// An argument is invalid, such as a slice of the wrong length.
    #[error("{0}")]
    Request(String),
    /// The records do not fit in memory.
    #[error("{0}")]
    OutOfMemory(#[from] OutOfMemory),
}

impl From<LayoutError> for Cause {
    fn from(error: LayoutError) -> Self {
        Self::Unsupported(error.to_string())
    }
}

/// One line per obstacle. The table and the advice of [`Mismatch`] are worded for reads.
fn format_obstacles(mismatch: &Mismatch) -> impl fmt::Display {
    fmt::from_fn(move |formatter| {
        mismatch.obstacles().try_for_each(|obstacle| {
            let path = if obstacle.path().is_empty() { "(record)" } else { obstacle.path() };
            write!(formatter, "\n  {}: ", Escaped(path))?;
            match (obstacle.stored(), obstacle.target()) {
                (Some(_), None) => formatter.write_str("the dataset has no such field"),
                (None, _) => formatter.write_str("the records have no such field"),
                (Some(source), Some(stored)) => {
                    write!(formatter, "{source} to {stored}: {}", obstacle.change())
                }
            }
        })
    })
}

impl Error {
    /// The kind of error.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    /// Adds `first_index` to the record index of a [`Cause::Value`].
    pub(crate) fn offset_by(mut self, first_index: usize) -> Self {
        if let Cause::Value(error) = &mut *self.cause {
            *error = error.clone().offset_by(first_index);
        }
        self
    }

    /// Names the dataset, in an unknown file.
    pub(crate) fn in_dataset(mut self, name: &str) -> Self {
        self.context = format!("dataset `{}`: ", Escaped(name));
        self
    }

    /// Names the file.
    pub(crate) fn in_file(mut self, file_name: &str) -> Self {
        self.context.insert_str(0, &format!("{}: ", Escaped(file_name)));
        self
    }

    /// Names the dataset `name` and the file of `location`.
    pub(crate) fn with_context(self, location: &hdf5::Location, name: &str) -> Self {
        self.in_dataset(name).in_file(&location.filename())
    }
}

impl<E: Into<Cause>> From<E> for Error {
    fn from(cause: E) -> Self {
        Self { cause: Box::new(cause.into()), context: String::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.context, self.cause)
    }
}

/// Prints the message, since `unwrap` and `main` use `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.source()
    }
}
