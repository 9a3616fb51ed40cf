//! The run-time executor of ops.
//!
//! [`Executor`] plans a program once, and runs it in passes over blocks of records. [`interpret`]
//! needs no plan, and runs one record at a time.

mod block;
mod bounds;
mod cast;
mod effects;
mod executor;
mod interpreter;
mod plan;
mod planner;
mod retag;
mod validity;

pub(crate) use executor::{Executor, Schedule};
#[allow(unused_imports, reason = "optimised builds use constant plans instead")]
pub(crate) use interpreter::{Failure, RawRecords, compare, interpret};
pub(crate) use validity::{check_record, check_records, count_records};
