//! Checkpoints that all ranks write together.
//!
//! Rank 0 holds the serial writer, which lays out the archive and writes all but the data of the
//! distributed arrays. The ranks write that data, and combine the checksums of their parts.

mod members;
mod output;
mod store;
mod writer;

pub use store::{CheckpointStore, LatestCheckpoint, PendingSave};
pub use writer::Checkpoint;
