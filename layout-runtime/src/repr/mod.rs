//! Records that are stored through a representation: the [`AsDatatype`] trait, and the adapter
//! that converts them a block at a time.

#![deny(unsafe_code)]

mod blocks;
mod collector;
#[cfg(any(feature = "arrayvec", feature = "heapless"))]
mod containers;
#[allow(unsafe_code)]
mod contract;
mod field;
#[allow(unsafe_code)]
mod option;
#[cfg(any(feature = "arrayvec", feature = "heapless"))]
#[allow(unsafe_code)]
mod text;

pub use contract::AsDatatype;
pub use layout_derive::AsDatatype;

/// Everything that the output of `#[derive(AsDatatype)]` names. Not part of the API.
#[doc(hidden)]
pub mod __repr {
    pub use core::clone::Clone;
    pub use core::default::Default;
    pub use core::fmt::Display;
    pub use core::option::Option;
    pub use core::result::Result;

    pub use super::contract::AsDatatype;
    pub use super::field::{FieldCodec, Leaf, Mentioning, from_module_result, in_field, validate};
    pub use crate::error::Error;
}

/// The block adapter, for the readers and writers in sibling crates. Not part of the API.
#[doc(hidden)]
pub mod __blocks {
    pub(crate) use super::blocks::decode_record;
    pub use super::blocks::{as_plain, as_plain_mut, for_each_block, is_plain, overwrite_blocks};
    pub use super::collector::Collector;
}
