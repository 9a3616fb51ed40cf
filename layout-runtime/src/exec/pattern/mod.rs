//! Executes a [`Pattern`](crate::ir::Pattern): chooses a kernel for each node, and runs them.
//!
//! The runs of an executed pattern are bytes, or unsigned words whose bytes are reversed. `PACK`,
//! wherever it appears, is `true` for a copy from memory to the packed side.

mod addressing;
mod executor;
mod node;
mod repeat;
mod shuffles;
mod strided;
mod unrolled;

pub(crate) use addressing::PointerPair;
pub(crate) use executor::Executor;
pub(crate) use strided::{Dimension, StridedCopy};
