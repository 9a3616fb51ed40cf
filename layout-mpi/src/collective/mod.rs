//! Collective calls.
//!
//! Each opens with an agreement, so a bad argument or a different struct on one rank is an error
//! on all, before any data moves. Shares of varying size then travel as messages.

mod records;
mod reduce;
mod regions;
mod schedule;

pub use records::Shares;
