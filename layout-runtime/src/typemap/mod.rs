//! MPI's derived datatypes: descriptions of which bytes of a buffer make a message.
//!
//! A [`Type`] never touches data. [`Type::commit`] turns it into a [`Plan`](crate::Plan), which
//! does.

mod array;
mod bounds;
mod build;
mod display;
mod error;
#[cfg(feature = "serde")]
mod json;
mod placement;
mod record;
mod signature;
mod summary;
mod tree;

pub(crate) use array::IndexSet;
pub use array::{ArrayOrder, Distribution};
pub use error::TypeError;
pub(crate) use placement::{BlockLengths, Placement};
pub use tree::{Constructor, Type};
