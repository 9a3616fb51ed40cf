//! Atomic replacement of an HDF5 file.

use std::ops::Deref;
use std::path::Path;

use hdf5::File;
use hdf5::file::FileCloseDegree;
use layout_runtime::file::{Durability, Replacement};

use crate::error::{Cause, Error, Result};

/// A new HDF5 file that replaces the one at its path on [`commit`](Self::commit).
///
/// The path holds the whole old file or the whole new one at every moment, even if the process is
/// killed. Dropping an `AtomicFile` discards it. It dereferences to an [`hdf5::File`].
///
/// ```
/// use layout_hdf5::{AtomicFile, hdf5::File};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("run.h5");
/// let file = AtomicFile::create(&path)?;
/// layout_hdf5::write(&file, "energies", &[0.5, 1.5])?;
/// assert!(!path.exists());
///
/// file.commit()?;
/// let file = File::open(&path)?;
/// assert_eq!(*layout_hdf5::read::<f64>(&file, "energies")?, [0.5, 1.5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct AtomicFile {
    /// Declared first, so that it is closed before the temporary file is removed.
    file: File,
    replacement: Replacement,
}

impl AtomicFile {
    /// Creates an empty temporary file in the directory of `path`.
    ///
    /// # Errors
    ///
    /// If the temporary file cannot be created, or `path` is read-only or not a regular file.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let replacement = Replacement::create(path)?;
        let mut options = File::with_options();
        // HDF5 writes cached records when their dataset is dropped, where an error would be lost.
        // Without those caches, writes through `hdf5-metno`'s own API report their errors too.
        options.fapl().sieve_buf_size(0).chunk_cache(1, 0, 1.0);
        options.fapl().fclose_degree(FileCloseDegree::Strong);
        match options.create(replacement.temporary_path()) {
            Ok(file) => Ok(Self { file, replacement }),
            Err(error) => Err(with_path(error, &replacement)),
        }
    }

    /// Closes the file, flushes it to the disk and renames it to its path. Its open datasets and
    /// groups are closed too: later calls on them return errors.
    ///
    /// # Errors
    ///
    /// If a clone of the [`File`] exists, or the flush, close or rename fails. The old file is then
    /// unchanged. An error that an earlier call returned is not repeated here: after one, retry
    /// that call or drop this file.
    pub fn commit(self) -> Result<()> {
        self.commit_with(Durability::Synced)
    }

    /// [`commit`](Self::commit) with a choice of `durability`.
    ///
    /// # Errors
    ///
    /// As for [`commit`](Self::commit).
    pub fn commit_with(self, durability: Durability) -> Result<()> {
        let Self { file, replacement } = self;
        if file.refcount() > 1 {
            let reason = "another `File` handle would keep the file open; drop it before `commit`";
            return Err(with_path(Cause::Request(reason.into()), &replacement));
        }
        let closed = file.flush().and_then(|()| file.close());
        closed.map_err(|error| with_path(error, &replacement))?;
        Ok(replacement.commit(durability)?)
    }
}

fn with_path(error: impl Into<Cause>, replacement: &Replacement) -> Error {
    Error::from(error.into()).in_file(&replacement.path().to_string_lossy())
}

impl Deref for AtomicFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}
