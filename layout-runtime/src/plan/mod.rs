//! The front end for a [`Type`](crate::Type): commits it, checks each call, and moves the bytes.
//!
//! ```text
//! commit:  Type --lower--> Pattern --fit--> the checks that an unpack into `[T]` needs
//! call:    bounds and overlap (engine) --> values (validation) --> the pattern's executor
//! ```

mod checks;
mod committed;
mod engine;
mod error;
mod fit;
mod lower;
mod message;
mod record_map;
mod records;
mod selection;
mod staging;
mod validation;

pub use committed::Plan;
pub use error::PlanError;
#[doc(hidden)]
pub use lower::TypeMap;
pub use message::{Incoming, Outgoing, pack_parts, unpack_parts};
