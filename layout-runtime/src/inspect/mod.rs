//! Inspects records that have a [`Layout`](crate::Layout) but no Rust type, such as those of a file.
//!
//! Everything here takes images: consecutive records as in memory. It is safe for any bytes.

mod compare;
mod padding;
mod validity;
mod value;

pub(crate) use compare::RecordDifferences;
pub use compare::{Difference, differences};
pub use padding::{DirtyPadding, dirty_padding, scrub};
pub use validity::check;
pub use value::Value;
