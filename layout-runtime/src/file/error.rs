//! The error of reading and writing files.

use std::boxed::Box;
use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::{fmt, io};

use crate::convert::Mismatch;
use crate::layout::{Escaped, JsonError, LayoutError};

/// The result of reading or writing a file.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// A [`Cause`], with the file and the array that it concerns.
///
/// `Debug` prints the same message as `Display`, since it is what `unwrap` and a failing `main`
/// show. [`source`](core::error::Error::source) is the I/O, conversion or record error, if any.
pub struct Error(Box<Context>);

struct Context {
    cause: Cause,
    path: Option<PathBuf>,
    array: Option<String>,
    records_changed: usize,
}

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// A system call or an allocation failed.
    #[error("{0}")]
    Io(#[source] io::Error),
    /// The file is truncated or damaged.
    #[error("the file is corrupt: {}", Escaped(.0))]
    Corrupt(String),
    /// The file is of another kind or a later version, holds a pickle, or exceeds a limit.
    #[error("{}", Escaped(.0))]
    Unsupported(String),
    /// The file has no array of that name.
    #[error("the file has no such array")]
    NotFound,
    /// The stored type cannot be read as the Rust type.
    #[error("{0}")]
    Mismatch(#[source] Mismatch),
    /// A stored value is invalid, is refused by a validator, or does not fit its new type.
    #[error("{0}")]
    Value(#[source] crate::Error),
    /// A serde value cannot be written as JSON, or the stored JSON does not fit the Rust type.
    #[error("{}", Escaped(.0))]
    Json(String),
    /// The arguments are invalid, as with a shape that does not fit the slice.
    #[error("{}", Escaped(.0))]
    Request(String),
}

impl Error {
    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    /// The file, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The name of the array, if the error concerns one.
    pub fn array(&self) -> Option<&str> {
        self.0.array.as_deref()
    }

    /// How many records [`read_into`](crate::file::Array::read_into) had overwritten when it failed.
    pub fn records_changed(&self) -> usize {
        self.0.records_changed
    }

    /// Names the file, unless the error already names one or `path` is empty.
    #[doc(hidden)]
    #[must_use]
    pub fn in_file(mut self, path: &Path) -> Self {
        if !path.as_os_str().is_empty() {
            self.0.path.get_or_insert_with(|| path.into());
        }
        self
    }

    /// Names the array, unless it is the nameless one of a `.npy` file.
    pub(super) fn in_array(mut self, name: &str) -> Self {
        self.0.array = (!name.is_empty()).then(|| name.into());
        self
    }

    pub(super) fn with_records_changed(mut self, count: usize) -> Self {
        self.0.records_changed = count;
        self
    }

    /// Adds `first_index` to the record index of a [`Cause::Value`].
    pub(super) fn offset_by(mut self, first_index: usize) -> Self {
        if let Cause::Value(error) = self.0.cause {
            self.0.cause = Cause::Value(error.offset_by(first_index));
        }
        self
    }

    pub(super) fn out_of_memory(reason: impl fmt::Display) -> Self {
        io::Error::new(io::ErrorKind::OutOfMemory, reason.to_string()).into()
    }

    /// A copy with the same message. `io::Error` is not `Clone`.
    #[cfg(feature = "checkpoint")]
    pub(super) fn duplicate(&self) -> Self {
        let Context { cause, path, array, records_changed } = &*self.0;
        let cause = match cause {
            Cause::Io(error) => Cause::Io(error.raw_os_error().map_or_else(
                || io::Error::new(error.kind(), error.to_string()),
                io::Error::from_raw_os_error,
            )),
            Cause::Corrupt(reason) => Cause::Corrupt(reason.clone()),
            Cause::Unsupported(reason) => Cause::Unsupported(reason.clone()),
            Cause::NotFound => Cause::NotFound,
            Cause::Mismatch(mismatch) => Cause::Mismatch(mismatch.clone()),
            Cause::Value(error) => Cause::Value(error.clone()),
            Cause::Json(reason) => Cause::Json(reason.clone()),
            Cause::Request(reason) => Cause::Request(reason.clone()),
        };
        let (path, array) = (path.clone(), array.clone());
        Self(Box::new(Context { cause, path, array, records_changed: *records_changed }))
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(Box::new(Context { cause, path: None, array: None, records_changed: 0 }))
    }
}

impl From<Mismatch> for Error {
    fn from(mismatch: Mismatch) -> Self {
        Cause::Mismatch(mismatch).into()
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Cause::Value(error).into()
    }
}

impl From<LayoutError> for Error {
    fn from(error: LayoutError) -> Self {
        Cause::Unsupported(std::format!("the stored type cannot be used: {error}")).into()
    }
}

impl From<JsonError> for Error {
    fn from(error: JsonError) -> Self {
        let cause = if error.is_limit() { Cause::Unsupported } else { Cause::Corrupt };
        cause(error.to_string()).into()
    }
}

/// An `Error` that passed through `Read` is unwrapped again.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Cause::Io(error).into())
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.cause() {
            Cause::Io(error) => error.kind(),
            Cause::NotFound => io::ErrorKind::NotFound,
            Cause::Request(_) => io::ErrorKind::InvalidInput,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.path() {
            write!(f, "{}: ", Escaped(&path.to_string_lossy()))?;
        }
        if let Some(array) = self.array() {
            write!(f, "array {array:?}: ")?;
        }
        self.cause().fmt(f)?;
        match self.records_changed() {
            0 => Ok(()),
            count => write!(f, " (the first {count} records of the slice were overwritten)"),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.cause().source()
    }
}

/// An [`Error`] whose cause is a message: `error!(Corrupt, "...")`.
macro_rules! error {
    ($cause:ident, $($message:tt)+) => {
        $crate::file::error::Error::from(
            $crate::file::error::Cause::$cause(std::format!($($message)+))
        )
    };
}

/// Returns such an error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::file::error::error!($($error)+));
        }
    };
}

pub(super) use {ensure, error};
