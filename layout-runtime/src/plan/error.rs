//! The error of a call on a plan.

use core::fmt;
use core::ops::Range;

/// Why a [`Plan`](crate::Plan) rejected a call. Nothing has been written.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum PlanError {
    /// The size or the displacements of `count` items do not fit an `isize`.
    #[error("the size or bounds of {count} items overflow {bits} bits", bits = isize::BITS)]
    Overflow { count: usize },
    /// The data has the displacements `span` from byte `origin`, in a buffer of only `len` bytes.
    #[error(
        "byte range {start}..{end} of the type is out of bounds for a buffer of {len} bytes",
        start = span.start as i128 + *origin as i128,
        end = span.end as i128 + *origin as i128
    )]
    OutOfBounds { span: Range<isize>, origin: usize, len: usize },
    /// The message is `needed` bytes long, but the packed buffer has only `len`.
    #[error("the message length is {needed} bytes, but the packed buffer has {len}")]
    PackedTooShort { needed: usize, len: usize },
    /// The packed bytes in `range` are not all within a message of `size` bytes.
    #[error("byte range {range:?} is out of bounds for a message of {size} bytes")]
    OutsideMessage { range: Range<usize>, size: usize },
    /// A message of `size` bytes could not be allocated.
    #[error("cannot allocate a message of {size} bytes")]
    OutOfMemory { size: usize },
    /// Unpacking `count` items would write some byte twice.
    #[error("cannot unpack through a type that writes a byte twice (with a count of {count})")]
    Overlap { count: usize },
    /// The two sides of a copy are not the same primitives in the same order and representation.
    #[error("the two sides of the copy differ in their type signature or their byte order")]
    SignatureMismatch,
    /// The type selects the byte at `offset` in a record, which is part of `what`.
    #[error("the type touches byte {offset} of a record, which is part of {what}")]
    NotData { offset: usize, what: &'static str },
    /// The type contains an `Option` or an enum with data, but does not consist of whole elements
    /// of the slice.
    #[error(
        "a type that contains an `Option` or an enum with data must select whole elements of the \
         slice; build it from `Type::of::<T>()` of the element type, with strides in elements"
    )]
    NotWholeRecords,
    /// The type has no segments, because it has no [fixed map](crate::Type::has_fixed_map).
    #[error("a type that contains an `Option` or an enum with data has no fixed segments")]
    NoSegments,
    /// A piece that must be validated starts or ends inside a value, at packed byte `position`.
    #[error("byte {position} cuts the message inside a value that must be checked")]
    CutValue { position: usize },
    /// Unpacking would make a record invalid.
    #[error(transparent)]
    Invalid(crate::error::Error),
}

/// Prints the message, since `unwrap` and `main` use `Debug`.
impl fmt::Debug for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PlanError").field(&format_args!("{self}")).finish()
    }
}
