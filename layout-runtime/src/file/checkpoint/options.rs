//! The choices that decide how an array is stored.

use std::string::String;

use crate::file::header::Header;

/// How a checkpoint holds an array. It reads back the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stored {
    /// As one structured array, unless the type has too many fields for `np.load`: then as columns.
    #[default]
    AsRecords,
    /// As one plain array for each leaf field, named `array/field`.
    AsColumns,
}

/// Whether a checkpoint compresses its arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// No compression, which is the fastest and allows memory mapping.
    #[default]
    None,
    /// Deflate, which any NumPy reads. Blocks are independent, so a range is read without inflating
    /// the rest, and the `rayon` feature uses all cores. The bytes do not depend on their number.
    Deflate,
}

/// All that is known of an array before its records.
#[derive(Debug)]
pub(super) struct ArraySpec {
    pub name: String,
    /// With the shape `[0]` if the length is unknown.
    pub header: Header,
    pub is_len_known: bool,
    pub stored: Stored,
    pub compression: Compression,
}
