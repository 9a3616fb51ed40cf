//! [`Type`]: layout_runtime::Type
//! [matched by name]: layout_runtime::convert
//!
// The first definition of a link wins, so those above replace the manual's links to its other pages.
#![doc = include_str!("manual.md")]

mod agreement;
mod checkpoint;
mod collective;
mod comm;
mod error;
mod file;
mod message;
mod native;
pub mod npy;
mod payload;
mod reader;
mod staging;
mod storage;
mod sys;

pub use checkpoint::{Checkpoint, CheckpointStore, LatestCheckpoint, PendingSave};
pub use collective::Shares;
pub use comm::{ANY_TAG, Comm, Peer};
pub use error::{Error, Result};
pub use file::File;
pub use message::{Receiving, Sending, Status};
pub use mpi;
pub use native::{Native, NativeType};
pub use payload::{Append, Destination, Part, PartMut, Payload, Region};
pub use reader::{Array, Reader};

/// For the payloads and destinations of sibling crates. Not part of the API.
#[doc(hidden)]
pub mod __stream {
    pub use crate::payload::{Format, Sink, Source};
}
