//! The error of building or committing a type, and the limits that it reports.

use alloc::string::String;
use core::fmt;

pub(super) const MAX_DEPTH: usize = 160;
pub(super) const MAX_PARTS: usize = 1 << 24;

/// Why a [`Type`](crate::Type) cannot be built or committed.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum TypeError {
    /// The size or a bound of the result of `constructor` does not fit an `isize`.
    #[error("the size or bounds of this {constructor} overflow {bits} bits", bits = isize::BITS)]
    Overflow { constructor: &'static str },
    /// The list `argument` has `len` entries, but the list `other` has `expected`.
    #[error("`{argument}` has {len} entries, but `{other}` has {expected}")]
    LengthMismatch { argument: &'static str, len: usize, other: &'static str, expected: usize },
    /// A subarray or darray has no dimensions.
    #[error("an array needs at least one dimension")]
    NoDimensions,
    /// In `dimension`, `subsize` elements from index `start` exceed `size`.
    #[error(
        "the subarray is out of bounds in dimension {dimension}: \
         start {start} plus subsize {subsize} exceeds size {size}"
    )]
    OutsideArray { dimension: usize, start: usize, subsize: usize, size: usize },
    /// The process grid does not hold exactly `ranks` processes.
    #[error("the product of the process grid's dimensions is not the rank count, {ranks}")]
    GridMismatch { ranks: usize },
    /// `rank` is not below `ranks`.
    #[error("rank {rank} is out of range for {ranks} ranks")]
    NoSuchRank { rank: usize, ranks: usize },
    /// The distribution of `dimension` is invalid, for this `reason`.
    #[error("dimension {dimension} cannot be distributed: {reason}")]
    BadDistribution { dimension: usize, reason: &'static str },
    /// Constructors are nested more than [`MAX_DEPTH`](crate::Type::MAX_DEPTH) deep.
    #[error("types are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    /// The description has more than [`MAX_PARTS`](crate::Type::MAX_PARTS) parts.
    #[error("the type has more than {MAX_PARTS} parts")]
    TooLarge,
    /// The record has no field at `path`.
    #[error("there is no field {path:?}")]
    NoSuchField { path: String },
    /// A layout contains `what`, which has no type map.
    #[error("{what} has no fixed type map")]
    NoTypeMap { what: &'static str },
    /// The type contains an `Option` or an enum with data, whose bytes depend on its value, and the
    /// operation needs a fixed type map.
    #[error(
        "an `Option` or an enum with data has no fixed type map; select whole records with \
         `Type::of::<T>()`, and commit with `commit_for::<T>()`"
    )]
    DataEnum,
    /// The type contains `what`, which has no external32 representation.
    #[error("{what} has no external32 representation")]
    NoExternal32 { what: &'static str },
}

/// Prints the message, since `unwrap` and `main` use `Debug`.
impl fmt::Debug for TypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypeError").field(&format_args!("{self}")).finish()
    }
}

/// Checks that each of `lists` is as long as `first`. Each is an argument's name and its length.
pub(super) fn check_lengths(
    first: (&'static str, usize),
    lists: &[(&'static str, usize)],
) -> Result<(), TypeError> {
    let (other, expected) = first;
    match lists.iter().find(|(_, len)| *len != expected) {
        Some(&(argument, len)) => Err(TypeError::LengthMismatch { argument, len, other, expected }),
        None => Ok(()),
    }
}
