//! The intermediate representation: plain data between the descriptions and the code that moves
//! bytes. It is public only for this crate's siblings, and may change in any release.

mod analysis;
mod builder;
mod hoist;
mod lower;
pub(crate) mod number;
mod op;
mod pattern;
mod segments;
mod simplify;

pub(crate) use analysis::has_overlap;
pub use builder::Builder;
pub(crate) use hoist::hoist_checks;
pub use lower::Lowering;
pub use op::{DefaultFunction, Offsets, Op, Tables, split_first, top_level};
pub(crate) use pattern::Child;
pub use pattern::{Pattern, PatternKind};
pub use segments::Segments;
pub(crate) use segments::StridedRuns;
pub(crate) use simplify::Displaced;
