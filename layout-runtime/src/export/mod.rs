//! Layouts as source code for other languages.

mod declare;
mod existing;
mod header;
mod model;
mod names;
mod print;

pub use existing::InvalidIdentifier;
pub use header::CHeader;
