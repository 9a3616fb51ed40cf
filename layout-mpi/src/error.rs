//! The error type.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use layout_runtime::layout::Escaped;
use layout_runtime::{OutOfMemory, PlanError, TypeError, file};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `Debug` prints the same message as `Display`, so `main` can return it.
///
/// A message that is refused has been consumed: the next receive gets the next message.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Error {
    /// An argument is invalid, or MPI cannot be used on this thread or at this time.
    #[error("{0}")]
    Usage(String),
    /// The message `from` a rank is not of the type `expected`.
    #[error("the message from rank {from} is not of `{expected}`: fields or primitives differ")]
    WrongType { from: usize, expected: &'static str },
    /// A message of `size` packed bytes does not match a destination of `capacity` bytes.
    #[error("message length is {size} bytes; the destination expects {capacity} bytes")]
    WrongLength { size: usize, capacity: usize },
    /// A received value is invalid. The first `changed` records of a slice were replaced.
    #[error("{error} (records replaced so far: {changed})")]
    Invalid {
        #[source]
        error: layout_runtime::Error,
        changed: usize,
    },
    /// A validator, a conversion or the closure of a reduction panicked with this `message`. The
    /// first `changed` records of a slice were replaced.
    #[error("a callback panicked: {message} (records replaced so far: {changed})")]
    Panicked { message: String, changed: usize },
    /// The ranks of a collective call differ in `what`. Every rank gets this error.
    #[error("the ranks disagree about {what}")]
    Disagreement { what: &'static str },
    /// A collective call failed on another `rank`, with this `message`.
    #[error("on rank {rank}: {message}")]
    RemoteRank { rank: usize, message: String },
    /// The message of an error of another type that was passed to
    /// [`Comm::agree`](crate::Comm::agree).
    #[error("{0}")]
    Application(String),
    /// The MPI function `call` returned an error.
    #[error("{call} failed: {message}")]
    Mpi { call: &'static str, message: String },
    /// The `error` concerns the file at `path`.
    #[error("{}: {error}", Escaped(&path.to_string_lossy()))]
    InFile {
        path: PathBuf,
        #[source]
        error: Box<Error>,
    },
    /// The operating system reported an error, or a file is too short.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A `.npy` file or a checkpoint cannot be read as requested, or cannot be written.
    #[error(transparent)]
    File(#[from] file::Error),
    /// A type cannot be built.
    #[error(transparent)]
    Type(#[from] TypeError),
    /// A region does not fit its array, or would make it invalid.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// The records cannot be allocated.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl Error {
    /// The error itself, without the path that [`InFile`](Self::InFile) adds.
    pub fn cause(&self) -> &Self {
        match self {
            Self::InFile { error, .. } => error,
            _ => self,
        }
    }

    /// Names the file, replacing any that an inner call named.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::InFile { error, .. } => error.in_file(path),
            Self::File(error) => Self::File(error.in_file(path)),
            _ => Self::InFile { path: path.into(), error: Box::new(self) },
        }
    }

    /// The message for other ranks, which add the path themselves.
    pub(crate) fn to_remote_message(&self) -> String {
        match self.cause() {
            Self::File(error) => match error.array() {
                Some(array) => format!("array {array:?}: {}", error.cause()),
                None => error.cause().to_string(),
            },
            cause => cause.to_string(),
        }
    }

    /// Keeps an error that has a variant here, and the message of any other.
    pub(crate) fn from_any(error: impl fmt::Display + 'static) -> Self {
        let message = error.to_string();
        let error: Box<dyn Any> = Box::new(error);
        (error.downcast::<Self>().map(|error| *error))
            .or_else(|error| error.downcast().map(|error| Self::File(*error)))
            .or_else(|error| error.downcast().map(|error| Self::Io(*error)))
            .unwrap_or(Self::Application(message))
    }
}

impl From<layout_runtime::Error> for Error {
    fn from(error: layout_runtime::Error) -> Self {
        Self::Invalid { error, changed: 0 }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Returns an [`Error::Usage`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::Error::Usage(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
