//! What the numbers of a layout represent: text, time or a physical quantity.

use super::storage::Name;

/// The interpretation of an array of code units or of a number.
///
/// It comes from a stored format or from a field attribute, and enters no fingerprint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogicalType {
    /// An array of `u8` is a zero-padded string of unspecified encoding.
    ByteString,
    /// An array of `u8` is a zero-padded UTF-8 string.
    Utf8String,
    /// An array of `u32` is a zero-padded string of code points.
    Utf32String,
    /// An `i64` is a time since 1970 in this unit, such as `ns`.
    DateTime(Name),
    /// An `i64` is a duration in this unit.
    TimeDelta(Name),
    /// A scalar is a quantity in this unit, such as `kg`.
    Unit(Name),
}

impl LogicalType {
    /// Whether this is a string of one-byte code units.
    pub const fn is_byte_text(&self) -> bool {
        matches!(self, Self::ByteString | Self::Utf8String)
    }

    /// Whether this is a string of any encoding.
    pub const fn is_text(&self) -> bool {
        matches!(self, Self::ByteString | Self::Utf8String | Self::Utf32String)
    }
}
