//! Arrays of records in files that NumPy opens.
//!
//! - [`npy`] saves and loads one array.
//! - `Checkpoint` writes any number of named arrays and values to one checksummed `.npz`, and
//!   `CheckpointStore` keeps a directory of them, one for each step of a run.
//! - [`Reader`] opens either, and what `np.save`, `np.savez` and `np.savez_compressed` write.
//!
//! Every save is atomic, and every read matches fields by name, so a struct may change between runs.
//!
//! ```
//! use layout_runtime::{Datatype, file::npy};
//!
//! #[derive(Datatype, Debug, PartialEq)]
//! struct Hit { kind: u8, energy: f64 }
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("hits.npy");
//! let hits = [Hit { kind: 1, energy: 0.5 }, Hit { kind: 2, energy: 1.5 }];
//! npy::save(&path, &hits)?;
//! assert_eq!(*npy::load::<Hit>(&path)?, hits);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "checkpoint")]
mod archive;
mod array;
mod buffering;
mod cache;
#[cfg(feature = "checkpoint")]
mod checkpoint;
mod checksums;
mod copier;
mod error;
mod extent;
mod header;
#[cfg(feature = "checkpoint")]
mod inflate;
mod input;
#[cfg(feature = "checkpoint")]
mod json;
#[cfg(feature = "mmap")]
mod map;
mod member;
#[cfg(feature = "ndarray")]
mod ndarray;
pub mod npy;
mod npy_writer;
mod output;
mod progress;
mod reader;
mod record_reader;
mod record_type;
mod replace;
mod scrub;
mod sequence;
mod source;
mod staging;
mod storage;
#[cfg(feature = "checkpoint")]
mod store;
mod transpose;
mod typed;

pub use array::{Array, ImageChunk, Images};
#[cfg(feature = "checkpoint")]
pub use checkpoint::{ArrayWriter, Checkpoint, Compression, Stored};
pub use error::{Cause, Error, Result};
#[cfg(feature = "mmap")]
pub use map::Mapped;
pub use reader::{Format, Reader};
pub use record_reader::RecordReader;
pub use replace::{Durability, Replacement};
#[cfg(feature = "checkpoint")]
pub use store::{CheckpointStore, LatestCheckpoint, PendingSave};
pub use typed::Chunks;

// For the sibling crates.
#[cfg(unix)]
#[doc(hidden)]
pub use replace::get_shared_write_flags;
#[doc(hidden)]
pub use replace::{close_file, sync_file};
#[cfg(feature = "checkpoint")]
#[doc(hidden)]
pub use {
    archive::{Extra, ExtraKind},
    checkpoint::{Reservation, SnapshotMemory, SnapshotSpan},
    checksums::BlockChecksums,
    json::encode_json,
};
