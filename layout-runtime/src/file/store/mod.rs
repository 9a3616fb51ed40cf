//! A directory of checkpoints, one for each saved step of a run.

mod directory;
mod pending;
mod steps;

pub use pending::PendingSave;
pub use steps::{CheckpointStore, LatestCheckpoint};
