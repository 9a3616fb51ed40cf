//! Reads records of one layout as another, matching by name, and splits records into columns.
//!
//! ```
//! use layout_runtime::convert::{Converter, Matching};
//! use layout_runtime::{Datatype, image};
//!
//! #[derive(Datatype)]
//! struct Old { id: u16, mass: f32 }
//!
//! #[derive(Datatype, Debug, PartialEq)]
//! struct New { mass: f64, id: u64, #[layout(default)] charge: i8 }
//!
//! let stored = image(&[Old { id: 7, mass: 1.5 }]);
//! let records = Converter::<New>::new(Old::LAYOUT, Matching::Exact)?.convert(&stored)?;
//! assert_eq!(records[0], New { mass: 1.5, id: 7, charge: 0 });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `matcher` pairs two layouts into a `mapping`, `lower` turns that into ops, and `compiled` runs
// them. `conversion` and `converter` are the untyped and the typed interface.
#![deny(unsafe_code)]

mod block;
mod columns;
mod compiled;
mod conversion;
mod converter;
mod difference;
mod lower;
mod mapping;
mod matcher;
mod threads;

pub use columns::{Column, Columns, FieldError, field, join, split, split_into};
pub use conversion::{Conversion, differences};
pub use converter::Converter;
#[cfg(feature = "npy")]
pub(crate) use converter::ErasedConverter;
pub use difference::{Change, Difference, Differences, Effect, Matching, Mismatch};
