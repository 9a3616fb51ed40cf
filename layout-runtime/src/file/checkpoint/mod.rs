//! Writes checkpoints.
//!
//! `writer` is the public face. It passes arrays to an `archive_writer`, which has a `member_writer`
//! for each `.npy`, or to a `snapshot` that does so later on another thread.

mod archive_writer;
mod compressor;
mod deflate;
mod member_writer;
mod options;
mod snapshot;
mod snapshot_memory;
mod writer;

pub use archive_writer::Reservation;
pub use options::{Compression, Stored};
pub use snapshot_memory::{SnapshotMemory, SnapshotSpan};
pub use writer::{ArrayWriter, Checkpoint};
