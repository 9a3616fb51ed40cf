//! Replaces a file so that its path always holds the whole old file or the whole new one.

mod lock;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod platform;

use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{format, path};

use super::error::{Error, Result, ensure};
use lock::TemporaryName;
#[cfg(feature = "checkpoint")]
pub(super) use lock::remove_abandoned_in;
#[cfg(unix)]
pub use platform::get_shared_write_flags;
pub(super) use platform::write_all_at;
pub use platform::{close_file, sync_file};

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// What a finished save survives. Either way, it is atomic for running programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Durability {
    /// A power cut: the file is flushed to the disk before it is renamed, and its directory after.
    #[default]
    Synced,
    /// Only the end of the process. A power cut soon after may lose both the old and the new file.
    Unsynced,
}

/// A temporary file that replaces another on [`commit`](Self::commit). If it is dropped before
/// that, it is removed and the other file is untouched.
///
/// The temporary file is in the target's directory, under a name that is never used again. A
/// separate lock file marks it as in use, so other libraries and processes may open and lock
/// [`temporary_path`](Self::temporary_path). If the process is killed, the next save to the same
/// path removes both files.
///
/// A symbolic link is followed, and the new file inherits the old one's permissions.
///
/// ```
/// use layout_runtime::file::{Durability, Replacement};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("notes.txt");
/// let replacement = Replacement::create(&path)?;
/// replacement.write_at(0, b"step 12")?;
/// assert!(!path.exists());
/// replacement.commit(Durability::Synced)?;
/// assert_eq!(std::fs::read(&path)?, b"step 12");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Replacement {
    /// Declared before `name`, so that it is closed before it is removed.
    file: File,
    name: TemporaryName,
    /// The path as the caller gave it, for messages.
    path: PathBuf,
    target: PathBuf,
    old_metadata: Option<Metadata>,
    has_failed: AtomicBool,
}

impl Replacement {
    /// Creates an empty temporary file that is to become `path`.
    ///
    /// # Errors
    ///
    /// If `path` exists and is not a writable regular file, or its directory is not writable.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::create_with(path.as_ref(), false)
    }

    /// [`create`](Self::create), for a file that processes on other hosts will write to as well.
    #[doc(hidden)]
    pub fn create_shared(path: &Path) -> Result<Self> {
        Self::create_with(path, true)
    }

    fn create_with(path: &Path, is_shared: bool) -> Result<Self> {
        let create = || {
            let (target, old_metadata) = follow_links(path)?;
            if let Some(metadata) = &old_metadata {
                ensure!(metadata.is_file(), Request, "only a regular file can be replaced");
                // A rename would bypass the permissions that stop an ordinary write.
                platform::check_writable(&target)?;
            }
            ensure!(target.file_name().is_some(), Request, "the path has no file name");
            let name = TemporaryName::reserve(&target)?;
            let file = platform::create_file(name.path(), old_metadata.is_some(), is_shared)?;
            let (path, has_failed) = (path.into(), AtomicBool::new(false));
            Ok(Self { file, name, path, target, old_metadata, has_failed })
        };
        create().map_err(|error| error.in_file(path))
    }

    /// The temporary file, open for reading and writing.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The path that is to be replaced, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The absolute path of the temporary file, for other processes or libraries to open. They must
    /// write in place, and close it successfully before the commit. A process on another host must
    /// also flush it.
    pub fn temporary_path(&self) -> &Path {
        self.name.path()
    }

    /// Allocates disk space for the bytes in `range`, where the file system can, which may extend
    /// the file with zeros.
    ///
    /// # Errors
    ///
    /// If the allocation fails, as on a full disk. [`commit`](Self::commit) then fails too.
    pub fn preallocate(&self, range: Range<u64>) -> Result<()> {
        self.record_failure(platform::preallocate(&self.file, range))
    }

    /// Writes all of `bytes` at `offset`.
    ///
    /// # Errors
    ///
    /// If the write fails. [`commit`](Self::commit) then fails too.
    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.record_failure(platform::write_all_at(&self.file, offset, bytes))
    }

    /// Flushes the temporary file if `durability` requires it, closes it, and renames it.
    ///
    /// # Errors
    ///
    /// If any of these steps fails, or an earlier call did: the path then holds the old file. If
    /// only the final flush of the directory fails, it holds the new one, and the message says so.
    pub fn commit(self, durability: Durability) -> Result<()> {
        let Self { file, name, path, target, old_metadata, has_failed } = self;
        let commit = || {
            ensure!(!has_failed.into_inner(), Request, "an earlier write to the new file failed");
            if let Some(metadata) = &old_metadata {
                platform::inherit_permissions(&file, &target, metadata);
            }
            if durability == Durability::Synced {
                platform::sync_file(&file)?;
            }
            if !platform::is_file_at(&file, name.path()) {
                let message = "the temporary file was removed during the save";
                return Err(io::Error::other(message).into());
            }
            // NFS reports a full volume only now, unless the file was flushed.
            platform::close_file(file)?;
            fs::rename(name.path(), &target)?;
            if durability == Durability::Synced {
                platform::sync_directory_of(&target, name.lock_file()).map_err(|error| {
                    let outcome = "the file was replaced, but its directory could not be flushed";
                    io::Error::new(error.kind(), format!("{outcome}: {error}"))
                })?;
            }
            Ok(())
        };
        commit().map_err(|error: Error| error.in_file(&path))
    }

    fn record_failure(&self, result: io::Result<()>) -> Result<()> {
        self.has_failed.fetch_or(result.is_err(), Relaxed);
        result.map_err(|error| Error::from(error).in_file(&self.path))
    }
}

/// Creates the absolute `path` and any missing parents, and makes their entries durable.
#[cfg(feature = "checkpoint")]
pub(super) fn create_directory(path: &Path) -> io::Result<()> {
    let missing: std::vec::Vec<&Path> =
        path.ancestors().take_while(|path| !path.is_dir()).collect();
    fs::create_dir_all(path)?;
    missing.into_iter().try_for_each(platform::sync_directory_entry)
}

/// The absolute path that a write to `path` would reach, and the metadata of the file there, if any.
fn follow_links(path: &Path) -> io::Result<(PathBuf, Option<Metadata>)> {
    let mut path = path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = path.with_file_name(fs::read_link(&path)?),
            Ok(found) => return Ok((path, Some(found))),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok((path, None)),
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other(format!("the path leads through more than {MAX_LINKS} symbolic links")))
}
