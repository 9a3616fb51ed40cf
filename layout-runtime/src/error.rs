//! The error of operations on records.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;

use crate::layout::{Escaped, Field, Form, Integer, Kind, Layout, path};

/// Why an operation on records failed, and in which record and field.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    cause: Cause,
    type_name: String,
    record: usize,
    path: String,
}

/// The kind of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The input length is not that of the records it should hold.
    #[error("the input has {found} bytes where {expected} are expected")]
    WrongLength {
        /// The length of the records, in bytes.
        expected: usize,
        /// The length of the input, in bytes.
        found: usize,
    },
    /// The output is too short for the records.
    #[error("the output has {available} bytes where {needed} are needed")]
    ShortOutput {
        /// The length of the records, in bytes.
        needed: usize,
        /// The length of the output, in bytes.
        available: usize,
    },
    /// The bytes are not a valid `bool`, `char`, `NonZero` or tag.
    #[error("{found} is not a valid {}", Escaped(expected))]
    InvalidValue {
        /// The name of the type.
        expected: String,
        /// The stored value.
        found: String,
    },
    /// A validator, or the check of an opaque field, rejected the value.
    #[error("refused by its validator: {reason}")]
    Refused {
        /// The validator's message.
        reason: String,
    },
    /// [`AsDatatype::from_repr`](crate::AsDatatype::from_repr), or that of a `with` module, failed.
    #[error("invalid representation: {reason}")]
    InvalidRepr {
        /// The message of `from_repr`.
        reason: String,
    },
    /// The target type cannot represent a stored value exactly.
    #[error("{value} does not fit {} exactly", Escaped(target))]
    DoesNotFit {
        /// The stored value.
        value: String,
        /// The name of the target type.
        target: String,
    },
    /// The number of slices is not the number of columns.
    #[error("{found} columns were given where there are {expected}")]
    WrongColumns {
        /// The number of columns.
        expected: usize,
        /// The number of slices.
        found: usize,
    },
    /// The bytes are not aligned for the type.
    #[error(
        "the input is {offset} bytes past a multiple of the alignment {align}; `from_image` copies \
         unaligned input"
    )]
    Misaligned {
        /// The alignment of the type.
        align: usize,
        /// The address of the input, modulo `align`.
        offset: usize,
    },
    /// A strict read found a non-zero padding byte.
    #[error("the padding at offset {offset} holds {byte:#04x}, not zero")]
    DirtyPadding {
        /// The offset of the first such byte in its record.
        offset: usize,
        /// The value of that byte.
        byte: u8,
    },
}

impl Error {
    /// The kind of error.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    /// The index of the failed record. For a length error, the record in which the slice ends.
    pub fn record(&self) -> usize {
        self.0.record
    }

    /// The path of the failed field, such as `hits[2].kind`; empty for the record as a whole.
    pub fn field(&self) -> &str {
        &self.0.path
    }

    /// Adds `first` to the record index, for an error in a block of a longer sequence.
    #[cold]
    #[must_use]
    pub fn offset_by(mut self, first: usize) -> Self {
        self.0.record = self.0.record.saturating_add(first);
        self
    }

    #[cold]
    pub(crate) fn new(cause: Cause) -> Self {
        Self(Box::new(Details { cause, type_name: String::new(), record: 0, path: String::new() }))
    }

    /// `bytes` start with the invalid scalar or tag of `layout`.
    #[cold]
    pub(crate) fn invalid_value(layout: &Layout, bytes: &[u8]) -> Self {
        let (scalar, expected) = match layout.kind() {
            Kind::Enum(description) if layout.name().is_empty() => {
                (description.tag(), "tag".into())
            }
            Kind::Enum(description) => (description.tag(), format!("tag of {}", layout.name())),
            Kind::Scalar(scalar) if scalar.non_zero => {
                (*scalar, format!("NonZero<{}>", scalar.primitive.name()))
            }
            Kind::Scalar(scalar) => (*scalar, scalar.primitive.name().into()),
            _ => unreachable!("only scalars and tags have invalid patterns"),
        };
        let found = Integer(scalar, scalar.read(bytes)).to_string();
        Self::new(Cause::InvalidValue { expected, found })
    }

    /// `len` bytes were given where records take `expected`.
    #[cold]
    pub(crate) fn wrong_length(layout: &Layout, form: Form, expected: usize, len: usize) -> Self {
        let error = Self::new(Cause::WrongLength { expected, found: len });
        error.at_byte(layout, form, len.min(expected))
    }

    #[cold]
    pub(crate) fn short_output(layout: &Layout, form: Form, needed: usize, len: usize) -> Self {
        Self::new(Cause::ShortOutput { needed, available: len }).at_byte(layout, form, len)
    }

    /// Sets the record index and, unless `offset` is a record boundary, the field that contains it.
    fn at_byte(mut self, layout: &Layout, form: Form, offset: usize) -> Self {
        let size = form.size_of(layout).max(1);
        if !offset.is_multiple_of(size) {
            self.0.path = path::format_offset(layout, form, offset % size);
        }
        self.in_record(layout, offset / size)
    }

    /// Prepends the path of `field` in `parent`.
    #[cold]
    pub(crate) fn within(self, parent: &Layout, variant: Option<&str>, field: &Field) -> Self {
        self.within_path(&path::format_field(parent, variant, field))
    }

    #[cold]
    pub(crate) fn within_element(self, index: usize) -> Self {
        self.within_path(&path::format_index(index))
    }

    /// Prepends `prefix` to the field path.
    #[cold]
    pub(crate) fn within_path(mut self, prefix: &str) -> Self {
        self.0.path = path::join(prefix, &self.0.path);
        self
    }

    #[cold]
    pub(crate) fn in_record(mut self, layout: &Layout, index: usize) -> Self {
        (self.0.type_name, self.0.record) = (layout.name().into(), index);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "record {}", self.0.record)?;
        if !self.0.type_name.is_empty() {
            write!(f, " of {}", Escaped(&self.0.type_name))?;
        }
        if !self.field().is_empty() {
            write!(f, ", field `{}`", Escaped(self.field()))?;
        }
        write!(f, ": {}", self.0.cause)
    }
}

/// Prints the message, since `unwrap` and `main` use `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}
