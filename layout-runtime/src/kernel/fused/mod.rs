//! Checks, shuffles, casts and retags records in one pass, from tables built at run time.
//!
//! ```text
//! for each tile of 8 records:
//!     for each enum:    look up each record's table row by its tag
//!     for each check:   stop unless check(load(record + offset), row) holds for each record
//!     for each 16 bytes of the target:
//!         for each window:  vector[record] |= transform(load(record + offset), row)
//!         store(vector[record])
//! ```
//!
//! The steps are interpreted, but each handles a whole tile with its vectors in registers, which
//! amortises the dispatch. No step branches on data, so unpredictable tags cost nothing extra.

mod effect;
mod plan;
mod run;
mod step;

pub(crate) use effect::{Action, Condition, Effect, Selector};
pub(crate) use plan::FusedPlan;
