//! Checks the typed operations on any type against an oracle that does not use its `Layout`.

mod operations;
mod oracle;
mod rng;

pub use operations::check_type;
pub use oracle::{Expected, Oracle, offset_within};
pub use rng::Rng;
