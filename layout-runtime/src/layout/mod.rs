//! Descriptions of records: where each field is, and where the padding is.
//!
//! A derived type has a constant [`Layout`]; a file has one built at run time. Both are the same
//! type, and neither touches data.

mod annotate;
mod construction;
mod entries;
mod fields;
mod fingerprint;
mod form;
#[cfg(feature = "serde")]
pub(crate) mod json;
mod kind;
mod logical;
mod naming;
mod opaque;
mod option;
#[doc(hidden)]
pub mod path;
mod primitive;
mod queries;
mod reordering;
pub(crate) mod runs;
mod shape;
mod storage;
mod summary;
mod table;
mod tree;

pub use entries::{Entries, Entry, Part};
pub use fields::OrderedFields;
pub use form::Form;
#[cfg(feature = "serde")]
pub use json::JsonError;
pub use logical::LogicalType;
pub(crate) use naming::Integer;
pub use naming::{Escaped, TypeName};
pub use opaque::Opaque;
pub use primitive::{ByteOrder, Class, Primitive, Scalar};
pub use reordering::Reordering;
pub use shape::fold_trailing_dimensions;
pub use storage::Name;
pub use summary::LayoutError;
pub use tree::{Array, Enum, Field, FieldDefault, Fields, Kind, Layout, Variant, Wrapper};
