//! Records as one array per leaf field, and back.
//!
//! Each column is a strided copy. `table` plans them at run time for any layout, and `constant` at
//! compile time for a Rust type.

mod column;
mod constant;
mod field;
mod structure;
mod table;
mod typed;

pub use column::Column;
pub use field::{FieldError, field};
pub use table::Columns;
pub use typed::{join, split, split_into};
