//! The executors of the IR.

pub(crate) mod inline;
pub(crate) mod pattern;
pub(crate) mod program;
